//! Lets the objects of a host's class be part of a save.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;

use crate::execute::Codec;
use crate::host::{AsObject, Class, Object};
use crate::value::cell::HostObject;

type Save<T> = dyn Fn(&T) -> Vec<u8> + Send + Sync;
type Load<T> = dyn Fn(&[u8]) -> Result<T, String> + Send + Sync;

struct Closures<T>(Box<Save<T>>, Box<Load<T>>);

impl<T: Any + Send + Sync> Codec for Closures<T> {
    fn save(&self, object: &dyn Any) -> Vec<u8> {
        self.0(object.downcast_ref().expect("it has this class"))
    }

    fn load(&self, bytes: &[u8]) -> Result<HostObject, String> {
        self.1(bytes).map(|object| Object::new(object).into_shared())
    }
}

impl<T: Any + Send + Sync> Class<'_, T, AsObject> {
    /// Says how an object goes into a save, and how it comes back. `load` may be given any bytes, since a file can be
    /// forged or come from an older version of the host, and its error fails the whole load.
    pub fn saveable<E: Display>(
        &mut self,
        save: impl Fn(&T) -> Vec<u8> + Send + Sync + 'static,
        load: impl Fn(&[u8]) -> Result<T, E> + Send + Sync + 'static,
    ) -> &mut Self {
        let load = move |bytes: &[u8]| load(bytes).map_err(|error| error.to_string());
        self.bindings.classes[self.number].codec = Some(Arc::new(Closures(Box::new(save), Box::new(load))));
        self
    }
}
