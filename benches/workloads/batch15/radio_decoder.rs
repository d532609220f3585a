// Sends packets through a convolutional code and a noisy radio link, and recovers them with a Viterbi decoder.
use rayon::prelude::*;

const PACKETS: u64 = 4000;
const PAYLOAD: usize = 500;
const TAIL: usize = 6;
const STATES: usize = 64;

struct Rng(u64);

impl Rng {
    fn below(&mut self, limit: i32) -> i32 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 as i32 % limit
    }
}

fn transmit(code: &[usize; 2 * STATES], message: &[u8], noise: i32, rng: &mut Rng) -> Vec<u8> {
    let mut levels = Vec::new();
    let mut shifter = 0;
    for &bit in message {
        shifter = (shifter * 2 + bit as usize) % (2 * STATES);
        for sent in [code[shifter] >> 1, code[shifter] & 1] {
            let hiss = rng.below(noise) + rng.below(noise) - noise;
            levels.push((96 + sent as i32 * 64 + hiss).clamp(0, 255) as u8);
        }
    }
    levels
}

fn decode(code: &[usize; 2 * STATES], levels: &[u8]) -> Vec<u8> {
    let steps = levels.len() / 2;
    let mut costs = [1_000_000; STATES];
    let mut next = [0; STATES];
    let mut came_from = vec![[0u8; STATES]; steps];
    costs[0] = 0;
    for (pair, sources) in levels.chunks_exact(2).zip(&mut came_from) {
        let (a, b) = (pair[0] as i32, pair[1] as i32);
        let misfit = [a + b, a + 255 - b, 255 - a + b, 510 - a - b];
        for state in 0..STATES {
            let low = costs[state >> 1] + misfit[code[state]];
            let high = costs[(state + STATES) >> 1] + misfit[code[state + STATES]];
            next[state] = low.min(high);
            sources[state] = if high < low { (state + STATES) >> 1 } else { state >> 1 } as u8;
        }
        std::mem::swap(&mut costs, &mut next);
    }
    let mut message = vec![0; steps];
    let mut state = 0;
    for t in (0..steps).rev() {
        message[t] = state & 1;
        state = came_from[t][state as usize];
    }
    message
}

fn main() {
    // The two coded bits for each content of the seven-bit shift register.
    let code = std::array::from_fn(|r| (((r & 0x79).count_ones() & 1) * 2 + ((r & 0x5B).count_ones() & 1)) as usize);

    let errors: Vec<usize> = (0..PACKETS)
        .into_par_iter()
        .map(|packet| {
            let mut rng = Rng(packet * 7919 + 17);
            let mut message = vec![0; PAYLOAD + TAIL];
            message[..PAYLOAD].fill_with(|| rng.below(2) as u8);
            let heard = decode(&code, &transmit(&code, &message, 45 + packet as i32 % 30, &mut rng));
            heard.iter().zip(&message[..PAYLOAD]).filter(|(a, b)| a != b).count()
        })
        .collect();
    println!("{} {}", errors.iter().filter(|&&wrong| wrong == 0).count(), errors.iter().sum::<usize>());
}
