//! Chooses each written array's share from its first write, and finds the accesses that belong to that share.

use super::is_same;
use super::scan::{Access, BODY, Meaning, Scan, Usage};
use super::sum::{Atom, Sum};
use crate::arith::Binary;
use crate::region::Shape;
use crate::typed::{Builtin, Expr, ExprKind, Space};
use crate::types::{Type, TypeId};

/// The slots from `key * stride + start` on.
pub struct Share<'s> {
    pub array: &'s Expr,
    pub key: usize,
    pub shape: Shape,
    pub stride: Sum,
    pub start: Sum,
    /// How many they are, or in a column how far apart.
    pub length: Sum,
    pub owned: Vec<&'s Access<'s>>,
    /// The least and the greatest offset of each owned access, if they might show that a row starts elsewhere.
    pub offsets: Vec<[Sum; 2]>,
    pub windows: Vec<Window<'s>>,
}

/// A read of slots that are the same for every element.
pub struct Window<'s> {
    pub access: &'s Access<'s>,
    pub start: Sum,
    pub length: Sum,
}

pub fn choose<'s>(scan: &'s Scan<'s>) -> Vec<Share<'s>> {
    let mut shares: Vec<Share<'s>> = Vec::new();
    for write in scan.accesses.iter().filter(|access| access.usage != Usage::Read) {
        let array = &write.array.expr;
        // The entry check of an inner loop would look into slots that other elements of the outer loop are writing.
        let is_out_of_reach = scan.is_share(array) && scan.context.program.types.traits(write.node.ty).is_counted;
        if is_out_of_reach || write.index.sum.key().is_none() || shares.iter().any(|own| is_same(own.array, array)) {
            continue;
        }
        let accesses: Vec<_> = scan.accesses.iter().filter(|other| is_same(&other.array.expr, array)).collect();
        let live: Vec<_> = accesses.into_iter().filter(|access| sees_writes(scan, access)).collect();
        let rivals: Vec<_> = live.iter().copied().filter(|access| must_be_owned(scan, access, &live)).collect();
        if let Some(mut share) = share_of(scan, write, &rivals) {
            share.owned = rivals.into_iter().filter(|access| share.holds(scan, access)).collect();
            share.offsets = share.offsets(scan).unwrap_or_default();
            share.windows = live.into_iter().filter_map(|access| share.window(scan, access)).collect();
            shares.push(share);
        }
    }
    // An order must stay as the entry check found it.
    let arrays: Vec<_> = shares.iter().map(|share| share.array).collect();
    let is_written = |order: &Expr| arrays.iter().any(|array| is_same(array, order));
    shares.retain(|share| !share.owned.is_empty() && !scan.keys[share.key].order.as_ref().is_some_and(is_written));
    shares
}

/// Whether an access is to the array as it is now, which one through a copy or a `const T&` is until the next write.
fn sees_writes(scan: &Scan<'_>, access: &Access<'_>) -> bool {
    let Some(frame) = access.array.frozen_in else { return true };
    let is_write = |other: &Access<'_>| other.usage != Usage::Read && is_same(&other.array.expr, &access.array.expr);
    frame != BODY && !scan.accesses[scan.frames[frame].accesses.clone()].iter().any(is_write)
}

/// A read of an instance may be of fields that no element writes. Then it may have any index, and is left to the effects.
fn must_be_owned(scan: &Scan<'_>, access: &Access<'_>, all: &[&Access<'_>]) -> bool {
    let has_fields = matches!(scan.context.program.types[access.node.ty], Type::Object(_));
    let meets = |write: &&Access<'_>| match write.usage {
        Usage::Read => false,
        _ if write.index.sum == access.index.sum => true,
        Usage::Stored if access.fields.starts_with(&write.fields) => true,
        _ => {
            let may_meet = access.fields.starts_with(&write.fields) || write.fields.starts_with(&access.fields);
            let is_spelled_out = matches!(&access.node.kind, ExprKind::Element(_, index) if starts_row(scan, index));
            may_meet && is_spelled_out && access.frame == BODY
        }
    };
    !has_fields || all.iter().any(meets)
}

