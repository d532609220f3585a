//! The type table. Types are interned, so two types are the same exactly when their ids are.
//!
//! The checker fills the table, [`Types::lay_out`] then fixes every size and offset, and the finished table travels
//! with the program: the machine copies, drops, compares and displays values by it.

mod layout;
mod name;
mod structure;

use std::ops::RangeInclusive;

use hashbrown::HashMap;

pub use layout::{Layout, MAX_SIZE, OBJECT_HEADER_SIZE, TYPE_BEFORE_PAYLOAD, Traits, VAR_PAYLOAD};
pub use structure::{ENUM_TAG, Member, OPTIONAL_FLAG, OPTIONAL_VALUE, PartName, Payload, Structure, containers};

use crate::id::{FuncId, HostId, Table, ids};
use crate::source::Span;

ids! {
    TypeId "t";
    ClassId "class";
    EnumId "enum";
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of `null`. Its id is 0, so a zeroed `var` is null.
    Null,
    Bool,
    Char,
    Int,
    Float,
    Float32,
    Uint64,
    Int32,
    Uint32,
    Int16,
    Uint16,
    Int8,
    /// It is the last of the scalars whose ids are fixed.
    Uint8,
    Void,
    /// Stands for a type that could not be found, so that one mistake gives one message.
    Unknown,
    /// A captured reference, or another address.
    Address,
    /// A captured `var&` or `Base&`: an address, then the type of the place there.
    WideAddress,
    /// The id of the type that it holds, then a word: a scalar, a counted block, or a box for a flat instance.
    Var,
    String,
    Array(TypeId),
    Map(TypeId, TypeId),
    Enum(EnumId),
    /// An instance's fields, laid out flat: a value of a class outside any inheritance tree, or any object's payload.
    Object(ClassId),
    /// A value of a class in an inheritance tree: a copy-on-write box around an object of that class or a derived one.
    Boxed(ClassId),
    /// A handle to an object of the given type.
    Shared(TypeId),
    Weak(TypeId),
    /// A handle to an instance of a lambda's class.
    Function(Signature),
    /// A handle to a suspended function's frame, which yields the given type.
    Coroutine(TypeId),
}

impl TypeId {
    pub const NULL: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const CHAR: Self = Self(2);
    pub const INT: Self = Self(3);
    pub const FLOAT: Self = Self(4);
    pub const FLOAT32: Self = Self(5);
    pub const UINT64: Self = Self(6);
    pub const INT32: Self = Self(7);
    pub const UINT32: Self = Self(8);
    pub const INT16: Self = Self(9);
    pub const UINT16: Self = Self(10);
    pub const INT8: Self = Self(11);
    pub const UINT8: Self = Self(12);
    pub const VOID: Self = Self(13);
    pub const UNKNOWN: Self = Self(14);
    pub const ADDRESS: Self = Self(15);
    pub const WIDE_ADDRESS: Self = Self(16);
    pub const VAR: Self = Self(17);
    pub const STRING: Self = Self(18);

    pub fn is_float(self) -> bool {
        matches!(self, Self::FLOAT | Self::FLOAT32)
    }

    /// A narrow int, which exists only in fields and elements.
    pub fn is_storage(self) -> bool {
        (Self::INT32..=Self::UINT8).contains(&self)
    }

    /// The ints that a narrow type holds, and its name.
    pub fn narrow_range(self) -> Option<(RangeInclusive<i64>, &'static str)> {
        Some(match self {
            Self::INT32 => (i32::MIN.into()..=i32::MAX.into(), "int32"),
            Self::UINT32 => (0..=u32::MAX.into(), "uint32"),
            Self::INT16 => (i16::MIN.into()..=i16::MAX.into(), "int16"),
            Self::UINT16 => (0..=u16::MAX.into(), "uint16"),
            Self::INT8 => (i8::MIN.into()..=i8::MAX.into(), "int8"),
            Self::UINT8 => (0..=u8::MAX.into(), "uint8"),
            _ => return None,
        })
    }

    /// The type of the value that reading a place of this type gives.
    #[must_use]
    pub fn as_read(self) -> Self {
        if self.is_storage() { Self::INT } else { self }
    }
}

/// How a parameter or a result is handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Passing {
    Value,
    ConstReference,
    Reference,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<(TypeId, Passing)>,
    pub result: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClassKind {
    Script,
    /// A lambda's captures, or with no fields, a named function used as a value.
    Lambda,
    /// A coroutine's locals. Only its own code knows which are alive, so the table lists none.
    Frame,
    /// A host's plain value, of which scripts see no field.
    Opaque,
    /// What holds a host's object, always behind a handle.
    Cell,
    /// What the engine raises: `message`, `file`, `line` and `column`.
    Error,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: TypeId,
    pub offset: u32,
    pub is_public: bool,
    pub is_const: bool,
    /// It is a variable that a lambda shares with its function, and so a handle to that.
    pub is_cell: bool,
    /// `(this)`: gives its default value, for a reload that adds the field. A base's fields have theirs in the base.
    pub initializer: Option<FuncId>,
    /// Its declaration has an initializer, which is more than its type's default.
    pub is_initialized: bool,
}

