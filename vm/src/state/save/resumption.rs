//! What becomes of a suspended coroutine in new code.
//!
//! It goes on from the `yield` that stands for its own, if every local there can be given a value: that of the old local
//! of its name and type, or a constant that it is declared with. Failing that it starts again from its arguments.

use abreast_compiler::ir::coroutine::{self, DONE, UNSTARTED};
use abreast_compiler::types::TypeId;

use super::description::{Field, Frame};
use super::landmark::align;
use super::matching::Matching;
use super::moves::{Move, Moves, Start};

pub struct Resumption<'d> {
    pub state: i64,
    pub locals: Moves<'d>,
}

/// One coroutine, as it was saved and as the new program has it.
pub struct Versions<'v, 'd> {
    pub matching: &'v Matching<'d>,
    pub old: &'d Frame,
    pub new: &'d Frame,
    pub layout: &'v coroutine::Frame,
}

/// The variable of a name, or the one after so many others of it. The argument stands in for a parameter that has none.
fn variable<'d>(locals: &'d [Field], name: &str, shadowed: usize) -> Option<&'d Field> {
    let found = locals.iter().filter(|local| local.name == name && !local.is_argument).nth(shadowed);
    found.or_else(|| locals.iter().find(|local| local.name == name).filter(|_| shadowed == 0))
}

/// The argument for a parameter, or else what the parameter has become.
fn argument<'d>(locals: &'d [Field], name: &str) -> Option<&'d Field> {
    locals.iter().find(|local| local.name == name && local.is_argument).or_else(|| variable(locals, name, 0))
}

/// Whether the state of one loop would go to another. That state has no name, but the loop's variable comes next.
fn have_changed_places(olds: &[Field], news: &[Field]) -> bool {
    fn loop_variables(locals: &[Field]) -> Vec<&str> {
        let pairs = locals.windows(2).filter(|pair| pair[0].name.is_empty() && !pair[1].name.is_empty());
        pairs.map(|pair| pair[1].name.as_str()).collect()
    }
    let (olds, news) = (loop_variables(olds), loop_variables(news));
    olds.iter().zip(&news).any(|(old, new)| old != new && news.contains(old))
}

impl<'d> Versions<'_, 'd> {
    /// `stop` is `None` for one that has ended. An error says why it cannot be kept at all.
    pub fn resumption(&self, stop: Option<usize>) -> Result<Resumption<'d>, String> {
        if self.matching.counterpart(self.old.yields) != Some(self.new.yields) {
            return Err("it yields another type".into());
        }
        let Some(stop) = stop else { return Ok(Resumption { state: DONE, locals: moves(Vec::new(), Vec::new()) }) };
        let obstacle = match stop {
            0 => None,
            _ => match self.go_on(stop) {
                Ok(resumption) => return Ok(resumption),
                Err(obstacle) => Some(obstacle),
            },
        };
        let mut resumption = self.start(&self.old.stops[stop].layout.fields)?;
        let (name, place) = (&self.old.function, &self.old.stops[stop].place);
        resumption.locals.losses = match obstacle {
            Some(why) => vec![format!("a coroutine '{name}' that was waiting at {place} starts again, since {why}")],
            None => self.dropped(0, &resumption.locals.moves),
        };
        Ok(resumption)
    }

    fn go_on(&self, stop: usize) -> Result<Resumption<'d>, String> {
        let [olds, news] =
            [self.old, self.new].map(|frame| frame.stops[1..].iter().map(|it| it.landmark).collect::<Vec<_>>());
        let target = 1 + align(&olds, &news)[stop - 1].ok_or("that yield is gone")?;
        if self.layout.states[target].is_empty() && !self.new.stops[target].is_portable {
            return Err("that yield can no longer be reached".into());
        }
        if !self.old.stops[stop].is_portable || !self.new.stops[target].is_portable {
            return Err("it holds a reference there".into());
        }
        let (olds, news) = (&self.old.stops[stop].layout.fields, &self.new.stops[target].layout.fields);
        let unnamed = |locals: &[Field]| locals.iter().filter(|local| local.name.is_empty()).count();
        let other_loops = || "the loops around that yield have changed".to_owned();
        if unnamed(olds) != unnamed(news) || have_changed_places(olds, news) {
            return Err(other_loops());
        }
        let mut found = Vec::new();
        for (at, local) in news.iter().enumerate() {
            let name = &local.name;
            let shadowed = news[..at].iter().filter(|other| other.name == *name && !other.is_argument).count();
            let source = if local.is_argument { argument(olds, name) } else { variable(olds, name, shadowed) };
            let from = match (source, self.layout.stops[target].locals[at].first) {
                (Some(source), _) if self.matching.fits(source, local) => Start::Saved(source),
                _ if name.is_empty() => return Err(other_loops()),
                (Some(_), _) => return Err(format!("its local '{name}' has another type")),
                (None, Some(first)) => Start::First(first),
                (None, None) => return Err(format!("its new local '{name}' has no value")),
            };
            found.push(self.move_to(target, at, from));
        }
        let mut losses = self.dropped(stop, &found);
        let (name, from, to) = (&self.old.function, &self.old.stops[stop], &self.new.stops[target]);
        if !from.landmark.has_a_neighbour_of(to.landmark) {
            losses.push(format!(
                "a coroutine '{name}' that was waiting at {} goes on from {}, where the code on both sides is new",
                from.place, to.place
            ));
        }
        Ok(Resumption { state: target as i64, locals: moves(found, losses) })
    }

    fn start(&self, locals: &'d [Field]) -> Result<Resumption<'d>, String> {
        let mut found = Vec::new();
        for (at, parameter) in self.new.stops[0].layout.fields.iter().enumerate() {
            let was_parameter = self.old.stops[0].layout.fields.iter().any(|own| own.name == parameter.name);
            let source = argument(locals, &parameter.name)
                .filter(|source| was_parameter && self.matching.fits(source, parameter));
            let source = source.ok_or_else(|| format!("it has no argument for '{}'", parameter.name))?;
            found.push(self.move_to(0, at, Start::Saved(source)));
        }
        Ok(Resumption { state: UNSTARTED, locals: moves(found, Vec::new()) })
    }

    fn move_to(&self, stop: usize, at: usize, from: Start<'d>) -> Move<'d> {
        let local = &self.new.stops[stop].layout.fields[at];
        Move { offset: self.layout.states[stop][at].0, ty: TypeId(local.ty.0), is_shared: local.is_shared, from }
    }

    /// Reports each variable of an old stop that nothing takes.
    fn dropped(&self, stop: usize, moves: &[Move<'d>]) -> Vec<String> {
        let is_taken =
            |local: &Field| moves.iter().any(|it| matches!(it.from, Start::Saved(own) if std::ptr::eq(own, local)));
        let gone = self.old.stops[stop].layout.fields.iter().filter(|local| !local.is_argument && !is_taken(local));
        gone.map(|local| format!("the local '{}' of a coroutine '{}' is gone", local.name, self.old.function)).collect()
    }
}

fn moves<'d>(moves: Vec<Move<'d>>, losses: Vec<String>) -> Moves<'d> {
    Moves { moves, losses, needs_defaults: false }
}
