//! Explains an access that no share claims: which two elements could collide there, or what could not be seen.
//!
//! A collision is found by trying small values. That proves nothing about the script's own values, and decides no verdict.

use hashbrown::HashMap;

use super::atoms::{Atom, Atoms, Course, Source, Sum};
use super::scan::{Access, Scan, Usage};
use super::shares::Stray;
use crate::diagnostic::Note;
use crate::effects::ownership::rewrites::Rewrite;
use crate::source::Span;
use crate::typed::{Expr, ExprKind};

/// The values that are tried for the variables in an index.
const SAMPLES: [i64; 2] = [4, 10];
/// How many elements are tried, and how many values of the inner counters for each.
const MOST_ELEMENTS: usize = 128;
const MOST_ROUNDS: usize = 256;

/// What to tell the user if the effects refuse an access.
pub struct Doubt {
    pub statement: Span,
    /// The array, as the script spelled it.
    pub name: String,
    /// The access, and the calls that lead to it.
    pub places: Vec<Span>,
    pub reason: Note,
    pub hint: String,
}

pub fn explain(scan: &Scan<'_>, statement: Span, &Stray { access, write }: &Stray<'_>) -> Doubt {
    let name = scan.context.sources.text(write.array.expr.span);
    let unseen = [access, write].into_iter().find_map(|access| first_unseen(scan, &access.index.plain.sum));
    let reason = match unseen {
        Some((span, reason)) => {
            let quoted = scan.context.sources.text(span);
            Note { span, message: format!("the compiler cannot see which slots '{quoted}' leads to, because {reason}") }
        }
        None => {
            let found = SAMPLES.into_iter().find_map(|sample| Trial::new(scan, sample).collision(access, write));
            let message = found.unwrap_or_else(|| {
                let [one, other] = [write, access].map(|access| scan.context.sources.text(access.node.span));
                match std::ptr::eq(access, write) {
                    true => format!("the compiler cannot see that '{one}' is another slot for each element"),
                    false => format!("the compiler cannot see that '{other}' stays clear of other elements' '{one}'"),
                }
            });
            Note { span: write.node.span, message }
        }
    };
    let places = scan.calls_to(access.frame).map(|call| call.node.span).chain([access.node.span]).collect();
    Doubt { statement, name: name.to_owned(), places, reason, hint: rewrite_for(scan, access, write).hint(name) }
}

fn rewrite_for(scan: &Scan<'_>, access: &Access<'_>, write: &Access<'_>) -> Rewrite {
    let starts_at_offset = |atom| {
        let from = scan.atoms.course_of(atom).and_then(|course| course.from.key());
        from.is_some_and(|key| scan.atoms.keys[key].order.is_some())
    };
    let index = &access.index.plain.sum;
    match access.usage {
        _ if index.atoms().any(starts_at_offset) => Rewrite::Parts,
        Usage::Read => Rewrite::ReadCopy,
        _ if index.key().is_none() && scan.context.program.types.element_of(access.node.ty).is_some() => Rewrite::Rows,
        Usage::Updated if index.is_fixed() => Rewrite::TotalInSlot,
        _ if !std::ptr::eq(access, write) => Rewrite::Gather,
        Usage::Updated if index.key().is_none() => Rewrite::Histogram,
        _ if first_unseen(scan, index).is_some() => Rewrite::Order,
        _ => Rewrite::Gather,
    }
}

/// The first value in a sum that cannot be worked out, and why.
fn first_unseen(scan: &Scan<'_>, sum: &Sum) -> Option<(Span, &'static str)> {
    let in_order = |key: usize| Some((scan.atoms.keys[key].order.as_ref()?.span, "its values are in the data"));
    let sources = || scan.atoms.varying_in(sum).into_iter().map(|number| &scan.atoms.varying[number]);
    let mut sums = std::iter::once(sum).chain(sources().flat_map(Source::operands));
    sums.find_map(|sum| in_order(sum.key()?)).or_else(|| {
        sources().find_map(|source| match *source {
            Source::Unseen(span, reason) => Some((span, reason)),
            Source::Key(key) => in_order(key),
            _ => None,
        })
    })
}

/// The values of the keys, and of some varying atoms.
#[derive(Clone)]
struct Round {
    key: i64,
    varying: Vec<(usize, i64)>,
}

/// One search, in which every variable that the loop does not change has the same value.
struct Trial<'s> {
    scan: &'s Scan<'s>,
    atoms: &'s Atoms,
    sample: i64,
    /// The variables that have been given it.
    assumed: Vec<&'s str>,
}

impl<'s> Trial<'s> {
    fn new(scan: &'s Scan<'s>, sample: i64) -> Self {
        Self { scan, atoms: &scan.atoms, sample, assumed: Vec::new() }
    }

