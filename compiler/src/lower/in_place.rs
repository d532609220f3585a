//! Assignments that make a value out of the one that they replace, as in `s = s + x` and `a = add(a, x)`.
//!
//! Lowered plainly, each would copy the old value, since the target shares its block until the end. So a loop of them
//! would cost the square of its length. They are lowered to reuse the block, with no other change in what they do.

use hashbrown::HashMap;

use super::Lowerer;
use super::expr::Destination;
use super::place::{Loan, Place};
use crate::arith::Binary;
use crate::hand_over::{Verdict, is_same_place, verdicts};
use crate::interface::Interface;
use crate::ir::{Access, BlockId, Exit, Op, Primitive, Value};
use crate::options::Options;
use crate::syntax::ast::BinaryOperator;
use crate::syntax::format::FormatSpec;
use crate::typed::visit::Node;
use crate::typed::{Checked, Expr, ExprKind, LocalId};
use crate::types::TypeId;

/// Whether two places take the same kinds of steps from one variable, so that they may well be one.
fn looks_alike(one: &Expr, other: &Expr) -> bool {
    one.path().count() == other.path().count()
        && one.path().zip(other.path()).all(|(one, other)| match (&one.kind, &other.kind) {
            (ExprKind::Field(_, one), ExprKind::Field(_, other)) => one == other,
            _ if one.parent().is_some() => std::mem::discriminant(&one.kind) == std::mem::discriminant(&other.kind),
            _ => is_same_place(one, other),
        })
}

/// Whether the expression can be lowered twice, once for each arm of a branch.
fn can_be_repeated(expr: &Expr) -> bool {
    let mut can = true;
    Node::Expr(expr).walk(&mut |node| {
        can &= !matches!(node, Node::Expr(Expr { kind: ExprKind::Assign(..) | ExprKind::Parallel(_), .. }));
    });
    can
}

impl<'p> Lowerer<'p> {
    /// Lowers an assignment that adds text to its target, and tells whether it is one.
    pub(super) fn assign_in_place(&mut self, target: &'p Expr, value: &'p Expr) -> bool {
        let unwrapped = if let ExprKind::Wrap(inner) = &value.kind { inner } else { value };
        match &unwrapped.kind {
            ExprKind::Join(parts)
                if let [(first, None), rest @ ..] = parts.as_slice()
                    && first.ty == target.ty
                    && looks_alike(first, target) =>
            {
                let rest = rest.iter().map(|(part, spec)| (part, *spec));
                self.lending(|lowerer| lowerer.extend_text(target, first, rest));
            }
            ExprKind::DynamicBinary { operator: BinaryOperator::Add, left, right, .. }
                if is_same_place(left, target)
                    && !self.looks_numeric(left)
                    && !self.looks_numeric(right)
                    && can_be_repeated(right) =>
            {
                let is_text = self.scoped(|lowerer| {
                    let place = lowerer.place(left, Access::Read);
                    lowerer.holds_text(place)
                });
                let (otherwise, done) = (self.split(is_text), self.new_block());
                self.scoped(|lowerer| lowerer.extend_text(target, left, [(&**right, None)].into_iter()));
                self.jump(done, &[], otherwise);
                self.scoped(|lowerer| lowerer.assign(target, value, Destination::Nowhere));
                self.continue_in(done);
            }
            _ => return false,
        }
        true
    }

    /// Notes that a `var` local has, or is about to add, a number. Its sums then pay for no test for text.
    pub(super) fn note_number(&mut self, local: LocalId, value: &Expr) {
        if self.local(local).ty == TypeId::VAR && self.looks_numeric(value) {
            self.state.numbers.insert(local);
        }
    }

