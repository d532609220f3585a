//! Copies one script's state into an empty script of the same program, with its sharing and its cycles.
//!
//! Each block is first copied as bytes, and the links in the copy are then turned to the copies of their own blocks. After
//! a failure some still lead to the old script, so the new one must be dropped with no look at its values.

#![expect(
    unsafe_op_in_unsafe_fn,
    reason = "it reads a script that is at rest, and fills in one that nothing else uses yet"
)]

use std::ops::ControlFlow::{self, Break, Continue};

use abreast_compiler::types::{Type, TypeId, VAR_PAYLOAD};
use hashbrown::HashMap;

use super::Instance;
use super::frame::pinning;
use super::relocation::Relocation;
use crate::execute::Machine;
use crate::memory::{Address, Block, Counting};
use crate::value::cell::{self, HostObject};
use crate::value::graph::{Contents, Graph, Link, Visitor};
use crate::value::{Outcome, Place, Stop, Typed};

struct Copier<'c, 'm> {
    machine: &'c mut Machine<'m>,
    graph: Graph<'m>,
    copies: HashMap<Block, Block>,
    clones: HashMap<usize, HostObject>,
    /// The new blocks whose links still lead to old ones.
    pending: Vec<Link>,
    /// The weak handles wait until it is known what stays alive.
    weak: Vec<(Address, Block)>,
    relocation: Relocation,
    /// Where the link that is being visited lies.
    leaf: Address,
}

/// Gives a count of each object that only the collector knows of, for the caller to release.
///
/// # Safety
/// The source must be at rest and have all its globals, and the machine's script must be an empty one of its program.
pub unsafe fn copy_state(source: &Instance, machine: &mut Machine<'_>) -> Outcome<Vec<(Block, TypeId)>> {
    let (graph, shared) = (machine.executable.graph(), machine.shared);
    let mut copier = Copier {
        relocation: Relocation::new(!machine.executable.resumers.is_empty()),
        machine,
        graph,
        copies: HashMap::new(),
        clones: HashMap::new(),
        pending: Vec::new(),
        weak: Vec::new(),
        leaf: Address::NULL,
    };
    for global in shared.executable.program.module.globals.ids() {
        let (from, to) = (source.shared.global(global), shared.global(global));
        copier.copy_bytes(from.address, graph.types.size(from.ty).into(), to.address);
        shared.set_defined(global, true);
        graph.visit(to, &mut copier).continue_value().ok_or(Stop)?;
    }
    for (&number, &(block, ty)) in source.shared.holdings.values.lock().iter() {
        let copy = copier.copy_of(Link { block, ty })?;
        shared.holdings.values.lock().insert(number, (copy, ty));
    }
    // The cycles that the collector has yet to find are copied too, since their destructors are still to run.
    let (tracker, ty) = (&source.resources.tracker, graph.shapes.any_strong_handle.unwrap_or(TypeId::NULL));
    let mut tracked = Vec::new();
    for entry in tracker.entries() {
        tracked.push(entry.map(|block| copier.copy_of(Link { block, ty })).transpose()?);
    }
    copier.finish()?;
    machine.values().restore_tracker(tracked.iter().copied(), tracker.pace());
    Ok(tracked.into_iter().flatten().map(|object| (object, ty)).collect())
}

impl Copier<'_, '_> {
    unsafe fn copy_bytes(&mut self, from: Address, bytes: u64, to: Address) {
        to.copy_from(from, bytes);
        self.relocation.moved(from, bytes, to);
    }

    /// The new block for an old one, with a count for the caller.
    unsafe fn copy_of(&mut self, link @ Link { block, ty }: Link) -> Outcome<Block> {
        if block.is_null() || block.count() < 0 {
            return Ok(block);
        }
        let is_object = self.graph.types.is_handle(ty);
        let may_repeat = block.may_repeat() || (is_object && block.entry().is_some());
        if may_repeat && let Some(&copy) = self.copies.get(&block) {
            copy.add_count(1, Counting::Plain);
            return Ok(copy);
        }
        let copy = self.new_block(link)?;
        if may_repeat {
            self.copies.insert(block, copy);
        }
        if is_object {
            self.machine.enroll(copy);
        }
        if is_object && block.is_finalized() {
            copy.set_finalized();
        }
        self.relocation.moved(block.address(), 0, copy.address());
        Ok(copy)
    }

