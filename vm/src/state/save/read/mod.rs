//! Builds the values of a body in a script that has none yet, as the types of that script's program.
//!
//! It reads the body in safe code, and relies on `check` for what is in it. Whatever it writes has a type of the new
//! program, which the matching has paired with the saved one. Each new block is zeroed before anything leads to it. After
//! a failure the whole script is dropped, and none of its values is looked at again.

#![expect(unsafe_op_in_unsafe_fn, reason = "it fills in a script that nothing else uses yet")]

mod links;
mod records;
mod values;
mod variants;

use std::rc::Rc;

use abreast_compiler::ir::GlobalId;
use abreast_compiler::types::{TypeId, Types};
use hashbrown::{HashMap, HashSet};

use super::Damage;
use super::body::Body;
use super::check::{Role, check};
use super::constants::leads_to_state;
use super::description::{Origin, Ty};
use super::matching::Matching;
use super::moves::{Moves, retyped, verbatim_types};
use super::resumption::Resumption;
use super::write::Kept;
use crate::execute::{Executable, Machine};
use crate::memory::{Address, Block};
use crate::state::Loss;
use crate::state::arrival::Arrival;
use crate::value::cell::HostObject;
use crate::value::{MapLayout, Outcome, Pace, Place, Stop, Typed};

/// What reading keeps about each record, in bytes, and about each item of its lists of work.
const BYTES_FOR_A_RECORD: u64 = 80;
const BYTES_FOR_AN_ITEM: u64 = 64;

pub struct Source<'s> {
    pub matching: &'s Matching<'s>,
    pub body: &'s [u8],
    /// In a reload: the program that wrote the body, and what it has left out.
    pub running: Option<(&'s Executable, Kept)>,
    /// Whether a global of the new program is to take its old value.
    pub keeps: &'s dyn Fn(GlobalId) -> bool,
    /// A global that is not kept is worth reporting. In a console it has been declared anew on purpose.
    pub reports_unkept: bool,
}

struct Reader<'r, 'm> {
    machine: &'r mut Machine<'m>,
    types: &'m Types,
    matching: &'r Matching<'r>,
    body: &'r Body<'r>,
    host_objects: HashMap<u64, HostObject>,
    /// These two have an item for each link.
    roles: Vec<Role>,
    blocks: Vec<Block>,
    /// These two have one for each saved type. The moves are those to the class that was last asked for.
    is_verbatim: Vec<bool>,
    moves: Vec<Option<(TypeId, Rc<Moves<'r>>)>>,
    /// By a coroutine's saved type and its stop.
    resumptions: HashMap<(Ty, u64), Result<Rc<Resumption<'r>>, String>>,
    /// Whether the new program's `var`s can hold a type, as far as that is known.
    dynamic: HashMap<TypeId, bool>,
    /// The blocks that are yet to be filled, each after its link and with the type of a place that holds it.
    pending: Vec<(u64, Block, TypeId)>,
    /// What waits until every block is there: the weak handles, and the maps, whose keys must be whole to be hashed.
    weak: Vec<(u64, Place)>,
    maps: Vec<(Block, MapLayout)>,
    /// The objects that the collector must track, each with its link unless it is new.
    tracked: Vec<(u64, Block)>,
    arrival: Arrival,
}

/// # Safety
/// The machine's script must be empty, and the matching's new description must be of its program. Any block that is
/// lent must lie in its heap, and have the layout of its type's counterpart.
pub unsafe fn read(machine: &mut Machine<'_>, source: Source<'_>) -> Outcome<Arrival> {
    let Source { matching, body, running, keeps, reports_unkept } = source;
    let item_count = Body::item_count(body).map_err(|damage| damaged(machine, damage))?;
    let mut arrival = Arrival::default();
    arrival.charge(machine, item_count * BYTES_FOR_A_RECORD)?;
    let body = Body::parse(body, matching.old).map_err(|damage| damaged(machine, damage))?;
    let roles = check(&body, matching.old).map_err(|damage| damaged(machine, damage))?;

    let (old, new) = (running.as_ref().map(|running| running.0), machine.executable);
    let keeps_hidden = |before: Ty, after: Ty| {
        old.is_some_and(|old| old.rust_type(TypeId(before.0)) == new.rust_type(TypeId(after.0)))
    };
    let Kept { host_objects, lent, .. } = running.map(|running| running.1).unwrap_or_default();
    // A record whose block is there already is shared, and not built.
    let mut blocks = vec![Block::null(); roles.len()];
    for (link, block) in lent {
        blocks[link as usize] = block;
    }
    let mut reader = Reader {
        types: machine.types,
        dynamic: machine.types.dynamic.iter().map(|&ty| (ty, true)).collect(),
        machine,
        matching,
        body: &body,
        is_verbatim: verbatim_types(matching, &keeps_hidden),
        host_objects,
        blocks,
        roles,
        moves: vec![None; matching.old.types.len()],
        resumptions: HashMap::new(),
        pending: Vec::new(),
        weak: Vec::new(),
        maps: Vec::new(),
        tracked: Vec::new(),
        arrival,
    };
    reader.globals(keeps, reports_unkept)?;
    reader.held_values()?;
    reader.fill_pending()?;
    reader.dead_cycles()?;
    reader.link_up()?;
    reader.restore_collector();
    reader.machine.check_abort()?;
    Ok(reader.arrival)
}

fn damaged(machine: &mut Machine<'_>, damage: Damage) -> Stop {
    machine.misuse(damage.to_string())
}

impl Reader<'_, '_> {
    fn lose(&mut self, what: String) {
        self.arrival.losses.insert(Loss(what));
    }

