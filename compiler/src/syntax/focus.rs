//! Cuts a program down to what bears on one place in it, so that an editor soon learns what can be named there.
//!
//! Every declaration stays. Of the code that lies elsewhere, only that stays which can decide a type: the bodies whose
//! result is inferred, and those of generics, which may call a lambda at that place.

use super::Unit;
use super::ast::{FunctionDecl, Item, StmtKind, Type, TypeKind};
use crate::source::Span;

impl Unit {
    pub fn focus_on(&mut self, place: Span) {
        for file in &mut self.files {
            focus_items(&mut file.items, place);
        }
    }
}

fn focus_items(items: &mut Vec<Item>, place: Span) {
    items.retain(|item| match item {
        Item::Statement(statement) => {
            let only_acts = matches!(
                statement.kind,
                StmtKind::Expr(_)
                    | StmtKind::Block(_)
                    | StmtKind::If { .. }
                    | StmtKind::While { .. }
                    | StmtKind::For(_)
                    | StmtKind::RangeFor(_)
            );
            !only_acts || statement.span.contains(place)
        }
        _ => true,
    });
    for item in items {
        match item {
            Item::Function(function) => focus_function(function, place),
            Item::Class(class) if class.type_parameters.is_empty() => {
                class.methods.iter_mut().for_each(|method| focus_function(method, place));
            }
            Item::Namespace(namespace) => focus_items(&mut namespace.items, place),
            _ => {}
        }
    }
}

fn focus_function(function: &mut FunctionDecl, place: Span) {
    let is_auto = |ty: &Option<Type>| ty.as_ref().is_some_and(|ty| ty.kind == TypeKind::Auto);
    let is_generic =
        !function.type_parameters.is_empty() || function.parameters.iter().any(|parameter| is_auto(&parameter.ty));
    if !is_generic && !is_auto(&function.result) && !function.span.contains(place) {
        function.body.statements.clear();
    }
}