    fn collision(&mut self, access: &Access<'_>, write: &Access<'_>) -> Option<String> {
        let (mut writers, mut users) = (HashMap::new(), Vec::new());
        // The indexes go first, to show which variables matter.
        self.slots(write, 0)?;
        self.slots(access, 0)?;
        let keys = self.keys();
        for &key in &keys {
            for slot in self.slots(write, key)? {
                writers.entry(slot).or_insert(key);
            }
        }
        for &key in &keys {
            users.extend(self.slots(access, key)?.into_iter().map(|slot| (slot, key)));
        }
        let (slot, writer, user) = users.into_iter().find_map(|(slot, user)| {
            Some((slot, *writers.get(&slot).filter(|&&writer| writer != user && slot >= 0)?, user))
        })?;
        let context = self.scan.context;
        let (name, verb) =
            (context.sources.text(write.array.expr.span), if access.usage == Usage::Read { "read" } else { "write" });
        let locals = &context.program.functions[context.function].locals;
        let element = |key: i64| match self.atoms.keys.first().map(|key| &locals[key.variable].name) {
            Some(variable) if !variable.is_empty() => format!("{variable} = {key}"),
            _ => key.to_string(),
        };
        let values: Vec<_> = self.assumed.iter().map(|name| format!("{name} = {}", self.sample)).collect();
        let condition = if values.is_empty() { String::new() } else { format!("with {}, ", values.join(" and ")) };
        let (writer, user) = (element(writer), element(user));
        Some(format!("{condition}element {writer} could write {name}[{slot}], and element {user} could {verb} it"))
    }

    /// The first values of the loop's variable. A bound that the indexes do not depend on is taken to be far away.
    fn keys(&mut self) -> Vec<i64> {
        let (nothing, known) = (Round { key: 0, varying: Vec::new() }, self.assumed.len());
        let values = self.atoms.course.as_ref().and_then(|course| {
            self.value(&course.to, &nothing);
            if self.assumed.len() == known || !course.is_upward {
                return self.values(course, &nothing, MOST_ELEMENTS);
            }
            self.assumed.truncate(known);
            self.values(&Course { to: Sum::constant(i64::MAX), ..course.clone() }, &nothing, MOST_ELEMENTS)
        });
        values.unwrap_or_else(|| (0..MOST_ELEMENTS as i64).collect())
    }

    /// Some of the slots that an access reaches in one element.
    fn slots(&mut self, access: &Access<'_>, key: i64) -> Option<Vec<i64>> {
        let index = &access.index.plain.sum;
        let mut rounds = vec![Round { key, varying: Vec::new() }];
        for number in self.atoms.varying_in(index) {
            let mut next = Vec::new();
            for round in &rounds {
                for value in self.choices(&self.atoms.varying[number], round)? {
                    next.push(Round { key, varying: [&round.varying[..], &[(number, value)]].concat() });
                }
            }
            next.truncate(MOST_ROUNDS);
            rounds = next;
        }
        rounds.iter().map(|round| self.value(index, round)).collect()
    }

    fn choices(&mut self, source: &Source, round: &Round) -> Option<Vec<i64>> {
        match source {
            Source::Counter(course) => self.values(course, round, MOST_ROUNDS.isqrt()),
            Source::Operation(operation, left, right) => {
                let (left, right) = (self.value(&left.sum, round)?, self.value(&right.sum, round)?);
                Some(operation.apply(left as u64, right as u64).map(|word| word as i64).into_iter().collect())
            }
            Source::Key(_) => Some(vec![round.key]),
            Source::Unseen(..) => None,
        }
    }

    fn values(&mut self, course: &Course, round: &Round, most: usize) -> Option<Vec<i64>> {
        let (from, to) = (self.value(&course.from, round)?, self.value(&course.to, round)?);
        let step = self.value(&course.step, round)?.checked_mul(if course.is_upward { 1 } else { -1 })?;
        let goes_on = |value: &i64| if *value == to { course.is_inclusive } else { (*value < to) == course.is_upward };
        let values = std::iter::successors(Some(from), |value| value.checked_add(step));
        Some(values.take_while(goes_on).take(most).collect())
    }

    fn value(&mut self, sum: &Sum, round: &Round) -> Option<i64> {
        let value_of = |atom| match atom {
            Atom::Fixed(number) => self.fixed_value(&self.atoms.fixed[number]),
            Atom::Key(_) => Some(round.key),
            Atom::Varying(number) => round.varying.iter().find(|known| known.0 == number).map(|known| known.1),
        };
        sum.value(value_of)
    }

    fn fixed_value(&mut self, expr: &Expr) -> Option<i64> {
        match &expr.kind {
            ExprKind::Constant(word) => Some(*word as i64),
            ExprKind::Binary(operation, left, right) => {
                let (left, right) = (self.fixed_value(left)?, self.fixed_value(right)?);
                operation.apply(left as u64, right as u64).ok().map(|word| word as i64)
            }
            _ => {
                let name = self.scan.context.sources.text(expr.span);
                if !self.assumed.contains(&name) {
                    self.assumed.push(name);
                }
                Some(self.sample)
            }
        }
    }
}
