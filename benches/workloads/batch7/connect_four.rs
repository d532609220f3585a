// Builds an opening book for Connect Four: scores every position after three moves with an alpha-beta search.
use rayon::prelude::*;

const COLUMNS: usize = 7;
const ROWS: usize = 6;
const DEPTH: i64 = 9;
const WIN: i64 = 1000;
const ORDER: [usize; COLUMNS] = [3, 2, 4, 1, 5, 0, 6];
const WORTH: [i64; COLUMNS * ROWS] = [
    3, 4, 5, 7, 5, 4, 3, 4, 6, 8, 10, 8, 6, 4, 5, 8, 11, 13, 11, 8, 5, 5, 8, 11, 13, 11, 8, 5, 4, 6, 8, 10, 8, 6, 4, 3,
    4, 5, 7, 5, 4, 3,
];

struct Board {
    cells: [i8; COLUMNS * ROWS],
    heights: [usize; COLUMNS],
    player: i8,
}

impl Board {
    fn play(&mut self, column: usize) {
        self.cells[self.heights[column] * COLUMNS + column] = self.player;
        self.heights[column] += 1;
        self.player = -self.player;
    }

    fn undo(&mut self, column: usize) {
        self.heights[column] -= 1;
        self.cells[self.heights[column] * COLUMNS + column] = 0;
        self.player = -self.player;
    }

    fn run(&self, mut x: i64, mut y: i64, dx: i64, dy: i64) -> i64 {
        let mut count = 0;
        loop {
            x += dx;
            y += dy;
            if x < 0
                || x >= COLUMNS as i64
                || y < 0
                || y >= ROWS as i64
                || self.cells[y as usize * COLUMNS + x as usize] != self.player
            {
                return count;
            }
            count += 1;
        }
    }

    fn wins(&self, column: usize) -> bool {
        let (x, y) = (column as i64, self.heights[column] as i64);
        self.run(x, y, 0, -1) >= 3
            || self.run(x, y, 1, 0) + self.run(x, y, -1, 0) >= 3
            || self.run(x, y, 1, 1) + self.run(x, y, -1, -1) >= 3
            || self.run(x, y, 1, -1) + self.run(x, y, -1, 1) >= 3
    }

    fn evaluate(&self) -> i64 {
        self.cells.iter().zip(&WORTH).map(|(&cell, worth)| cell as i64 * worth).sum::<i64>() * self.player as i64
    }
}

fn search(board: &mut Board, depth: i64, mut alpha: i64, beta: i64) -> i64 {
    if (0..COLUMNS).any(|column| board.heights[column] < ROWS && board.wins(column)) {
        return WIN + depth;
    }
    if depth == 0 {
        return board.evaluate();
    }
    for column in ORDER {
        if board.heights[column] == ROWS {
            continue;
        }
        board.play(column);
        let score = -search(board, depth - 1, -beta, -alpha);
        board.undo(column);
        if score >= beta {
            return beta;
        }
        alpha = alpha.max(score);
    }
    alpha
}

fn main() {
    let book: Vec<i64> = (0..COLUMNS * COLUMNS * COLUMNS)
        .into_par_iter()
        .map(|opening| {
            let mut board = Board { cells: [0; COLUMNS * ROWS], heights: [0; COLUMNS], player: 1 };
            board.play(opening % COLUMNS);
            board.play(opening / COLUMNS % COLUMNS);
            board.play(opening / (COLUMNS * COLUMNS));
            search(&mut board, DEPTH, -2 * WIN, 2 * WIN)
        })
        .collect();
    println!("{}", book.iter().fold(0, |sum, score| (sum * 31 + score + 2 * WIN) % 1_000_000_007));
}
