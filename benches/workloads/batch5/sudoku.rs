//! Recursive backtracking on bit masks, in a method: a puzzle generator grades sudokus by the moves that it takes to solve them.

use rayon::prelude::*;

const PUZZLES: usize = 20000;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: usize) -> usize {
        self.next() as usize % n
    }
}

struct Board {
    cells: [u16; 81],
    rows: [u16; 9],
    columns: [u16; 9],
    boxes: [u16; 9],
    moves: usize,
}

impl Board {
    fn candidates(&self, cell: usize) -> u16 {
        511 & !(self.rows[cell / 9] | self.columns[cell % 9] | self.boxes[cell / 27 * 3 + cell % 9 / 3])
    }

    fn toggle(&mut self, cell: usize, bit: u16) {
        self.cells[cell] ^= bit;
        self.rows[cell / 9] ^= bit;
        self.columns[cell % 9] ^= bit;
        self.boxes[cell / 27 * 3 + cell % 9 / 3] ^= bit;
    }

    fn solve(&mut self) -> bool {
        let mut best = None;
        let mut fewest = 10;
        for cell in 0..81 {
            if self.cells[cell] != 0 {
                continue;
            }
            let count = self.candidates(cell).count_ones();
            if count < fewest {
                best = Some(cell);
                fewest = count;
                if count <= 1 {
                    break;
                }
            }
        }
        let Some(best) = best else { return true };
        let mut options = self.candidates(best);
        while options != 0 {
            let bit = options & options.wrapping_neg();
            options ^= bit;
            self.moves += 1;
            self.toggle(best, bit);
            if self.solve() {
                return true;
            }
            self.toggle(best, bit);
        }
        false
    }
}

fn grade(clues: &[usize]) -> usize {
    let mut board = Board { cells: [0; 81], rows: [0; 9], columns: [0; 9], boxes: [0; 9], moves: 0 };
    for (cell, &clue) in clues.iter().enumerate() {
        if clue != 0 {
            board.toggle(cell, 1 << (clue - 1));
        }
    }
    if board.solve() { board.moves } else { 0 }
}

fn main() {
    let mut rng = Lehmer(1);
    let puzzles: Vec<Vec<usize>> = (0..PUZZLES)
        .map(|_| {
            let shift = rng.below(9);
            (0..81)
                .map(|cell| {
                    let row = cell / 9;
                    if rng.below(100) < 36 { (row * 3 + row / 3 + cell + shift) % 9 + 1 } else { 0 }
                })
                .collect()
        })
        .collect();

    let grades: Vec<usize> = puzzles.par_iter().map(|clues| grade(clues)).collect();
    let checksum = grades.iter().fold(0, |sum, moves| (sum * 31 + moves) % 1000000007);
    println!("{checksum}");
}
