//! Writes the body for a script that is at rest. Each block becomes a record, in the order in which they are first met.
//!
//! A value is written with the layout that it has in memory, which is the one that `describe` gives. Its padding is
//! zeros, each NaN is the standard one, and each block's address is the link to its record.

#![expect(unsafe_op_in_unsafe_fn, reason = "it only reads the values of a script that is at rest")]

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use abreast_compiler::ir::coroutine;
use abreast_compiler::types::{Type, TypeId, VAR_PAYLOAD};
use hashbrown::HashMap;

use super::body::{DONE, HAS_VALUE, IS_FINALIZED, Kind};
use crate::execute::Machine;
use crate::memory::{Address, Block};
use crate::state::frame::{coroutine_name, pinning};
use crate::value::cell::{self, HostObject};
use crate::value::graph::{Contents, Frame, Graph, Link, Visitor};
use crate::value::nans::{standard, standard_32};
use crate::value::{Outcome, Place, Runner, Stop, Typed};

/// What stays as it is in a reload. Each is known by the link to its record, which is left empty.
#[derive(Default)]
pub struct Kept {
    pub host_objects: HashMap<u64, HostObject>,
    /// For each type, whether the new script can share its blocks. It is empty unless that may run in the same heap.
    pub lendable: Vec<bool>,
    pub lent: Vec<(u64, Block)>,
}

/// A shorter string is quicker to copy than to lend.
const LEAST_LENT_TEXT: u64 = 64;

/// So many bytes are copied at a time, so that their padding and their NaNs are put right while they are in the cache.
const BATCH: u64 = 32 << 10;

type Flow<T = ()> = ControlFlow<Stop, T>;

enum Pending {
    Block(Link),
    /// A block of this type that is lent, and so has no contents to write.
    Lent(TypeId),
    /// The address of a cell.
    Host(Address),
}

struct Writer<'w, 'm> {
    machine: &'w mut Machine<'m>,
    graph: Graph<'m>,
    out: &'w mut Vec<u8>,
    /// `None` for a file. A reload also keeps what only this process can read.
    kept: Option<&'w mut Kept>,
    links: HashMap<Block, u64>,
    host_links: HashMap<usize, u64>,
    last_link: u64,
    pending: VecDeque<Pending>,
    /// The weak handles wait, by their places in the output, until it is known what else leads to their objects.
    weak: Vec<(usize, Block)>,
    /// The offset and the length of each gap in a flat type, in pieces of at most 4 bytes.
    padding: HashMap<TypeId, Rc<[(u32, usize)]>>,
    /// The value that is being visited, where it starts in the output, and where the current leaf lies there.
    value: Address,
    start: usize,
    leaf: usize,
}

/// Appends the body. Every global must be defined.
pub fn write(machine: &mut Machine<'_>, out: &mut Vec<u8>, kept: Option<&mut Kept>) -> Outcome {
    let mut writer = Writer {
        graph: machine.executable.graph(),
        machine,
        out,
        kept,
        links: HashMap::new(),
        host_links: HashMap::new(),
        last_link: 0,
        pending: VecDeque::new(),
        weak: Vec::new(),
        padding: HashMap::new(),
        value: Address::NULL,
        start: 0,
        leaf: 0,
    };
    // SAFETY: no script code runs meanwhile.
    unsafe { writer.body() }.continue_value().ok_or(Stop)
}

impl Writer<'_, '_> {
    unsafe fn body(&mut self) -> Flow {
        let (shared, counts) = (self.machine.shared, self.out.len());
        let mut held: Vec<_> = shared.holdings.values.lock().iter().map(|(&key, &value)| (key, value)).collect();
        held.retain(|(_, (block, _))| !block.is_null());
        self.words([0, 0, held.len() as u64, shared.cleared.len() as u64]);
        for global in shared.executable.program.module.globals.ids() {
            self.value(shared.global(global))?;
        }
        for (key, (block, ty)) in held {
            let link = self.link_to(Link { block, ty });
            self.words([key, ty.0.into(), link]);
        }
        for (ty, message) in &shared.cleared {
            self.words([ty.0.into(), message.len() as u64]);
            self.out.extend(message.as_bytes());
        }
        self.records()?;
        self.set_word(counts + 8, self.last_link);
        self.collector()?;
        self.set_word(counts, self.last_link);
        for (at, object) in std::mem::take(&mut self.weak) {
            let link = if object.has_expired() { 0 } else { self.links.get(&object).copied().unwrap_or(0) };
            self.set_word(at, link);
        }
        Continue(())
    }

