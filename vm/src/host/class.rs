//! Binding the members of a host's struct or object.

use std::any::{self, Any};
use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;

use abreast_compiler::interface::{HostClass, HostEffect, HostKind, HostType, Member, MemberKind};
use abreast_compiler::types::Passing;

use super::convert::{Closure, Declared, Erased};
use super::object::Shared;
use super::plain::Scalars;
use super::values::key_of;
use super::{Bindings, Call, Description, IntoFunction, Object};

/// What the machine needs of a Rust type that scripts have a class for.
#[derive(Clone)]
pub(crate) struct RustClass {
    pub rust: any::TypeId,
    pub clone: Option<fn(&dyn Any) -> Shared>,
    pub(super) scalars: Scalars,
}

impl RustClass {
    pub(super) fn unbound() -> Self {
        Self { rust: any::TypeId::of::<Self>(), clone: None, scalars: Scalars::new() }
    }
}

/// Marks a [`Class`] for a plain struct.
pub enum AsStruct {}
/// Marks a [`Class`] for an object that stays the host's.
pub enum AsObject {}

/// Adds members to the class for a `T`.
pub struct Class<'b, T, Kind> {
    bindings: &'b mut Bindings,
    /// Its number in the interface.
    number: usize,
    kind: PhantomData<(T, Kind)>,
}

/// What a constructor gives: the object, or a `Result` of one.
pub trait Constructed<T, Marker> {
    #[doc(hidden)]
    fn finish(self) -> Result<T, String>;
}

impl<T> Constructed<T, ()> for T {
    fn finish(self) -> Result<T, String> {
        Ok(self)
    }
}

impl<T, E: Display> Constructed<T, (E,)> for Result<T, E> {
    fn finish(self) -> Result<T, String> {
        self.map_err(|error| error.to_string())
    }
}

impl Bindings {
    /// A type that is declared again keeps its first declaration.
    pub(super) fn add_class<T: Any, Kind>(
        &mut self,
        name: &str,
        kind: HostKind,
        scalars: Scalars,
    ) -> Class<'_, T, Kind> {
        let number = self.classes.iter().position(|class| class.rust == any::TypeId::of::<T>()).unwrap_or_else(|| {
            Arc::make_mut(&mut self.interface).classes.push(HostClass {
                name: name.to_owned(),
                key: key_of::<T>(),
                kind,
            });
            self.classes.push(RustClass { rust: any::TypeId::of::<T>(), clone: None, scalars });
            self.classes.len() - 1
        });
        Class { bindings: self, number, kind: PhantomData }
    }

    /// Gives scripts a class for a plain struct.
    pub fn describe<T: Copy + Default + Send + Sync + 'static>(
        &mut self,
        description: &Description<T>,
    ) -> Class<'_, T, AsStruct> {
        let scalars = |key: &str| {
            let mut classes = self.interface.classes.iter().zip(&self.classes);
            classes.find(|(class, _)| class.key == key).map(|(_, class)| class.scalars.clone()).unwrap_or_default()
        };
        let (kind, scalars) = description.declare(&self.interface, scalars);
        let mut class = self.add_class(&description.name, kind, scalars);
        let default = |call: &Call<'_>| {
            // SAFETY: the operand is room for the struct.
            unsafe { call.next_address().pointer().cast::<T>().write_unaligned(T::default()) };
            Ok(0)
        };
        let erased =
            Erased { parameters: Vec::new(), result: HostType::Class(key_of::<T>()), function: Arc::new(default) };
        class.member("default", MemberKind::Default, HostEffect::Pure, erased);
        class
    }

    /// Gives scripts a class whose instances are objects of the host's.
    pub fn object<T: Any + Send + Sync>(&mut self, name: &str) -> Class<'_, T, AsObject> {
        self.add_class(name, HostKind::Object, Scalars::new())
    }
}

