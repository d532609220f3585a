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

/// How many keys of a map a loop gets at first, and how many times as many after that.
const FEWEST_KEYS: u64 = 16;
const GROWTH: u64 = 8;

/// What each round of a loop with `[key, value]` needs. The `var` may hold a map, or a sequence of pairs.
struct Entries {
    range: Expr,
    is_map: Expr,
    /// The first keys, if it is a map.
    keys: Expr,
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
        if passing_of(&binding.ty) != Passing::Reference || passing == Passing::ConstReference {
            range = self.listed_elements(range, &mut out);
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
        match &binding.pattern {
            Pattern::Parts(parts, _) if let [key_pattern, value_pattern] = &parts[..] => {
                // A body that can change the map must not change which keys come.
                let first = if passing == Passing::Reference { size.clone() } else { int(FEWEST_KEYS, span) };
                let entries = self.entries_of(range, first, walk.as_ref(), &mut out);
                let fetch = self.fetch_more_keys(&entries, &position);
                let mut key = self.entry_key(&entries, &position);
                match &walk {
                    Some(walk) => {
                        body.push(Stmt::If(vec![(walk.is_object.clone(), vec![self.advance(walk)])], vec![fetch]));
                        key = walk.or(self.convert(walk.part(Builtin::EntryKey, TypeId::STRING), TypeId::VAR), key);
                    }
                    None => body.push(fetch),
                }
                let key = self.hidden_value(key, Passing::Value, &mut body);
                let value =
                    self.entry_value(entries, (key.clone(), position.clone()), walk.as_ref(), binding, &mut body);
                if !super::loops::is_second_placeholder(key_pattern, value_pattern) {
                    let by_value = ast::Type { is_reference: false, ..binding.ty.clone() };
                    self.declare_pattern(&by_value, None, key_pattern, key, &mut body);
                }
                self.declare_pattern(&binding.ty, declared, value_pattern, value, &mut body);
            }
            pattern => {
                let range_span = range.span;
                let element = self.index(range, position.clone(), range_span);
                self.declare_pattern(&binding.ty, declared, pattern, element, &mut body);
            }
        }
        body.extend(self.block(&header.body));
        out.push(self.counting_loop(position, size, body, span));
        Stmt::Block(out)
    }

    /// The range itself, or for a set or a deque, an array of its elements.
    fn listed_elements(&mut self, range: Expr, out: &mut Vec<Stmt>) -> Expr {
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

    fn entries_of(&mut self, range: Expr, key_count: Expr, walk: Option<&ObjectWalk>, out: &mut Vec<Stmt>) -> Entries {
        let (span, table) = (range.span, self.marked_selector(LanguageItem::FirstKeys, 1));
        let mut is_map = responds(&range, table);
        if let Some(walk) = walk {
            is_map = walk.or(Expr::constant(0, TypeId::BOOL, span), is_map);
        }
        let is_map = self.hidden_value(is_map, Passing::Value, out);
        let keys = self.first_keys(&range, key_count);
        let keys = Expr::conditional(is_map.clone(), keys, Expr::constant(0, TypeId::VAR, span), span);
        Entries { keys: self.hidden_value(keys, Passing::Value, out), range, is_map }
    }

    fn first_keys(&mut self, map: &Expr, count: Expr) -> Expr {
        let (span, table) = (map.span, self.marked_selector(LanguageItem::FirstKeys, 1));
        let arguments = vec![map.clone(), self.convert(count, TypeId::VAR)];
        Expr::new(ExprKind::Call(Callee::Dispatch(table), arguments, span), TypeId::VAR, span)
    }

    /// When the keys have run out, gets several times as many. So a loop that ends early takes little time.
    fn fetch_more_keys(&mut self, Entries { range, is_map, keys }: &Entries, position: &Expr) -> Stmt {
        let (span, count) = (range.span, self.call_named(keys, "size"));
        let count = self.convert(count, TypeId::INT);
        let has_run_out = self.binary(Binary::Equal, position.clone(), count, TypeId::BOOL);
        // They run out only at a multiple of the first number, which is quicker to test.
        let before = self.binary(Binary::WrapSubtract, position.clone(), int(1, span), TypeId::INT);
        let remainder = self.binary(Binary::Remainder, before, int(FEWEST_KEYS, span), TypeId::INT);
        let is_multiple = self.binary(Binary::Equal, remainder, int(FEWEST_KEYS - 1, span), TypeId::BOOL);
        let both = |one, other| Expr::conditional(one, other, Expr::constant(0, TypeId::BOOL, span), span);
        let is_due = both(is_multiple, both(is_map.clone(), has_run_out));
        let wanted = self.binary(Binary::WrapMultiply, position.clone(), int(GROWTH, span), TypeId::INT);
        let fetch = Stmt::Expr(assign(keys.clone(), self.first_keys(range, wanted)));
        Stmt::If(vec![(is_due, vec![fetch])], Vec::new())
    }

    fn entry_key(&mut self, entries: &Entries, position: &Expr) -> Expr {
        let span = entries.range.span;
        let of_map = self.index(entries.keys.clone(), position.clone(), span);
        let pair = self.index(entries.range.clone(), position.clone(), span);
        Expr::conditional(entries.is_map.clone(), of_map, part_of_var(pair, PartName { position: 0, count: 2 }), span)
    }

    fn entry_value(
        &mut self,
        Entries { range, is_map, .. }: Entries,
        (key, position): (Expr, Expr),
        walk: Option<&ObjectWalk>,
        binding: &ast::Binding,
        body: &mut Vec<Stmt>,
    ) -> Expr {
        let span = range.span;
        if passing_of(&binding.ty) == Passing::Reference && !self.is_const(&range) {
            return self.call_item(LanguageItem::EntryValue, &[], vec![range, is_map, key, position], span);
        }
        let (of_map, pair) = (self.index(range.clone(), key, span), self.index(range, position, span));
        let mut value = Expr::conditional(is_map, of_map, part_of_var(pair, PartName { position: 1, count: 2 }), span);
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
