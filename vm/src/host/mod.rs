//! The binding API: plain Rust closures and values, declared to the compiler as data and called from any tier.
//!
//! The library goes through it just as a host does.

mod builder;
mod call;
mod class;
mod convert;
mod globals;
mod handles;
mod invoke;
mod new_array;
mod object;
mod parts;
mod plain;
mod strings;
mod values;
mod view;

use std::sync::Arc;

use abreast_compiler::id::Table;
use abreast_compiler::interface::{
    self, HostConstant, HostEffect, HostId, HostKind, HostType, Interface, Member, Operation,
};
use abreast_compiler::syntax::LibraryModule;
use abreast_compiler::types::Passing;

pub use self::builder::{Built, Expected, Slot};
pub use self::call::{Call, Fallible, Halt};
pub use self::class::{AsObject, AsStruct, Class, Constructed};
pub use self::convert::{Closure, Formatted, IntoFunction, Parameter, Returned, ScriptValue};
pub use self::handles::{Callback, Caller, Coroutine, Function, Reentry};
pub use self::invoke::{Argument, Arguments, Output};
pub use self::new_array::{NewArray, Writer};
pub use self::object::Object;
pub use self::plain::{Described, Description, Field, Plain};
pub use self::strings::Strings;
pub use self::values::{Bytes, FromScript, IntoScript, Number, ScriptType};
pub use self::view::{Contents, Items, View};

pub(crate) use self::class::RustClass;
use self::convert::{Declared, Erased};
pub(crate) use self::handles::Holdings;
pub(crate) use self::object::{Shared, identity, shared};
pub(crate) use self::values::number_type;
use crate::control::error::Outcome;

pub(crate) type HostFunction = dyn Fn(&Call<'_>) -> Outcome<u64> + Send + Sync;

/// What scripts can use of their host. Copies are cheap, and a change to one leaves the others alone.
#[derive(Clone, Default)]
pub struct Bindings {
    interface: Arc<Interface>,
    functions: Table<HostId, Arc<HostFunction>>,
    /// One for each class of the interface.
    classes: Vec<RustClass>,
}

impl Bindings {
    pub fn interface(&self) -> &Arc<Interface> {
        &self.interface
    }

    pub(crate) fn functions(&self) -> &Table<HostId, Arc<HostFunction>> {
        &self.functions
    }

    pub(crate) fn classes(&self) -> &[RustClass] {
        &self.classes
    }

    fn declare(&mut self, name: &str, mut effect: HostEffect, member: Option<Member>, erased: Erased) -> &mut Self {
        let mut parameters = Vec::new();
        for declared in erased.parameters {
            match declared {
                Declared::Operand(ty, passing) => parameters.push((ty, passing)),
                Declared::Reentry => effect = HostEffect::Reentrant,
                Declared::Call => {}
            }
        }
        let (name, result) = (name.to_owned(), erased.result);
        self.add(interface::HostFunction { name, parameters, result, effect, operation: None, member }, erased.function)
    }

    /// A function takes the place of one that no call could tell from it.
    fn add(&mut self, new: interface::HostFunction, function: Arc<HostFunction>) -> &mut Self {
        let declared = &mut Arc::make_mut(&mut self.interface).functions;
        let is_same = |old: &interface::HostFunction| {
            (&old.name, &old.member) == (&new.name, &new.member)
                && old
                    .parameters
                    .iter()
                    .map(|parameter| &parameter.0)
                    .eq(new.parameters.iter().map(|parameter| &parameter.0))
                && (old.result == HostType::Any) == (new.result == HostType::Any)
        };
        match declared.ids().find(|&id| is_same(&declared[id])) {
            Some(id) => (declared[id], self.functions[id]) = (new, function),
            None => _ = (declared.push(new), self.functions.push(function)),
        }
        self
    }

    /// Declares what another host has bound, so that scripts can be checked against it. Calling any of it raises.
    pub fn declare_only(&mut self, declared: Interface) -> &mut Self {
        for function in declared.functions.into_vec() {
            self.add(function, Arc::new(|call: &Call<'_>| Err(call.fail("this function is declared, and not bound"))));
        }
        let interface = Arc::make_mut(&mut self.interface);
        self.classes.extend(declared.classes.iter().map(|_| RustClass::unbound()));
        interface.classes.extend(declared.classes);
        interface.constants.extend(declared.constants);
        self
    }

    /// Binds a closure. Several may share a name, as overloads.
    pub fn bind<Signature>(
        &mut self,
        name: &str,
        effect: HostEffect,
        function: impl IntoFunction<Signature>,
    ) -> &mut Self {
        self.declare(name, effect, None, function.into_function())
    }

    /// Binds a closure that parallel bodies may call.
    pub fn function<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.bind(name, HostEffect::Parallel, function)
    }

    /// Binds a closure that does nothing but give its result.
    pub fn pure_function<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.bind(name, HostEffect::Pure, function)
    }

    /// Binds a closure that no parallel body may call.
    pub fn serial_function<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.bind(name, HostEffect::Serial, function)
    }

    /// Names an instruction, so that a call costs no more than an operator does. All its operands have one type.
    pub fn operation(&mut self, name: &str, operation: Operation, operand: HostType, result: HostType) -> &mut Self {
        let parameters = vec![(operand, Passing::Value); if let Operation::Unary(_) = operation { 1 } else { 2 }];
        let declaration = interface::HostFunction {
            name: name.to_owned(),
            parameters,
            result,
            effect: HostEffect::Pure,
            operation: Some(operation),
            member: None,
        };
        let apply = move |call: &Call<'_>| {
            let result = match operation {
                Operation::Unary(operation) => operation.apply(call.next_word()),
                Operation::Binary(operation) => operation.apply(call.next_word(), call.next_word()),
            };
            result.map_err(|fault| call.machine(|machine| machine.fault(fault)))
        };
        self.add(declaration, Arc::new(apply))
    }

    pub fn constant<T: Number>(&mut self, name: &str, value: T) -> &mut Self {
        Arc::make_mut(&mut self.interface).constants.push(HostConstant {
            name: name.to_owned(),
            ty: T::TYPE,
            word: value.word(),
        });
        self
    }

    /// Lets scripts hold values of a type. A function with its name constructs one.
    pub fn class<T: ScriptValue>(&mut self) -> &mut Self {
        let kind = HostKind::Opaque { size: size_of::<T>() as u32, is_generator: T::NAME == crate::Random::NAME };
        self.add_class::<T, AsStruct>(T::NAME, kind, Vec::new());
        self
    }

    /// Adds library code that is written in Abreast.
    pub fn module(&mut self, module: LibraryModule) -> &mut Self {
        Arc::make_mut(&mut self.interface).modules.push(module);
        self
    }
}