/// Whether an index has the term `i * k` in so many words.
fn starts_row(scan: &Scan<'_>, index: &Expr) -> bool {
    let is_variable =
        |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if scan.keys.iter().any(|key| key.variable == local));
    match &index.kind {
        ExprKind::Binary(Binary::Add, left, right) => starts_row(scan, left) || starts_row(scan, right),
        ExprKind::Binary(Binary::Subtract, left, _) => starts_row(scan, left),
        ExprKind::Binary(Binary::Multiply, left, right) => is_variable(left) || is_variable(right),
        _ => false,
    }
}

fn share_of<'s>(scan: &Scan<'_>, write: &'s Access<'s>, rivals: &[&Access<'_>]) -> Option<Share<'s>> {
    let Meaning { sum, origin } = &write.index;
    let key = sum.key()?;
    let stride = sum.factor_of(&[Atom::Key(key)]);
    let share = |shape, start, length| Share {
        array: &write.array.expr,
        key,
        shape,
        stride: stride.clone(),
        start,
        length,
        owned: Vec::new(),
        offsets: Vec::new(),
        windows: Vec::new(),
    };
    // out[i * k + e]
    if let Some(origin) = origin {
        return Some(share(Shape::Row, origin.clone(), stride.magnitude()?));
    }
    // out[i + c], which is all that the loop does with the array
    let is_slot = sum.factors().keys().all(|atoms| matches!(atoms[..], [] | [Atom::Key(_)]));
    let slot = is_slot.then(|| share(Shape::Slot, sum.fixed_part(), Sum::constant(1)));
    let keyed = || rivals.iter().filter(|access| access.index.sum.key().is_some());
    let holds_all = |share: &Share<'_>| keyed().all(|access| share.holds(scan, access));
    if slot.as_ref().is_some_and(holds_all) {
        return slot;
    }
    // out[i + e] in a loop that steps by k, or out[e * n + i]
    let is_counted = key == 0 && matches!(scan.parallel.space, Space::Counted { .. });
    let step = scan.header[2].as_ref().and_then(Sum::magnitude).filter(|step| is_counted && *step != Sum::constant(1));
    let is_width = |width: &Sum| match step.as_ref().map(Sum::as_constant) {
        None => *width != Sum::constant(1),
        Some(Some(step)) => width.as_constant().is_none_or(|width| width > step),
        Some(None) => Some(width) == scan.header[1].as_ref(),
    };
    let factors = keyed().flat_map(|access| access.index.sum.factors());
    let widths = factors.filter(|(atoms, _)| matches!(atoms.first(), Some(Atom::Varying(_))));
    let widths = widths.filter_map(|(_, factor)| factor.magnitude()).filter(is_width);
    let columns = widths.map(|width| share(Shape::Column, sum.fixed_part(), width));
    let mut columns: Vec<_> = columns.filter(|column| column.holds(scan, write)).collect();
    if let Some(at) = columns.iter().position(holds_all) {
        return Some(columns.swap_remove(at));
    }
    let block = step.filter(|_| stride == Sum::constant(1)).map(|step| share(Shape::Block, Sum::default(), step));
    // Offsets that differ by a whole step reach into a neighbour's block.
    let is_too_wide = |block: &Share<'_>| {
        let mut distances = keyed().filter_map(|access| access.index.sum.excess(sum));
        block.length.as_constant().is_some_and(|step| distances.any(|far| far.unsigned_abs() >= step.unsigned_abs()))
    };
    block.filter(|block| !is_too_wide(block)).or(slot).or(columns.into_iter().next())
}

impl<'s> Share<'s> {
    /// Whether each access is checked against the share as it happens.
    pub fn is_checked(&self) -> bool {
        matches!(self.shape, Shape::Row | Shape::Block)
    }

