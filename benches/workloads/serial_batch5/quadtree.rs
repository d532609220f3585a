// Rebuilds a quadtree of drifting pickups in each frame, and lets magnets collect those in their reach.
struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const SIZE: f64 = 1024.0;

struct Pickup { x: f64, y: f64, dx: f64, dy: f64, worth: usize }
struct Node<'a> { x: f64, y: f64, half: f64, items: Vec<&'a mut Pickup>, children: Vec<Node<'a>> }

impl<'a> Node<'a> {
    fn new(x: f64, y: f64, half: f64) -> Self {
        Node { x, y, half, items: Vec::new(), children: Vec::new() }
    }

    fn insert(&mut self, item: &'a mut Pickup) {
        let (x, y) = (self.x, self.y);
        if !self.children.is_empty() {
            return self.children[usize::from(item.x >= x) + 2 * usize::from(item.y >= y)].insert(item);
        }
        self.items.push(item);
        if self.items.len() > 6 && self.half > 2.0 {
            let q = self.half / 2.0;
            self.children = vec![
                Node::new(x - q, y - q, q),
                Node::new(x + q, y - q, q),
                Node::new(x - q, y + q, q),
                Node::new(x + q, y + q, q),
            ];
            for held in std::mem::take(&mut self.items) {
                self.insert(held);
            }
        }
    }

    fn each_near(&mut self, cx: f64, cy: f64, radius: f64, visit: &mut impl FnMut(&mut Pickup)) {
        if (cx - self.x).abs() > self.half + radius || (cy - self.y).abs() > self.half + radius {
            return;
        }
        for item in &mut self.items {
            let (dx, dy) = (item.x - cx, item.y - cy);
            if dx * dx + dy * dy <= radius * radius {
                visit(item);
            }
        }
        for child in &mut self.children {
            child.each_near(cx, cy, radius, visit);
        }
    }
}

fn main() {
    let mut rng = Rng(71);
    let mut roll = |n| rng.roll(n) as f64;
    let mut pickups = Vec::new();
    for _ in 0..2000 {
        let (x, y) = (roll(1024), roll(1024));
        pickups.push(Pickup { x, y, dx: (roll(65) - 32.0) / 16.0, dy: (roll(65) - 32.0) / 16.0, worth: 1 });
    }
    let mut checksum = 0;
    for _ in 0..380 {
        let mut root = Node::new(SIZE / 2.0, SIZE / 2.0, SIZE / 2.0);
        for pickup in &mut pickups {
            if !(0.0..SIZE).contains(&(pickup.x + pickup.dx)) {
                pickup.dx = -pickup.dx;
            }
            if !(0.0..SIZE).contains(&(pickup.y + pickup.dy)) {
                pickup.dy = -pickup.dy;
            }
            pickup.x += pickup.dx;
            pickup.y += pickup.dy;
            pickup.worth += 1;
            root.insert(pickup);
        }
        for _ in 0..300 {
            let mut haul = 0;
            root.each_near(roll(1024), roll(1024), 16.0 + roll(32), &mut |pickup| {
                haul += pickup.worth;
                pickup.worth = 0;
            });
            checksum = (checksum * 31 + haul) % 1000000007;
        }
    }
    println!("{checksum}");
}
