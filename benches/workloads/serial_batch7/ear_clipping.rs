// Cuts the outlines of rooms into triangles by clipping their best-shaped ears, and measures the meshes.
struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, Copy)]
struct Point {
    id: usize,
    x: f64,
    y: f64,
}

fn cross(a: Point, b: Point, c: Point) -> f64 {
    (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)
}

fn distance(a: Point, b: Point) -> f64 {
    ((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)).sqrt()
}

// Walks round a square, and moves each corner toward or away from the middle.
fn make_outline(per_side: i64, dice: &mut Dice) -> Vec<Point> {
    let mut outline = Vec::new();
    for side in 0..4 {
        for i in 0..per_side {
            let reach = 5.0 + dice.roll(10000) as f64 / 1000.0;
            let (mut x, mut y) = (reach, reach * (2.0 * i as f64 / per_side as f64 - 1.0));
            for _ in 0..side {
                (x, y) = (-y, x);
            }
            outline.push(Point { id: outline.len(), x, y });
        }
    }
    outline
}

fn is_ear(outline: &[Point], a: Point, b: Point, c: Point) -> bool {
    let mut others = outline.iter().filter(|p| p.id != a.id && p.id != b.id && p.id != c.id);
    cross(a, b, c) > 0.0 && !others.any(|&p| cross(a, b, p) >= 0.0 && cross(b, c, p) >= 0.0 && cross(c, a, p) >= 0.0)
}

fn triangulate(mut outline: Vec<Point>) -> Vec<(Point, Point, Point)> {
    let mut triangles = Vec::new();
    while outline.len() >= 3 {
        let n = outline.len();
        let (mut best, mut shortest) = (0, f64::INFINITY);
        for i in 0..n {
            let (before, after) = (outline[(i + n - 1) % n], outline[(i + 1) % n]);
            let cut = distance(before, after);
            if cut < shortest && is_ear(&outline, before, outline[i], after) {
                (best, shortest) = (i, cut);
            }
        }
        triangles.push((outline[(best + n - 1) % n], outline[best], outline[(best + 1) % n]));
        outline.remove(best);
    }
    triangles
}

fn main() {
    let mut dice = Dice(1);
    let (mut checksum, mut area) = (0, 0.0);
    for _ in 0..5000 {
        for (a, b, c) in triangulate(make_outline(4 + dice.roll(16), &mut dice)) {
            area += cross(a, b, c) / 2.0;
            checksum = (checksum * 31 + a.id + b.id * 3 + c.id * 7) % 1000000007;
        }
    }
    println!("{checksum} {}", area as i64);
}
