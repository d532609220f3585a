//! What a save says about the program that wrote it: its types, by name and structure, and its globals.
//!
//! The names of these items and fields are those of the JSON in format 1, so none may change. Nothing here refers to the
//! compiler's own tables, and a type's number means something only within one description.

use serde::{Deserialize, Serialize};

use super::landmark::Landmark;
use super::{Damage, require};

/// How many bytes a reference to a record takes.
pub const LINK: u32 = 8;

/// A position in the list of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ty(pub u32);

impl Ty {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// A hash of the tokens of the program's files.
    pub version: u64,
    pub types: Vec<Type>,
    pub globals: Vec<Global>,
    /// For each top-level statement, a hash of its tokens outside any lambda.
    pub statements: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<Import>,
}

/// A file other than the main one, and the names that it declares.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    /// A hash of its path from the main file, since a save should not give away a folder.
    pub path: u64,
    /// What stands before each of the names, wherever else the description has them.
    pub prefix: String,
    pub names: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Ty,
    #[serde(rename = "const", default, skip_serializing_if = "is_false")]
    pub is_const: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Script,
    Library,
    Host,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Void,
    Null,
    Bool,
    Char,
    Int,
    Int8,
    Int16,
    Int32,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    Float,
    Float32,
    Random,
    String,
    Var,
    /// An address of so many bytes, which is never saved.
    Reference(u32),
    /// What holds an object of the host's, behind a handle.
    HostObject,
    Array(Ty),
    Map(Ty, Ty),
    /// A value of a class in an inheritance tree.
    Boxed(Ty),
    Shared(Ty),
    Weak(Ty),
    Function(Box<Signature>),
    Coroutine(Ty),
    Enum(Box<Enum>),
    Class(Box<Class>),
    Tuple(Box<Layout>),
    Optional(Box<Variants>),
    PayloadEnum(Box<Variants>),
    Lambda(Box<Lambda>),
    Frame(Box<Frame>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<(Ty, Passing)>,
    pub result: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Passing {
    Value,
    ConstReference,
    Reference,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Enum {
    pub name: String,
    pub members: Vec<(String, i64)>,
}

/// Where some named values lie among so many bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    pub size: u32,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Ty,
    pub offset: u32,
    /// It is a link to a variable that lambdas share.
    #[serde(rename = "shared", default, skip_serializing_if = "is_false")]
    pub is_shared: bool,
    /// It is what a coroutine's parameter was at the call.
    #[serde(rename = "argument", default, skip_serializing_if = "is_false")]
    pub is_argument: bool,
    /// It is a link to an array with the one value, which is how a payload that has no blank value is held.
    #[serde(rename = "apart", default, skip_serializing_if = "is_false")]
    pub is_apart: bool,
}

/// An optional or an enum with payloads. A value has the fields of one member only.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variants {
    pub name: String,
    /// It holds the position of the value's member. There is none if there is only one member.
    pub tag: Option<Field>,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub layout: Layout,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Class {
    pub name: String,
    pub origin: Origin,
    pub layout: Layout,
    /// It is a struct of the host's, with fields that scripts do not see.
    #[serde(rename = "hidden", default, skip_serializing_if = "is_false")]
    pub has_hidden: bool,
}

/// A lambda, or a named function that is used as a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lambda {
    /// The function that it is written in, or that it stands for.
    pub home: String,
    /// For messages, and empty for a named function.
    pub place: String,
    /// How many lambdas come before it in the source.
    pub rank: u32,
    pub landmark: Landmark,
    pub layout: Layout,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    pub yields: Ty,
    /// The start, whose fields are the parameters, and then each `yield`.
    pub stops: Vec<Stop>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stop {
    pub place: String,
    pub landmark: Landmark,
    pub layout: Layout,
    /// The coroutine can go on from its fields alone.
    #[serde(rename = "portable")]
    pub is_portable: bool,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl std::ops::Index<Ty> for Description {
    type Output = Type;

    #[inline]
    fn index(&self, ty: Ty) -> &Type {
        &self.types[ty.index()]
    }
}

impl Field {
    pub fn new(name: &str, ty: Ty, offset: u32) -> Self {
        Self { name: name.to_owned(), ty, offset, is_shared: false, is_argument: false, is_apart: false }
    }

    pub fn is_link(&self) -> bool {
        self.is_shared || self.is_apart
    }
}

impl Layout {
    /// Other types for the fields, with neither names nor places.
    fn with_types(&self, mut map: impl FnMut(Ty) -> Option<Ty>) -> Option<Self> {
        let fields = self.fields.iter().map(|field| Some(Field::new("", map(field.ty)?, 0)));
        Some(Self { size: 0, fields: fields.collect::<Option<_>>()? })
    }
}

impl Type {
    pub fn variants(&self) -> Option<&Variants> {
        if let Self::Optional(variants) | Self::PayloadEnum(variants) = self { Some(variants) } else { None }
    }

    /// The layout of a flat value, or one for each of its members.
    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        let members = self.variants().map_or(&[][..], |variants| &variants.members);
        self.layout().into_iter().chain(members.iter().map(|member| &member.layout))
    }

    /// The fields of a flat value that has no members.
    pub fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Class(class) => Some(&class.layout),
            Self::Tuple(layout) => Some(layout),
            Self::Lambda(lambda) => Some(&lambda.layout),
            _ => None,
        }
    }

    /// The same type with other types for its arguments, if it is known by its structure alone. It has no layout.
    pub fn with_arguments(&self, mut map: impl FnMut(Ty) -> Option<Ty>) -> Option<Self> {
        Some(match self {
            &Self::Array(element) => Self::Array(map(element)?),
            &Self::Map(key, value) => Self::Map(map(key)?, map(value)?),
            &Self::Boxed(class) => Self::Boxed(map(class)?),
            &Self::Shared(object) => Self::Shared(map(object)?),
            &Self::Weak(object) => Self::Weak(map(object)?),
            &Self::Coroutine(yields) => Self::Coroutine(map(yields)?),
            Self::Tuple(layout) => Self::Tuple(Box::new(layout.with_types(map)?)),
            Self::Optional(variants) => {
                let value = Member { name: String::new(), layout: variants.members.last()?.layout.with_types(map)? };
                Self::Optional(Box::new(Variants { name: String::new(), tag: None, members: vec![value] }))
            }
            Self::Function(signature) => {
                let parameters = signature.parameters.iter().map(|&(ty, passing)| Some((map(ty)?, passing)));
                let parameters = parameters.collect::<Option<_>>()?;
                Self::Function(Box::new(Signature { parameters, result: map(signature.result)? }))
            }
            _ if self.is_named() => return None,
            simple => simple.clone(),
        })
    }

    /// Whether a `var` holds a value of this type through a link to a record of that one value.
    pub fn is_boxed_in_var(&self) -> bool {
        self.layout().is_some() || matches!(self, Self::Random | Self::PayloadEnum(_))
    }

    pub fn is_named(&self) -> bool {
        matches!(self, Self::Enum(_) | Self::PayloadEnum(_) | Self::Class(_) | Self::Lambda(_) | Self::Frame(_))
    }
}