impl<T: Any + Send + Sync, Kind> Class<'_, T, Kind> {
    fn member(&mut self, name: &str, kind: MemberKind, effect: HostEffect, erased: Erased) -> &mut Self {
        self.bindings.declare(name, effect, Some(Member { class: key_of::<T>(), kind }), erased);
        self
    }

    /// Binds a member that takes the object first. In a parallel body, its call is judged when it is made.
    fn on_object(&mut self, name: &str, kind: MemberKind, is_serial: bool, mut erased: Erased) -> &mut Self {
        let class = self.bindings.interface.classes[self.number].name.clone();
        let first = erased.parameters.iter().find_map(|declared| match declared {
            Declared::Operand(ty, passing) => Some((ty, *passing == Passing::Reference)),
            _ => None,
        });
        let is_written = match first {
            Some((HostType::Class(key), is_written)) if *key == key_of::<T>() => is_written,
            _ => panic!("'{name}' of '{class}' must take the object first, as &T or &mut T"),
        };
        let refusal = match kind {
            _ if is_serial => format!(
                "host method '{name}' of '{class}' is marked serial_method() and cannot be called in a parallel body"
            ),
            MemberKind::Setter => format!(
                "host property '{name}' of '{class}' is stored on an object this parallel body did not make (only an object it made takes stores)"
            ),
            _ => format!(
                "host method '{name}' of '{class}' changes an object this parallel body did not make (only its const methods may run on it)"
            ),
        };
        if is_serial || (is_written && matches!(self.bindings.interface.classes[self.number].kind, HostKind::Object)) {
            let (receiver, function) = (erased.result_operands(), erased.function);
            erased.function = Arc::new(move |call: &Call<'_>| {
                let is_refused = call.machine(|machine| {
                    machine.task.is_some() && (is_serial || !machine.may_use_host_object(call.operand(receiver), true))
                });
                if is_refused { Err(call.fail(&refusal)) } else { function(call) }
            });
        }
        self.member(name, kind, HostEffect::Parallel, erased)
    }

    /// Binds a closure that takes `&T` or `&mut T` first. Only one that takes `&T` is const.
    pub fn method<Signature>(&mut self, name: &str, method: impl IntoFunction<Signature>) -> &mut Self {
        self.on_object(name, MemberKind::Method, false, method.into_function())
    }

    /// Binds a method that no parallel body may call.
    pub fn serial_method<Signature>(&mut self, name: &str, method: impl IntoFunction<Signature>) -> &mut Self {
        self.on_object(name, MemberKind::Method, true, method.into_function())
    }

    /// Binds an operator by its symbol, such as `"+"`, `"=="`, `"[]"` or `"()"`.
    pub fn operator<Signature>(&mut self, symbol: &str, method: impl IntoFunction<Signature>) -> &mut Self {
        self.method(&format!("operator{symbol}"), method)
    }

    /// Binds a closure that scripts call as `Class::name()`.
    pub fn static_method<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.member(name, MemberKind::Static, HostEffect::Parallel, function.into_function())
    }

    /// Binds a static method that no parallel body may call.
    pub fn serial_static_method<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.member(name, MemberKind::Static, HostEffect::Serial, function.into_function())
    }
}

impl<T: Any + Send + Sync> Class<'_, T, AsObject> {
    fn construct<Signature, Marker, F>(&mut self, effect: HostEffect, constructor: F) -> &mut Self
    where
        F: Closure<Signature, Gives: Constructed<T, Marker>>,
    {
        let function = move |call: &Call<'_>| {
            let owner = call.next_address();
            let object = Object::new(constructor.apply(call)?.finish().map_err(|error| call.fail(error))?);
            call.machine(|machine| {
                let made_at = machine.task.as_ref().map_or(0, |task| task.entered_at());
                machine.new_cell(owner, object.into_shared(), made_at).map(|()| 0)
            })
        };
        let erased = Erased { parameters: F::parameters(), result: HostType::Cell, function: Arc::new(function) };
        self.member("new", MemberKind::Constructor, effect, erased)
    }

    /// Binds a closure that gives a `T`, or a `Result` of one. It and the drop must be safe on any thread.
    pub fn constructor<Signature, Marker>(
        &mut self,
        constructor: impl Closure<Signature, Gives: Constructed<T, Marker>>,
    ) -> &mut Self {
        self.construct(HostEffect::Parallel, constructor)
    }

    /// Binds a constructor that no parallel body may run. Such an object is always dropped on the calling thread.
    pub fn serial_only_constructor<Signature, Marker>(
        &mut self,
        constructor: impl Closure<Signature, Gives: Constructed<T, Marker>>,
    ) -> &mut Self {
        self.construct(HostEffect::Serial, constructor)
    }

    /// Binds a property that scripts can read: `object.name`.
    pub fn getter<Signature>(&mut self, name: &str, get: impl IntoFunction<Signature>) -> &mut Self {
        self.on_object(name, MemberKind::Getter, false, get.into_function())
    }

    /// Binds a property that scripts can read and store.
    pub fn property<Get, Set>(
        &mut self,
        name: &str,
        get: impl IntoFunction<Get>,
        set: impl IntoFunction<Set>,
    ) -> &mut Self {
        self.getter(name, get).on_object(name, MemberKind::Setter, false, set.into_function())
    }

    /// Lets a snapshot, and each chunk of a reduction, have a clone of the object.
    pub fn cloneable(&mut self) -> &mut Self
    where
        T: Clone,
    {
        let clone = |object: &dyn Any| {
            Object::new(object.downcast_ref::<T>().expect("it has this class").clone()).into_shared()
        };
        self.bindings.classes[self.number].clone = Some(clone);
        self
    }
}
