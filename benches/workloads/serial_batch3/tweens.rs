// Animates sprites with tweens: each has an easing curve, a setter, and a callback that starts what comes next.
use std::collections::HashMap;

const FRAMES: usize = 10000;
const STEP: f64 = 1.0 / 60.0;
const CURVES: [&str; 5] = ["linear", "in", "out", "smooth", "back"];

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.roll(items.len() as i64) as usize]
    }
}

struct Sprite { x: f64, y: f64, alpha: f64, trips: i64 }

type Easing = fn(f64) -> f64;
type Setter = Box<dyn Fn(&mut [Sprite], f64)>;
type Callback = Box<dyn FnOnce(&mut Scene)>;

struct Tween { from: f64, to: f64, duration: f64, ease: Easing, apply: Setter, on_done: Option<Callback>, elapsed: f64 }

struct Scene { dice: Dice, easings: HashMap<&'static str, Easing>, sprites: Vec<Sprite>, tweens: Vec<Tween> }

impl Scene {
    fn animate(&mut self, from: f64, to: f64, duration: f64, apply: Setter, on_done: Option<Callback>) {
        let ease = self.easings[self.dice.pick(&CURVES)];
        self.tweens.push(Tween { from, to, duration, ease, apply, on_done, elapsed: 0.0 });
    }

    fn wander(&mut self, id: usize) {
        let duration = 0.1 + self.dice.roll(50) as f64 / 100.0;
        let to_x = self.dice.roll(800) as f64;
        self.animate(self.sprites[id].x, to_x, duration, Box::new(move |sprites, x| sprites[id].x = x), None);
        let to_y = self.dice.roll(600) as f64;
        let arrive: Callback = Box::new(move |scene| {
            scene.sprites[id].trips += 1;
            if scene.dice.roll(3) == 0 { scene.blink(id) } else { scene.wander(id) }
        });
        self.animate(self.sprites[id].y, to_y, duration, Box::new(move |sprites, y| sprites[id].y = y), Some(arrive));
    }

    fn blink(&mut self, id: usize) {
        let fade = move |sprites: &mut [Sprite], alpha| sprites[id].alpha = alpha;
        let fade_in: Callback = Box::new(move |scene| {
            scene.animate(0.0, 1.0, 0.15, Box::new(fade), Some(Box::new(move |scene| scene.wander(id))));
        });
        self.animate(1.0, 0.0, 0.15, Box::new(fade), Some(fade_in));
    }

    fn update(&mut self, dt: f64) {
        let mut callbacks = Vec::new();
        for tween in &mut self.tweens {
            tween.elapsed += dt;
            let share = (tween.elapsed / tween.duration).min(1.0);
            (tween.apply)(&mut self.sprites, tween.from + (tween.to - tween.from) * (tween.ease)(share));
            if tween.elapsed >= tween.duration { callbacks.extend(tween.on_done.take()); }
        }
        self.tweens.retain(|tween| tween.elapsed < tween.duration);
        for callback in callbacks { callback(self); }
    }
}

fn main() {
    let mut easings: HashMap<&str, Easing> = HashMap::new();
    easings.insert("linear", |t| t);
    easings.insert("in", |t| t * t);
    easings.insert("out", |t| t * (2.0 - t));
    easings.insert("smooth", |t| t * t * (3.0 - 2.0 * t));
    easings.insert("back", |t| t * t * (2.7 * t - 1.7));
    let mut scene = Scene { dice: Dice(83), easings, sprites: Vec::new(), tweens: Vec::new() };
    for id in 0..400 {
        let (x, y) = (scene.dice.roll(800) as f64, scene.dice.roll(600) as f64);
        scene.sprites.push(Sprite { x, y, alpha: 1.0, trips: 0 });
        scene.wander(id);
    }
    let mut checksum = 0;
    for frame in 0..FRAMES {
        scene.update(STEP);
        let sprite = &scene.sprites[frame % scene.sprites.len()];
        let look = (sprite.x + sprite.y + sprite.alpha * 100.0).abs() as i64;
        checksum = (checksum * 31 + look + sprite.trips) % 1000000007;
    }
    println!("{checksum}");
}
