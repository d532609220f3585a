//! Plain enums. Each gets its type and the values of its members when it is first named.

use crate::check::Checker;
use crate::diagnostic::Code;
use crate::interface::Library;
use crate::resolve::{DeclaredEnum, DeclaredEnumId, Entry, ScopeId, Symbol};
use crate::source::Span;
use crate::types::{Enum, EnumId, Type, TypeId};

impl Checker<'_> {
    pub fn enum_type(&mut self, declared: DeclaredEnumId) -> TypeId {
        match self.meanings.enums.get(&declared) {
            None if !self.names.enums[declared].ast.is_plain() => {
                self.instantiate_enum(declared, Vec::new(), Span::default())
            }
            Some(&known) => known,
            None => self.on_behalf_of(self.out.main, |checker| checker.new_enum(declared)),
        }
    }

    fn new_enum(&mut self, declared: DeclaredEnumId) -> TypeId {
        let DeclaredEnum { ast, scope } = self.names.enums[declared];
        let name = format!("{}{}", self.names.scopes[scope].prefix, ast.name);
        if ast.members.is_empty() {
            self.error(Code::InvalidDeclaration, ast.name.span, format!("enum '{name}' needs at least one member"));
        }
        let id = self.out.types.enums.push(Enum { name, members: Vec::new() });
        let ty = self.out.types.intern(Type::Enum(id));
        // In this scope the members are plain ints, which the values of those after them may use.
        let inner = self.names.new_scope(scope);
        self.meanings.enums.insert(declared, ty);
        self.meanings.enum_scopes.push(inner);
        let mut next = Some(0);
        for member in &ast.members {
            let value = match &member.value {
                Some(value) => self.member_constant(inner, value),
                None => next,
            };
            let value = value.unwrap_or_else(|| {
                self.error(
                    Code::NotConstant,
                    member.name.span,
                    format!("the value of '{}' must be a constant int", member.name),
                );
                0
            });
            self.define(inner, &member.name, Symbol::Constant(value.cast_unsigned(), TypeId::INT));
            self.out.types.enums[id].members.push((member.name.text.clone(), value));
            next = value.checked_add(1);
        }
        ty
    }

    /// The scope of an enum's members, and the one with that name.
    pub fn enum_member(&mut self, id: EnumId, name: &str) -> (Option<ScopeId>, Option<Entry>) {
        let (scope, ty) = (self.meanings.enum_scopes[id], self.out.types.intern(Type::Enum(id)));
        let member = match self.names.entry(scope, name) {
            Some(Entry { symbol: Symbol::Constant(word, _), span }) => {
                Some(Entry { symbol: Symbol::Constant(word, ty), span })
            }
            None if name == "members" => Some(Entry { symbol: Symbol::ListOfMembers(ty), span: Library::nowhere() }),
            _ => None,
        };
        (Some(scope), member)
    }
}
