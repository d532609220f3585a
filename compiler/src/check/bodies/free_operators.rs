//! Operators that are free functions, such as `Vec operator*(float k, Vec v)`.
//!
//! They are looked for only if an operand is a class or an enum: where the operator stands, and where the type of each
//! operand is declared. So a generic of the library's finds a script's `operator<`, and `2.0 * v` finds `math`'s.

use crate::check::Checker;
use crate::check::calls::call::Receiver;
use crate::check::declarations::lookup::Wanted;
use crate::resolve::{Overloads, SCRIPT, ScopeId, Symbol};
use crate::syntax::ast::Name;
use crate::typed::Expr;
use crate::types::{Type, TypeId};

impl Checker<'_> {
    /// The scope in which a class or an enum is declared. For a tuple or an optional it is the main script's.
    fn home_of(&self, ty: TypeId) -> Option<ScopeId> {
        match self.out.types[ty] {
            Type::Enum(id) => self.names.scopes[self.meanings.enum_scopes[id]].parent,
            Type::Object(class) | Type::Boxed(class) => Some(match &self.classes[class] {
                state if let Some(template) = state.template => self.names.templates[template].scope,
                state if let Some(declared) = state.declared_enum => self.names.enums[declared].scope,
                _ => SCRIPT,
            }),
            _ => None,
        }
    }

    /// The free functions of an operator's name, if any can take the operands and no method of the first can.
    pub fn free_operator(&mut self, name: &str, operands: &[Expr]) -> Option<Overloads> {
        let homes: Vec<_> = operands.iter().filter_map(|operand| self.home_of(operand.ty)).collect();
        let here = Some(self.frame.scope).filter(|_| !homes.is_empty())?;
        let mut found: Option<Overloads> = None;
        for scope in homes.into_iter().chain([here]) {
            // A class's own operators are methods, and hide no function.
            let scopes = self.names.around(scope).collect::<Vec<_>>();
            let outside =
                scopes.iter().rposition(|&scope| self.names.scopes[scope].class.is_some()).map_or(0, |at| at + 1);
            if let Some(Symbol::Functions(set)) =
                self.lookup(scopes[outside], name, Wanted::Anything).map(|entry| entry.symbol)
            {
                found = Some(found.map_or(set.clone(), |earlier| self.joined(&earlier, &set)));
            }
        }
        let found = found.filter(|set| self.is_viable(set, operands))?;
        let methods = self.out.types.class_of(operands[0].ty).and_then(|_| self.methods(operands[0].ty, name));
        let has_method = matches!(methods, Some(Symbol::Functions(set)) if self.is_viable(&set, &operands[1..]));
        (!has_method).then_some(found)
    }

    /// Calls the free operator or the method that takes the operands.
    pub fn call_operator(&mut self, name: &Name, mut operands: Vec<Expr>) -> Expr {
        match self.free_operator(&name.text, &operands) {
            Some(set) => self.call(&set, &[], Receiver::None, operands, name.span),
            None => self.method_call(operands.remove(0), name, &[], operands),
        }
    }
}