impl Field {
    /// A public field that can be written, and has no offset yet.
    pub fn new(name: impl Into<String>, ty: TypeId) -> Self {
        Self {
            name: name.into(),
            ty,
            offset: 0,
            is_public: true,
            is_const: false,
            initializer: None,
            is_initialized: false,
            is_cell: false,
        }
    }
}

/// Script code that the machine calls while it walks a value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hooks {
    /// `(this)`, for this level of the class alone.
    pub destructor: Option<FuncId>,
    /// `(result, this)`
    pub display: Option<FuncId>,
    /// `(this, other) -> bool`, both addresses of values of the class.
    pub equals: Option<FuncId>,
}

#[derive(Clone, Debug)]
pub struct Class {
    pub name: String,
    pub kind: ClassKind,
    pub structure: Structure,
    /// It has a method with no body, so it has no instances of its own.
    pub is_abstract: bool,
    /// For the root of a tree, or a class outside any: some method turns its `this` into a handle.
    pub lends_this: bool,
    pub span: Span,
    pub base: Option<ClassId>,
    /// For a lambda, the namespace and the function that it is written in, with the type arguments there.
    pub home: Option<String>,
    /// The base's fields come first.
    pub fields: Vec<Field>,
    /// The type of a variable of this class: `object`, or a box around it.
    pub value: TypeId,
    pub object: TypeId,
    /// Bytes after the fields that the table does not describe.
    pub opaque_size: u32,
    pub hooks: Hooks,
    /// If it stands for a struct or an object of the host's, the number of that in the interface.
    pub host: Option<usize>,
    /// If it stands for a struct, whose fields lie where Rust has put them.
    pub fixed: Option<FixedLayout>,
}

#[derive(Clone, Copy, Debug)]
pub struct FixedLayout {
    pub size: u32,
    pub align: u32,
    /// If it has fields that scripts do not see, the host function that gives those their defaults.
    pub hidden: Option<HostId>,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: String,
    pub members: Vec<(String, i64)>,
}

#[derive(Clone, Debug)]
pub struct Types {
    types: Table<TypeId, Type>,
    interned: HashMap<Type, TypeId>,
    layouts: Table<TypeId, Layout>,
    has_destructors: bool,
    pub classes: Table<ClassId, Class>,
    pub enums: Table<EnumId, Enum>,
    /// Every type that the program can put in a `var`.
    pub dynamic: Vec<TypeId>,
    /// The type that holds a host's object, if the host has any.
    pub cell: Option<TypeId>,
    /// The type for each class of the host's, in the order of the interface.
    pub hosted: Vec<TypeId>,
}

