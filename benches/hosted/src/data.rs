//! What it costs a loop to reach data that is not its own: the host's, and what it captures.

use abreast::Plain;

use crate::timing::{Contender, compare, contender};
use crate::{Result, cores, engine, start};

#[derive(Clone, Copy, Default, Plain)]
struct Particle {
    x: f64,
    y: f64,
    vx: f64,
    vy: f64,
}

const PARTICLES: &str = "
array<Particle> own(1_000_000, Particle(0, 1, 2, 3));
void step(array<Particle>& particles) {
    parallel_for (auto& p : particles) {
        p.vy -= 0.1;
        p.x += p.vx * 0.01;
        p.y += p.vy * 0.01;
        if (p.y < 0) { p.y = -p.y; p.vy = -p.vy; }
    }
}
void step_own() { step(own); }";

pub fn lending() -> Result {
    let mut engine = engine(cores());
    engine.class::<Particle>();
    let (mut lent_to, mut owner) = (start(&engine, PARTICLES)?, start(&engine, PARTICLES)?);
    let (step, step_own) = (lent_to.function::<&mut [Particle], ()>("step")?, owner.function::<(), ()>("step_own")?);
    let mut particles = vec![Particle { x: 0.0, y: 1.0, vx: 2.0, vy: 3.0 }; 1_000_000];
    let lent = contender("lent", || Ok(step.call(&mut lent_to, &mut particles)?));
    let own = contender("the script's own", || Ok(step_own.call(&mut owner, ())?));
    compare("a million particles", "ms", 1e3, 200, vec![lent, own])
}

/// Each row is 1 KB.
const NESTED: &str = "
map<int, array<array<int>>> table;
for (int key = 0; key < ROWS; key++) { table[key] = [range(64), range(64)]; }
array<int> out(16);
void run() {
    for (int round = 0; round < 10_000; round++) {
        parallel_for (int i = 0; i < 16; i++) { out[i] = table[0][1][i]; }
    }
}";

/// Every element reads the same few strings and objects.
const SHARED: &str = "
class Rule { string name; array<int> weights; }
auto rules = range(8).map(k => Rule(`rule number ${k}`, range(k + 1)));
auto favourite = new Rule(\"the favourite\", [1, 2, 3]);
array<int> out(2_000_000);
void run() {
    parallel_for (int i = 0; i < out.size(); i++) {
        const Rule& rule = rules[i % 8];
        BINDING name = rule.name;
        out[i] = name.find(\"number\") + rule.weights.back() + favourite.name.size() + (name < favourite.name ? 1 : 0);
    }
}";

fn running(name: &'static str, threads: usize, text: &str) -> Result<Contender<'static>> {
    let mut script = start(&engine(threads), text)?;
    let run = script.function::<(), ()>("run")?;
    Ok(contender(name, move || Ok(run.call(&mut script, ())?)))
}

pub fn captures() -> Result {
    let nested = |name, rows| running(name, cores(), &NESTED.replace("ROWS", rows));
    compare(
        "entering a loop",
        "ns",
        1e5,
        30,
        vec![nested("captures 100 MB", "100_000")?, nested("captures 1 KB", "1")?],
    )?;
    for (title, binding) in [("shared reads", "const string&"), ("shared copies", "string")] {
        let text = SHARED.replace("BINDING", binding);
        compare(title, "ms", 1e3, 20, vec![running("2 threads", 2, &text)?, running("1 thread", 1, &text)?])?;
    }
    Ok(())
}
