// A bot plays a game of falling blocks: it tries each turn and column of a piece, and keeps the best board.
struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const WIDTH: usize = 10;
const HEIGHT: usize = 20;
const ART: [&str; 7] = ["####", "##/##", "###/.#.", "##./.##", ".##/##.", "###/#..", "###/..#"];

#[derive(Clone, Copy)]
struct Cell { x: usize, y: usize }

fn turns_of(art: &str) -> Vec<Vec<Cell>> {
    let mut cells = Vec::new();
    for (y, row) in art.split('/').enumerate() {
        cells.extend(row.match_indices('#').map(|(x, _)| Cell { x, y }));
    }
    let mut turns = Vec::new();
    for _ in 0..4 {
        turns.push(cells.clone());
        let top = cells.iter().map(|cell| cell.y).max().unwrap();
        cells = cells.iter().map(|cell| Cell { x: top - cell.y, y: cell.x }).collect();
    }
    turns
}

struct Board { rows: Vec<[bool; WIDTH]> }

impl Board {
    fn new() -> Self {
        Board { rows: vec![[false; WIDTH]; HEIGHT] }
    }
    fn fits(&self, piece: &[Cell], x: usize, y: usize) -> bool {
        piece.iter().all(|cell| x + cell.x < WIDTH && !self.rows[y + cell.y][x + cell.x])
    }
    fn paint(&mut self, piece: &[Cell], x: usize, y: usize, filled: bool) {
        for cell in piece {
            self.rows[y + cell.y][x + cell.x] = filled;
        }
    }
    fn rate(&self) -> f64 {
        let (mut total, mut holes, mut bumps, mut last) = (0, 0, 0, 0);
        for x in 0..WIDTH {
            let height = self.rows.iter().rposition(|row| row[x]).map_or(0, |y| y + 1);
            holes += self.rows[..height].iter().filter(|row| !row[x]).count();
            if x > 0 {
                bumps += height.abs_diff(last);
            }
            total += height;
            last = height;
        }
        -0.5 * total as f64 - 0.75 * holes as f64 - 0.25 * bumps as f64
    }
    fn clear_lines(&mut self) -> usize {
        self.rows.retain(|row| row.contains(&false));
        let cleared = HEIGHT - self.rows.len();
        self.rows.resize(HEIGHT, [false; WIDTH]);
        cleared
    }
}

struct Move<'a> { piece: &'a [Cell], x: usize, y: usize, rating: f64 }

fn main() {
    let mut rng = Rng(37);
    let pieces = ART.map(turns_of);
    let mut board = Board::new();
    let mut checksum = 0;
    for _ in 0..13000 {
        let mut best: Option<Move> = None;
        for piece in &pieces[rng.roll(pieces.len())] {
            for x in 0..WIDTH {
                let mut y = HEIGHT - 4;
                if !board.fits(piece, x, y) {
                    continue;
                }
                while y > 0 && board.fits(piece, x, y - 1) {
                    y -= 1;
                }
                board.paint(piece, x, y, true);
                let rating = board.rate() - 0.125 * y as f64;
                board.paint(piece, x, y, false);
                if best.as_ref().is_none_or(|best| rating > best.rating) {
                    best = Some(Move { piece, x, y, rating });
                }
            }
        }
        if let Some(Move { piece, x, y, .. }) = best {
            board.paint(piece, x, y, true);
            checksum = (checksum * 31 + x + y * 10 + board.clear_lines() * 200) % 1000000007;
        } else {
            board = Board::new();
        }
    }
    println!("{checksum}");
}
