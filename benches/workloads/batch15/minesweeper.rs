// Deals minesweeper boards and plays each by pure logic, to find those that can be won with no guess.
use rayon::prelude::*;

const WIDTH: usize = 30;
const HEIGHT: usize = 16;
const BOARDS: usize = 7000;
const START: usize = 8 * WIDTH + 15;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Hidden,
    Open,
    Flagged,
}

#[derive(Clone)]
struct Cell {
    is_mine: bool,
    clue: u8,
    mark: Mark,
}

fn around(at: usize) -> Vec<usize> {
    let mut others = Vec::new();
    for y in (at / WIDTH).saturating_sub(1)..(at / WIDTH + 2).min(HEIGHT) {
        for x in (at % WIDTH).saturating_sub(1)..(at % WIDTH + 2).min(WIDTH) {
            if y * WIDTH + x != at {
                others.push(y * WIDTH + x);
            }
        }
    }
    others
}

fn deal(neighbours: &[Vec<usize>], mut seed: usize, mut mines: usize) -> Vec<Cell> {
    let mut cells = vec![Cell { is_mine: false, clue: 0, mark: Mark::Hidden }; WIDTH * HEIGHT];
    while mines > 0 {
        seed = seed * 48271 % 2147483647;
        let at = seed % (WIDTH * HEIGHT);
        if cells[at].is_mine || at == START || neighbours[START].contains(&at) {
            continue;
        }
        cells[at].is_mine = true;
        for &other in &neighbours[at] {
            cells[other].clue += 1;
        }
        mines -= 1;
    }
    cells
}

// Opens and flags all that the clues prove, and gives the number of sweeps that took.
fn play(neighbours: &[Vec<usize>], cells: &mut [Cell]) -> usize {
    cells[START].mark = Mark::Open;
    let (mut sweeps, mut has_moved) = (0, true);
    while has_moved {
        has_moved = false;
        sweeps += 1;
        for (at, others) in neighbours.iter().enumerate() {
            if cells[at].mark != Mark::Open {
                continue;
            }
            let (mut hidden, mut missing) = (0, cells[at].clue);
            for &other in others {
                hidden += u8::from(cells[other].mark == Mark::Hidden);
                missing -= u8::from(cells[other].mark == Mark::Flagged);
            }
            if hidden == 0 || (missing != 0 && missing != hidden) {
                continue;
            }
            for &other in others {
                if cells[other].mark == Mark::Hidden {
                    cells[other].mark = if missing == 0 { Mark::Open } else { Mark::Flagged };
                }
            }
            has_moved = true;
        }
    }
    sweeps
}

fn main() {
    let neighbours: Vec<Vec<usize>> = (0..WIDTH * HEIGHT).map(around).collect();
    let games: Vec<(usize, usize)> = (0..BOARDS)
        .into_par_iter()
        .map(|board| {
            let mut cells = deal(&neighbours, board * 7919 + 5, 50 + board % 40);
            let sweeps = play(&neighbours, &mut cells);
            (cells.iter().filter(|cell| cell.mark == Mark::Hidden && !cell.is_mine).count(), sweeps)
        })
        .collect();
    let won = games.iter().filter(|game| game.0 == 0).count();
    let left: usize = games.iter().map(|game| game.0).sum();
    let sweeps: usize = games.iter().map(|game| game.1).sum();
    println!("{won} {left} {sweeps}");
}
