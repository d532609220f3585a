//! A class's `to_string` and `operator==`, which the machine calls while it displays or compares a larger value.

use hashbrown::HashSet;

use super::functions::Synthetic;
use crate::check::Checker;
use crate::check::calls::call::Receiver;
use crate::check::calls::tables::glue;
use crate::id::{FuncId, Table};
use crate::resolve::{Overloads, Symbol};
use crate::typed::visit::{Node, walk};
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::{ClassId, Passing, TypeId};

/// Why the machine goes through all the parts of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Walk {
    Display,
    Compare,
}

impl Checker<'_> {
    /// The function through which the machine calls a class's `to_string` or `operator==`, if it has that.
    pub fn hook(&mut self, class: ClassId, name: &str, result: TypeId) -> Option<FuncId> {
        let (object, value) = (self.out.types.classes[class].object, self.out.types.classes[class].value);
        let free = self.free_equality(class).filter(|_| result == TypeId::BOOL);
        let Some(Symbol::Functions(set)) = free.clone().map(Symbol::Functions).or_else(|| self.methods(object, name))
        else {
            return None;
        };
        let span = self.declared_span(set[0]);
        let parameters: &[_] = if result == TypeId::BOOL {
            &[(value, Passing::ConstReference); 2]
        } else {
            &[(object, Passing::Reference)]
        };
        let others = vec![Expr::new(ExprKind::Unfinished, value, span); parameters.len() - 1];
        if free.is_none() && !self.is_viable(&set, &others) {
            return None;
        }
        let function =
            self.synthesize(Synthetic { class: Some(class), ..glue(span) }, parameters, |checker, mut arguments| {
                checker.frame.locals.iter_mut().for_each(|local| local.is_const = true);
                let receiver = if free.is_some() { Receiver::None } else { Receiver::Exact(arguments.remove(0)) };
                let call = checker.call(&set, &[], receiver, arguments, span);
                checker.convert(call, result)
            });
        self.out.functions[function].is_indirect = true;
        self.instances[function].is_root = self.is_plain_class(class);
        Some(function)
    }

    /// The free `operator==` of one of the script's classes or enums. One that needs a constructor is another's.
    fn free_equality(&mut self, class: ClassId) -> Option<Overloads> {
        let (value, span) = (self.out.types.classes[class].value, self.out.types.classes[class].span);
        if span.file.is_library() {
            return None;
        }
        let operand = Expr::new(ExprKind::Unfinished, value, span);
        let was_converting = std::mem::replace(&mut self.frame.is_converting, true);
        let found = self.free_operator("operator==", &[operand.clone(), operand]);
        self.frame.is_converting = was_converting;
        found
    }

    /// A generic's `to_string` or `operator==` need not work for an instance, unless that is displayed or compared.
    /// Tells whether any is.
    pub fn need_broken_hooks(&mut self, is_broken: &Table<FuncId, bool>) -> bool {
        let types = &self.out.types;
        let mut hooks = types.classes.iter().flat_map(|class| [class.hooks.display, class.hooks.equals]).flatten();
        if !hooks.any(|hook| is_broken[hook]) {
            return false;
        }
        let mut needs = Vec::new();
        for (id, function) in self.out.functions.entries() {
            let mut walked = HashSet::new();
            walk(function.body.as_deref().unwrap_or_default(), &mut |node| match node {
                Node::Expr(Expr { kind: ExprKind::Join(parts), .. }) => {
                    walked.extend(parts.iter().map(|part| (part.0.ty, Walk::Display)));
                }
                Node::Expr(Expr { kind: ExprKind::Builtin(Builtin::Equal, operands), .. }) => {
                    walked.insert((operands[0].ty, Walk::Compare));
                }
                _ => {}
            });
            for (ty, how) in walked {
                let inside = types.reachable(ty, how == Walk::Display);
                // What a `var` holds is known only at run time.
                let inside = if inside.contains(&TypeId::VAR) { vec![ty] } else { inside };
                for class in inside.into_iter().filter_map(|part| types.class_of(part)) {
                    let hooks = types.classes[class].hooks;
                    let hook = if how == Walk::Display { hooks.display } else { hooks.equals };
                    needs.extend(hook.filter(|&hook| is_broken[hook]).map(|hook| (id, hook)));
                }
            }
        }
        for &(function, hook) in &needs {
            self.instances[function].needs.push(hook);
        }
        !needs.is_empty()
    }
}