    /// The cycles that the collector has yet to find are saved too, since their destructors are still to run.
    unsafe fn collector(&mut self) -> Flow {
        let (tracker, ty) = (self.machine.tracker(), self.graph.shapes.any_strong_handle.unwrap_or(TypeId::NULL));
        let (pace, entries) = (tracker.pace().to_words(), tracker.entries().collect::<Vec<_>>());
        let links: Vec<_> =
            entries.iter().map(|entry| entry.map_or(0, |block| self.link_to(Link { block, ty }))).collect();
        self.records()?;
        for list in [&pace[..], &links] {
            self.words([list.len() as u64]);
            self.words(list.iter().copied());
        }
        Continue(())
    }

    fn words(&mut self, words: impl IntoIterator<Item = u64>) {
        words.into_iter().for_each(|word| self.out.extend(word.to_le_bytes()));
    }

    fn set_word(&mut self, at: usize, word: u64) {
        self.out[at..at + 8].copy_from_slice(&word.to_le_bytes());
    }

    fn fail<T>(&mut self, message: String) -> Flow<T> {
        Break(self.machine.fail(message))
    }

    /// Makes room for so many bytes, and looks at the limits now and then.
    fn reserve(&mut self, bytes: u64) -> Flow {
        // With room to spare after a large array, the little that follows it does not have it moved.
        let is_short = ((self.out.capacity() - self.out.len()) as u64) < bytes;
        if is_short && self.out.try_reserve((bytes + bytes / 8) as usize).is_err() {
            return Break(self.machine.out_of_memory());
        }
        self.machine.spend(bytes).map_or_else(Break, Continue)
    }

    unsafe fn link_to(&mut self, Link { block, ty }: Link) -> u64 {
        let types = self.graph.types;
        if block.is_null() || (types.is_sequence(ty) && block.length() == 0) {
            return 0;
        }
        let new = self.last_link + 1;
        let may_repeat = block.may_repeat() || (types.is_handle(ty) && block.entry().is_some());
        let link = if may_repeat { *self.links.entry(block).or_insert(new) } else { new };
        if link == new {
            let pending =
                if self.lend(new, block, ty) { Pending::Lent(ty) } else { Pending::Block(Link { block, ty }) };
            self.pending.push_back(pending);
            self.last_link = new;
        }
        link
    }

    /// Notes a block that the new script is to share, if it is one.
    unsafe fn lend(&mut self, link: u64, block: Block, ty: TypeId) -> bool {
        let Some(kept) = &mut self.kept else { return false };
        let is_lent = kept.lendable.get(ty.0 as usize) == Some(&true)
            && block.count() > 0
            && block.pins() == 0
            && (ty != TypeId::STRING || block.length() >= LEAST_LENT_TEXT);
        if is_lent {
            kept.lent.push((link, block));
        }
        is_lent
    }

    unsafe fn records(&mut self) -> Flow {
        while let Some(next) = self.pending.pop_front() {
            match next {
                Pending::Block(link) => self.record(link)?,
                Pending::Lent(ty) => self.header(Kind::Container, 0, ty, 0),
                Pending::Host(cell) => self.host_object(cell)?,
            }
        }
        Continue(())
    }

    fn header(&mut self, kind: Kind, flags: u8, ty: TypeId, count: u64) {
        self.words([kind as u64 | u64::from(flags) << 8 | u64::from(ty.0) << 32, count]);
    }

