//! The host's objects in a save, as bytes that the host makes and reads itself.

use std::any::{self, Any};
use std::panic::{AssertUnwindSafe, catch_unwind};

use abreast_compiler::types::TypeId;

use super::{Executable, Machine};
use crate::memory::Address;
use crate::value::cell::{HostObject, host_object};

/// How the objects of one class go to bytes and come back.
pub trait Codec: Send + Sync {
    fn save(&self, object: &dyn Any) -> Vec<u8>;

    fn load(&self, bytes: &[u8]) -> Result<HostObject, String>;
}

impl Executable {
    /// The Rust type that a class stands for, if it is the host's.
    pub fn rust_type(&self, ty: TypeId) -> Option<any::TypeId> {
        let types = &self.program.module.types;
        types.classes[types.class_of(ty)?].host.map(|number| self.host_classes[number].rust.id)
    }
}

impl Machine<'_> {
    /// The class and the bytes of the object in a cell.
    ///
    /// # Safety
    /// A live cell must be at the address.
    pub unsafe fn save_host_object(&self, cell: Address) -> Result<(TypeId, Vec<u8>), String> {
        // SAFETY: the caller vouches for the cell.
        let object = unsafe { host_object(cell) }.try_read_recursive().ok_or("a host object is in use")?;
        let class = self.executable.host_classes.iter().find(|class| class.rust.id == (*object).type_id());
        let class = class.ok_or("a host object of a class that is no longer bound cannot be saved")?;
        let (name, own) = (self.types.name(class.ty), self.types.class_of(class.ty));
        let codec = class
            .rust
            .codec
            .as_ref()
            .ok_or_else(|| format!("host class '{name}' cannot be saved: bind it with saveable()"))?;
        let bytes = catch_unwind(AssertUnwindSafe(|| codec.save(&*object)))
            .map_err(|_| format!("saving a '{name}' panicked"))?;
        Ok((own.map_or(class.ty, |own| self.types.classes[own].object), bytes))
    }

    pub fn load_host_object(&self, name: &str, bytes: &[u8]) -> Result<HostObject, String> {
        let class = self.executable.host_classes.iter().find(|class| self.types.name(class.ty) == name);
        let codec = class.and_then(|class| class.rust.codec.as_ref());
        let codec = codec.ok_or_else(|| format!("host class '{name}' cannot be loaded: bind it with saveable()"))?;
        let loaded = catch_unwind(AssertUnwindSafe(|| codec.load(bytes))).unwrap_or_else(|_| Err("it panicked".into()));
        loaded.map_err(|error| format!("the host could not load a '{name}': {error}"))
    }
}
