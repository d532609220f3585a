//! What a reload could not keep is null, like any other null. So a use of null says what reloads have cleared of its type.

use abreast_compiler::ir::Op;
use abreast_compiler::types::{Type, TypeId};

use super::Machine;
use crate::control::Raised;

impl Machine<'_> {
    pub(super) fn null_use_text(&self, raised: &Raised) -> String {
        let used = self.type_of_null(raised);
        let is_used = |ty: TypeId| match self.types[ty] {
            Type::Shared(object) => used.is_some_and(|used| self.types.family(used) == self.types.family(object)),
            _ => false,
        };
        match self.shared.cleared.iter().find(|(ty, _)| Some(**ty) == used || is_used(**ty)) {
            Some((_, loss)) => format!("cannot use null: it is not set, or a reload has cleared it ({loss})"),
            None => "cannot use null: the handle, function or coroutine is not set".to_owned(),
        }
    }

    /// The type of the handle that was null, or of the object that it should have had.
    fn type_of_null(&self, raised: &Raised) -> Option<TypeId> {
        let program = &self.executable.program;
        let origin =
            program.bytecode.origins[*raised.trace.first().filter(|_| !self.shared.cleared.is_empty())? as usize];
        let function = &program.module.functions[origin.function];
        let mut insts = function.placed().map(|value| &function.insts[value]);
        insts.find(|inst| inst.op == Op::Deref && inst.site == origin.site).map(|inst| inst.ty)
    }

    /// What to add to an error about a `var` that holds the given type.
    pub(super) fn note_on_cleared_var(&self, held: TypeId) -> String {
        let loss = self.shared.cleared.get(&TypeId::VAR).filter(|_| held == TypeId::NULL);
        loss.map(|loss| format!(", and a reload may have cleared it ({loss})")).unwrap_or_default()
    }
}
