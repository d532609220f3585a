//! Rust's closures and values as a script's, with their types checked by Rust's compiler and at load.

pub mod arguments;
pub mod class;
pub mod closure;
pub mod compound;
pub mod derived;
pub mod direct;
#[cfg(feature = "glam")]
mod glam;
pub mod handles;
mod invoke;
pub mod new_array;
pub mod object;
pub mod parameter;
pub mod plain;
mod quick;
pub mod returned;
mod saveable;
pub mod strings;
pub mod values;
pub mod world;

use abreast_compiler::interface::{self, HostConstant, HostEffect, HostKind, Member};

use self::closure::Erased;
use self::parameter::Declared;
use self::world::WorldUse;
use super::{AsStruct, Bindings, IntoFunction, Number};
use crate::value::Random;

impl Bindings {
    fn declare(&mut self, name: &str, effect: HostEffect, member: Option<Member>, erased: Erased) -> &mut Self {
        let mut function = interface::HostFunction::new(name, Vec::new(), erased.result, effect);
        function.member = member;
        if WorldUse::of(&erased.parameters) == WorldUse::Writes {
            (function.effect, function.writes_world) = (HostEffect::Serial, true);
        }
        for declared in erased.parameters {
            match declared {
                Declared::Operand(ty, passing) => function.parameters.push((ty, passing)),
                Declared::TypeArgument(ty) => function.type_argument = Some(ty),
                Declared::Reentry(_) => function.effect = HostEffect::Reentrant,
                Declared::Call | Declared::World(_) => {}
            }
        }
        self.add(function, erased.function)
    }

    /// Binds a closure. Several may share a name, as overloads.
    pub fn bind<Signature>(
        &mut self,
        name: &str,
        effect: HostEffect,
        function: impl IntoFunction<Signature>,
    ) -> &mut Self {
        let erased = function.into_function(self);
        self.declare(name, effect, None, erased)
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
        self.add_class::<Random, AsStruct>("random", kind);
        self
    }
}
