//! The objects of the handles that are elements. Each belongs to one element, and none may be one that the body captures.

use std::borrow::Cow;
use std::sync::OnceLock;

use abreast_compiler::effects::{Check, Rewrite, Verdict};
use abreast_compiler::region::Form;
use abreast_compiler::types::{Type, TypeId};
use hashbrown::{HashMap, HashSet};

use super::Run;
use super::plan::is_handle;
use crate::execute::Machine;
use crate::memory::Block;
use crate::value::{Outcome, Stop, Value};

/// For each range of handles, the address of each element's object, or 0.
pub struct Objects<'r> {
    ranges: Vec<Cow<'r, [u64]>>,
    /// It is made only if many questions are to be expected.
    set: OnceLock<HashSet<u64>>,
}

impl Objects<'_> {
    pub fn words(&self) -> impl Iterator<Item = u64> + Clone {
        self.ranges.iter().flat_map(|words| words.iter().copied()).filter(|&word| word != 0)
    }

    pub fn is_held_at(&self, position: u64, object: Block) -> bool {
        self.ranges.iter().any(|words| words[position as usize] == object.to_word())
    }

    fn holds(&self, object: Block, is_on_entry: bool) -> bool {
        match is_on_entry {
            true => self.ranges.iter().any(|words| words.contains(&object.to_word())),
            false => self.set.get_or_init(|| self.words().collect()).contains(&object.to_word()),
        }
    }

    /// Objects that were made in order lie in a few stretches that rise or fall, and only their ends need comparing.
    fn lie_apart(&self) -> bool {
        const SHORTEST_STRETCH: usize = 16;
        /// A stretch that leapt further would cover the pages of others.
        const LONGEST_STEP: u64 = 1 << 10;
        let is_step_up = |from: u64, to: u64| to.wrapping_sub(from).wrapping_sub(1) < LONGEST_STEP;
        let mut stretches = Vec::new();
        for words in &self.ranges {
            let mut rest = &words[..];
            while let [first, later @ ..] = rest {
                let pairs = rest.iter().zip(later);
                let steps = match later.first() {
                    Some(second) if second < first => pairs.take_while(|&(&one, &next)| is_step_up(next, one)).count(),
                    _ => pairs.take_while(|&(&one, &next)| is_step_up(one, next)).count(),
                };
                stretches.push((*first.min(&rest[steps]), *first.max(&rest[steps])));
                rest = &later[steps..];
                if stretches.len() > words.len() / SHORTEST_STRETCH + 1 {
                    return false;
                }
            }
        }
        stretches.sort_unstable();
        stretches.windows(2).all(|pair| pair[0].1 < pair[1].0)
    }

    /// The next best test has a bit for each address at which an object could start, in each zone of memory that has one.
    /// It gives up if two zones need the same place in its table.
    fn mark_distinct_bits(&self) -> bool {
        /// No object is smaller.
        const GRAIN: u64 = 16;
        const ZONE: u64 = 1 << 22;
        const ZONES: usize = 256;
        /// Fewer objects are not worth clearing a zone's bits for.
        const LEAST_OBJECTS: usize = 256;
        if self.ranges.iter().all(|words| words.len() < LEAST_OBJECTS) {
            return false;
        }
        let mut zones = vec![(u64::MAX, Vec::<u64>::new()); ZONES];
        let mut mark = |word: u64| {
            let (number, bits) = &mut zones[(word / ZONE) as usize % ZONES];
            if *number != word / ZONE {
                if !bits.is_empty() {
                    return false;
                }
                (*number, *bits) = (word / ZONE, vec![0; (ZONE / GRAIN / 64) as usize]);
            }
            let at = word % ZONE / GRAIN;
            let (marks, bit) = (&mut bits[(at / 64) as usize], 1 << (at % 64));
            std::mem::replace(marks, *marks | bit) & bit == 0
        };
        self.ranges.iter().all(|words| words.iter().all(|&word| word == 0 || mark(word)))
    }

    /// Two positions with one object: the pair whose second is lowest.
    fn find_repeat(&self, length: u64) -> Option<(u64, u64)> {
        if self.ranges.is_empty() || self.lie_apart() || self.mark_distinct_bits() {
            return None;
        }
        let mut holders = HashMap::new();
        (0..length).find_map(|position| {
            let mut words = self.ranges.iter().map(|words| words[position as usize]).filter(|&word| word != 0);
            Some((words.find_map(|word| holders.insert(word, position))?, position))
        })
    }
}

