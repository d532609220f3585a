//! A range `for` over a `var`. It walks whatever that holds by position, and a map by its keys.
//!
//! JSON's objects are the commonest maps, so a loop that only reads one walks its entries as a typed loop does.

use super::assign::assign;
use super::patterns::part_of_var;
use crate::arith::Binary;
use crate::check::Checker;
use crate::id::DispatchId;
use crate::interface::LanguageItem;
use crate::resolve::passing_of;
use crate::source::Span;
use crate::syntax::ast::{self, Pattern};
use crate::typed::{Builtin, Callee, Expr, ExprKind, Stmt};
use crate::types::{PartName, Passing, TypeId};

/// How many items a [`Listing`] has at first, and how many times as many after that.
const FEWEST_ITEMS: u64 = 16;
const GROWTH: u64 = 8;

/// The first keys of a map, or the first elements of a set, which cannot be found by position. The list is made longer
/// as the loop needs, so one that ends early takes little time.
struct Listing {
    range: Expr,
    /// The functions that make the list.
    table: DispatchId,
    /// Whether the range holds something that has such a list.
    is_listed: Expr,
    items: Expr,
}

/// What a loop walks by position.
struct Sequence {
    range: Expr,
    elements: Option<Listing>,
    position: Expr,
}

/// What a loop needs to walk the entries of a `map<string, var>`, if that is what the `var` holds.
struct ObjectWalk {
    is_object: Expr,
    object: Expr,
    cursor: Expr,
}

impl ObjectWalk {
    /// A part of the entry at the cursor.
    fn part(&self, part: Builtin, ty: TypeId) -> Expr {
        Expr::builtin(part, vec![self.object.clone(), self.cursor.clone()], ty, self.object.span)
    }

    fn or(&self, of_object: Expr, otherwise: Expr) -> Expr {
        Expr::conditional(self.is_object.clone(), of_object, otherwise, self.object.span)
    }
}

impl<'a> Checker<'a> {
    pub fn dynamic_each(&mut self, header: &'a ast::RangeLoop, mut range: Expr, span: Span) -> Stmt {
        let (mut out, mut body, binding) = (Vec::new(), Vec::new(), &header.bindings[0]);
        // The range may lie behind a handle that the temporary holds, where writes to it last.
        if self.is_in_temporary_var(&range) && self.range_passing(binding, &range) == Passing::Reference {
            let root = range.root_mut();
            *root = self.hidden_value(root.clone(), Passing::Value, &mut out);
        }
        let passing = if self.is_lasting(&range) { self.range_passing(binding, &range) } else { Passing::Value };
        let mut range = self.hidden_value(range, passing, &mut out);
        let mut elements = None;
        if passing_of(&binding.ty) != Passing::Reference || passing == Passing::ConstReference {
            if self.frame.yields.is_some() {
                range = self.all_elements(range, &mut out);
            } else {
                elements = Some(self.listing(&range, LanguageItem::FirstElements, None, None, &mut out));
            }
        }
        // A saved coroutine would not find its place again, since a save leaves out a map's erased entries.
        let may_walk = matches!(&binding.pattern, Pattern::Parts(parts, _) if parts.len() == 2)
            && self.range_passing(binding, &range) != Passing::Reference
            && self.frame.yields.is_none();
        let walk = may_walk.then(|| self.object_walk(&range, &mut out));
        let size = self.call_named(&range, "size");
        let mut size = self.convert(size, TypeId::INT);
        if let Some(walk) = &walk {
            size = walk.or(Expr::builtin(Builtin::Length, vec![walk.object.clone()], TypeId::INT, span), size);
        }
        let size = self.hidden_value(size, Passing::Value, &mut out);
        let position = self.hidden_value(int(0, span), Passing::Value, &mut out);
        let declared = self.resolve_or_auto(self.frame.scope, &binding.ty);
        body.extend(elements.as_ref().map(|elements| self.list_more(elements, &position)));
        let sequence = Sequence { range, elements, position: position.clone() };
        match &binding.pattern {
            Pattern::Parts(parts, _) if let [key_pattern, value_pattern] = &parts[..] => {
                // A body that can change the map must not change which keys come.
                let count = (passing == Passing::Reference).then(|| size.clone());
                let keys = self.listing(&sequence.range, LanguageItem::FirstKeys, count, walk.as_ref(), &mut out);
                let list_more = self.list_more(&keys, &position);
                let mut key = self.entry_key(&sequence, &keys);
                match &walk {
                    Some(walk) => {
                        body.push(Stmt::If(vec![(walk.is_object.clone(), vec![self.advance(walk)])], vec![list_more]));
                        key = walk.or(self.convert(walk.part(Builtin::EntryKey, TypeId::STRING), TypeId::VAR), key);
                    }
                    None => body.push(list_more),
                }
                let key = self.hidden_value(key, Passing::Value, &mut body);
                let value = self.entry_value(sequence, keys.is_listed, key.clone(), walk.as_ref(), binding, &mut body);
                if !super::loops::is_second_placeholder(key_pattern, value_pattern) {
                    let by_value = ast::Type { is_reference: false, ..binding.ty.clone() };
                    self.declare_pattern(&by_value, None, key_pattern, key, &mut body);
                }
                self.declare_pattern(&binding.ty, declared, value_pattern, value, &mut body);
            }
            pattern => {
                let element = self.element_of_sequence(&sequence);
                self.declare_pattern(&binding.ty, declared, pattern, element, &mut body);
            }
        }
        body.extend(self.block(&header.body));
        out.push(self.counting_loop(position, size, body, span));
        Stmt::Block(out)
    }