    /// This is a guess, and a wrong one only costs time.
    fn looks_numeric(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Wrap(inner) => self.looks_numeric(inner),
            ExprKind::DynamicBinary { operator, .. } => *operator != BinaryOperator::Add,
            ExprKind::Local(local) if self.state.numbers.contains(local) => true,
            _ => expr.ty == TypeId::INT || expr.ty.is_float(),
        }
    }

    /// Whether the `var` at a place holds a string.
    fn holds_text(&mut self, place: Place) -> Value {
        let held = match place.wide {
            Some(_) => self.held_type(place, TypeId::VAR),
            None => self.load_var(place.address).0,
        };
        self.equals(held, TypeId::STRING.0.into())
    }

    /// `target = first + rest`. If the target has the very block of `first` once the rest is known, that is appended to.
    fn extend_text(
        &mut self,
        target: &'p Expr,
        first: &'p Expr,
        rest: impl Iterator<Item = (&'p Expr, Option<FormatSpec>)>,
    ) {
        let plan = self.prepare(target, Access::Write, &mut Loan::default());
        let head = self.text_of(first);
        let tail = self.new_text();
        for (part, spec) in rest {
            self.lending(|lowerer| lowerer.append(tail, part, spec));
        }
        let place = self.walk(&plan, None);
        let [otherwise, done] = [self.new_block(), self.new_block()];
        self.at(target.span);

        if target.ty == TypeId::STRING {
            self.append_if_same(place.address, [head, tail], otherwise);
        } else {
            let is_text = self.holds_text(place);
            self.go_on_if(is_text, otherwise);
            if place.wide.is_some() {
                let text = self.dynamic_step(Primitive::Unwrap, place, None, TypeId::STRING, Access::Write, None);
                self.append_if_same(text.address, [head, tail], otherwise);
            } else {
                // No primitive gets the `var`'s address, so it can stay in registers while it holds numbers.
                let (ty, block) = self.load_var(place.address);
                let text = self.spill(block, TypeId::STRING);
                self.append_if_same(text, [head, tail], otherwise);
                let grown = self.load(text, TypeId::STRING);
                self.store_var(place.address, ty, grown);
            }
        }
        self.jump(done, &[], otherwise);

        self.primitive(Primitive::Append, &[head, tail], TypeId::STRING);
        let mut new = self.slot(TypeId::STRING);
        self.emit(Op::Copy, &[new, head], TypeId::STRING);
        if target.ty == TypeId::VAR {
            let string = std::mem::replace(&mut new, self.slot(TypeId::VAR));
            self.primitive(Primitive::Wrap, &[new, string], TypeId::STRING);
        }
        match place.wide {
            Some(wide) => self.assign_wide(place.address, wide, new, target.ty),
            None => _ = self.emit(Op::Replace, &[place.address, new], target.ty),
        }
        self.continue_in(done);
    }

    fn append_if_same(&mut self, text: Value, [head, tail]: [Value; 2], otherwise: BlockId) {
        let (now, before) = (self.load(text, TypeId::STRING), self.load(head, TypeId::STRING));
        let is_same = self.binary(Binary::Equal, now, before);
        self.go_on_if(is_same, otherwise);
        self.empty(head, TypeId::STRING);
        self.primitive(Primitive::Append, &[text, tail], TypeId::STRING);
    }

    fn go_on_if(&mut self, condition: Value, otherwise: BlockId) {
        let then = self.new_block();
        self.exit_to(Exit::Branch { condition, then: then.into(), otherwise: otherwise.into() }, then);
    }

    fn new_text(&mut self) -> Value {
        let text = self.slot(TypeId::STRING);
        self.blank(text, TypeId::STRING);
        self.defer_drop(text, TypeId::STRING);
        text
    }

    /// A temporary with the display text of a string or a `var`. It shares the block of a string.
    fn text_of(&mut self, expr: &'p Expr) -> Value {
        if expr.ty == TypeId::STRING {
            return self.temporary(expr);
        }
        let text = self.new_text();
        self.scoped(|lowerer| {
            let var = lowerer.temporary(expr);
            let is_text = lowerer.holds_text(var.into());
            let (otherwise, done) = (lowerer.split(is_text), lowerer.new_block());
            let (ty, shared) = (lowerer.type_word(TypeId::VAR), lowerer.slot(TypeId::STRING));
            lowerer.primitive(Primitive::Convert, &[shared, var, ty], TypeId::STRING);
            lowerer.emit(Op::Replace, &[text, shared], TypeId::STRING);
            lowerer.jump(done, &[], otherwise);
            lowerer.primitive(Primitive::Append, &[text, var], TypeId::VAR);
            lowerer.continue_in(done);
        });
        text
    }

    /// Has a value let go of all its blocks.
    pub(super) fn empty(&mut self, address: Value, ty: TypeId) {
        let nothing = self.slot(ty);
        self.blank(nothing, ty);
        self.emit(Op::Replace, &[address, nothing], ty);
    }
}

/// For each call that may be handed the value which its result replaces, the argument that names that value.
pub(super) fn handed_over<'p>(
    program: &'p Checked,
    interface: &'p Interface,
    options: Options,
) -> HashMap<*const Expr, &'p Expr> {
    // A debugger can look at any variable, and the next entry of an interactive session at any global.
    let is_watched = |verdict: &Verdict<'_>| {
        options.is_debugged || (options.is_interactive && matches!(verdict.argument.root().kind, ExprKind::Global(_)))
    };
    let mut all = verdicts(program, interface);
    all.retain(|verdict| verdict.obstacle.is_none() && !is_watched(verdict));
    all.iter().map(|verdict| (std::ptr::from_ref(verdict.call), verdict.argument)).collect()
}
