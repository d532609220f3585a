// Lights a pillared hall from the torches of wandering explorers, by recursive shadowcasting in eight octants.
struct Rng(i64);
impl Rng {
    fn below(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const SIZE: i64 = 96;
const RADIUS: i64 = 10;
const OCTANTS: [[i64; 4]; 8] = [
    [1, 0, 0, 1],
    [0, 1, 1, 0],
    [0, -1, 1, 0],
    [-1, 0, 0, 1],
    [-1, 0, 0, -1],
    [0, -1, -1, 0],
    [0, 1, -1, 0],
    [1, 0, 0, -1],
];

struct Torch {
    x: i64,
    y: i64,
    power: f64,
}

struct Hall {
    is_wall: Vec<bool>,
    light: Vec<f64>,
}

impl Hall {
    fn shine(&mut self, torch: &Torch, octant: usize, first_row: i64, mut high: f64, low: f64) {
        let [xx, xy, yx, yy] = OCTANTS[octant];
        for row in first_row..RADIUS + 1 {
            if high < low {
                break;
            }
            let (mut is_blocked, mut next_high) = (false, high);
            for column in (0..row + 1).rev() {
                let left = (column as f64 + 0.5) / (row as f64 - 0.5);
                let right = (column as f64 - 0.5) / (row as f64 + 0.5);
                if right > high {
                    continue;
                }
                if left < low {
                    break;
                }
                let cell = ((torch.y + column * yx + row * yy) * SIZE + torch.x + column * xx + row * xy) as usize;
                let squared = column * column + row * row;
                if squared <= RADIUS * RADIUS {
                    self.light[cell] += torch.power / (1 + squared) as f64;
                }
                if self.is_wall[cell] {
                    if !is_blocked {
                        self.shine(torch, octant, row + 1, high, left);
                    }
                    (is_blocked, next_high) = (true, right);
                } else if is_blocked {
                    (is_blocked, high) = (false, next_high);
                }
            }
            if is_blocked {
                break;
            }
        }
    }
}

fn main() {
    let mut rng = Rng(2024);
    let mut hall = Hall { is_wall: Vec::new(), light: vec![0.0; (SIZE * SIZE) as usize] };
    for y in 0..SIZE {
        for x in 0..SIZE {
            hall.is_wall.push(rng.below(100) < 9 || x.min(y) < RADIUS || x.max(y) >= SIZE - RADIUS);
        }
    }
    let mut torches: Vec<Torch> = (0..30)
        .map(|_| Torch { x: 20 + rng.below(56), y: 20 + rng.below(56), power: 4.0 + rng.below(8) as f64 })
        .collect();
    let mut lit = 0;
    for _ in 0..2500 {
        hall.light.fill(0.0);
        for torch in &mut torches {
            let (x, y) = (torch.x + rng.below(3) - 1, torch.y + rng.below(3) - 1);
            if !hall.is_wall[(y * SIZE + x) as usize] {
                (torch.x, torch.y) = (x, y);
            }
            for octant in 0..8 {
                hall.shine(torch, octant, 1, 1.0, 0.0);
            }
        }
        lit += hall.light.iter().filter(|&&level| level > 0.33).count();
    }
    println!("{lit}");
}
