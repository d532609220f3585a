//! Chooses each written array's share from its first write, and finds the accesses that belong to that share.

use super::atoms::{Atom, Form, Sum};
use super::meaning::Meaning;
use super::scan::{Access, BODY, Scan, Usage};
use crate::arith::Binary;
use crate::region::Shape;
use crate::typed::{Expr, ExprKind, is_same};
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
    /// Each with the form of its index that shows it.
    pub owned: Vec<(&'s Access<'s>, &'s Form)>,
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

/// An access that the effects are likely to refuse, with a write that it might meet. The two may be one.
pub struct Stray<'s> {
    pub access: &'s Access<'s>,
    pub write: &'s Access<'s>,
}

/// Which of its two forms an index is taken in.
type View = fn(&Meaning) -> &Form;
const VIEWS: [View; 2] = [|index| &index.plain, Meaning::most_detailed];

/// The accesses to one array that the body writes.
struct Uses<'s> {
    scan: &'s Scan<'s>,
    /// Those that see the loop's writes.
    live: Vec<&'s Access<'s>>,
    /// Those of them that may touch what the loop writes of a slot.
    rivals: Vec<&'s Access<'s>>,
}

pub fn choose<'s>(scan: &'s Scan<'s>) -> (Vec<Share<'s>>, Vec<Stray<'s>>) {
    let (mut shares, mut strays, mut written) = (Vec::new(), Vec::new(), Vec::<&Expr>::new());
    for write in scan.accesses.iter().filter(|access| access.usage != Usage::Read) {
        let array = &write.array.expr;
        if written.iter().any(|known| is_same(known, array)) {
            continue;
        }
        let uses = Uses::of(scan, array);
        let share = uses.best_share();
        let write = share.as_ref().map_or(write, |share| share.first_write().unwrap_or(write));
        strays.extend(uses.left_over(share.as_ref()).map(|access| Stray { access, write }));
        shares.extend(share);
        written.push(array);
    }
    // An order must stay as the entry check found it.
    let arrays: Vec<_> = shares.iter().map(|share| share.array).collect();
    let is_written = |order: &Expr| arrays.iter().any(|array| is_same(array, order));
    shares.retain(|share| !scan.atoms.keys[share.key].order.as_ref().is_some_and(is_written));
    (shares, strays)
}

impl<'s> Uses<'s> {
    fn of(scan: &'s Scan<'s>, array: &Expr) -> Self {
        let accesses = scan.accesses.iter().filter(|access| is_same(&access.array.expr, array));
        let live: Vec<_> = accesses.filter(|access| sees_writes(scan, access)).collect();
        let rivals = live.iter().copied().filter(|access| must_be_owned(scan, access, &live)).collect();
        Self { scan, live, rivals }
    }

    /// The first share that leaves nothing over, or else the first at all.
    fn best_share(&self) -> Option<Share<'s>> {
        let mut shares: Vec<_> = VIEWS.into_iter().filter_map(|view| self.share(view)).collect();
        let complete = shares.iter().position(|share| self.left_over(Some(share)).next().is_none());
        (!shares.is_empty()).then(|| shares.swap_remove(complete.unwrap_or(0)))
    }

    fn left_over(&self, share: Option<&Share<'s>>) -> impl Iterator<Item = &'s Access<'s>> {
        self.rivals.iter().copied().filter(move |access| !share.is_some_and(|share| share.claims(access)))
    }

    fn share(&self, view: View) -> Option<Share<'s>> {
        let scan = self.scan;
        let keyed = || self.rivals.iter().copied().filter(|access| view(&access.index).sum.key().is_some());
        let write = keyed().find(|access| access.usage != Usage::Read)?;
        // The entry check of an inner loop would look into slots that other elements of the outer loop are writing.
        if scan.is_share(&write.array.expr) && scan.context.program.types.traits(write.node.ty).is_counted {
            return None;
        }
        let keyed: Vec<_> = keyed().map(|access| (access, view(&access.index))).collect();
        let mut share = Shapes { scan, write, form: view(&write.index), keyed: &keyed }.choose()?;
        share.owned = keyed.into_iter().filter(|(access, form)| share.holds(scan, access, form)).collect();
        share.offsets = share.offsets(scan).unwrap_or_default();
        let others = self.live.iter().filter(|access| !share.claims(access));
        share.windows = others.filter_map(|access| share.window(scan, access)).collect();
        (!share.owned.is_empty()).then_some(share)
    }
}

