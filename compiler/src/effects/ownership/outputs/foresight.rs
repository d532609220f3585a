//! The errors of an admitted statement that its text already shows, so that `check` can report them without running.

use super::atoms::{Atom, Course, Sum};
use super::scan::Scan;
use super::shares::{Share, Window};
use crate::diagnostic::{Code, Diagnostic};
use crate::effects::ownership::refusal::{repeated_range_message, unfit_columns_message};
use crate::effects::ownership::rewrites::Rewrite;
use crate::region::Shape;
use crate::source::Span;
use crate::typed::{Range, Space, Walk, is_same};

/// How many elements of a loop with constant bounds are compared with a window.
const MOST_ELEMENTS: usize = 1 << 16;

/// Each message lacks the statement's name. An error is sure to be raised on entry, and a warning is for an element's.
pub fn foresee(scan: &Scan<'_>, statement: Span, shares: &[Share<'_>]) -> Vec<Diagnostic> {
    let mut found = Vec::from_iter(repeated_range(scan));
    for share in shares {
        let name = scan.context.sources.text(share.array.span);
        found.extend(
            unfit_length(scan, share, name)
                .map(|(message, rewrite)| Code::RefusedLoop.error(statement, message).hint(rewrite.hint(name))),
        );
        found.extend(share.windows.iter().filter_map(|window| owned_window(scan, share, window, name)));
        found.extend(overlong_row(scan, share, name));
    }
    found
}

fn repeated_range(scan: &Scan<'_>) -> Option<Diagnostic> {
    let Space::Arrays(ranges) = &scan.parallel.space else { return None };
    ranges.iter().enumerate().find_map(|(number, range)| {
        let is_it = |earlier: &Range| is_same(&earlier.array, &range.array) && !matches!(range.walk, Walk::Ints);
        let earlier = ranges[..number].iter().position(is_it)?;
        let message = repeated_range_message(earlier, number);
        Some(Code::RefusedLoop.error(range.array.span, message).hint(Rewrite::OneName.hint("")))
    })
}

/// The first and the last value of the loop's variable, and its step, if it has at least one and they are constants.
fn constant_keys(scan: &Scan<'_>, share: &Share<'_>) -> Option<[i64; 3]> {
    let course = scan.atoms.course.as_ref().filter(|_| share.key == 0)?;
    let [from, to] = [course.from.as_constant()?, course.to.as_constant()?];
    let step = scan.header[2].as_ref()?.as_constant()?.checked_abs()?;
    let direction = if course.is_upward { 1 } else { -1 };
    let distance = to.checked_sub(from)?.checked_mul(direction)?.checked_sub((!course.is_inclusive).into())?;
    (distance >= 0 && step > 0).then(|| [from, from + direction * (distance - distance % step), direction * step])
}

fn unfit_length(scan: &Scan<'_>, share: &Share<'_>, name: &str) -> Option<(String, Rewrite)> {
    let length = share.length.as_constant()?;
    let [first, last, _] = constant_keys(scan, share)?;
    let overlaps = share.shape == Shape::Column && first.abs_diff(last) >= length.unsigned_abs();
    overlaps.then(|| (unfit_columns_message(name, [first, last], length), Rewrite::Column))
}

fn owned_window(scan: &Scan<'_>, share: &Share<'_>, window: &Window<'_>, name: &str) -> Option<Diagnostic> {
    let constant = |sum: &Sum| sum.as_constant().map(i128::from);
    let [first, last, step] = constant_keys(scan, share)?.map(i128::from);
    let (stride, start, length) = (constant(&share.stride)?, constant(&share.start)?, constant(&share.length)?);
    let read = constant(&window.start)?..constant(&window.start)? + constant(&window.length)?;
    // The loop may write other fields of an instance than those that are read.
    let is_plain = scan.context.program.types.is_scalar(window.access.node.ty);
    if !is_plain || share.shape == Shape::Column || !share.offsets.is_empty() {
        return None;
    }
    let keys = (0..=(last - first) / step).take(MOST_ELEMENTS).map(|position| first + position * step);
    let (key, slot) = keys.into_iter().find_map(|key| {
        let own = key * stride + start;
        let slot = own.max(read.start);
        (slot < read.end.min(own + length)).then_some((key, slot))
    })?;
    let message = format!("every element reads {name}[{slot}], which element {key} owns");
    Some(Code::RefusedLoop.error(window.access.node.span, message).hint(Rewrite::ReadCopy.hint(name)))
}

/// `for (int x = 0; x <= W; x++) { out[y * W + x] = 0; }`
fn overlong_row(scan: &Scan<'_>, share: &Share<'_>, name: &str) -> Option<Diagnostic> {
    let takes_every_value = |atom: Atom| {
        let is_whole = |course: &Course| course.from.is_fixed() && course.to.is_fixed() && course.step.is(1);
        !matches!(atom, Atom::Varying(_)) || scan.atoms.course_of(atom).is_some_and(is_whole)
    };
    let is_too_wide = |index: &Sum| {
        let [least, greatest] = scan.atoms.offset_bounds(index)?;
        Some(greatest.minus(&least)?.distance_from(&share.length)? >= 0 && index.atoms().all(takes_every_value))
    };
    let mut accesses = share.owned.iter().filter(|_| share.is_checked() && !scan.has_branches);
    let (access, _) = accesses.find(|(access, _)| is_too_wide(&access.index.plain.sum) == Some(true))?;
    let message = format!("this index runs over more slots than a row of '{name}' has, so it will leave its row");
    Some(Code::RefusedLoop.warning(access.node.span, message).hint(Rewrite::Row.hint(name)))
}
