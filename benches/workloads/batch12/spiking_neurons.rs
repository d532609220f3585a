// Simulates a patch of cortex as Izhikevich neurons with sparse random synapses, and counts their spikes.
use rayon::prelude::*;

struct Rng(i64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as usize % limit
    }
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.below(1_000_000) as f64 / 1e6
    }
}

const NEURONS: usize = 8000;
const EXCITATORY: usize = NEURONS * 4 / 5;
const MILLISECONDS: usize = 1100;

struct Synapse {
    source: u32,
    weight: f32,
}

struct Neuron {
    recovery_rate: f64,
    sensitivity: f64,
    reset_voltage: f64,
    reset_jump: f64,
    noise_level: f64,
    noise: Rng,
    inputs: Vec<Synapse>,
    voltage: f64,
    recovery: f64,
    spikes: usize,
}

impl Neuron {
    fn new(id: usize, rng: &mut Rng) -> Neuron {
        let r = rng.between(0.0, 1.0);
        let noise = Rng(1 + rng.below(1_000_000_000) as i64);
        let (recovery_rate, sensitivity, reset_voltage, reset_jump, noise_level) = if id < EXCITATORY {
            (0.02, 0.2, -65.0 + 15.0 * r * r, 8.0 - 6.0 * r * r, 9.0)
        } else {
            (0.02 + 0.08 * r, 0.25 - 0.05 * r, -65.0, 2.0, 4.0)
        };
        let mut inputs = Vec::new();
        for _ in 0..40 + rng.below(60) {
            let source = rng.below(NEURONS);
            let weight = if source < EXCITATORY { rng.between(0.0, 3.0) } else { rng.between(-8.0, 0.0) };
            inputs.push(Synapse { source: source as u32, weight: weight as f32 });
        }
        Neuron {
            recovery_rate,
            sensitivity,
            reset_voltage,
            reset_jump,
            noise_level,
            noise,
            inputs,
            voltage: -65.0,
            recovery: -13.0,
            spikes: 0,
        }
    }

    /// Advances by one millisecond, and tells whether the neuron fired.
    fn step(&mut self, fired: &[bool]) -> bool {
        let mut current = self.noise.between(-self.noise_level, self.noise_level) + 1.0;
        for synapse in &self.inputs {
            if fired[synapse.source as usize] {
                current += synapse.weight as f64;
            }
        }
        for _ in 0..2 {
            let v = self.voltage;
            self.voltage = (v + 0.5 * (0.04 * v * v + 5.0 * v + 140.0 - self.recovery + current)).min(30.0);
        }
        self.recovery += self.recovery_rate * (self.sensitivity * self.voltage - self.recovery);
        if self.voltage < 30.0 {
            return false;
        }
        self.voltage = self.reset_voltage;
        self.recovery += self.reset_jump;
        self.spikes += 1;
        true
    }
}

fn main() {
    let mut rng = Rng(2003);
    let mut neurons: Vec<Neuron> = (0..NEURONS).map(|id| Neuron::new(id, &mut rng)).collect();

    let mut fired = vec![false; NEURONS];
    let mut firing = vec![false; NEURONS];
    let mut busiest = 0;
    for _ in 0..MILLISECONDS {
        neurons.par_iter_mut().zip(&mut firing).for_each(|(neuron, fires)| *fires = neuron.step(&fired));
        std::mem::swap(&mut fired, &mut firing);
        busiest = busiest.max(fired.iter().filter(|&&fires| fires).count());
    }

    let spikes: usize = neurons.iter().enumerate().map(|(id, neuron)| neuron.spikes * (id % 97 + 1)).sum();
    println!("{}", busiest + spikes);
}