    fn holds(&self, scan: &Scan<'_>, access: &Access<'_>) -> bool {
        let (Meaning { sum, origin }, key) = (&access.index, Atom::Key(self.key));
        let first = Sum::atom(key).times(&self.stride).and_then(|scaled| scaled.plus(&self.start));
        let Some(offset) = first.and_then(|first| sum.minus(&first)).filter(|offset| offset.key().is_none()) else {
            return false;
        };
        match self.shape {
            Shape::Slot => offset.as_constant() == Some(0),
            Shape::Column => offset.factors().values().all(|factor| factor.is_multiple_of(&self.length)),
            Shape::Block => true,
            // A callee gets the start of the row from its caller, who may not have looked up the order yet.
            Shape::Row => {
                origin.as_ref() == Some(&self.start) && (access.frame == BODY || scan.keys[self.key].order.is_none())
            }
        }
    }

    fn offsets(&self, scan: &Scan<'_>) -> Option<Vec<[Sum; 2]>> {
        let mut offsets = Vec::new();
        for access in self.owned.iter().filter(|_| self.is_checked()) {
            let [least, greatest] = scan.bounds(&access.index.sum)?;
            let ends = [least.minus(&self.start)?, greatest.minus(&self.start)?];
            if !offsets.contains(&ends) {
                offsets.push(ends);
            }
        }
        // An offset of 0, or a few constant ones, leave no reason to start elsewhere.
        let is_inside = |[least, greatest]: &[Sum; 2]| {
            let has_room = self.length.excess(greatest).is_some_and(|room| room > 0);
            least.as_constant().is_some_and(|least| least == 0 || (least > 0 && has_room))
        };
        let is_known = offsets.iter().flatten().all(|end| cannot_raise(scan, end));
        (is_known && !offsets.iter().all(is_inside)).then_some(offsets)
    }

    fn window(&self, scan: &Scan<'_>, access: &'s Access<'s>) -> Option<Window<'s>> {
        let (sum, one) = (&access.index.sum, Sum::constant(1));
        if access.usage != Usage::Read || sum.key().is_some() || self.array.ty == TypeId::VAR {
            return None;
        }
        let is_in_row = || {
            let mut others = sum.factors().into_iter().filter(|(atoms, _)| !atoms.is_empty());
            let row = sum.fixed_part();
            row != Sum::default() && row.is_multiple_of(&self.length) && others.all(|(_, factor)| factor == one)
        };
        let (start, length) = match scan.bounds(sum) {
            _ if sum.is_fixed() => (sum.clone(), Sum::constant(1)),
            _ if !scan.context.program.types.is_scalar(access.node.ty) => return None,
            Some([least, greatest]) => (least.clone(), greatest.minus(&least)?.plus(&one)?),
            None if self.shape == Shape::Row && is_in_row() => (sum.fixed_part(), self.length.clone()),
            None => return None,
        };
        // The first element's slot is owned whatever the values are, which the effects can say without running.
        let from = scan.header[0].as_ref().filter(|_| self.key == 0);
        let first = from.and_then(|from| from.times(&self.stride)?.plus(&self.start));
        let is_open = first.as_ref() != Some(&start) && cannot_raise(scan, &start) && cannot_raise(scan, &length);
        is_open.then_some(Window { access, start, length })
    }
}

/// Whether a fixed sum can be worked out on entry even if no element would reach it.
fn cannot_raise(scan: &Scan<'_>, sum: &Sum) -> bool {
    sum.atoms().all(|atom| matches!(atom, Atom::Fixed(number) if is_harmless(&scan.fixed[number])))
}

fn is_harmless(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Global(_) => true,
        ExprKind::Field(object, _) => is_harmless(object),
        ExprKind::Builtin(Builtin::Length, operands) => is_harmless(&operands[0]),
        ExprKind::Binary(operation, left, right) => {
            !operation.can_raise(right.as_constant()) && is_harmless(left) && is_harmless(right)
        }
        _ => false,
    }
}
