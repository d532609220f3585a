// Runs a factory of drills, belts and assemblers, which hand items on to each other until they reach a depot.
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

type Item = &'static str;
type Counts = BTreeMap<Item, usize>;
type Handle = Rc<RefCell<dyn Machine>>;

trait Machine {
    fn accept(&mut self, _item: Item) -> bool { false }
    fn tick(&mut self, _now: usize) {}
}

struct Depot { stock: Counts }
struct Drill { next: Handle, ore: Item, period: usize }
struct Parcel { item: Item, ticks_left: usize }
struct Belt { next: Handle, length: usize, parcels: VecDeque<Parcel> }
struct Assembler { next: Handle, product: Item, needs: Counts, held: Counts, work: usize }

impl Machine for Depot {
    fn accept(&mut self, item: Item) -> bool {
        *self.stock.entry(item).or_default() += 1;
        true
    }
}

impl Machine for Drill {
    fn tick(&mut self, now: usize) {
        if now % self.period == 0 {
            self.next.borrow_mut().accept(self.ore);
        }
    }
}

impl Machine for Belt {
    fn accept(&mut self, item: Item) -> bool {
        if self.parcels.len() >= self.length {
            return false;
        }
        self.parcels.push_back(Parcel { item, ticks_left: self.length });
        true
    }
    fn tick(&mut self, _now: usize) {
        for parcel in &mut self.parcels {
            parcel.ticks_left = parcel.ticks_left.saturating_sub(1);
        }
        let first = self.parcels.front();
        if first.is_some_and(|first| first.ticks_left == 0 && self.next.borrow_mut().accept(first.item)) {
            self.parcels.pop_front();
        }
    }
}

impl Machine for Assembler {
    fn accept(&mut self, item: Item) -> bool {
        let count = self.held.entry(item).or_default();
        if *count >= 2 * self.needs[item] {
            return false;
        }
        *count += 1;
        true
    }
    fn tick(&mut self, _now: usize) {
        if self.work > 1 {
            self.work -= 1;
        } else if self.work == 1 {
            if self.next.borrow_mut().accept(self.product) {
                self.work = 0;
            }
        } else if self.needs.iter().all(|(item, count)| self.held.get(item).is_some_and(|held| held >= count)) {
            for (item, count) in &self.needs {
                *self.held.get_mut(item).unwrap() -= count;
            }
            self.work = 4;
        }
    }
}

fn build_line(item: Item, to: Handle, recipes: &HashMap<Item, Counts>, machines: &mut Vec<Handle>, rng: &mut Rng) {
    let belt: Handle = Rc::new(RefCell::new(Belt { next: to, length: 2 + rng.roll(6), parcels: VecDeque::new() }));
    machines.push(belt.clone());
    let Some(needs) = recipes.get(item) else {
        return machines.push(Rc::new(RefCell::new(Drill { next: belt, ore: item, period: 2 + rng.roll(6) })));
    };
    let assembler = Assembler { next: belt, product: item, needs: needs.clone(), held: Counts::new(), work: 0 };
    let assembler: Handle = Rc::new(RefCell::new(assembler));
    machines.push(assembler.clone());
    for input in needs.keys() {
        build_line(input, assembler.clone(), recipes, machines, rng);
    }
}

const PRODUCTS: [Item; 4] = ["plate", "gear", "circuit", "motor"];

fn main() {
    let mut rng = Rng(101);
    let recipes = HashMap::from([
        ("plate", Counts::from([("iron", 2), ("coal", 1)])),
        ("wire", Counts::from([("copper", 1)])),
        ("gear", Counts::from([("plate", 2)])),
        ("circuit", Counts::from([("wire", 3), ("plate", 1)])),
        ("motor", Counts::from([("gear", 1), ("circuit", 1)])),
    ]);
    let depot = Rc::new(RefCell::new(Depot { stock: Counts::new() }));
    let mut machines = Vec::new();
    for _ in 0..40 {
        build_line(PRODUCTS[rng.roll(4)], depot.clone(), &recipes, &mut machines, &mut rng);
    }
    for now in 0..21000 {
        for machine in &machines {
            machine.borrow_mut().tick(now);
        }
    }
    let stock = &depot.borrow().stock;
    println!("{}", PRODUCTS.iter().fold(0, |sum, item| (sum * 10007 + stock.get(item).unwrap_or(&0)) % 1000000007));
}
