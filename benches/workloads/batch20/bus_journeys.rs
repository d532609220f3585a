// Rates each bus stop of a city by the jobs within 90 minutes of it, scanning the timetable in order of departure.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const SIDE: usize = 30;
const STOPS: usize = SIDE * SIDE;
const NEVER: usize = 1_000_000;
const CHANGE: usize = 120;

struct Hop {
    from: usize,
    to: usize,
    leaves: usize,
    arrives: usize,
    trip: usize,
}

fn jobs_in_reach(timetable: &[Hop], trips: usize, jobs: &[usize], home: usize, start: usize) -> usize {
    let deadline = start + 90 * 60;
    let mut arrival = vec![NEVER; STOPS];
    let mut is_aboard = vec![false; trips];
    arrival[home] = start - CHANGE;
    let first = timetable.partition_point(|hop| hop.leaves < start);
    for hop in timetable[first..].iter().take_while(|hop| hop.leaves < deadline) {
        if is_aboard[hop.trip] || arrival[hop.from] + CHANGE <= hop.leaves {
            is_aboard[hop.trip] = true;
            arrival[hop.to] = arrival[hop.to].min(hop.arrives);
        }
    }
    arrival.iter().zip(jobs).filter(|&(&time, _)| time <= deadline).map(|(_, jobs)| jobs).sum()
}

fn main() {
    let mut timetable = Vec::new();
    let mut trips = 0;
    for route in 0..160 {
        let mut stops = Vec::new();
        let mut across = scramble(route) % SIDE;
        for along in 0..SIDE {
            across = (across + scramble(route * 100 + along) % 3).clamp(1, SIDE) - 1;
            stops.push(if route % 2 == 0 { across * SIDE + along } else { along * SIDE + across });
        }
        if route % 4 >= 2 {
            stops.reverse();
        }
        for mut clock in (5 * 3600 + route * 7..22 * 3600).step_by(600 + route % 5 * 240) {
            for pair in stops.windows(2) {
                let ride = 90 + scramble(pair[1] + route) % 150;
                timetable.push(Hop { from: pair[0], to: pair[1], leaves: clock, arrives: clock + ride, trip: trips });
                clock += ride + 20;
            }
            trips += 1;
        }
    }
    timetable.sort_by_key(|hop| hop.leaves);
    let jobs: Vec<_> = (0..STOPS).map(|stop| scramble(stop + 5000) % 400).collect();
    let scores: Vec<usize> = (0..STOPS)
        .into_par_iter()
        .map(|home| (7..15).map(|hour| jobs_in_reach(&timetable, trips, &jobs, home, hour * 3600)).sum())
        .collect();
    let most = scores.iter().max().unwrap();
    let best = scores.iter().position(|score| score == most).unwrap();
    println!("{} {} {best}", timetable.len(), scores.iter().sum::<usize>());
}