impl Default for Types {
    fn default() -> Self {
        use Type::*;
        let mut table = Self {
            types: Table::default(),
            interned: HashMap::new(),
            layouts: Table::default(),
            has_destructors: false,
            classes: Table::default(),
            enums: Table::default(),
            dynamic: Vec::new(),
            cell: None,
            hosted: Vec::new(),
        };
        let scalars = [Null, Bool, Char, Int, Float, Float32, Uint64, Int32, Uint32, Int16, Uint16, Int8, Uint8];
        for ty in scalars.into_iter().chain([Void, Unknown, Address, WideAddress, Var, String]) {
            table.intern(ty);
        }
        table
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id]
    }
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        *self.interned.entry(ty).or_insert_with_key(|ty| self.types.push(ty.clone()))
    }

    pub fn find(&self, ty: &Type) -> Option<TypeId> {
        self.interned.get(ty).copied()
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = TypeId> + use<> {
        self.types.ids()
    }

    pub fn array(&mut self, element: TypeId) -> TypeId {
        self.intern(Type::Array(element))
    }

    /// Adds a class with no members yet.
    pub fn add_class(&mut self, name: String, kind: ClassKind, span: Span, is_boxed: bool) -> ClassId {
        let id = self.classes.next_id();
        let object = self.intern(Type::Object(id));
        let value = if is_boxed { self.intern(Type::Boxed(id)) } else { object };
        let (fields, hooks) = (Vec::new(), Hooks::default());
        self.classes.push(Class {
            name,
            kind,
            structure: Structure::Instance,
            is_abstract: false,
            lends_this: false,
            span,
            base: None,
            home: None,
            fields,
            value,
            object,
            opaque_size: 0,
            hooks,
            host: None,
            fixed: None,
        })
    }

    /// The class of a flat or boxed instance.
    #[inline]
    pub fn class_of(&self, ty: TypeId) -> Option<ClassId> {
        match self[ty] {
            Type::Object(class) | Type::Boxed(class) => Some(class),
            _ => None,
        }
    }

    /// `class` itself, then its base, and so on.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.classes[class].base)
    }

    pub fn derives(&self, class: ClassId, base: ClassId) -> bool {
        self.lineage(class).any(|ancestor| ancestor == base)
    }

    pub fn root_of(&self, class: ClassId) -> ClassId {
        self.lineage(class).last().unwrap_or(class)
    }

    /// Whether the machine must know which objects of a type `new` has made.
    pub fn lends_this(&self, object: TypeId) -> bool {
        self.class_of(object).is_some_and(|class| self.classes[self.root_of(class)].lends_this)
    }

    /// One type for all those that can name the same place: the classes of a tree stand for each other.
    pub fn family(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Object(class) => self.classes[self.root_of(class)].object,
            Type::Boxed(class) => self.classes[self.root_of(class)].value,
            _ => ty,
        }
    }

    /// What indexing an array, a string or a map gives.
    #[inline]
    pub fn element_of(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty] {
            Type::Array(element) | Type::Map(_, element) => Some(element),
            Type::String => Some(TypeId::CHAR),
            _ => None,
        }
    }

    /// Whether values of the type live in registers. All others live in memory and travel by address.
    #[inline]
    pub fn is_scalar(&self, ty: TypeId) -> bool {
        ty <= TypeId::UINT8 || matches!(self[ty], Type::Enum(_) | Type::Address)
    }

    /// The word of a scalar's default value.
    pub fn default_word(&self, ty: TypeId) -> u64 {
        match self[ty] {
            Type::Enum(id) => self.enums[id].members.first().map_or(0, |member| member.1.cast_unsigned()),
            _ => 0,
        }
    }

    /// Whether a value of the type is one pointer to a counted block.
    pub fn is_block(&self, ty: TypeId) -> bool {
        self.is_container(ty) || self.is_handle(ty) || matches!(self[ty], Type::Weak(_))
    }

    /// Whether the type is a block with a length.
    pub fn is_sequence(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::String | Type::Array(_) | Type::Map(..))
    }

    /// Whether the type is a copy-on-write block.
    pub fn is_container(&self, ty: TypeId) -> bool {
        self.is_sequence(ty) || matches!(self[ty], Type::Boxed(_))
    }

    /// Whether copies of a value of the type share one object and keep it alive.
    pub fn is_handle(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Shared(_) | Type::Function(_) | Type::Coroutine(_))
    }

    /// Whether dropping a value can ever run code that a script wrote.
    pub fn has_destructors(&self) -> bool {
        self.has_destructors
    }

    /// The types of the values that lie directly inside a value of the type, not counting what a handle leads to.
    pub fn parts(&self, ty: TypeId) -> Vec<TypeId> {
        match self[ty] {
            Type::Array(element) => vec![element],
            Type::Map(key, value) => vec![key, value],
            Type::String => vec![TypeId::CHAR],
            Type::Object(class) => self.classes[class].fields.iter().map(|field| field.ty).collect(),
            Type::Boxed(base) => self.objects_under(base),
            Type::Var => self.dynamic.clone(),
            _ => Vec::new(),
        }
    }

    /// What gives a field the value that its declaration spells, if that does.
    pub fn own_initializer(&self, class: ClassId, index: usize) -> Option<FuncId> {
        let levels = self.lineage(class).filter_map(|level| self.classes[level].fields.get(index));
        levels.filter(|field| field.is_initialized).find_map(|field| field.initializer)
    }

    /// All of those that the host may run while it builds a value of a type, each with the type of its field.
    pub fn initializers_in(&self, ty: TypeId) -> Vec<(FuncId, TypeId)> {
        let mut found = Vec::new();
        let classes = self.reachable(ty, true).into_iter().filter_map(|part| self.class_of(part));
        for class in classes {
            let fields = self.classes[class].fields.iter().enumerate();
            found.extend(fields.filter_map(|(index, field)| Some((self.own_initializer(class, index)?, field.ty))));
        }
        found
    }

    /// The object types of a class and of all that derive from it.
    pub fn objects_under(&self, base: ClassId) -> Vec<TypeId> {
        let class = &self.classes[base];
        if class.value == class.object {
            return vec![class.object];
        }
        self.classes.entries().filter(|&(id, _)| self.derives(id, base)).map(|(_, class)| class.object).collect()
    }

    /// `ty` and every type that can lie inside it at any depth, with `through_handles` also beyond a `shared_ptr`.
    pub fn reachable(&self, ty: TypeId, through_handles: bool) -> Vec<TypeId> {
        let mut found = vec![ty];
        let mut seen: hashbrown::HashSet<_> = [ty].into();
        let mut next = 0;
        while let Some(&ty) = found.get(next) {
            next += 1;
            let parts = match self[ty] {
                Type::Shared(object) | Type::Weak(object) if through_handles => {
                    self.class_of(object).map_or(vec![object], |class| self.objects_under(class))
                }
                _ => self.parts(ty),
            };
            found.extend(parts.into_iter().filter(|&part| seen.insert(part)));
        }
        found
    }
}
