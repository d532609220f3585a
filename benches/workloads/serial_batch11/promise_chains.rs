// Loads the parts of levels through promises, which are chained, joined and retried as a timer settles each fetch.
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

type Outcome = Result<usize, String>;
type Callback = Box<dyn FnOnce(&mut World, &Outcome)>;
type Timer = Box<dyn FnOnce(&mut World)>;

struct World {
    dice: Dice,
    now: usize,
    timers: HashMap<usize, Vec<Timer>>,
    loaded: usize,
    complaints: usize,
    waited: usize,
}

#[derive(Default)]
struct Promise {
    outcome: OnceCell<Outcome>,
    waiting: RefCell<Vec<Callback>>,
}

impl Promise {
    fn settle(&self, world: &mut World, result: &Outcome) {
        if self.outcome.set(result.clone()).is_ok() {
            for callback in self.waiting.take() {
                callback(world, result);
            }
        }
    }

    fn listen(&self, world: &mut World, callback: impl FnOnce(&mut World, &Outcome) + 'static) {
        match self.outcome.get() {
            Some(result) => callback(world, result),
            None => self.waiting.borrow_mut().push(Box::new(callback)),
        }
    }

    fn then(&self, world: &mut World, step: impl FnOnce(&mut World, usize) -> Rc<Promise> + 'static) -> Rc<Promise> {
        let promise = Rc::new(Promise::default());
        let next = promise.clone();
        self.listen(world, move |world, result| match result {
            Ok(bytes) => step(world, *bytes).listen(world, move |world, last| next.settle(world, last)),
            Err(_) => next.settle(world, result),
        });
        promise
    }
}

fn fetch(world: &mut World, name: String, retries: usize) -> Rc<Promise> {
    let promise = Rc::new(Promise::default());
    let pending = promise.clone();
    let due = world.now + 1 + world.dice.roll(12);
    world.timers.entry(due).or_default().push(Box::new(move |world| {
        if world.dice.roll(8) > 0 {
            let bytes = 100 + world.dice.roll(900);
            pending.settle(world, &Ok(bytes));
        } else if retries > 0 {
            fetch(world, name, retries - 1).listen(world, move |world, result| pending.settle(world, result));
        } else {
            pending.settle(world, &Err(format!("{name} timed out")));
        }
    }));
    promise
}

fn all(world: &mut World, parts: &[Rc<Promise>]) -> Rc<Promise> {
    let joined = Rc::new(Promise::default());
    let progress = Rc::new(Cell::new((parts.len(), 0)));
    for part in parts {
        let (joined, progress) = (joined.clone(), progress.clone());
        part.listen(world, move |world, result| {
            let Ok(bytes) = result else { return joined.settle(world, result) };
            let (left, total) = progress.get();
            progress.set((left - 1, total + bytes));
            if left == 1 {
                joined.settle(world, &Ok(total + bytes));
            }
        });
    }
    joined
}

fn load_model(world: &mut World, number: usize) -> Rc<Promise> {
    fetch(world, format!("mesh {number}"), 2).then(world, |world, _| {
        let textures = [fetch(world, "albedo".into(), 1), fetch(world, "normals".into(), 2)];
        all(world, &textures)
    })
}

fn load_models(world: &mut World, size: usize) -> Rc<Promise> {
    let models: Vec<_> = (0..2 + size % 6).map(|number| load_model(world, number)).collect();
    all(world, &models)
}

fn main() {
    let world = &mut World { dice: Dice(2024), now: 0, timers: HashMap::new(), loaded: 0, complaints: 0, waited: 0 };
    while world.now < 20000 || !world.timers.is_empty() {
        if world.now < 20000 {
            let started = world.now;
            fetch(world, "manifest".into(), 1).then(world, load_models).listen(world, move |world, result| {
                world.waited += world.now - started;
                match result {
                    Ok(bytes) => world.loaded += bytes,
                    Err(reason) => world.complaints += reason.len(),
                }
            });
        }
        for timer in world.timers.remove(&world.now).unwrap_or_default() {
            timer(world);
        }
        world.now += 1;
    }
    println!("{} {} {} {}", world.loaded, world.complaints, world.waited, world.now);
}