/// Whether an access is to the array as it is now, which one through a copy or a `const T&` is until the next write.
fn sees_writes(scan: &Scan<'_>, access: &Access<'_>) -> bool {
    let Some(frame) = access.array.frozen_in else { return true };
    let is_write = |other: &Access<'_>| other.usage != Usage::Read && is_same(&other.array.expr, &access.array.expr);
    scan.calls_to(frame).next().is_some_and(|call| !scan.accesses[call.accesses.clone()].iter().any(is_write))
}

/// A read of an instance may be of fields that no element writes. Then it may have any index, and is left to the effects.
fn must_be_owned(scan: &Scan<'_>, access: &Access<'_>, all: &[&Access<'_>]) -> bool {
    let has_fields = matches!(scan.context.program.types[access.node.ty], Type::Object(_));
    let meets = |write: &&Access<'_>| match write.usage {
        Usage::Read => false,
        _ if write.index.plain.sum == access.index.plain.sum => true,
        Usage::Stored | Usage::Updated if access.fields.starts_with(&write.fields) => true,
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
    let is_key = |local| scan.atoms.keys.iter().any(|key| key.variable == local);
    let is_variable = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if is_key(local));
    match &index.kind {
        ExprKind::Binary(Binary::Add, left, right) => starts_row(scan, left) || starts_row(scan, right),
        ExprKind::Binary(Binary::Subtract, left, _) => starts_row(scan, left),
        ExprKind::Binary(Binary::Multiply, left, right) => is_variable(left) || is_variable(right),
        _ => false,
    }
}

/// The shapes of share that the first write to an array could stand for.
struct Shapes<'a, 's> {
    scan: &'s Scan<'s>,
    write: &'s Access<'s>,
    form: &'s Form,
    /// All the accesses that would have to be owned, and whose indexes have a key.
    keyed: &'a [(&'s Access<'s>, &'s Form)],
}

