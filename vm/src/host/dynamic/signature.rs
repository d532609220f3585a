//! The types of a function as its host sees them, and whether they suit a script's.

use abreast_compiler::interface::{HostType, Interface};
use abreast_compiler::types::{Passing, Signature, Type, TypeId};

use crate::execute::Executable;

/// How an argument is handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handed {
    Copied,
    /// The callee reads it where it lies, so both sides must have just the same type.
    Lent,
    LentToWrite,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostSignature {
    pub parameters: Vec<(HostType, Handed)>,
    pub result: HostType,
}

impl HostSignature {
    /// Whether script code with a signature can be called in this way. `writes` says which parameters it writes.
    pub(in crate::host) fn can_call(
        &self,
        executable: &Executable,
        signature: &Signature,
        writes: impl Fn(usize) -> bool,
    ) -> bool {
        let takes = |at: usize| {
            let ((host, handed), (ty, passing)) = (&self.parameters[at], signature.parameters[at]);
            match handed {
                // The write to a copy would be lost.
                Handed::Copied => fits(executable, host, ty) && !writes(at),
                Handed::Lent => exact_type(executable, host) == Some(ty) && !writes(at),
                Handed::LentToWrite => exact_type(executable, host) == Some(ty) && passing != Passing::Value,
            }
        };
        self.parameters.len() == signature.parameters.len()
            && (0..self.parameters.len()).all(takes)
            && fits(executable, &self.result, signature.result)
    }

    /// How many numbers a call of code with this signature would convert. The overload with the fewest is the best.
    pub(super) fn conversions(&self, signature: &Signature) -> usize {
        let pairs = self.parameters.iter().zip(&signature.parameters);
        pairs.filter(|(host, own)| host.0.plain().is_some_and(|ty| ty != own.0)).count()
    }

    /// As a script would write it, with no names.
    pub(super) fn spell(&self, interface: &Interface) -> String {
        let parameter = |(ty, handed): &(HostType, Handed)| match (interface.type_text(ty), handed) {
            (ty, Handed::Copied) => ty,
            (ty, Handed::Lent) => format!("const {ty}&"),
            (ty, Handed::LentToWrite) => format!("{ty}&"),
        };
        let parameters: Vec<_> = self.parameters.iter().map(parameter).collect();
        format!("{}({})", interface.type_text(&self.result), parameters.join(", "))
    }
}

/// Whether values of a host's type can stand for those of a script's. What a `var` holds is checked when it is met.
pub(in crate::host) fn fits(executable: &Executable, host: &HostType, ty: TypeId) -> bool {
    let types = &executable.program.module.types;
    match (host, &types[ty.as_read()]) {
        (HostType::Void, Type::Void) => true,
        (HostType::Void, _) | (_, Type::Void) => false,
        (HostType::Any | HostType::Var, _) | (_, Type::Var) => true,
        (_, Type::Int) => host.plain().is_some_and(|own| own.as_read() == TypeId::INT),
        (HostType::Float | HostType::Float32, Type::Float | Type::Float32) => true,
        (HostType::String, Type::Enum(_) | Type::Char) => true,
        (HostType::Array(host), &Type::Array(element)) | (HostType::Coroutine(host), &Type::Coroutine(element)) => {
            fits(executable, host, element)
        }
        (HostType::Optional(host), _) => types.optional_value(ty).is_some_and(|value| fits(executable, host, value)),
        (HostType::Tuple(hosts), _) if types.is_tuple(ty) => {
            let parts = types.parts(ty);
            hosts.len() == parts.len() && hosts.iter().zip(parts).all(|(host, part)| fits(executable, host, part))
        }
        (HostType::Map(host_key, host), &Type::Map(key, value)) => {
            fits(executable, host_key, key) && fits(executable, host, value)
        }
        (HostType::Function(parameters, result), Type::Function(signature)) => {
            parameters.len() == signature.parameters.len()
                && parameters.iter().zip(&signature.parameters).all(|(host, own)| fits(executable, host, own.0))
                && fits(executable, result, signature.result)
        }
        _ => exact_type(executable, host) == Some(ty),
    }
}

pub(in crate::host) fn exact_type(executable: &Executable, host: &HostType) -> Option<TypeId> {
    match host {
        HostType::Array(element) => {
            executable.program.module.types.find(&Type::Array(exact_type(executable, element)?))
        }
        HostType::Class(key) => {
            let number = executable.program.interface.classes.iter().position(|class| class.key == *key)?;
            executable.host_classes.get(number).map(|class| class.ty)
        }
        _ => host.plain(),
    }
}
