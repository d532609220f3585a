//! The classes behind tuples and optionals. There is one for each list of type arguments, as there is for a generic.

use hashbrown::HashSet;

use crate::check::Checker;
use crate::diagnostic::Code;
use crate::interface::{Former, Library};
use crate::resolve::LIBRARY;
use crate::source::Span;
use crate::types::{ClassId, ClassKind, Field, Structure, TypeId};

impl Checker<'_> {
    pub fn tuple_of(&mut self, parts: Vec<TypeId>, span: Span) -> TypeId {
        let fields = parts.iter().enumerate().map(|(position, &ty)| Field::new(position.to_string(), ty)).collect();
        self.structure_type((Former::Tuple, parts), "tuple", Structure::Tuple, fields, span)
    }

    /// Its fields wait until it is completed, since they depend on those of `value`.
    pub fn optional_of(&mut self, value: TypeId, span: Span) -> TypeId {
        self.structure_type((Former::Optional, vec![value]), "optional", Structure::Optional(value), Vec::new(), span)
    }

    fn structure_type(
        &mut self,
        key: (Former, Vec<TypeId>),
        name: &str,
        structure: Structure,
        fields: Vec<Field>,
        span: Span,
    ) -> TypeId {
        if let Some(&known) = self.classes.structures.get(&key) {
            return known;
        }
        let Some(suffix) = self.instance_suffix(&key.1, span) else { return TypeId::UNKNOWN };
        let id = self.add_class(format!("{name}{suffix}"), ClassKind::Script, Library::nowhere(), false, LIBRARY);
        let class = &mut self.out.types.classes[id];
        (class.structure, class.fields) = (structure, fields);
        self.classes.structures.insert(key, class.object);
        class.object
    }

    pub(super) fn declare_optional_fields(&mut self, class: ClassId, value: TypeId) {
        let mut fields = vec![Field::new("value", self.payload_type(value))];
        if !self.out.types.can_be_null(value) {
            fields.push(Field::new("has_value", TypeId::BOOL));
        }
        self.out.types.classes[class].fields = fields;
    }

    /// The type of the field that holds a payload which may be absent.
    pub(super) fn payload_type(&mut self, ty: TypeId) -> TypeId {
        if self.has_blank_value(ty) { ty } else { self.out.types.array(ty) }
    }

    /// Whether the type is safe to use and to drop with all its containers empty and all its handles null.
    pub fn has_blank_value(&mut self, ty: TypeId) -> bool {
        let (mut pending, mut seen) = (vec![ty], HashSet::new());
        while let Some(ty) = pending.pop() {
            let Some(id) = self.out.types.class_of(ty).filter(|&class| seen.insert(class)) else { continue };
            if matches!(self.out.types.structure(ty), Structure::Optional(_) | Structure::Enum(_)) {
                continue;
            }
            self.complete(id);
            let class = &self.out.types.classes[id];
            if class.value != class.object || class.kind == ClassKind::Lambda || self.classes[id].destructor.is_some() {
                return false;
            }
            pending.extend(class.fields.iter().map(|field| field.ty));
        }
        true
    }

    /// The types of a tuple's parts.
    pub fn tuple_parts(&self, ty: TypeId) -> Option<Vec<TypeId>> {
        self.out.types.is_tuple(ty).then(|| self.out.types.parts(ty))
    }

    /// The class that a handle to a type would lead to. Reports a type that has none.
    pub fn class_for_handle(&mut self, ty: TypeId, span: Span) -> Option<ClassId> {
        let class = self.out.types.class_of(ty).filter(|_| self.out.types.optional_value(ty).is_none());
        if class.is_none() {
            let message = format!("a handle leads to an instance of a class, not to {}", self.type_name(ty));
            self.error_with_hint(Code::InvalidType, span, message, "make a class with one field of that type");
        }
        class
    }
}
