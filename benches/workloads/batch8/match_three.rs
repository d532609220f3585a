// Rates the levels of a match-three game: a greedy bot plays each one many times, with cascades and refills.
use rayon::prelude::*;

const SIDE: usize = 8;
const LEVELS: usize = 24;
const PLAYS: usize = 280;
const TURNS: usize = 25;

struct Game {
    colours: i64,
    seed: i64,
    gems: [i64; SIDE * SIDE],
}

impl Game {
    fn new_gem(&mut self) -> i64 {
        self.seed = (self.seed * 1103515245 + 12345) & 0x7FFFFFFF;
        1 + (self.seed >> 12) % self.colours
    }

    fn line_at(&self, x: usize, y: usize) -> usize {
        let gem = self.gems[y * SIDE + x];
        let in_row = |i: &usize| self.gems[y * SIDE + i] == gem;
        let in_column = |i: &usize| self.gems[i * SIDE + x] == gem;
        let across = (0..x).rev().take_while(in_row).count() + (x + 1..SIDE).take_while(in_row).count();
        let down = (0..y).rev().take_while(in_column).count() + (y + 1..SIDE).take_while(in_column).count();
        1 + across.max(down)
    }

    fn drop_and_refill(&mut self) {
        for x in 0..SIDE {
            let mut top = SIDE;
            for y in (0..SIDE).rev() {
                if self.gems[y * SIDE + x] != 0 {
                    top -= 1;
                    self.gems[top * SIDE + x] = self.gems[y * SIDE + x];
                }
            }
            for y in (0..top).rev() {
                self.gems[y * SIDE + x] = self.new_gem();
            }
        }
    }

    fn settle(&mut self) -> usize {
        let (mut points, mut combo) = (0, 1);
        loop {
            self.drop_and_refill();
            let matched: Vec<usize> =
                (0..SIDE * SIDE).filter(|cell| self.line_at(cell % SIDE, cell / SIDE) >= 3).collect();
            if matched.is_empty() {
                return points;
            }
            for &cell in &matched {
                self.gems[cell] = 0;
            }
            points += matched.len() * combo;
            combo += 1;
        }
    }

    fn best_swap(&mut self) -> Option<(usize, usize)> {
        let (mut best, mut longest) = (None, 2);
        for a in 0..SIDE * SIDE {
            for b in [a + 1, a + SIDE] {
                if b >= SIDE * SIDE || (b == a + 1 && b % SIDE == 0) {
                    continue;
                }
                self.gems.swap(a, b);
                let length = self.line_at(a % SIDE, a / SIDE).max(self.line_at(b % SIDE, b / SIDE));
                self.gems.swap(a, b);
                if length > longest {
                    longest = length;
                    best = Some((a, b));
                }
            }
        }
        best
    }
}

fn play(level: i64, attempt: i64) -> usize {
    let mut game = Game { colours: 5 + level % 3, seed: level * 100_003 + attempt * 7919, gems: [0; SIDE * SIDE] };
    game.settle();
    let mut score = 0;
    for _ in 0..TURNS {
        if let Some((a, b)) = game.best_swap() {
            game.gems.swap(a, b);
            score += game.settle();
        } else {
            game.gems.fill(0);
            game.settle();
        }
    }
    score
}

fn main() {
    let mut scores: Vec<usize> =
        (0..LEVELS * PLAYS).into_par_iter().map(|i| play((i / PLAYS) as i64, (i % PLAYS) as i64)).collect();
    let mut checksum: usize = scores.iter().sum();
    for level in scores.chunks_mut(PLAYS) {
        level.sort();
        checksum = (checksum * 31 + level[PLAYS / 2]) % 1_000_000_007;
    }
    println!("{checksum}");
}
