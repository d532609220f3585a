// Flips the levers of a wired contraption, and spreads each change through its gates, latches and counters.
struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

enum Kind {
    Lever,
    Nand,
    Parity,
    Latch,
    Counter { last: bool, pulses: i64 },
}

struct Part {
    kind: Kind,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
}

impl Part {
    fn new(kind: Kind) -> Part {
        Part { kind, inputs: Vec::new(), outputs: Vec::new() }
    }

    fn evaluate(&mut self, own: bool, on: &[bool]) -> bool {
        let inputs = &self.inputs;
        match &mut self.kind {
            Kind::Lever => !own,
            Kind::Nand => !inputs.iter().all(|&part| on[part]),
            Kind::Parity => inputs.iter().filter(|&&part| on[part]).count() % 2 == 1,
            Kind::Latch => {
                if on[inputs[0]] {
                    on[inputs[1]]
                } else {
                    own
                }
            }
            Kind::Counter { last, pulses } => {
                if on[inputs[0]] && !*last {
                    *pulses += 1;
                }
                *last = on[inputs[0]];
                *pulses % 4 >= 2
            }
        }
    }
}

fn main() {
    let mut dice = Dice(1);
    let mut parts: Vec<Part> = (0..64).map(|_| Part::new(Kind::Lever)).collect();
    for _ in 0..1500 {
        let mut part = Part::new(match dice.roll(5) {
            0 => Kind::Latch,
            1 => Kind::Counter { last: false, pulses: 0 },
            2 => Kind::Parity,
            _ => Kind::Nand,
        });
        let id = parts.len();
        for _ in 0..2 + dice.roll(2) {
            let source = dice.roll(id as i64) as usize;
            part.inputs.push(source);
            parts[source].outputs.push(id);
        }
        parts.push(part);
    }

    let mut on = vec![false; parts.len()];
    let mut queued = vec![false; parts.len()];
    let mut checksum: i64 = 0;
    for _ in 0..40000 {
        let mut wave = vec![dice.roll(64) as usize];
        let mut changes = 0;
        while !wave.is_empty() {
            let mut next = Vec::new();
            for id in wave {
                queued[id] = false;
                let now = parts[id].evaluate(on[id], &on);
                if now == on[id] {
                    continue;
                }
                on[id] = now;
                changes += 1;
                for &target in &parts[id].outputs {
                    if !queued[target] {
                        queued[target] = true;
                        next.push(target);
                    }
                }
            }
            wave = next;
        }
        checksum = (checksum * 31 + changes) % 1000000007;
    }
    println!("{checksum} {}", on.iter().filter(|&&lit| lit).count());
}