    unsafe fn record(&mut self, link @ Link { block, ty }: Link) -> Flow {
        let is_object = self.graph.types.is_handle(ty);
        let (kind, flags) = match is_object {
            true => (Kind::Object, if block.is_finalized() { IS_FINALIZED } else { 0 }),
            false => (Kind::Container, 0),
        };
        match self.graph.contents(link) {
            Contents::Text(text) => {
                self.header(kind, flags, ty, text.len() as u64);
                self.reserve(text.len() as u64)?;
                self.out.extend(text);
            }
            Contents::Elements { first, count } => {
                self.header(kind, flags, ty, count);
                self.elements(first, count)?;
            }
            Contents::Entries(layout) => {
                self.header(kind, flags, ty, block.length());
                for entry in layout.entries(block) {
                    self.value(layout.key(block, entry))?;
                    self.value(layout.value(block, entry))?;
                }
            }
            Contents::Object(object) => {
                self.header(kind, flags, object.ty, 1);
                self.value(object)?;
            }
            Contents::Frame(frame) => self.frame(frame, flags)?,
            Contents::Cell => {
                // Several cells may hold one object.
                let (cell, new) = (block.payload(), self.last_link + 1);
                let link = *self.host_links.entry(cell::identity(cell)).or_insert(new);
                if link == new {
                    self.pending.push_back(Pending::Host(cell));
                    self.last_link = new;
                }
                self.header(kind, flags, block.object_type(), 1);
                self.words([link]);
            }
        }
        Continue(())
    }

    unsafe fn host_object(&mut self, cell: Address) -> Flow {
        let (ty, bytes) = match &mut self.kept {
            Some(kept) => {
                kept.host_objects.insert(self.host_links[&cell::identity(cell)], cell::host_object(cell).clone());
                (self.graph.types.cell.unwrap_or(TypeId::VOID), Vec::new())
            }
            None => match self.machine.save_host_object(cell) {
                Ok(saved) => saved,
                Err(message) => return self.fail(message),
            },
        };
        self.header(Kind::Host, 0, ty, bytes.len() as u64);
        self.out.extend(bytes);
        Continue(())
    }

    unsafe fn frame(&mut self, frame: Frame<'_>, flags: u8) -> Flow {
        let (object, executable) = (frame.object, self.machine.executable);
        let word = |offset: u32| object.address.offset(offset.into()).read::<u64>();
        let (state, has_value) = (word(coroutine::STATE), word(coroutine::HAS_VALUE) != 0);
        let stop = frame.layout.stops.get(state as usize);
        if self.kept.is_none() && !frame.is_readable() {
            return self.fail(pinning(executable, object.ty));
        }
        if self.kept.is_none() && stop.is_some_and(|stop| !stop.is_portable) {
            let name = coroutine_name(executable, object.ty);
            return self
                .fail(format!("the coroutine '{name}' holds a reference across a yield, so it cannot be saved"));
        }
        self.header(
            Kind::Object,
            flags | if has_value { HAS_VALUE } else { 0 },
            object.ty,
            stop.map_or(DONE, |_| state),
        );
        if has_value {
            self.value(object.address.offset(coroutine::VALUE.into()).typed(frame.layout.yields))?;
        }
        let locals = stop.map_or(&[][..], |stop| &frame.layout.states[state as usize][..stop.locals.len()]);
        locals.iter().try_for_each(|&(offset, ty)| self.value(object.address.offset(offset.into()).typed(ty)))
    }

    unsafe fn copy(&mut self, from: Address, bytes: u64) {
        let length = self.out.len();
        // Padding need not be initialized, so it cannot be seen as a slice.
        self.out.as_mut_ptr().add(length).copy_from_nonoverlapping(from.pointer(), bytes as usize);
        self.out.set_len(length + bytes as usize);
    }

