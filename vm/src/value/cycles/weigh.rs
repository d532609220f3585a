//! An estimate of the logical size of an object, with its containers and without what its handles lead to.
//!
//! It goes by lengths, and never by capacities or by what is shared, so that equal values have equal weights. A few
//! elements stand for all of their container's, which keeps the time constant.

use abreast_compiler::types::{OBJECT_HEADER_SIZE, TypeId};

use crate::memory::Block;
use crate::value::graph::{Contents, Graph, Link};
use crate::value::{Place, Sharing};

/// How many levels of containers are looked into.
const DEPTH: u32 = 4;
const CONTAINER: u64 = 8 * Block::SEQUENCE_WORDS as u64;
/// The real size of a coroutine's frame depends on the optimizer.
const FRAME: u64 = 128;

#[inline]
pub unsafe fn object(graph: Graph<'_>, object: Block) -> u64 {
    let shape = &graph.shapes[object.object_type()];
    if shape.has_fixed_weight() {
        return (OBJECT_HEADER_SIZE + shape.size).into();
    }
    contents(graph, object, graph.object_contents(object), DEPTH)
}

unsafe fn contents(graph: Graph<'_>, block: Block, contents: Contents<'_>, depth: u32) -> u64 {
    let whole = |place: Place| held(graph, place, depth).saturating_add(graph.shapes[place.ty].size.into());
    // The deeper a container lies, the fewer of its elements are looked at.
    let samples = |count: u64, ty: TypeId| if graph.shapes[ty].has_fixed_weight() { 1 } else { count.min(1 << depth) };
    let (header, count, each) = match contents {
        Contents::Text([]) | Contents::Elements { count: 0, .. } | Contents::Cell => return 0,
        Contents::Text(text) => (CONTAINER, text.len() as u64, 1),
        Contents::Elements { first, count } => {
            let (samples, size) = (samples(count, first.ty), u64::from(graph.shapes[first.ty].size));
            let element = |index: u64| Place { address: first.address.offset(index * size), ..first };
            let weights = (0..samples).map(|sample| whole(element((2 * sample + 1) * count / (2 * samples))));
            (CONTAINER, count, weights.fold(0, u64::saturating_add) / samples)
        }
        Contents::Entries(_) if block.length() == 0 => return 0,
        Contents::Entries(layout) => {
            let samples = samples(block.length(), layout.key).max(samples(block.length(), layout.value));
            let entries = layout.entries(block).take(samples as usize);
            let parts = entries.flat_map(|entry| [layout.key(block, entry), layout.value(block, entry)]);
            (CONTAINER, block.length(), parts.map(whole).fold(0, u64::saturating_add) / samples)
        }
        Contents::Object(object) => (OBJECT_HEADER_SIZE.into(), 1, whole(object)),
        Contents::Frame(frame) => {
            (FRAME, 1, frame.parts().map(|part| held(graph, part, depth)).fold(0, u64::saturating_add))
        }
    };
    count.saturating_mul(each).saturating_add(header)
}

/// The weight of the containers in a value's flat part.
unsafe fn held(graph: Graph<'_>, place: Place, depth: u32) -> u64 {
    let Some(depth) = depth.checked_sub(1) else { return 0 };
    let links = graph.shapes.blocks_in(place).map(|leaf| Link { block: leaf.address.block(), ty: leaf.ty });
    let is_container = |link: &Link| matches!(graph.shapes[link.ty].sharing, Sharing::Lazy | Sharing::Eager);
    let containers = links.filter(|link| is_container(link) && !link.block.is_null());
    containers.map(|link| contents(graph, link.block, graph.contents(link), depth)).fold(0, u64::saturating_add)
}