impl<'s> Shapes<'_, 's> {
    fn choose(&self) -> Option<Share<'s>> {
        // out[i * k + e]
        if let Some(origin) = &self.form.origin {
            let row = self.share(Shape::Row, origin.clone(), self.stride()?.magnitude()?)?;
            return match self.band(&row) {
                None if self.reads_past(&row.length) => self.slot(),
                band => band.or(Some(row)),
            };
        }
        let holds_all =
            |share: &Share<'_>| self.keyed.iter().all(|(access, form)| share.holds(self.scan, access, form));
        let (slot, mut columns) = (self.slot(), self.columns());
        if slot.as_ref().is_some_and(holds_all) {
            return slot;
        }
        if let Some(at) = columns.iter().position(holds_all) {
            return Some(columns.swap_remove(at));
        }
        // Unless there is a block, the loop is refused, and the shape only names the form that it strayed from.
        self.block().or(slot).or(columns.into_iter().next())
    }

    /// Whether a read lies so far from another access that no share of this length holds both.
    fn reads_past(&self, length: &Sum) -> bool {
        let distances = |with_reads: bool| {
            let accesses = self.keyed.iter().filter(move |(access, _)| with_reads || access.usage != Usage::Read);
            accesses.filter_map(|(_, form)| form.sum.distance_from(&self.form.sum))
        };
        reaches_neighbour(length, distances(true)) && !reaches_neighbour(length, distances(false))
    }

    fn stride(&self) -> Option<Sum> {
        Some(self.form.sum.factor_of(&[Atom::Key(self.form.sum.key()?)]))
    }

    /// The loop's step, if that is not 1 and the key is the loop's variable.
    fn step(&self) -> Option<Sum> {
        self.scan.long_step().filter(|_| self.form.sum.key() == Some(0))
    }

    fn share(&self, shape: Shape, start: Sum, length: Sum) -> Option<Share<'s>> {
        let (array, key, stride) = (&self.write.array.expr, self.form.sum.key()?, self.stride()?);
        Some(Share { array, key, shape, stride, start, length, owned: vec![], offsets: vec![], windows: vec![] })
    }

    /// What the varying atoms of all the indexes are multiplied by.
    fn varying_factors(&self) -> impl Iterator<Item = Sum> {
        let factors = self.keyed.iter().flat_map(|(_, form)| form.sum.factors());
        factors.filter(|(atoms, _)| matches!(atoms.first(), Some(Atom::Varying(_)))).map(|(_, factor)| factor)
    }

    /// `out[i + c]`
    fn slot(&self) -> Option<Share<'s>> {
        let is_slot = self.form.sum.factors().iter().all(|(atoms, _)| matches!(atoms[..], [] | [Atom::Key(_)]));
        self.share(Shape::Slot, self.form.sum.fixed_part(), Sum::constant(1)).filter(|_| is_slot)
    }

    /// `out[e * n + i]`, for each `n` that the write allows. In a loop that steps by `k`, `out[i + e * 2]` is a block.
    fn columns(&self) -> Vec<Share<'s>> {
        let step = self.step();
        let is_width = |width: &Sum| match step.as_ref().map(Sum::as_constant) {
            None => !width.is(1),
            Some(Some(step)) => width.as_constant().is_none_or(|width| width > step),
            Some(None) => Some(width) == self.scan.header[1].as_ref(),
        };
        let widths = self.varying_factors().filter_map(|factor| factor.magnitude()).filter(is_width);
        let columns = widths
            .chain(self.distances_past_the_keys())
            .filter_map(|width| self.share(Shape::Column, self.form.sum.fixed_part(), width));
        columns.filter(|column| column.holds(self.scan, self.write, self.form)).collect()
    }

    /// The `n` in `out[i]` and `out[n + i]`, if the loop's header shows that `i` takes at most `n` values.
    fn distances_past_the_keys(&self) -> impl Iterator<Item = Sum> {
        let course = self.scan.atoms.course.as_ref().filter(|_| self.form.sum.key() == Some(0));
        let count = course.and_then(|course| {
            let (low, high) = if course.is_upward { (&course.from, &course.to) } else { (&course.to, &course.from) };
            let count = high.minus(low)?.plus(&Sum::constant(course.is_inclusive.into()))?;
            // A step that is not constant has only been guessed to rise.
            count.as_constant().is_none_or(|count| count > 0).then_some(count)
        });
        self.keyed.iter().filter_map(move |(_, form)| {
            let distance = form.sum.fixed_part().minus(&self.form.sum.fixed_part())?.magnitude()?;
            (distance.distance_from(count.as_ref()?)? >= 0 && !distance.is(0)).then_some(distance)
        })
    }

    /// `out[i + e]`, in a loop that steps by `k`
    fn block(&self) -> Option<Share<'s>> {
        let step = self.step().filter(|_| self.stride().is_some_and(|stride| stride.is(1)))?;
        let distances = self.keyed.iter().filter_map(|(_, form)| form.sum.distance_from(&self.form.sum));
        self.share(Shape::Block, Sum::default(), step.clone()).filter(|_| !reaches_neighbour(&step, distances))
    }

    /// `out[(i + e) * W + x]`, in a loop that steps by `k`: a block of `k` rows, if the indexes show more than one row.
    fn band(&self, row: &Share<'s>) -> Option<Share<'s>> {
        let step = self.step()?;
        let rows_away = |form: &Form| form.origin.as_ref()?.minus(&row.start)?.divided_by(&row.stride);
        let rows: Vec<_> = self.keyed.iter().map(|(_, form)| rows_away(form)).collect::<Option<_>>()?;
        let counts_rows = self.varying_factors().any(|factor| factor.divided_by(&row.stride).is_some());
        if reaches_neighbour(&step, rows.iter().filter_map(Sum::as_constant)) {
            return None;
        }
        let first = rows.iter().filter_map(Sum::as_constant).min().unwrap_or(0);
        let start = row.start.plus(&row.stride.times(&Sum::constant(first))?)?;
        let band = self.share(Shape::Block, start, step.times(&row.length)?);
        band.filter(|_| counts_rows || rows.iter().any(|rows| !rows.is(0)))
    }
}

/// Whether two offsets differ by a whole step, so that one of them lies in another element's block. Each is given as
/// its distance from the first write.
fn reaches_neighbour(step: &Sum, distances: impl Iterator<Item = i64>) -> bool {
    let (least, greatest) = distances.fold((0, 0), |(least, greatest), it| (it.min(least), it.max(greatest)));
    step.as_constant().is_some_and(|step| greatest.abs_diff(least) >= step.unsigned_abs())
}

