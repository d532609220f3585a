// Keeps the health bars and labels of a raid's display up to date through observable values and their listeners.
use std::cell::{Cell, RefCell};
use std::rc::Rc;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Signal {
    value: Cell<usize>,
    listeners: RefCell<Vec<Box<dyn FnMut(usize)>>>,
}

impl Signal {
    fn new(value: usize) -> Rc<Signal> {
        Rc::new(Signal { value: Cell::new(value), listeners: RefCell::default() })
    }
    fn listen(&self, listener: impl FnMut(usize) + 'static) {
        self.listeners.borrow_mut().push(Box::new(listener));
    }
    fn set(&self, next: usize) {
        if self.value.replace(next) != next {
            self.listeners.borrow_mut().iter_mut().for_each(|listener| listener(next));
        }
    }
}

fn combine(a: &Rc<Signal>, b: &Rc<Signal>, rule: fn(usize, usize) -> usize) -> Rc<Signal> {
    let result = Signal::new(rule(a.value.get(), b.value.get()));
    let (out, other) = (result.clone(), b.clone());
    a.listen(move |value| out.set(rule(value, other.value.get())));
    let (out, other) = (result.clone(), a.clone());
    b.listen(move |value| out.set(rule(other.value.get(), value)));
    result
}

struct Panel {
    health: Rc<Signal>,
    shield: Rc<Signal>,
    label: RefCell<String>,
    bar: Cell<usize>,
}

#[derive(Default)]
struct Counts {
    warnings: Cell<usize>,
    redraws: Cell<usize>,
    music_changes: Cell<usize>,
}

fn make_panel(name: String, limit: &Rc<Signal>, raid_total: &Rc<Signal>, counts: &Rc<Counts>) -> Rc<Panel> {
    let (health, shield) = (Signal::new(500), Signal::new(0));
    let panel = Rc::new(Panel { health, shield, label: RefCell::default(), bar: Cell::new(0) });
    let effective = combine(&panel.health, &panel.shield, |health, shield| health + shield);
    let percent = combine(&effective, limit, |points, most| (points * 100 / most).min(100));
    let (total, mut counted) = (raid_total.clone(), 0);
    effective.listen(move |points| {
        total.set(total.value.get() + points - counted);
        counted = points;
    });
    let (shown, tally) = (panel.clone(), counts.clone());
    percent.listen(move |share| {
        shown.bar.set(share * 64 / 100);
        shown.label.replace(format!("{name} {share}%"));
        tally.redraws.update(|n| n + 1);
    });
    let (tally, mut was_low) = (counts.clone(), false);
    percent.listen(move |share| {
        if share < 25 && !was_low {
            tally.warnings.update(|n| n + 1);
        }
        was_low = share < 25;
    });
    panel
}

fn main() {
    let mut rng = Rng(2024);
    let (limit, raid_total, counts) = (Signal::new(500), Signal::new(0), Rc::new(Counts::default()));
    let panels: Vec<_> = (0..40).map(|i| make_panel(format!("Raider {i}"), &limit, &raid_total, &counts)).collect();
    let mood = combine(&raid_total, &limit, |total, most| total / most);
    let tally = counts.clone();
    mood.listen(move |_| tally.music_changes.update(|n| n + 1));

    let mut drawn = 0;
    for frame in 0..100000 {
        for _ in 0..20 {
            let panel = &panels[rng.below(40)];
            if rng.below(4) == 0 {
                panel.shield.set(rng.below(80));
            } else {
                panel.health.set((panel.health.value.get() + rng.below(121)).saturating_sub(60).min(limit.value.get()));
            }
        }
        if frame % 50 == 0 {
            limit.set(450 + rng.below(100));
        }
        drawn += panels.iter().map(|panel| panel.bar.get() + panel.label.borrow().len()).sum::<usize>();
    }
    println!("{} {} {} {drawn}", counts.redraws.get(), counts.warnings.get(), counts.music_changes.get());
}
