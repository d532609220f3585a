//! An estimate of the logical size of an object, with its containers and without what its handles lead to.
//!
//! It goes by lengths, and never by capacities or by what is shared, so that equal values have equal weights. A few
//! elements stand for all of their container's, and only so many containers are opened, which bounds the time. Which
//! elements those are varies from one object to the next, so a large one that is always in the same place is soon met.

use crate::memory::Block;
use crate::value::graph::{Contents, Graph, Link};
use crate::value::{Place, Sharing};

/// How many containers of one object are opened, and how deep they may lie.
const MOST_CONTAINERS: u32 = 1024;
const DEEPEST: u32 = 32;
const CONTAINER: u64 = 8 * Block::SEQUENCE_WORDS as u64;

/// The samples of a map are neighbours, and start at most this far in.
const FARTHEST_ENTRY: u64 = 256;

/// Which containers count.
#[derive(Clone, Copy, PartialEq)]
pub enum Counted {
    All,
    /// Those that a search for cycles must go through.
    Searched,
}

/// `turn` chooses the samples.
#[inline]
pub unsafe fn object(graph: Graph<'_>, object: Block, counted: Counted, turn: u64) -> u64 {
    let shape = &graph.shapes[object.object_type()];
    if shape.has_fixed_weight() {
        return shape.flat_weight();
    }
    // Multiples of the golden ratio spread evenly.
    let phase = turn.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48;
    let mut scale = Scale { graph, counted, phase, containers_left: MOST_CONTAINERS };
    shape.flat_weight().saturating_add(scale.contents(object, graph.object_contents(object), 0))
}

struct Scale<'g> {
    graph: Graph<'g>,
    counted: Counted,
    /// A fraction of 2^16.
    phase: u64,
    containers_left: u32,
}

impl Scale<'_> {
    /// A number below `count`.
    fn share_of(&self, count: u64) -> u64 {
        (count * self.phase) >> 16
    }

    /// What lies in a block. Of an object, only the containers count.
    unsafe fn contents(&mut self, block: Block, contents: Contents<'_>, depth: u32) -> u64 {
        let shapes = self.graph.shapes;
        // The deeper a container lies, the fewer of its elements are looked at.
        let most_samples = (16_u64 >> depth).max(2);
        let (count, each) = match contents {
            Contents::Text([]) | Contents::Elements { count: 0, .. } | Contents::Cell => return 0,
            Contents::Text(text) => (text.len() as u64, 1),
            Contents::Elements { first, count } => {
                let shape = &shapes[first.ty];
                let (samples, size) = (if shape.has_fixed_weight() { 1 } else { count.min(most_samples) }, shape.size);
                let shift = self.share_of(count);
                let offsets = (0..samples).map(|sample| (sample * count + shift) / samples * u64::from(size));
                let elements = offsets.map(|offset| Place { address: first.address.offset(offset), ..first });
                (count, u64::from(size) + self.held(elements, depth) / samples)
            }
            Contents::Entries(_) if block.length() == 0 => return 0,
            Contents::Entries(layout) => {
                let [key, value] = [&shapes[layout.key], &shapes[layout.value]];
                let is_fixed = key.has_fixed_weight() && value.has_fixed_weight();
                let samples = if is_fixed { 1 } else { block.length().min(most_samples) };
                let skipped =
                    if is_fixed { 0 } else { self.share_of((block.length() - samples + 1).min(FARTHEST_ENTRY)) };
                let earlier = layout.entries(block).skip(skipped as usize).take(samples as usize - 1);
                let entries = earlier.chain(layout.last_entry(block));
                let parts = entries.flat_map(|entry| [layout.key(block, entry), layout.value(block, entry)]);
                (block.length(), u64::from(key.size + value.size) + self.held(parts, depth) / samples)
            }
            Contents::Object(object) if depth == 0 => return self.held([object].into_iter(), depth),
            Contents::Object(boxed) => (1, u64::from(shapes[boxed.ty].size) + self.held([boxed].into_iter(), depth)),
            Contents::Frame(frame) => return self.held(frame.parts(), depth),
        };
        count.saturating_mul(each).saturating_add(CONTAINER)
    }

    /// The weight of the containers in the flat parts of some values. It is small enough to add a size to.
    unsafe fn held(&mut self, places: impl Iterator<Item = Place>, depth: u32) -> u64 {
        let (graph, mut weight) = (self.graph, 0_u64);
        for leaf in places.flat_map(|place| graph.shapes.blocks_in(place)) {
            let link = Link { block: leaf.address.block(), ty: leaf.ty };
            let is_container = matches!(graph.shapes[link.ty].sharing, Sharing::Lazy | Sharing::Eager);
            let counts = self.counted == Counted::All || graph.types.traits(link.ty).has_links;
            if is_container && counts && !link.block.is_null() && depth < DEEPEST && self.containers_left > 0 {
                self.containers_left -= 1;
                weight = weight.saturating_add(self.contents(link.block, graph.contents(link), depth + 1));
            }
        }
        weight.min(u64::MAX / 2)
    }
}
