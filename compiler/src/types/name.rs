//! Types spelled as a script would write them.

use super::{Passing, Type, TypeId, Types};

impl Types {
    pub fn name(&self, ty: TypeId) -> String {
        let word = match &self[ty] {
            Type::Null => "null",
            Type::Bool => "bool",
            Type::Char => "char",
            Type::Int => "int",
            Type::Float => "float",
            Type::Float32 => "float32",
            Type::Int32 => "int32",
            Type::Uint32 => "uint32",
            Type::Uint64 => "uint64",
            Type::Int16 => "int16",
            Type::Uint16 => "uint16",
            Type::Int8 => "int8",
            Type::Uint8 => "uint8",
            Type::Void => "void",
            Type::Unknown => "?",
            Type::Address | Type::WideAddress => "reference",
            Type::Var => "var",
            Type::String => "string",
            Type::Enum(id) => &self.enums[*id].name,
            Type::Object(class) | Type::Boxed(class) => &self.classes[*class].name,
            Type::Array(element) => return format!("array<{}>", self.name(*element)),
            Type::Map(key, value) => return format!("map<{}, {}>", self.name(*key), self.name(*value)),
            Type::Shared(object) => return format!("shared_ptr<{}>", self.name(*object)),
            Type::Weak(object) => return format!("weak_ptr<{}>", self.name(*object)),
            Type::Coroutine(yielded) => return format!("coroutine<{}>", self.name(*yielded)),
            Type::Function(signature) => {
                let parameters = self.parameter_list(signature.parameters.iter().copied());
                return format!("function<{}({parameters})>", self.name(signature.result));
            }
        };
        word.to_owned()
    }

    pub fn parameter_list(&self, parameters: impl Iterator<Item = (TypeId, Passing)>) -> String {
        let spell = |(ty, passing)| match passing {
            Passing::Value => self.name(ty),
            Passing::ConstReference => format!("const {}&", self.name(ty)),
            Passing::Reference => format!("{}&", self.name(ty)),
        };
        parameters.map(spell).collect::<Vec<_>>().join(", ")
    }
}
