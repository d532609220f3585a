// Moves cameras after their actors, each through its own stack of following, framing, shaking and fencing stages.
struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Default)]
struct Actor {
    x: f64,
    y: f64,
    vx: f64,
    vy: f64,
    trauma: f64,
}
struct View {
    x: f64,
    y: f64,
    zoom: f64,
}
trait Stage {
    fn adjust(&mut self, view: &mut View, actors: &[Actor], dt: f64);
}

struct Follow {
    actor: usize,
    stiffness: f64,
    vx: f64,
    vy: f64,
}
impl Stage for Follow {
    fn adjust(&mut self, view: &mut View, actors: &[Actor], dt: f64) {
        let actor = &actors[self.actor];
        self.vx += ((actor.x + actor.vx * 0.4 - view.x) * self.stiffness - self.vx * 8.0) * dt;
        self.vy += ((actor.y + actor.vy * 0.4 - view.y) * self.stiffness - self.vy * 8.0) * dt;
        view.x += self.vx * dt;
        view.y += self.vy * dt;
    }
}

struct Frame(Vec<usize>);
impl Stage for Frame {
    fn adjust(&mut self, view: &mut View, actors: &[Actor], dt: f64) {
        let gaps = self.0.iter().map(|&i| (actors[i].x - view.x).abs().max((actors[i].y - view.y).abs()));
        view.zoom += (100.0 / gaps.fold(10.0, f64::max) - view.zoom) * 2.0 * dt;
    }
}

struct Shake {
    actor: usize,
    phase: f64,
}
impl Stage for Shake {
    fn adjust(&mut self, view: &mut View, actors: &[Actor], dt: f64) {
        self.phase += 30.0 * dt;
        let trauma = actors[self.actor].trauma;
        if trauma > 0.0 {
            view.x += self.phase.sin() * trauma * trauma;
        }
    }
}

struct Fence(f64);
impl Stage for Fence {
    fn adjust(&mut self, view: &mut View, _: &[Actor], _: f64) {
        view.x = view.x.clamp(-self.0, self.0);
        view.y = view.y.clamp(-self.0, self.0);
    }
}

fn main() {
    const DT: f64 = 1.0 / 60.0;
    let mut dice = Dice(2024);
    let mut place = || dice.roll(200) as f64 - 100.0;
    let mut actors: Vec<_> = (0..100).map(|_| Actor { x: place(), y: place(), ..Actor::default() }).collect();
    let mut cameras = Vec::new();
    for _ in 0..200 {
        let (actor, stiffness) = (dice.roll(100), 10.0 + dice.roll(20) as f64);
        let mut stages: Vec<Box<dyn Stage>> = vec![Box::new(Follow { actor, stiffness, vx: 0.0, vy: 0.0 })];
        if dice.roll(2) == 0 {
            stages.push(Box::new(Frame((0..2 + dice.roll(4)).map(|_| dice.roll(100)).collect())));
        }
        if dice.roll(3) > 0 {
            stages.push(Box::new(Shake { actor, phase: 0.0 }));
        }
        if dice.roll(2) == 0 {
            stages.push(Box::new(Fence(40.0 + dice.roll(60) as f64)));
        }
        cameras.push((View { x: 0.0, y: 0.0, zoom: 1.0 }, stages));
    }
    let mut total = 0.0;
    for _ in 0..40000 {
        let struck = &mut actors[dice.roll(100)];
        struck.vx = dice.roll(21) as f64 - 10.0 - struck.x / 20.0;
        struck.vy = dice.roll(21) as f64 - 10.0 - struck.y / 20.0;
        struck.trauma = 1.0;
        for actor in &mut actors {
            actor.x += actor.vx * DT;
            actor.y += actor.vy * DT;
            actor.trauma = (actor.trauma - 2.0 * DT).max(0.0);
        }
        for (view, stages) in &mut cameras {
            stages.iter_mut().for_each(|stage| stage.adjust(view, &actors, DT));
            total += (view.x - view.y).abs() * view.zoom;
        }
    }
    println!("{:.0}", total / 100.0);
}