    unsafe fn new_block(&mut self, link @ Link { block, ty }: Link) -> Outcome<Block> {
        let (shapes, mut word) = (self.graph.shapes, [0]);
        let owner = Address::of(&mut word);
        match self.graph.contents(link) {
            Contents::Text(_) | Contents::Elements { .. } => {
                let copy = self.machine.values().new_sequence(owner.typed(ty), block.length())?;
                if block.length() > 0 {
                    self.copy_bytes(block.data(), block.length() * u64::from(shapes[ty].stride), copy.data());
                    copy.set_length(block.length());
                }
            }
            Contents::Entries(layout) => {
                let copy =
                    layout.duplicate(self.machine.allocator(), block).ok_or_else(|| self.machine.out_of_memory())?;
                self.relocation.moved(block.data(), layout.entry_bytes(block), copy.data());
                owner.set_block(copy);
            }
            Contents::Frame(frame) if !frame.is_readable() => {
                return Err(self.machine.fail(pinning(self.machine.executable, frame.object.ty)));
            }
            Contents::Object(_) | Contents::Frame(_) => {
                let copy = self.machine.values().allocate(owner, block.object_type())?;
                self.copy_bytes(block.payload(), self.graph.types.size(block.object_type()).into(), copy);
            }
            Contents::Cell => self.clone_cell(block.payload(), owner)?,
        }
        let traits = self.graph.types.element_of(ty).map(|element| self.graph.types.traits(element));
        if shapes[ty].has_counted_parts || traits.is_none_or(|traits| traits.has_links) {
            self.pending.push(Link { block: owner.block(), ty });
        }
        Ok(owner.block())
    }

    unsafe fn clone_cell(&mut self, cell: Address, owner: Address) -> Outcome {
        let object = match self.clones.get(&cell::identity(cell)) {
            Some(clone) => clone.clone(),
            None => self.machine.clone_host_object(cell).map_err(|message| self.machine.fail(message))?,
        };
        self.clones.insert(cell::identity(cell), object.clone());
        self.machine.values().new_cell(owner, object, 0)
    }

    unsafe fn finish(mut self) -> Outcome {
        let graph = self.graph;
        while let Some(link) = self.pending.pop() {
            graph.visit_block(link.block, graph.contents(link), &mut self).continue_value().ok_or(Stop)?;
        }
        for (handle, object) in self.weak {
            let copy = self.copies.get(&object).filter(|_| !object.is_finalized());
            copy.inspect(|copy| _ = copy.add_pins(1));
            handle.set_block(copy.copied().unwrap_or(Block::null()));
        }
        self.relocation.finish();
        Ok(())
    }
}

impl Visitor for Copier<'_, '_> {
    type Break = Stop;

    #[inline]
    fn turn_to(&mut self, leaf: Place) -> ControlFlow<Stop> {
        self.leaf = if leaf.ty == TypeId::VAR { leaf.address.offset(VAR_PAYLOAD.into()) } else { leaf.address };
        if matches!(leaf.ty, TypeId::ADDRESS | TypeId::WIDE_ADDRESS) {
            // SAFETY: the place is one of a value that is being visited.
            self.relocation.points(leaf.address, unsafe { leaf.address.reference() });
        }
        Continue(())
    }

    #[inline]
    unsafe fn link(&mut self, link: Link) -> ControlFlow<Stop> {
        if let Type::Weak(_) = self.graph.types[link.ty] {
            self.weak.push((self.leaf, link.block));
            return Continue(());
        }
        self.copy_of(link).map(|copy| self.leaf.set_block(copy)).map_or_else(Break, Continue)
    }
}