    /// The range itself, or for a set or a deque, an array of its elements. A coroutine keeps this across its `yield`s, so
    /// saves hold it.
    fn all_elements(&mut self, range: Expr, out: &mut Vec<Stmt>) -> Expr {
        let (span, table) = (range.span, self.marked_selector(LanguageItem::Elements, 0));
        let listed = Expr::new(ExprKind::Call(Callee::Dispatch(table), vec![range.clone()], span), TypeId::VAR, span);
        let elements = Expr::conditional(responds(&range, table), listed, range, span);
        self.hidden_value(elements, Passing::ConstReference, out)
    }

    fn object_walk(&mut self, range: &Expr, out: &mut Vec<Stmt>) -> ObjectWalk {
        let (span, ty) = (range.span, self.map_of(TypeId::STRING, TypeId::VAR, range.span));
        let held = Expr::builtin(Builtin::SteadyType, vec![range.clone()], TypeId::INT, span);
        let is_object = self.binary(Binary::Equal, held, int(ty.0.into(), span), TypeId::BOOL);
        ObjectWalk {
            is_object: self.hidden_value(is_object, Passing::Value, out),
            object: range.clone().wrap(ExprKind::Narrow, ty),
            cursor: self.hidden_value(int(u64::MAX, span), Passing::Value, out),
        }
    }

    fn advance(&mut self, ObjectWalk { object, cursor, .. }: &ObjectWalk) -> Stmt {
        let after = self.binary(Binary::WrapAdd, cursor.clone(), int(1, object.span), TypeId::INT);
        Stmt::Expr(assign(
            cursor.clone(),
            Expr::builtin(Builtin::NextEntry, vec![object.clone(), after], TypeId::INT, object.span),
        ))
    }

    /// Starts a list with `count` items, or with as few as will do. An object that `walk` covers needs none.
    fn listing(
        &mut self,
        range: &Expr,
        lister: LanguageItem,
        count: Option<Expr>,
        walk: Option<&ObjectWalk>,
        out: &mut Vec<Stmt>,
    ) -> Listing {
        let (span, table) = (range.span, self.marked_selector(lister, 1));
        let mut is_listed = responds(range, table);
        if let Some(walk) = walk {
            is_listed = walk.or(Expr::constant(0, TypeId::BOOL, span), is_listed);
        }
        let is_listed = self.hidden_value(is_listed, Passing::Value, out);
        let count = count.unwrap_or_else(|| self.first_count(range));
        let items = self.first_items(range, table, count);
        let items = Expr::conditional(is_listed.clone(), items, Expr::constant(0, TypeId::VAR, span), span);
        Listing { range: range.clone(), table, is_listed, items: self.hidden_value(items, Passing::Value, out) }
    }

