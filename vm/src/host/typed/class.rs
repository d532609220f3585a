//! Binding the members of a host's struct or object.

use std::any::{self, Any};
use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;

use abreast_compiler::interface::{HostEffect, HostKind, HostType, Member, MemberKind};
use abreast_compiler::types::{Passing, TypeId};

use super::closure::Erased;
use super::parameter::Declared;
use super::values::key_of;
use crate::execute::{HostFunction, Machine, Operands};
use crate::host::dynamic::host_function;
use crate::host::{Bindings, Call, Closure, Description, IntoFunction, Object};
use crate::value::{Outcome, ParallelRules};

/// A member that some parallel bodies may not call, or none if it is serial.
struct Guarded {
    member: Arc<dyn HostFunction>,
    is_serial: bool,
    /// How many operands its parameters have. The first of those is the object's cell, unless it is serial.
    parameter_operands: usize,
    refusal: String,
}

impl HostFunction for Guarded {
    unsafe fn call(&self, machine: &mut Machine<'_>, operands: Operands<'_>, types: &[TypeId]) -> Outcome<u64> {
        let receiver = operands.words().len() - self.parameter_operands;
        // SAFETY: the operands are those of the member, which takes the object first.
        unsafe {
            if machine.task().is_some()
                && (self.is_serial || !machine.may_use_host_object(operands.address(receiver), true))
            {
                return Err(machine.fail(&self.refusal));
            }
            self.member.call(machine, operands, types)
        }
    }
}

/// Marks a [`Class`] for a plain struct.
pub enum AsStruct {}
/// Marks a [`Class`] for an object that stays the host's.
pub enum AsObject {}

/// Adds members to the class for a `T`.
pub struct Class<'b, T, Kind> {
    pub(super) bindings: &'b mut Bindings,
    /// Its number in the interface.
    pub(super) number: usize,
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
    pub(super) fn add_class<T: Any, Kind>(&mut self, name: &str, kind: HostKind) -> Class<'_, T, Kind> {
        assert!(!self.is_world::<T>(), "'{name}' is declared both as a world and as a class");
        let (id, wanted) = (any::TypeId::of::<T>(), std::mem::discriminant(&kind));
        let known = self.classes.iter().position(|class| class.id == id);
        let number = known.unwrap_or_else(|| self.push_class(id, name, key_of::<T>(), kind));
        let first = std::mem::discriminant(&self.interface.classes[number].kind);
        assert!(first == wanted, "'{name}' is declared both as a struct and as an object");
        Class { bindings: self, number, kind: PhantomData }
    }

    /// Gives scripts a class for a plain struct.
    pub fn describe<T: Copy + Default + Send + Sync + 'static>(
        &mut self,
        description: &Description<T>,
    ) -> Class<'_, T, AsStruct> {
        let kind = description.declare(self);
        let mut class = self.add_class(&description.name, kind);
        let default = |call: &Call<'_>| {
            // SAFETY: the operand is room for the struct.
            unsafe { call.next_address().pointer().cast::<T>().write_unaligned(T::default()) };
            Ok(0)
        };
        let erased =
            Erased { parameters: Vec::new(), result: HostType::Class(key_of::<T>()), function: host_function(default) };
        class.member("default", MemberKind::Default, HostEffect::Pure, erased);
        class
    }

    /// Gives scripts a class whose instances are objects of the host's.
    pub fn object<T: Any + Send + Sync>(&mut self, name: &str) -> Class<'_, T, AsObject> {
        self.add_class(name, HostKind::Object)
    }
}

impl<T: Any + Send + Sync, Kind> Class<'_, T, Kind> {
    fn member(&mut self, name: &str, kind: MemberKind, effect: HostEffect, erased: Erased) -> &mut Self {
        self.bindings.declare(name, effect, Some(Member { class: key_of::<T>(), kind }), erased);
        self
    }

    /// Binds a member that takes the object first. In a parallel body, its call is judged when it is made.
    fn on_object<Signature>(
        &mut self,
        name: &str,
        kind: MemberKind,
        is_serial: bool,
        function: impl IntoFunction<Signature>,
    ) -> &mut Self {
        let mut erased = function.into_function(self.bindings);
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
            let parameter_operands = erased.parameter_operands();
            erased.function = Arc::new(Guarded { member: erased.function, is_serial, parameter_operands, refusal });
        }
        self.member(name, kind, HostEffect::Parallel, erased)
    }

    /// Binds a closure that takes `&T` or `&mut T` first. Only one that takes `&T` is const.
    pub fn method<Signature>(&mut self, name: &str, method: impl IntoFunction<Signature>) -> &mut Self {
        self.on_object(name, MemberKind::Method, false, method)
    }

    /// Binds a method that no parallel body may call.
    pub fn serial_method<Signature>(&mut self, name: &str, method: impl IntoFunction<Signature>) -> &mut Self {
        self.on_object(name, MemberKind::Method, true, method)
    }

    /// Binds an operator by its symbol, such as `"+"`, `"=="`, `"[]"` or `"()"`.
    pub fn operator<Signature>(&mut self, symbol: &str, method: impl IntoFunction<Signature>) -> &mut Self {
        self.method(&format!("operator{symbol}"), method)
    }

    /// Binds a closure that scripts call as `Class::name()`.
    pub fn static_method<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        let erased = function.into_function(self.bindings);
        self.member(name, MemberKind::Static, HostEffect::Parallel, erased)
    }

    /// Binds a static method that no parallel body may call.
    pub fn serial_static_method<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        let erased = function.into_function(self.bindings);
        self.member(name, MemberKind::Static, HostEffect::Serial, erased)
    }
}

impl<T: Any + Send + Sync> Class<'_, T, AsObject> {
    fn construct<Signature, Marker, F>(&mut self, effect: HostEffect, constructor: F) -> &mut Self
    where
        F: Closure<Signature, Gives: Constructed<T, Marker>>,
    {
        let parameters = F::parameters(self.bindings);
        let declared = parameters.clone();
        let function = host_function(move |call| {
            let owner = call.next_address();
            // SAFETY: the function is declared with just these parameters.
            let made = unsafe { constructor.apply(call, &declared) }?;
            let object = Object::new(made.finish().map_err(|error| call.fail(error))?).into_shared();
            call.machine(|machine| {
                let made_at = machine.entered_at();
                // SAFETY: the first operand is room for a handle to a cell.
                unsafe { machine.values().new_cell(owner, object, made_at) }.map(|()| 0)
            })
        });
        let erased = Erased { parameters, result: HostType::Cell, function };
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
        self.on_object(name, MemberKind::Getter, false, get)
    }

    /// Binds a property that scripts can read and store.
    pub fn property<Get, Set>(
        &mut self,
        name: &str,
        get: impl IntoFunction<Get>,
        set: impl IntoFunction<Set>,
    ) -> &mut Self {
        self.getter(name, get).on_object(name, MemberKind::Setter, false, set)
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
