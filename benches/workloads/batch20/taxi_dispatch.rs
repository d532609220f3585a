// Pairs waiting riders with free taxis in each dispatch round, for the least total wait, by the Hungarian method.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const FAR: i64 = 1_000_000_000;

struct Spot {
    x: i64,
    y: i64,
}

struct Round {
    riders: Vec<Spot>,
    taxis: Vec<Spot>,
    total_wait: i64,
    longest_wait: i64,
}

fn spot(seed: usize) -> Spot {
    Spot { x: (scramble(seed * 2) % 5000) as i64, y: (scramble(seed * 2 + 1) % 5000) as i64 }
}

fn seconds(a: &Spot, b: &Spot) -> i64 {
    30 + ((a.x - b.x).abs() + (a.y - b.y).abs()) / 8
}

// Gives the rider of each taxi. The extra last column is where each search starts.
fn assign(cost: &[Vec<i64>], taxis: usize) -> Vec<Option<usize>> {
    let mut rider_price = vec![0; cost.len()];
    let mut taxi_price = vec![0; taxis + 1];
    let mut rider_of = vec![None; taxis + 1];
    let mut previous = vec![0; taxis];
    for rider in 0..cost.len() {
        let mut slack = vec![FAR; taxis + 1];
        let mut is_seen = vec![false; taxis + 1];
        let mut at = taxis;
        rider_of[at] = Some(rider);
        while let Some(row) = rider_of[at] {
            is_seen[at] = true;
            let (mut step, mut next) = (FAR, 0);
            for (taxi, wait) in cost[row].iter().enumerate() {
                if is_seen[taxi] {
                    continue;
                }
                let reduced = wait - rider_price[row] - taxi_price[taxi];
                if reduced < slack[taxi] {
                    slack[taxi] = reduced;
                    previous[taxi] = at;
                }
                if slack[taxi] < step {
                    (step, next) = (slack[taxi], taxi);
                }
            }
            for taxi in 0..taxis + 1 {
                if is_seen[taxi] {
                    rider_price[rider_of[taxi].unwrap()] += step;
                    taxi_price[taxi] -= step;
                } else {
                    slack[taxi] -= step;
                }
            }
            at = next;
        }
        while at != taxis {
            rider_of[at] = rider_of[previous[at]];
            at = previous[at];
        }
    }
    rider_of.pop();
    rider_of
}

fn main() {
    let mut rounds: Vec<_> = (0..1440)
        .into_par_iter()
        .map(|minute| {
            let count = 60 + scramble(minute) % 80;
            let riders = (0..count).map(|i| spot(minute * 512 + i)).collect();
            let taxis = (0..count + 5).map(|i| spot(minute * 512 + 256 + i)).collect();
            Round { riders, taxis, total_wait: 0, longest_wait: 0 }
        })
        .collect();
    rounds.par_iter_mut().for_each(|round| {
        let cost: Vec<Vec<_>> =
            round.riders.iter().map(|rider| round.taxis.iter().map(|taxi| seconds(rider, taxi)).collect()).collect();
        for (taxi, rider) in assign(&cost, round.taxis.len()).into_iter().enumerate() {
            let Some(rider) = rider else { continue };
            round.total_wait += cost[rider][taxi];
            round.longest_wait = round.longest_wait.max(cost[rider][taxi]);
        }
    });
    let total: i64 = rounds.iter().map(|round| round.total_wait).sum();
    println!("{total} {}", rounds.iter().map(|round| round.longest_wait).sum::<i64>());
}
