//! Enums with payloads. Each instance of one is a flat class: a tag, and enough fields of each type for any one member.
//!
//! ```text
//! enum Event { tick, died(int id), hit(int id, float damage) }    // int32, int, float
//! ```

use hashbrown::HashMap;

use crate::check::Checker;
use crate::diagnostic::Code;
use crate::resolve::{DeclaredEnum, DeclaredEnumId, ScopeId, Symbol, duplicate};
use crate::source::Span;
use crate::syntax::ast::{EnumMember, Name};
use crate::typed::Purpose;
use crate::types::{ClassId, ClassKind, Field, Member, Payload, Structure, TypeId};

impl<'a> Checker<'a> {
    pub fn instantiate_enum(&mut self, declared: DeclaredEnumId, arguments: Vec<TypeId>, span: Span) -> TypeId {
        let key = (declared, arguments);
        let class = match self.classes.enums.get(&key) {
            Some(&class) => class,
            None => {
                let Some(suffix) = self.instance_suffix(&key.1, span) else { return TypeId::UNKNOWN };
                let class = self.new_enum_instance(declared, key.1.clone(), &suffix, span);
                self.classes.enums.insert(key, class);
                class
            }
        };
        self.need_class(class);
        self.out.types.classes[class].object
    }

    pub fn new_enum_instance(
        &mut self,
        declared: DeclaredEnumId,
        arguments: Vec<TypeId>,
        suffix: &str,
        span: Span,
    ) -> ClassId {
        let DeclaredEnum { ast, scope } = self.names.enums[declared];
        let name = format!("{}{}{suffix}", self.names.scopes[scope].prefix, ast.name);
        let around = self.bind_type_parameters(scope, &ast.type_parameters, &arguments);
        let class = self.add_class(name, ClassKind::Script, ast.name.span, false, around);
        self.out.types.classes[class].structure = Structure::Enum(Vec::new());
        let owner = match arguments.is_empty() {
            true => self.out.main,
            false => self.new_function(String::new(), ast.name.span, Purpose::Glue, span),
        };
        let state = &mut self.classes[class];
        (state.declared_enum, state.arguments, state.owner) = (Some(declared), arguments, owner);
        class
    }

    pub(super) fn declare_enum_members(&mut self, class: ClassId, declared: DeclaredEnumId) {
        let (ast, scope) = (self.names.enums[declared].ast, self.classes[class].scope);
        if ast.members.is_empty() {
            let message = format!("enum '{}' needs at least one member", ast.name);
            self.error(Code::InvalidDeclaration, ast.name.span, message);
        }
        let (mut fields, mut members) = (vec![Field::new("tag", TypeId::INT32)], Vec::new());
        for (tag, member) in ast.members.iter().enumerate() {
            self.define(scope, &member.name, Symbol::Member(class, tag));
            let mut payload: Vec<Payload> = Vec::new();
            for (name, ty) in self.written_payload(scope, member) {
                let stored = self.payload_type(ty);
                let is_free =
                    |&field: &usize| fields[field].ty == stored && payload.iter().all(|own| own.field != field);
                let field = (1..fields.len()).find(is_free).unwrap_or(fields.len());
                if field == fields.len() {
                    fields.push(Field::new(field.to_string(), stored));
                }
                payload.push(Payload { name: name.text.clone(), ty, field });
            }
            members.push(Member { name: member.name.text.clone(), payload });
        }
        let class = &mut self.out.types.classes[class];
        (class.structure, class.fields) = (Structure::Enum(members), fields);
    }

    fn written_payload(&mut self, scope: ScopeId, member: &'a EnumMember) -> Vec<(&'a Name, TypeId)> {
        if let Some(value) = &member.value {
            let message = "a member of an enum with payloads has no number";
            self.error_with_hint(Code::InvalidDeclaration, value.span, message, "remove the = and this value");
        }
        let (mut payload, mut seen) = (Vec::new(), HashMap::new());
        for part in &member.payload {
            if let Some(first) = seen.insert(&part.name.text, part.name.span) {
                self.report(duplicate(&part.name, first));
            }
            if let Some(default) = &part.default {
                self.error(Code::InvalidDeclaration, default.span, "a payload cannot have a default");
            }
            payload.push((&part.name, part.ty.as_ref().map_or(TypeId::UNKNOWN, |ty| self.resolve_value(scope, ty))));
        }
        payload
    }
}