    /// If the range may change under the loop, all its items are listed at once.
    fn first_count(&mut self, range: &Expr) -> Expr {
        let span = range.span;
        let [steady, held] = [Builtin::SteadyType, Builtin::HeldType]
            .map(|ask| Expr::builtin(ask, vec![range.clone()], TypeId::INT, span));
        let is_steady = self.binary(Binary::Equal, steady, held, TypeId::BOOL);
        Expr::conditional(is_steady, int(FEWEST_ITEMS, span), int(i64::MAX as u64, span), span)
    }

    fn first_items(&mut self, range: &Expr, table: DispatchId, count: Expr) -> Expr {
        let arguments = vec![range.clone(), self.convert(count, TypeId::VAR)];
        Expr::new(ExprKind::Call(Callee::Dispatch(table), arguments, range.span), TypeId::VAR, range.span)
    }

    /// When the items have run out, gets several times as many.
    fn list_more(&mut self, Listing { range, table, is_listed, items }: &Listing, position: &Expr) -> Stmt {
        let (span, count) = (range.span, self.call_named(items, "size"));
        let count = self.convert(count, TypeId::INT);
        let has_run_out = self.binary(Binary::Equal, position.clone(), count, TypeId::BOOL);
        // They run out only at a multiple of the first number, which is quicker to test.
        let before = self.binary(Binary::WrapSubtract, position.clone(), int(1, span), TypeId::INT);
        let remainder = self.binary(Binary::Remainder, before, int(FEWEST_ITEMS, span), TypeId::INT);
        let is_multiple = self.binary(Binary::Equal, remainder, int(FEWEST_ITEMS - 1, span), TypeId::BOOL);
        let both = |one, other| Expr::conditional(one, other, Expr::constant(0, TypeId::BOOL, span), span);
        let is_due = both(is_listed.clone(), both(is_multiple, has_run_out));
        let wanted = self.binary(Binary::WrapMultiply, position.clone(), int(GROWTH, span), TypeId::INT);
        let fetch = Stmt::Expr(assign(items.clone(), self.first_items(range, *table, wanted)));
        Stmt::If(vec![(is_due, vec![fetch])], Vec::new())
    }

    fn element_of_sequence(&mut self, Sequence { range, elements, position }: &Sequence) -> Expr {
        let (span, element) = (range.span, self.index(range.clone(), position.clone(), range.span));
        let Some(Listing { is_listed, items, .. }) = elements else { return element };
        Expr::conditional(is_listed.clone(), self.index(items.clone(), position.clone(), span), element, span)
    }

    /// The range may hold a map, or a sequence of pairs.
    fn entry_key(&mut self, sequence: &Sequence, keys: &Listing) -> Expr {
        let span = sequence.range.span;
        let of_map = self.index(keys.items.clone(), sequence.position.clone(), span);
        let of_pair = part_of_var(self.element_of_sequence(sequence), PartName { position: 0, count: 2 });
        Expr::conditional(keys.is_listed.clone(), of_map, of_pair, span)
    }

    fn entry_value(
        &mut self,
        sequence: Sequence,
        is_map: Expr,
        key: Expr,
        walk: Option<&ObjectWalk>,
        binding: &ast::Binding,
        body: &mut Vec<Stmt>,
    ) -> Expr {
        let span = sequence.range.span;
        if passing_of(&binding.ty) == Passing::Reference && !self.is_const(&sequence.range) {
            let arguments = vec![sequence.range, is_map, key, sequence.position];
            return self.call_item(LanguageItem::EntryValue, &[], arguments, span);
        }
        let of_pair = part_of_var(self.element_of_sequence(&sequence), PartName { position: 1, count: 2 });
        let mut value = Expr::conditional(is_map, self.index(sequence.range, key, span), of_pair, span);
        if let Some(walk) = walk {
            value = walk.or(walk.part(Builtin::EntryValue, TypeId::VAR), value);
        }
        if passing_of(&binding.ty) == Passing::Reference {
            self.hidden_value(value, Passing::ConstReference, body)
        } else {
            value
        }
    }
}

fn int(value: u64, span: Span) -> Expr {
    Expr::constant(value, TypeId::INT, span)
}

/// Whether a table has a function for what a `var` holds.
fn responds(var: &Expr, table: DispatchId) -> Expr {
    let span = var.span;
    let held = Expr::builtin(Builtin::HeldType, vec![var.clone()], TypeId::INT, span);
    Expr::builtin(Builtin::Responds, vec![held, Expr::constant(table.0.into(), TypeId::INT, span)], TypeId::BOOL, span)
}
