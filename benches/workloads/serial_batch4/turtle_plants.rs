// Grows plants from random L-system rules, turns each into turtle commands, and measures the drawing.
use std::collections::HashMap;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

enum Command { Forward(f64), Turn { cos: f64, sin: f64 }, Save, Restore, Leaf(usize) }

#[derive(Clone, Copy)]
struct Turtle { x: f64, y: f64, dx: f64, dy: f64 }

fn grow(rules: &HashMap<char, [&str; 3]>, generations: usize, rng: &mut Rng) -> String {
    let mut plant = String::from("X");
    for _ in 0..generations {
        let mut next = String::new();
        for symbol in plant.chars() {
            match rules.get(&symbol) {
                Some(rule) => next.push_str(rule[rng.roll(3)]),
                None => next.push(symbol),
            }
        }
        plant = next;
    }
    plant
}

fn plan(plant: &str, sin: f64) -> Vec<Command> {
    let cos = (1.0 - sin * sin).sqrt();
    let mut commands = Vec::new();
    let mut depth = 0;
    for symbol in plant.chars() {
        match symbol {
            'F' => commands.push(Command::Forward(8.0 / (2 + depth) as f64)),
            '+' => commands.push(Command::Turn { cos, sin }),
            '-' => commands.push(Command::Turn { cos, sin: -sin }),
            '[' => {
                commands.push(Command::Save);
                depth += 1;
            }
            ']' => {
                commands.push(Command::Restore);
                depth -= 1;
            }
            'L' => commands.push(Command::Leaf(1 + depth % 3)),
            _ => {}
        }
    }
    commands
}

fn measure(commands: &[Command]) -> usize {
    let mut turtle = Turtle { x: 0.0, y: 0.0, dx: 0.0, dy: 1.0 };
    let mut saved = Vec::new();
    let mut shade: HashMap<i64, usize> = HashMap::new();
    let (mut top, mut wood) = (0.0_f64, 0.0);
    for command in commands {
        match *command {
            Command::Forward(length) => {
                turtle.x += turtle.dx * length;
                turtle.y += turtle.dy * length;
                top = top.max(turtle.y);
                wood += length;
            }
            Command::Turn { cos, sin } => {
                (turtle.dx, turtle.dy) = (turtle.dx * cos - turtle.dy * sin, turtle.dx * sin + turtle.dy * cos);
            }
            Command::Save => saved.push(turtle),
            Command::Restore => turtle = saved.pop().unwrap(),
            Command::Leaf(size) => *shade.entry(turtle.x.floor() as i64).or_default() += size,
        }
    }
    let light: usize = shade.values().map(|&leaves| leaves.min(10)).sum();
    top as usize + wood as usize + light
}

fn main() {
    let mut rng = Rng(53);
    let rules = HashMap::from([
        ('X', ["F[+X][-X]FX", "F-[[X]+X]+F[+FXL]-X", "F[+XL]F[-X]+X"]),
        ('F', ["FF", "F", "F"]),
    ]);
    let mut checksum = 0;
    for _ in 0..1000 {
        let plant = grow(&rules, 4 + rng.roll(3), &mut rng);
        checksum = (checksum * 31 + measure(&plan(&plant, 0.25 + rng.roll(30) as f64 / 100.0))) % 1000000007;
    }
    println!("{checksum}");
}
