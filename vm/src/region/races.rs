//! The checking mode for tests, which records which units have touched each byte that existed when the statement began.
//!
//! Only memory with one owner is watched. A shared block is never written, and a unit that finds itself its last owner
//! may then write it, although another has read it before. A block is no longer watched once a unit may have freed it,
//! since its address may come to be another unit's. That unit has written the place that held it, so no race is lost.

use abreast_compiler::ir::watch::Usage;
use abreast_compiler::region::Form;
use abreast_compiler::types::{Type, Types};
use hashbrown::{HashMap, HashSet};

use super::Run;
use crate::memory::Address;
use crate::value::{Place, Value};

/// The units that have touched one byte. Two readers are enough to tell any writer that it is not alone.
#[derive(Clone, Copy, Default)]
struct Users {
    writer: Option<u64>,
    readers: [Option<u64>; 2],
}

impl Users {
    /// Gives another unit that this one races with.
    fn add(&mut self, unit: u64, writes: bool) -> Option<u64> {
        let readers = if writes { self.readers } else { [None; 2] };
        let rival = [self.writer].into_iter().chain(readers).flatten().find(|&other| other != unit);
        if writes {
            self.writer = Some(unit);
        } else if self.readers[0] != Some(unit) {
            self.readers = [Some(unit), self.readers[0]];
        }
        rival
    }
}

#[derive(Default)]
pub struct Watch {
    bytes: HashMap<u64, Users>,
}

/// Which blocks a walk enters.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Those that only the value holds, and the objects of all its handles.
    Everything,
    /// Those that would be freed with it.
    Owned,
    /// Those that a copy of it reads.
    Contents,
}

fn bytes_of(types: &Types, value: Value<'_>) -> std::ops::Range<u64> {
    value.address().to_word()..value.address().to_word() + u64::from(types.size(value.ty()))
}

/// The values that lie in the blocks inside a value.
fn inside<'v>(types: &Types, value: Value<'v>, reach: Reach) -> Vec<Value<'v>> {
    let (mut pending, mut found, mut objects) = (vec![value], Vec::new(), HashSet::new());
    while let Some(value) = pending.pop() {
        let held = value.held();
        let is_handle = types.is_handle(held.ty()) || matches!(types[held.ty()], Type::Weak(_));
        let is_entered = match reach {
            Reach::Everything if is_handle => true,
            Reach::Contents => !is_handle,
            Reach::Everything | Reach::Owned => value.is_sole_owner() && !matches!(types[held.ty()], Type::Weak(_)),
        };
        let next: Vec<_> = match types[held.ty()] {
            Type::Object(_) if held.address() == value.address() => {
                pending.extend(held.parts());
                continue;
            }
            _ if !is_entered => continue,
            _ if is_handle => held
                .target()
                .filter(|object| objects.insert(object.block()))
                .map(|object| object.value())
                .into_iter()
                .collect(),
            Type::Object(_) => vec![held],
            _ if let Some(text) = held.as_sequence() => (0..text.length()).filter_map(|at| text.get(at)).collect(),
            _ => held.parts().collect(),
        };
        pending.extend(next.iter().filter(|part| types.traits(part.ty()).is_counted));
        found.extend(next);
    }
    found
}

impl Watch {
    fn add(&mut self, types: &Types, value: Value<'_>) {
        for value in inside(types, value, Reach::Everything).into_iter().chain([value]) {
            for byte in bytes_of(types, value) {
                self.bytes.entry(byte).or_default();
            }
        }
    }

    /// Gives another unit that this one races with.
    fn touch(&mut self, types: &Types, unit: u64, value: Value<'_>, usage: Usage) -> Option<u64> {
        let (writes, reach) = match usage {
            Usage::Load | Usage::Follow => (false, None),
            Usage::Store => (true, None),
            Usage::Unshare => (!value.is_sole_owner() && value.as_sequence().is_none_or(|own| own.length() > 0), None),
            Usage::Scan => (false, Some(Reach::Contents)),
            Usage::Change => (true, Some(Reach::Contents)),
        };
        let touched = reach.map(|reach| inside(types, value, reach)).unwrap_or_default();
        let mut bytes = touched.into_iter().chain([value]).flat_map(|value| bytes_of(types, value));
        let rival = bytes.find_map(|byte| self.bytes.get_mut(&byte)?.add(unit, writes));
        if usage == Usage::Change {
            for byte in inside(types, value, Reach::Owned).into_iter().flat_map(|value| bytes_of(types, value)) {
                self.bytes.remove(&byte);
            }
        }
        rival
    }
}

impl Run<'_> {
    /// Starts to watch all that the globals and the arguments lead to.
    pub(super) fn start_watch(&mut self) {
        let (mut watch, globals) = (Watch::default(), self.executable().program.module.globals.ids());
        for global in globals.filter(|&global| self.shared.is_defined(global)) {
            // SAFETY: the global has a value.
            watch.add(self.types, unsafe { self.view(self.shared.global(global)) });
        }
        let is_result = |argument| matches!(self.region.form, Form::Transform { output, .. } if output == argument);
        for value in (0..self.region.argument_count).filter(|&at| !is_result(at)).filter_map(|at| self.argument(at)) {
            watch.add(self.types, value);
        }
        self.admit().watch = Some(watch.into());
    }

    /// # Safety
    /// As for [`crate::execute::Statement::watch`].
    pub(super) unsafe fn watch_here(&self, unit: u64, place: Place, usage: Usage, by: Address) -> Option<String> {
        let mut watch = self.admitted.as_ref()?.watch.as_ref()?.lock();
        // SAFETY: the caller vouches for the value, and of one that is stored to only the address is used.
        let value = unsafe { self.view(place) };
        if usage == Usage::Follow {
            // The variable that an older lambda has captured is older too.
            if watch.bytes.contains_key(&by.to_word()) && !watch.bytes.contains_key(&place.address.to_word()) {
                watch.add(self.types, value);
            }
            return None;
        }
        let rival = watch.touch(self.types, unit, value, usage)?;
        let (first, second) = (unit.min(rival), unit.max(rival));
        Some(format!(
            "race: elements {first} and {second} of a {} touch one address, and one writes it",
            self.region.name
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::Users;

    #[test]
    fn a_write_races_with_any_use_by_another_unit() {
        let race = |uses: &[(u64, bool)]| {
            let mut users = Users::default();
            uses.iter().find_map(|&(unit, writes)| users.add(unit, writes))
        };
        assert_eq!(race(&[(1, false), (2, false), (3, false)]), None);
        assert_eq!(race(&[(1, false), (1, true), (1, false), (1, true)]), None);
        assert_eq!(race(&[(1, true), (2, false)]), Some(1));
        assert_eq!(race(&[(1, true), (2, true)]), Some(1));
        assert_eq!(race(&[(1, false), (2, false), (2, false), (2, true)]), Some(1));
    }
}
