//! What must happen when a scope is left, by any way: a stack of drops and ends of loans.
//!
//! Leaving by the end, a jump or a `return` emits the entries in place. For errors, each entry has one block that does
//! its part and jumps to the block of the entry below, made when something first can raise.
//! A jump or a `return` past very many entries goes through such a chain too, or their code would grow as a square.

use super::Lowerer;
use super::receivers::TakenOut;
use crate::ir::coroutine::{DONE, STATE};
use crate::ir::marks::MarkId;
use crate::ir::{BlockId, Edge, Exit, Op, Primitive, Value};
use crate::types::{TypeId, Types};

/// Whether nothing can tell when a value of the type is dropped.
pub fn dies_unseen(types: &Types, ty: TypeId) -> bool {
    let traits = types.traits(ty);
    !traits.has_destructor && !traits.has_links
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cleanup {
    Drop(Value, TypeId),
    /// A value that needs no drop, in a coroutine.
    Plain(Value, TypeId),
    /// Drops a part of the object that a constructor is building, but only if the constructor raises.
    Unbuild(Value, TypeId),
    /// Tells the machine that the construction of this object has raised, but only if it has.
    Abandon(Value),
    /// Frees the box or handle at this address, whose object is not finished.
    Deallocate(Value, TypeId),
    /// Gives a container back to the `var` that held it.
    PutBack(TakenOut),
    Unhold(Value, TypeId),
    EndLease(Value),
    /// The loan is in use up to here.
    Touch(Value),
    /// Errors stop here, and go to this block.
    Catch(BlockId),
    /// Marks a coroutine's frame as done.
    Finish(Value),
    /// Tells a debugger that a variable or a call has ended.
    Mark(MarkId),
    /// What was here has been handed over or done already.
    Nothing,
}

pub struct Entry {
    cleanup: Cleanup,
    handler: Option<BlockId>,
    /// For each way out that shares its cleanup, the block that does this entry's part.
    exits: Vec<(WayOut, BlockId)>,
}

/// A way out of more entries than this shares its cleanup with the others that lead to the same place.
const MANY_ENTRIES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum WayOut {
    Jump(BlockId),
    /// It has the type of the word that is returned, if there is one.
    Return(Option<TypeId>),
}

/// Where `break` and `continue` go, and how many entries stay.
pub struct Target {
    pub after: Option<BlockId>,
    pub next_round: Option<BlockId>,
    pub depth: usize,
}

impl Lowerer<'_> {
    pub(super) fn depth(&self) -> usize {
        self.state.cleanups.len()
    }

    pub(super) fn defer(&mut self, cleanup: Cleanup) {
        self.state.cleanups.push(Entry { cleanup, handler: None, exits: Vec::new() });
    }

    pub(super) fn defer_drop(&mut self, address: Value, ty: TypeId) {
        if self.types().traits(ty).is_counted {
            self.defer(Cleanup::Drop(address, ty));
        } else if self.state.frame.is_some() {
            self.defer(Cleanup::Plain(address, ty));
        }
    }

    /// Marks all that a coroutine has in its frame at a `yield`, and gives the address and the type of each value.
    pub(super) fn keep_locals(&mut self) -> Vec<(Value, TypeId)> {
        let (mut values, mut loans) = (Vec::new(), Vec::new());
        for entry in &self.state.cleanups {
            match entry.cleanup {
                Cleanup::Drop(address, ty) | Cleanup::Plain(address, ty) => values.push((address, ty)),
                Cleanup::Unhold(slot, ty) => loans.push((slot, ty)),
                Cleanup::EndLease(slot) => loans.push((slot, TypeId::VOID)),
                _ => {}
            }
        }
        for (op, marked) in [(Op::Keep, &values), (Op::KeepLoan, &loans)] {
            for &(address, ty) in marked {
                self.emit(op, &[address], ty);
            }
        }
        values
    }

    pub(super) fn deferred_marks(&self) -> impl Iterator<Item = MarkId> {
        self.state.cleanups.iter().filter_map(|entry| match entry.cleanup {
            Cleanup::Mark(mark) => Some(mark),
            _ => None,
        })
    }

    pub(super) fn is_in_try(&self) -> bool {
        self.state.cleanups.iter().any(|entry| matches!(entry.cleanup, Cleanup::Catch(_)))
    }

    /// Takes the entries from `depth` on that `is_taken` accepts off the stack, last first.
    fn take(&mut self, depth: usize, mut is_taken: impl FnMut(Cleanup) -> bool) -> Vec<Cleanup> {
        let (mut taken, mut is_stale) = (Vec::new(), false);
        for entry in self.state.cleanups.iter_mut().skip(depth) {
            if entry.cleanup != Cleanup::Nothing && is_taken(entry.cleanup) {
                taken.push(std::mem::replace(&mut entry.cleanup, Cleanup::Nothing));
                is_stale = true;
            }
            if is_stale {
                entry.handler = None;
                entry.exits.clear();
            }
        }
        taken.reverse();
        taken
    }

    /// Says that the value at this address has a new owner.
    pub(super) fn hand_over(&mut self, address: Value) {
        let is_its = |cleanup| matches!(cleanup, Cleanup::Drop(at, _) | Cleanup::Deallocate(at, _) if at == address);
        if let Some(depth) = self.state.cleanups.iter().rposition(|entry| is_its(entry.cleanup)) {
            let mut is_first = true;
            self.take(depth, |_| std::mem::take(&mut is_first));
        }
    }

    /// Says that all the fields of the object at this address have been built.
    pub(super) fn finish_building(&mut self, object: Value) {
        if self.state.cleanups.iter().any(|entry| entry.cleanup == Cleanup::Abandon(object)) {
            self.take(0, |cleanup| cleanup == Cleanup::Abandon(object));
        }
    }

    /// Drops the value at this address now, and not at the end of the scope that starts at `depth`.
    pub(super) fn end_early(&mut self, address: Value, depth: usize) {
        let is_its = |cleanup| matches!(cleanup, Cleanup::Drop(at, _) | Cleanup::Plain(at, _) if at == address);
        for cleanup in self.take(depth, is_its) {
            self.clean(cleanup);
        }
        self.forget_finished(depth);
    }

    fn forget_finished(&mut self, depth: usize) {
        while self.depth() > depth && self.state.cleanups.last().is_some_and(|entry| entry.cleanup == Cleanup::Nothing)
        {
            self.state.cleanups.pop();
        }
    }

    /// Runs `lower`, then ends the loans that it began. Its temporaries live on to the end of the statement.
    pub(super) fn lending<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth();
        let result = lower(self);
        let is_loan = |cleanup| matches!(cleanup, Cleanup::Unhold(..) | Cleanup::EndLease(_) | Cleanup::Touch(_));
        self.take(depth, is_loan).into_iter().for_each(|cleanup| self.clean(cleanup));
        self.forget_finished(depth);
        result
    }

    /// Drops the temporaries from `depth` on whose end nothing can notice, so that they share no block with a place that
    /// the rest of the statement writes.
    pub(super) fn drop_plain_temporaries(&mut self, depth: usize) {
        let types = self.types();
        for cleanup in self.take(depth, |cleanup| matches!(cleanup, Cleanup::Drop(_, ty) if dies_unseen(types, ty))) {
            self.clean(cleanup);
        }
        self.forget_finished(depth);
    }

    /// Runs `lower`, then cleans up all that it left.
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (depth, last_slot) = (self.depth(), self.state.last_slot);
        let result = lower(self);
        self.leave(depth, None);
        self.state.last_slot = last_slot;
        self.state.cleanups.truncate(depth);
        result
    }

    /// Emits the cleanups from `depth` on, but not the drop of a value that has been moved on this path.
    pub(super) fn leave(&mut self, depth: usize, moved: Option<Value>) {
        for index in (depth..self.depth()).rev() {
            match self.state.cleanups[index].cleanup {
                Cleanup::Drop(address, _) if Some(address) == moved => {}
                Cleanup::Unbuild(..) | Cleanup::Abandon(_) => {}
                cleanup => self.clean(cleanup),
            }
        }
    }

    /// Whether a way out of the entries from `depth` on should go through [`Self::leave_by_chain`].
    pub(super) fn has_many_entries(&self, depth: usize) -> bool {
        self.depth() - depth > MANY_ENTRIES
    }

    /// Ends the block with a jump to shared code that cleans up from `depth` on, and then takes the way out.
    /// `word` is passed along to be returned.
    pub(super) fn leave_by_chain(&mut self, depth: usize, way: WayOut, word: Option<Value>) {
        let block_for = |entry: &Entry| entry.exits.iter().find(|exit| exit.0 == way).map(|exit| exit.1);
        let made = (depth..self.depth()).rev().find_map(|index| Some((index, block_for(&self.state.cleanups[index])?)));
        let (current, carried) = (self.state.block, word.map(|word| self.state.function.insts[word].ty));
        let start_link = |lowerer: &mut Self| {
            let block = lowerer.new_block();
            lowerer.state.block = block;
            (block, carried.map(|ty| lowerer.state.function.add_parameter(block, Op::Parameter, ty)))
        };
        let mut below = match (made, way) {
            (Some((_, block)), _) | (None, WayOut::Jump(block)) => block,
            (None, WayOut::Return(_)) => {
                let (block, word) = start_link(self);
                self.exit_to(Exit::Return(word), current);
                block
            }
        };
        for index in made.map_or(depth, |(index, _)| index + 1)..self.depth() {
            let cleanup = self.state.cleanups[index].cleanup;
            if !matches!(cleanup, Cleanup::Unbuild(..) | Cleanup::Abandon(_) | Cleanup::Plain(..) | Cleanup::Nothing) {
                let (block, word) = start_link(self);
                self.clean(cleanup);
                self.jump(below, word.as_slice(), current);
                below = block;
            }
            self.state.cleanups[index].exits.push((way, below));
        }
        self.exit(Exit::Jump(Edge { block: below, args: word.into_iter().collect() }));
    }

    fn clean(&mut self, cleanup: Cleanup) {
        match cleanup {
            Cleanup::Drop(address, ty) | Cleanup::Unbuild(address, ty) => _ = self.emit(Op::Drop, &[address], ty),
            Cleanup::Deallocate(address, ty) => _ = self.primitive(Primitive::Deallocate, &[address], ty),
            Cleanup::Abandon(object) => _ = self.primitive(Primitive::Abandon, &[object], TypeId::VOID),
            Cleanup::PutBack(taken) => self.put_back(taken),
            Cleanup::Unhold(slot, ty) => _ = self.emit(Op::Unhold, &[slot], ty),
            Cleanup::EndLease(slot) => _ = self.emit(Op::EndLease, &[slot], TypeId::VOID),
            Cleanup::Touch(loan) => _ = self.emit(Op::Touch, &[loan], TypeId::VOID),
            Cleanup::Mark(mark) => _ = self.emit(Op::Mark(mark), &[], TypeId::VOID),
            Cleanup::Finish(frame) => self.set_frame_word(frame, STATE, DONE),
            Cleanup::Catch(_) | Cleanup::Plain(..) | Cleanup::Nothing => {}
        }
    }

    /// The block to which an error goes from here, if there is anything to do about it.
    pub(super) fn handler(&mut self) -> Option<BlockId> {
        let made = self.state.cleanups.iter().rposition(|entry| entry.handler.is_some());
        let mut below = made.and_then(|index| self.state.cleanups[index].handler);
        let current = self.state.block;
        for index in made.map_or(0, |index| index + 1)..self.depth() {
            below = match self.state.cleanups[index].cleanup {
                Cleanup::Plain(..) | Cleanup::Nothing => below,
                Cleanup::Catch(block) => Some(block),
                cleanup => {
                    let block = self.new_block();
                    self.state.block = block;
                    self.clean(cleanup);
                    self.exit_to(below.map_or(Exit::Unwind, |below| Exit::Jump(below.into())), current);
                    Some(block)
                }
            };
            self.state.cleanups[index].handler = below;
        }
        below
    }
}