    /// Reports a place that is left null, and has a later use of null mention it.
    fn clear(&mut self, ty: TypeId, what: String) {
        self.arrival.cleared.insert(ty, what.clone());
        self.lose(what);
    }

    /// Counts one more item of a list against the memory cap.
    fn charge_item(&mut self) -> Outcome {
        self.arrival.charge(self.machine, BYTES_FOR_AN_ITEM)
    }

    fn counterpart(&self, ty: Ty) -> Option<TypeId> {
        self.matching.counterpart(ty).map(|new| TypeId(new.0))
    }

    unsafe fn globals(&mut self, keeps: &dyn Fn(GlobalId) -> bool, reports_unkept: bool) -> Outcome {
        let (matching, shared) = (self.matching, self.machine.shared);
        for &(ty, message) in &self.body.cleared {
            if let Some(ty) = self.counterpart(ty) {
                self.arrival.cleared.insert(ty, message.to_owned());
            }
        }
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (number, global) in matching.new.globals.iter().enumerate().rev() {
            by_name.entry((&global.name, global.origin)).or_default().push((GlobalId(number as u32), global));
        }
        for (old, &saved) in matching.old.globals.iter().zip(&self.body.globals) {
            let what = || format!("global '{}'", old.name);
            match by_name.get_mut(&(&old.name, old.origin)).and_then(Vec::pop) {
                Some((id, new)) if keeps(id) && matching.counterpart(old.ty) == Some(new.ty) => {
                    shared.set_defined(id, true);
                    self.value(saved, shared.global(id))?;
                }
                Some((id, new)) if keeps(id) => self.lose(retyped(matching, &what(), old.ty, new.ty)),
                _ if old.origin == Origin::Library || !reports_unkept => {}
                // What a constant's handles lead to can change.
                Some(_) if old.is_const && leads_to_state(self.body, matching.old, saved) => {
                    self.lose(format!("{} is a constant, so it has a new object", what()));
                }
                _ if old.is_const => {}
                Some(_) => self.lose(format!("{} starts afresh: it is now a constant", what())),
                None => self.lose(format!("{} is gone", what())),
            }
        }
        Ok(())
    }

    unsafe fn held_values(&mut self) -> Outcome {
        for &(key, saved) in &self.body.held {
            let Some(ty) = self.counterpart(saved.ty) else {
                self.lose(format!("a {} that the host holds is gone, with its type", self.matching.old.name(saved.ty)));
                continue;
            };
            let mut word = [0];
            let handle = Address::of(&mut word).typed(ty);
            self.value(saved, handle)?;
            self.machine.shared.holdings.values.lock().insert(key, (handle.address.block(), ty));
        }
        Ok(())
    }

    /// Builds the cycles that the collector had yet to find, since their destructors are still to run. What is lost of
    /// them is not worth reporting.
    unsafe fn dead_cycles(&mut self) -> Outcome {
        let Some(handle) = self.machine.executable.shapes.any_strong_handle else { return Ok(()) };
        let reports = (self.arrival.losses.clone(), self.arrival.cleared.clone());
        for link in self.body.tracked.iter().map(|&word| u64::from_le_bytes(word)) {
            if link <= self.body.last_live || !self.blocks[link as usize].is_null() {
                continue;
            }
            let ty = match self.roles[link as usize] {
                Role::Variable => self.counterpart(self.body.record(link).contents.ty),
                Role::Object => self.object_type(link).ok(),
                _ => None,
            };
            if let Some(ty) = ty.filter(|&ty| self.machine.executable.shapes[ty].is_tracked) {
                let mut word = [0];
                let holder = Address::of(&mut word).typed(handle);
                self.start_object(link, ty, holder)?;
                self.arrival.holders.push((holder.address.block(), handle));
                self.fill_pending()?;
            }
        }
        (self.arrival.losses, self.arrival.cleared) = reports;
        Ok(())
    }

    /// Fills in what needs every block to be there.
    unsafe fn link_up(&mut self) -> Outcome {
        for (link, to) in std::mem::take(&mut self.weak) {
            let block = self.blocks[link as usize];
            if !block.has_expired() && self.can_hold(to.ty, block.object_type()) {
                block.add_pins(1);
                to.address.set_block(block);
            } else if link <= self.body.last_live {
                let name = self.matching.old.name(self.body.record(link).contents.ty);
                self.lose(format!("a weak handle to a {name} has expired"));
            }
        }
        for (map, layout) in std::mem::take(&mut self.maps) {
            self.machine.spend(64 * map.length())?;
            if !self.machine.values().rehash(map, layout)? {
                return Err(damaged(self.machine, Damage("a map has one key twice")));
            }
        }
        Ok(())
    }

    /// Has the collector track the same objects in the same order, after any that only the new program needs it to.
    unsafe fn restore_collector(&mut self) {
        if !self.machine.executable.shapes.has_tracked {
            return;
        }
        let listed = || self.body.tracked.iter().map(|&word| u64::from_le_bytes(word));
        let is_listed: HashSet<_> = listed().filter(|&link| link != 0).collect();
        let new = self.tracked.iter().filter(|known| !is_listed.contains(&known.0)).map(|known| Some(known.1));
        let old = listed().map(|link| Some(self.blocks[link as usize]).filter(|block| !block.is_null()));
        let words: Vec<_> = self.body.pace.iter().map(|&word| u64::from_le_bytes(word)).collect();
        let pace = words.try_into().map_or_else(|_| Pace::default(), Pace::from_words);
        self.machine.values().restore_tracker(new.chain(old), pace);
    }
}