    unsafe fn elements(&mut self, first: Place, count: u64) -> Flow {
        let (types, size) = (self.graph.types, u64::from(self.graph.shapes[first.ty].size));
        self.reserve(count * size)?;
        let element = |index: u64| first.address.offset(index * size).typed(first.ty);
        if types.traits(first.ty).is_counted || types.traits(first.ty).has_links {
            return (0..count).try_for_each(|index| self.value(element(index)));
        }
        self.padding.entry(first.ty).or_insert_with(|| {
            let mut is_used = vec![false; size as usize];
            for (offset, leaf) in types.leaves(first.ty) {
                is_used[offset as usize..][..types.size(leaf) as usize].fill(true);
            }
            let unused: Vec<_> = (0..size as u32).filter(|&at| !is_used[at as usize]).collect();
            let gaps = unused.chunk_by(|one, next| one + 1 == *next).flat_map(|gap| gap.chunks(4));
            gaps.map(|gap| (gap[0], gap.len())).collect()
        });
        let padding = if self.keeps_hidden(first.ty) { Rc::default() } else { self.padding[&first.ty].clone() };
        let (floats, batch) = (self.graph.shapes.float_fields(types, first.ty), BATCH.div_ceil(size));
        for index in (0..count).step_by(batch as usize) {
            let (start, count) = (self.out.len(), batch.min(count - index));
            self.copy(element(index).address, count * size);
            floats.standardize(Address::from_pointer(self.out.as_mut_ptr().add(start)), count);
            for &(offset, length) in padding.iter() {
                let first = self.out.as_mut_ptr().add(start + offset as usize);
                let gaps = (0..count).map(|index| first.add((index * size) as usize));
                // A length that is constant makes each a plain store.
                match length {
                    1 => gaps.for_each(|gap| gap.write(0)),
                    2 => gaps.for_each(|gap| gap.write_bytes(0, 2)),
                    3 => gaps.for_each(|gap| gap.write_bytes(0, 3)),
                    _ => gaps.for_each(|gap| gap.write_bytes(0, 4)),
                }
            }
        }
        Continue(())
    }

    /// A reload carries the fields of a host's struct that scripts cannot see. A file must not, since they may be addresses.
    fn keeps_hidden(&self, ty: TypeId) -> bool {
        self.kept.is_some() && self.graph.types.traits(ty).has_hidden
    }

    unsafe fn value(&mut self, place: Place) -> Flow {
        let size = self.graph.shapes[place.ty].size;
        self.reserve(size.into())?;
        (self.value, self.start) = (place.address, self.out.len());
        if self.keeps_hidden(place.ty) {
            self.copy(place.address, size.into());
        } else {
            self.out.resize(self.start + size as usize, 0);
        }
        self.graph.visit(place, self)
    }
}

impl Visitor for Writer<'_, '_> {
    type Break = Stop;

    #[inline]
    fn turn_to(&mut self, leaf: Place) -> Flow {
        self.leaf = self.start + (leaf.address.to_word() - self.value.to_word()) as usize;
        if matches!(leaf.ty, TypeId::ADDRESS | TypeId::WIDE_ADDRESS) && self.kept.is_none() {
            return self
                .fail("a lambda in a suspended coroutine has captured a reference, so it cannot be saved".into());
        }
        Continue(())
    }

    fn var(&mut self, held: TypeId) -> Flow {
        self.set_word(self.leaf, held.0.into());
        self.leaf += VAR_PAYLOAD as usize;
        Continue(())
    }

    #[inline]
    unsafe fn scalar(&mut self, place: Place) -> Flow {
        let size = self.graph.shapes[place.ty].size as usize;
        let out = &mut self.out[self.leaf..][..size];
        match place.ty {
            TypeId::FLOAT => out.copy_from_slice(&standard(f64::from_bits(place.address.read())).to_le_bytes()),
            TypeId::FLOAT32 => out.copy_from_slice(&standard_32(place.address.read()).to_le_bytes()),
            _ => out.copy_from_slice(std::slice::from_raw_parts(place.address.pointer(), size)),
        }
        Continue(())
    }

    #[inline]
    unsafe fn link(&mut self, link: Link) -> Flow {
        if let Type::Weak(_) = self.graph.types[link.ty] {
            self.weak.push((self.leaf, link.block));
        } else {
            let link = self.link_to(link);
            self.set_word(self.leaf, link);
        }
        Continue(())
    }
}
