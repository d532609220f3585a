//! Finds which of some tracked objects are dead, by trial deletion.
//!
//! Each object starts with its count, and loses one for each link to it from among the objects. One with any count left
//! is held from outside: by a global, a local, the host or an object that is not examined. It lives, and so does all
//! that it leads to. The others are dead.
//!
//! A container that is shared is entered only once all of its count has been explained, for otherwise it is held from
//! outside itself. So the result does not depend on how containers happen to be shared, and a young object that has a
//! copy of a huge array costs nothing.

use std::convert::Infallible;
use std::ops::ControlFlow;

use hashbrown::HashMap;

use crate::memory::{Block, Entry};
use crate::value::graph::{Contents, Graph, Link, Visitor};
use crate::value::{Sharing, lease};

/// While an object is examined, its entry's word has this bit, and the count that is left. A live one's has no more.
const EXAMINED: u64 = 1 << 63;

/// The objects must be of one table. The caller holds `held` counts of each, which keep none alive.
pub unsafe fn find_dead(graph: Graph<'_>, mut objects: Vec<Block>, held: u64) -> Vec<Block> {
    let Some(made_at) = objects.first().map(|object| object.made_at()) else { return objects };
    for &object in &objects {
        (*entry(object)).word = EXAMINED | (object.count() as u64 - held);
    }
    let mut trial = Trial { graph, shared: HashMap::new(), pending: Vec::new(), live_word: None };
    for &object in &objects {
        trial.enter(object);
    }
    trial.live_word = Some(made_at);
    for &object in &objects {
        if (*entry(object)).word > EXAMINED {
            (*entry(object)).word = made_at;
            trial.enter(object);
        }
    }
    objects.retain(|&object| std::mem::replace(&mut (*entry(object)).word, made_at) == EXAMINED);
    objects
}

unsafe fn entry(object: Block) -> *mut Entry {
    object.entry().unwrap_unchecked()
}

struct Trial<'g> {
    graph: Graph<'g>,
    /// For each shared container that has been met, how much of its count is left.
    shared: HashMap<Block, i64>,
    pending: Vec<Link>,
    /// In the second pass, which spreads life: what a live object's word goes back to.
    live_word: Option<u64>,
}

impl Trial<'_> {
    #[inline]
    unsafe fn enter(&mut self, object: Block) {
        let graph = self.graph;
        _ = graph.visit_block(object, graph.object_contents(object), self);
        while let Some(link) = self.pending.pop() {
            _ = graph.visit_block(link.block, graph.contents(link), self);
        }
    }

    /// Tells whether the object is to be entered.
    #[inline]
    unsafe fn meet_object(&mut self, object: Block) -> bool {
        let Some(entry) = object.entry().filter(|&entry| (*entry).word >= EXAMINED) else { return false };
        (*entry).word = self.live_word.unwrap_or((*entry).word - 1);
        self.live_word.is_some()
    }

    /// Tells whether the container is to be entered. In each pass that happens at most once.
    unsafe fn meet_container(&mut self, container: Block) -> bool {
        match container.count() {
            1 => true,
            ..=0 => false,
            _ if self.live_word.is_some() => self.shared.remove(&container) == Some(0),
            count => {
                let left = self.shared.entry(container).or_insert(count);
                *left -= 1;
                *left == 0
            }
        }
    }
}

impl Visitor for Trial<'_> {
    type Break = Infallible;
    const SEEKS_HANDLES: bool = true;

    #[inline]
    unsafe fn link(&mut self, link: Link) -> ControlFlow<Infallible> {
        let is_entered = match self.graph.shapes[link.ty].sharing {
            _ if link.block.is_null() => false,
            Sharing::Weak => false,
            Sharing::Handle => self.meet_object(link.block),
            Sharing::Lazy | Sharing::Eager => self.meet_container(link.block),
        };
        if is_entered {
            self.pending.push(link);
        }
        ControlFlow::Continue(())
    }

    /// What a suspended coroutine's leases keep alive is held by the coroutine.
    #[inline]
    unsafe fn open(&mut self, _block: Block, contents: &Contents<'_>) -> ControlFlow<Infallible> {
        let Contents::Frame(frame) = contents else { return ControlFlow::Continue(()) };
        let (types, held) = (self.graph.types, lease::counted_by(self.graph, *frame));
        held.filter(|link| types.traits(link.ty).has_links).try_for_each(|link| self.link(link))
    }
}
