//! Rust's closures and values as a script's, with their types checked by Rust's compiler and at load.

pub mod arguments;
pub mod class;
pub mod closure;
pub mod handles;
mod invoke;
pub mod new_array;
pub mod object;
pub mod parameter;
pub mod plain;
pub mod returned;
pub mod strings;
pub mod values;

use abreast_compiler::interface::{self, HostConstant, HostEffect, HostKind, Member};

use self::closure::Erased;
use self::parameter::Declared;
use super::{AsStruct, Bindings, IntoFunction, Number};
use crate::value::Random;

impl Bindings {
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

    pub fn constant<T: Number>(&mut self, name: &str, value: T) -> &mut Self {
        self.change_interface().constants.push(HostConstant { name: name.to_owned(), ty: T::TYPE, word: value.word() });
        self
    }

    /// Lets scripts hold generators, as values of the class `random`. A function with that name constructs one.
    pub fn generator_class(&mut self) -> &mut Self {
        let kind = HostKind::Opaque { size: size_of::<Random>() as u32, is_generator: true };
        self.add_class::<Random, AsStruct>("random", kind, Vec::new());
        self
    }
}