impl<'r> Run<'r> {
    fn objects_of(&self, range: usize) -> Cow<'r, [u64]> {
        let object = |position| {
            let handle = self.element(range, position).map(Value::held).filter(|held| is_handle(self.types, held.ty()));
            handle.and_then(Value::target).map_or(0, |object| object.block().to_word())
        };
        match self.arrays[range]
            .as_array()
            .filter(|array| array.element_type() != TypeId::INT)
            .and_then(|array| array.words())
        {
            Some(words) => Cow::Borrowed(words),
            None => (0..self.plan.length).map(object).collect(),
        }
    }

    pub(super) fn check_objects(&mut self, machine: &mut Machine<'_>) -> Outcome {
        let ranges = self.entry.handle_ranges.iter().map(|&range| self.objects_of(range)).collect();
        let objects = Objects { ranges, set: OnceLock::new() };
        if let Some((first, second)) = objects.find_repeat(self.plan.length) {
            return Err(self.reject_repeat(machine, first, second));
        }
        let mut readable = Vec::new();
        for verdict in self.verdicts() {
            self.check_captured_objects(machine, &objects, verdict, None, true)?;
            for check in &verdict.variables {
                let held = self.locate(&check.path, None).map(Value::held);
                let handle = held.filter(|held| matches!(self.types[held.ty()], Type::Shared(_)));
                let Some(object) = handle.and_then(Value::target) else { continue };
                let holds_written = self.written().any(|(array, _)| self.holds_array(object.value(), array));
                if holds_written || objects.holds(object.block(), true) {
                    return Err(self.refuse(machine, true, &check.refusal));
                }
                readable.push(object.block());
            }
        }
        if !readable.is_empty() {
            self.admit().readable = readable;
        }
        // What the body finds in a `var`, or calls, is judged as it runs, and by then it may have changed its handles.
        let is_judged_later = self.types.traits(TypeId::VAR).has_links || self.verdict.has_unknown_callee;
        if is_judged_later && !objects.ranges.is_empty() {
            let ranges = objects.ranges.into_iter().map(|words| Cow::Owned(words.into_owned())).collect();
            self.admit().objects = Some(Objects { ranges, set: objects.set });
        }
        Ok(())
    }

    #[cold]
    fn reject_repeat(&self, machine: &mut Machine<'_>, first: u64, second: u64) -> Stop {
        let (what, who) = match self.region.form {
            Form::Reduce { .. } => ("input elements", "the step"),
            _ => ("elements", "a body"),
        };
        let rule = format!("an object {who} reaches through a handle element belongs to one element");
        let reason = format!("{what} {first} and {second} hold the same object ({rule})");
        self.reject(machine, reason, Some(Rewrite::DistinctObjects.hint("")))
    }

    /// `receiver` is the object of a callee that is judged when it is called.
    pub(super) fn check_captured_objects(
        &self,
        machine: &mut Machine<'_>,
        objects: &Objects<'_>,
        verdict: &Verdict,
        receiver: Option<Value<'r>>,
        is_on_entry: bool,
    ) -> Outcome {
        let is_held = |check: &&Check| {
            let object = self.locate(&check.path, receiver);
            object.is_some_and(|object| objects.holds(Block::around(object.address()), is_on_entry))
        };
        let is_written = |check: &&Check| self.reads_from_objects(check, receiver, objects);
        match verdict.objects.iter().find(is_held).or_else(|| verdict.references.iter().find(is_written)) {
            Some(check) => Err(self.refuse(machine, is_on_entry, &check.refusal)),
            None => Ok(()),
        }
    }
}