impl Description {
    pub fn numbers(&self) -> impl DoubleEndedIterator<Item = Ty> + use<> {
        (0..self.types.len() as u32).map(Ty)
    }

    /// The type of a number that a body holds.
    pub fn find(&self, word: u64) -> Result<Ty, Damage> {
        require(word < self.types.len() as u64, "it names a type that it does not describe")?;
        Ok(Ty(word as u32))
    }

    #[inline]
    pub fn size(&self, ty: Ty) -> u32 {
        match &self[ty] {
            Type::Void | Type::Frame(_) => 0,
            Type::Bool | Type::Char | Type::Int8 | Type::Uint8 => 1,
            Type::Int16 | Type::Uint16 => 2,
            Type::Int32 | Type::Uint32 | Type::Float32 => 4,
            Type::Var | Type::Random => 16,
            &Type::Reference(size) => size,
            other => other.layouts().next().map_or(8, |layout| layout.size),
        }
    }

    pub fn field_size(&self, field: &Field) -> u32 {
        if field.is_link() { LINK } else { self.size(field.ty) }
    }

    /// A type as a script would spell it.
    pub fn name(&self, ty: Ty) -> String {
        let mut name = String::new();
        self.spell(ty, &mut name);
        name
    }

    fn spell(&self, ty: Ty, name: &mut String) {
        /// A few types can spell a name of any length.
        const LONGEST: usize = 200;
        let (generic, arguments) = match &self[ty] {
            _ if name.len() > LONGEST => return,
            Type::Enum(found) => return name.push_str(&found.name),
            Type::Class(class) => return name.push_str(&class.name),
            Type::Optional(variants) | Type::PayloadEnum(variants) => return name.push_str(&variants.name),
            Type::Lambda(lambda) if lambda.place.is_empty() => return name.push_str(&lambda.home),
            Type::Lambda(_) => return name.push_str("lambda"),
            Type::Frame(frame) => return name.push_str(&frame.function),
            Type::Boxed(class) => return self.spell(*class, name),
            Type::Function(signature) => {
                name.push_str("function<");
                self.spell(signature.result, name);
                name.push('(');
                self.spell_list(signature.parameters.iter().map(|parameter| parameter.0), name);
                return name.push_str(")>");
            }
            Type::Tuple(layout) => ("tuple<", layout.fields.iter().map(|field| field.ty).collect()),
            &Type::Array(element) => ("array<", vec![element]),
            &Type::Map(key, value) => ("map<", vec![key, value]),
            &Type::Shared(object) => ("shared_ptr<", vec![object]),
            &Type::Weak(object) => ("weak_ptr<", vec![object]),
            &Type::Coroutine(yields) => ("coroutine<", vec![yields]),
            simple => return name.push_str(&format!("{simple:?}").to_lowercase()),
        };
        name.push_str(generic);
        self.spell_list(arguments.into_iter(), name);
        name.push('>');
    }

    fn spell_list(&self, types: impl Iterator<Item = Ty>, name: &mut String) {
        for (at, ty) in types.enumerate() {
            name.push_str(if at > 0 { ", " } else { "" });
            self.spell(ty, name);
        }
    }
}
