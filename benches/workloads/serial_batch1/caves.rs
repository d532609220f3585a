// Generates cave levels: scatters rock, smooths it with a cellular automaton, and fills in the small pockets.
const LEVELS: usize = 300;
const WIDTH: usize = 80;
const HEIGHT: usize = 50;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.roll(items.len() as i64) as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Tile {
    Rock,
    Floor,
    Visited,
}

struct Cave {
    tiles: Vec<Vec<Tile>>,
}

impl Cave {
    fn new(dice: &mut Dice) -> Cave {
        let mut tile = |x, y| {
            let is_edge = x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1;
            if is_edge || dice.roll(100) < 48 { Tile::Rock } else { Tile::Floor }
        };
        Cave { tiles: (0..HEIGHT).map(|y| (0..WIDTH).map(|x| tile(x, y)).collect()).collect() }
    }

    fn rocks_around(&self, x: usize, y: usize) -> usize {
        self.tiles[y - 1..y + 2].iter().flat_map(|row| &row[x - 1..x + 2]).filter(|&&tile| tile == Tile::Rock).count()
    }

    fn smooth(&mut self) {
        let mut next = self.tiles.clone();
        for y in 1..HEIGHT - 1 {
            for x in 1..WIDTH - 1 {
                next[y][x] = if self.rocks_around(x, y) >= 5 { Tile::Rock } else { Tile::Floor };
            }
        }
        self.tiles = next;
    }

    fn flood(&mut self, start_x: usize, start_y: usize) -> Vec<(usize, usize)> {
        let mut room = Vec::new();
        let mut waiting = vec![(start_x, start_y)];
        while let Some((x, y)) = waiting.pop() {
            if self.tiles[y][x] != Tile::Floor {
                continue;
            }
            self.tiles[y][x] = Tile::Visited;
            room.push((x, y));
            waiting.extend([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
        }
        room
    }
}

fn main() {
    let mut dice = Dice(37);
    let mut checksum = 0;
    for _ in 0..LEVELS {
        let mut cave = Cave::new(&mut dice);
        for _ in 0..4 {
            cave.smooth();
        }
        for y in 0..HEIGHT {
            for x in 0..WIDTH {
                if cave.tiles[y][x] != Tile::Floor {
                    continue;
                }
                let room = cave.flood(x, y);
                if room.len() < 20 {
                    for (rx, ry) in room {
                        cave.tiles[ry][rx] = Tile::Rock;
                    }
                } else {
                    let (chest_x, chest_y) = dice.pick(&room);
                    checksum = (checksum * 31 + room.len() + cave.rocks_around(chest_x, chest_y)) % 1000000007;
                }
            }
        }
    }
    println!("{checksum}");
}
