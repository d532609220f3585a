// Runs the scripted turrets of a shoot-em-up, moves their bullets, and counts the hits and grazes on a weaving ship.
struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

enum Motion {
    Straight,
    Falling,
    Homing,
}

struct Bullet {
    motion: Motion,
    x: f64,
    y: f64,
    dx: f64,
    dy: f64,
    life: i64,
}

const SHIP_Y: f64 = 300.0;

struct Turret {
    x: f64,
    y: f64,
    step: i64,
    wait: i64,
}

impl Turret {
    fn resume(&mut self, bullets: &mut Vec<Bullet>, ship_x: f64, dice: &mut Dice) {
        self.wait -= 1;
        if self.wait > 0 {
            return;
        }
        let (x, y) = (self.x, self.y);
        let mut fire = |motion, dx, dy| bullets.push(Bullet { motion, x, y, dx, dy, life: 90 });
        self.wait = match self.step {
            0..6 => {
                fire(Motion::Falling, (self.step as f64 - 2.5) * 0.8, -1.0);
                4
            }
            6 => 20 + dice.roll(60),
            7 => {
                let (dx, dy) = (ship_x - x, SHIP_Y - y);
                let length = (dx * dx + dy * dy).sqrt();
                for speed in [3.0, 4.0, 5.0, 6.0] {
                    fire(Motion::Straight, dx / length * speed, dy / length * speed);
                }
                20 + dice.roll(60)
            }
            _ if (ship_x - x).abs() > 120.0 => return,
            _ => {
                fire(Motion::Homing, 0.0, 2.0);
                30
            }
        };
        self.step = (self.step + 1) % 9;
    }
}

fn main() {
    let mut dice = Dice(1);
    let mut bullets = Vec::new();
    let mut turrets: Vec<Turret> =
        (0..100).map(|_| Turret { x: dice.roll(400) as f64, y: dice.roll(100) as f64, step: 0, wait: 0 }).collect();
    let (mut hits, mut grazes) = (0, 0);
    for frame in 0..50000_i64 {
        let ship_x = 50.0 + (frame % 600 - 300).abs() as f64;
        for turret in &mut turrets {
            turret.resume(&mut bullets, ship_x, &mut dice);
        }
        for bullet in &mut bullets {
            match bullet.motion {
                Motion::Falling => bullet.dy += 0.08,
                Motion::Homing => {
                    bullet.dx = bullet.dx * 0.95 + (ship_x - bullet.x) * 0.002;
                    bullet.dy = bullet.dy * 0.95 + (SHIP_Y - bullet.y) * 0.002;
                }
                Motion::Straight => {}
            }
            bullet.x += bullet.dx;
            bullet.y += bullet.dy;
            bullet.life -= 1;
            let (dx, dy) = (bullet.x - ship_x, bullet.y - SHIP_Y);
            let distance = dx * dx + dy * dy;
            if distance < 36.0 {
                hits += 1;
                bullet.life = 0;
            } else if distance < 400.0 {
                grazes += 1;
            }
        }
        bullets.retain(|bullet| !(bullet.life <= 0 || bullet.x < 0.0 || bullet.x > 400.0 || bullet.y > 400.0));
    }
    println!("{hits} {grazes} {}", bullets.len());
}
