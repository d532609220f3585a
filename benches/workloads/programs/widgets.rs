//! An object graph of handles with virtual calls: a tree of widgets is measured and placed, and clicks bubble up to parents.

use std::cell::{Cell, RefCell};
use std::hint::black_box;
use std::rc::{Rc, Weak};

const CLICKS: usize = 100;
const DEPTH: u32 = 6;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: i64) -> i64 {
        self.next() % n
    }

    fn index(&mut self, len: usize) -> usize {
        self.next() as usize % len
    }
}

#[derive(Default)]
struct Base {
    parent: RefCell<Option<Weak<dyn Widget>>>,
    start: Cell<i64>,
    size: Cell<i64>,
}

impl Base {
    fn resize(&self, size: i64) -> i64 {
        self.size.set(size);
        size
    }
}

trait Widget {
    fn base(&self) -> &Base;
    fn measure(&self) -> i64;
    fn place(&self, at: i64) {
        self.base().start.set(at);
    }
    /// Tells whether the click stops here.
    fn on_click(&self) -> bool {
        false
    }
}

struct Label {
    base: Base,
    letters: i64,
}

impl Widget for Label {
    fn base(&self) -> &Base {
        &self.base
    }

    fn measure(&self) -> i64 {
        self.base.resize(7 * self.letters)
    }
}

#[derive(Default)]
struct Button {
    base: Base,
    is_pressed: Cell<bool>,
}

impl Widget for Button {
    fn base(&self) -> &Base {
        &self.base
    }

    fn measure(&self) -> i64 {
        self.base.resize(if self.is_pressed.get() { 38 } else { 40 })
    }

    fn on_click(&self) -> bool {
        self.is_pressed.set(!self.is_pressed.get());
        self.is_pressed.get()
    }
}

struct Row {
    base: Base,
    children: Vec<Rc<dyn Widget>>,
}

impl Widget for Row {
    fn base(&self) -> &Base {
        &self.base
    }

    fn measure(&self) -> i64 {
        self.base.resize(self.children.iter().map(|child| child.measure() + 2).sum())
    }

    fn place(&self, mut at: i64) {
        self.base.start.set(at);
        for child in &self.children {
            child.place(at);
            at += child.base().size.get() + 2;
        }
    }
}

struct Scroller {
    row: Row,
    scroll: Cell<i64>,
}

impl Widget for Scroller {
    fn base(&self) -> &Base {
        &self.row.base
    }

    fn measure(&self) -> i64 {
        self.row.measure()
    }

    fn place(&self, at: i64) {
        self.row.place(at - self.scroll.get());
    }

    fn on_click(&self) -> bool {
        self.scroll.set((self.scroll.get() + 5) % 100);
        self.scroll.get() % 20 == 0
    }
}

fn build(rng: &mut Lehmer, depth: u32, leaves: &mut Vec<Rc<dyn Widget>>) -> Rc<dyn Widget> {
    if depth == 0 || (depth < 4 && rng.below(4) == 0) {
        let leaf: Rc<dyn Widget> = if rng.below(2) == 0 {
            Rc::new(Button::default())
        } else {
            Rc::new(Label { base: Base::default(), letters: 1 + rng.below(12) })
        };
        leaves.push(Rc::clone(&leaf));
        return leaf;
    }
    let scrolls = rng.below(3) == 0;
    let children: Vec<_> = (0..3 + rng.below(4)).map(|_| build(rng, depth - 1, leaves)).collect();
    let row = Row { base: Base::default(), children: children.clone() };
    let row: Rc<dyn Widget> = if scrolls { Rc::new(Scroller { row, scroll: Cell::new(0) }) } else { Rc::new(row) };
    for child in children {
        child.base().parent.replace(Some(Rc::downgrade(&row)));
    }
    row
}

fn main() {
    let mut rng = Lehmer(1);
    let mut leaves = Vec::new();
    let window = build(&mut rng, DEPTH, &mut leaves);

    let mut checksum = 0;
    for _ in 0..black_box(2800) {
        checksum += window.measure();
        window.place(0);
        for _ in 0..CLICKS {
            let mut next = Some(Rc::clone(&leaves[rng.index(leaves.len())]));
            while let Some(widget) = next
                && !widget.on_click()
            {
                checksum += widget.base().start.get();
                next = widget.base().parent.borrow().as_ref().and_then(Weak::upgrade);
            }
        }
    }
    println!("{checksum}");
}
