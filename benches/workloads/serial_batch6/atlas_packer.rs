// Packs sprites onto the pages of a texture atlas, largest first, by keeping each page's maximal free rectangles.
struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Sprite {
    id: i64,
    w: i64,
    h: i64,
}

#[derive(Clone, Copy)]
struct Rect {
    x: i64,
    y: i64,
    w: i64,
    h: i64,
}

impl Rect {
    fn overlaps(&self, o: &Rect) -> bool {
        self.x < o.x + o.w && o.x < self.x + self.w && self.y < o.y + o.h && o.y < self.y + self.h
    }

    fn holds(&self, o: &Rect) -> bool {
        self.x <= o.x && self.y <= o.y && o.x + o.w <= self.x + self.w && o.y + o.h <= self.y + self.h
    }
}

struct Page {
    spaces: Vec<Rect>,
}

impl Page {
    fn place(&mut self, w: i64, h: i64) -> Option<Rect> {
        let slack = |space: &&Rect| (space.w - w).min(space.h - h);
        let best = Rect { w, h, ..*self.spaces.iter().filter(|space| slack(space) >= 0).min_by_key(slack)? };
        self.occupy(best);
        Some(best)
    }

    fn occupy(&mut self, used: Rect) {
        let (mut kept, mut pieces) = (Vec::new(), Vec::new());
        let (right, bottom) = (used.x + used.w, used.y + used.h);
        for &s in &self.spaces {
            if !s.overlaps(&used) {
                kept.push(s);
                continue;
            }
            if used.x > s.x {
                pieces.push(Rect { w: used.x - s.x, ..s });
            }
            if right < s.x + s.w {
                pieces.push(Rect { x: right, w: s.x + s.w - right, ..s });
            }
            if used.y > s.y {
                pieces.push(Rect { h: used.y - s.y, ..s });
            }
            if bottom < s.y + s.h {
                pieces.push(Rect { y: bottom, h: s.y + s.h - bottom, ..s });
            }
        }
        while let Some(piece) = pieces.pop() {
            if !pieces.iter().chain(&kept).any(|other| other.holds(&piece)) {
                kept.push(piece);
            }
        }
        self.spaces = kept;
    }
}

fn main() {
    let mut dice = Dice(1);
    let mut checksum = 0;
    for _ in 0..40 {
        let mut sprites: Vec<Sprite> =
            (0..800).map(|id| Sprite { id, w: 4 + dice.roll(60), h: 4 + dice.roll(60) }).collect();
        sprites.sort_by_key(|sprite| (-sprite.w * sprite.h, sprite.id));
        let mut pages = Vec::new();
        for sprite in &sprites {
            for page in 0.. {
                if page == pages.len() {
                    pages.push(Page { spaces: vec![Rect { x: 0, y: 0, w: 512, h: 512 }] });
                }
                if let Some(spot) = pages[page].place(sprite.w, sprite.h) {
                    checksum = (checksum * 31 + sprite.id + (page as i64 * 512 + spot.y) * 512 + spot.x) % 1000000007;
                    break;
                }
            }
        }
    }
    println!("{checksum}");
}
