//! The binding API: plain Rust closures and values, declared to the compiler as data and called from any tier.
//!
//! The library goes through it just as a host does.

mod builder;
mod call;
mod convert;
mod view;

use std::sync::Arc;

use abreast_compiler::id::Table;
use abreast_compiler::interface::{self, HostClass, HostConstant, HostEffect, HostId, HostType, Interface, Operation};
use abreast_compiler::syntax::LibraryModule;
use abreast_compiler::types::Passing;

pub use self::builder::{Built, Expected, Slot};
pub use self::call::{Call, Halt};
pub use self::convert::{Bytes, Formatted, IntoFunction, Number, Parameter, Returned, ScriptValue};
pub use self::view::{Contents, Items, View};

use crate::error::Outcome;

pub(crate) type HostFunction = dyn Fn(&Call<'_>) -> Outcome<u64> + Send + Sync;

/// What scripts can use of their host. Copies are cheap, and a change to one leaves the others alone.
#[derive(Clone, Default)]
pub struct Bindings {
    interface: Arc<Interface>,
    functions: Table<HostId, Arc<HostFunction>>,
}

impl Bindings {
    pub fn interface(&self) -> &Arc<Interface> {
        &self.interface
    }

    pub(crate) fn functions(&self) -> &Table<HostId, Arc<HostFunction>> {
        &self.functions
    }

    fn declare(&mut self, declaration: interface::HostFunction, function: Arc<HostFunction>) -> &mut Self {
        Arc::make_mut(&mut self.interface).functions.push(declaration);
        self.functions.push(function);
        self
    }

    /// Binds a closure. Several may share a name, as overloads.
    pub fn bind<Signature>(
        &mut self,
        name: &str,
        effect: HostEffect,
        function: impl IntoFunction<Signature>,
    ) -> &mut Self {
        let (parameters, result, function) = function.into_function();
        self.declare(
            interface::HostFunction { name: name.to_owned(), parameters, result, effect, operation: None },
            function.0,
        )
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
        };
        let apply = move |call: &Call<'_>| {
            let result = match operation {
                Operation::Unary(operation) => operation.apply(call.next_word()),
                Operation::Binary(operation) => operation.apply(call.next_word(), call.next_word()),
            };
            result.map_err(|fault| call.machine(|machine| machine.fault(fault)))
        };
        self.declare(declaration, Arc::new(apply))
    }

    pub fn constant<T: Number>(&mut self, name: &str, value: T) -> &mut Self {
        Arc::make_mut(&mut self.interface).constants.push(HostConstant {
            name: name.to_owned(),
            ty: T::TYPE,
            word: value.to_word(),
        });
        self
    }

    /// Lets scripts hold values of a type. A function with its name constructs one.
    pub fn class<T: ScriptValue>(&mut self) -> &mut Self {
        let class = HostClass {
            name: T::NAME.to_owned(),
            size: size_of::<T>() as u32,
            is_generator: T::NAME == crate::Random::NAME,
        };
        Arc::make_mut(&mut self.interface).classes.push(class);
        self
    }

    /// Adds library code that is written in Abreast.
    pub fn module(&mut self, module: LibraryModule) -> &mut Self {
        Arc::make_mut(&mut self.interface).modules.push(module);
        self
    }
}