impl<'s> Share<'s> {
    /// Whether each access is checked against the share as it happens.
    pub fn is_checked(&self) -> bool {
        matches!(self.shape, Shape::Row | Shape::Block)
    }

    fn first_write(&self) -> Option<&'s Access<'s>> {
        self.owned.iter().map(|owned| owned.0).find(|access| access.usage != Usage::Read)
    }

    fn claims(&self, access: &Access<'_>) -> bool {
        let windows = self.windows.iter().map(|window| window.access);
        self.owned
            .iter()
            .map(|owned| owned.0)
            .chain(windows)
            .any(|claimed| std::ptr::eq(claimed.node, access.node) && claimed.frame == access.frame)
    }

    fn holds(&self, scan: &Scan<'_>, access: &Access<'_>, Form { sum, origin }: &Form) -> bool {
        let first = Sum::atom(Atom::Key(self.key)).times(&self.stride).and_then(|scaled| scaled.plus(&self.start));
        let Some(offset) = first.and_then(|first| sum.minus(&first)).filter(|offset| offset.key().is_none()) else {
            return false;
        };
        match self.shape {
            Shape::Slot => offset.is(0),
            Shape::Column => offset.factors().iter().all(|(_, factor)| factor.divided_by(&self.length).is_some()),
            Shape::Block => true,
            // A callee gets the start of the row from its caller, who may not have looked up the order yet.
            Shape::Row => {
                let is_start_known = access.frame == BODY || scan.atoms.keys[self.key].order.is_none();
                origin.as_ref() == Some(&self.start) && is_start_known
            }
        }
    }

    fn offsets(&self, scan: &Scan<'_>) -> Option<Vec<[Sum; 2]>> {
        let mut offsets = Vec::new();
        for (_, form) in self.owned.iter().filter(|_| self.is_checked()) {
            let [least, greatest] = scan.atoms.offset_bounds(&form.sum)?;
            let ends = [least.minus(&self.start)?, greatest.minus(&self.start)?];
            if !offsets.contains(&ends) {
                offsets.push(ends);
            }
        }
        // An offset of 0, or a few constant ones, leave no reason to start elsewhere.
        let is_inside = |[least, greatest]: &[Sum; 2]| {
            let has_room = self.length.distance_from(greatest).is_some_and(|room| room > 0);
            least.as_constant().is_some_and(|least| least == 0 || (least > 0 && has_room))
        };
        let is_known = offsets.iter().flatten().all(|end| scan.atoms.cannot_raise(end));
        (is_known && !offsets.iter().all(is_inside)).then_some(offsets)
    }

    fn window(&self, scan: &Scan<'_>, access: &'s Access<'s>) -> Option<Window<'s>> {
        let sum = &access.index.plain.sum;
        if access.usage != Usage::Read || sum.key().is_some() || self.array.ty == TypeId::VAR {
            return None;
        }
        // out[p * k + e], with an `e` whose bounds are not known
        let is_in_row = || {
            let mut others = sum.factors().into_iter().filter(|(atoms, _)| !atoms.is_empty());
            let row = sum.fixed_part();
            !row.is(0) && row.divided_by(&self.length).is_some() && others.all(|(_, factor)| factor.is(1))
        };
        let (start, length) = match scan.atoms.offset_bounds(sum) {
            _ if sum.is_fixed() => (sum.clone(), Sum::constant(1)),
            _ if !scan.context.program.types.is_scalar(access.node.ty) => return None,
            Some([least, greatest]) => (least.clone(), greatest.minus(&least)?.plus(&Sum::constant(1))?),
            None if self.shape == Shape::Row && is_in_row() => (sum.fixed_part(), self.length.clone()),
            None => return None,
        };
        // The first element's slot is owned whatever the values are, which the effects can say without running.
        let from = scan.header[0].as_ref().filter(|_| self.key == 0);
        let first = from.and_then(|from| from.times(&self.stride)?.plus(&self.start));
        let can_be_checked = scan.atoms.cannot_raise(&start) && scan.atoms.cannot_raise(&length);
        (first.as_ref() != Some(&start) && can_be_checked).then_some(Window { access, start, length })
    }
}
