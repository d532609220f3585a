// Serves requests for assets from a cache with a budget of bytes, which drops the least recently used first.
use std::collections::HashMap;

const REQUESTS: i64 = 2400000;
const FOLDERS: [&str; 4] = ["textures", "sounds", "models", "levels"];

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

struct Asset {
    path: String,
    bytes: i64,
    uses: i64,
    older: Option<usize>,
    newer: Option<usize>,
}

#[derive(Default)]
struct Cache {
    budget: i64,
    used: i64,
    misses: i64,
    slots: Vec<Asset>,
    free: Vec<usize>,
    assets: HashMap<String, usize>,
    newest: Option<usize>,
    oldest: Option<usize>,
}

impl Cache {
    fn unlink(&mut self, slot: usize) {
        let Asset { older, newer, .. } = self.slots[slot];
        match newer {
            Some(newer) => self.slots[newer].older = older,
            None => self.newest = older,
        }
        match older {
            Some(older) => self.slots[older].newer = newer,
            None => self.oldest = newer,
        }
    }

    fn link_first(&mut self, slot: usize) {
        self.slots[slot].older = self.newest;
        self.slots[slot].newer = None;
        match self.newest {
            Some(newest) => self.slots[newest].newer = Some(slot),
            None => self.oldest = Some(slot),
        }
        self.newest = Some(slot);
    }

    fn fetch(&mut self, path: String, dice: &mut Dice) -> &mut Asset {
        if let Some(&known) = self.assets.get(&path) {
            self.unlink(known);
            self.link_first(known);
            return &mut self.slots[known];
        }
        self.misses += 1;
        let bytes = path.len() as i64 * 10 + dice.roll(500);
        let asset = Asset { path: path.clone(), bytes, uses: 0, older: None, newer: None };
        let slot = if let Some(slot) = self.free.pop() {
            self.slots[slot] = asset;
            slot
        } else {
            self.slots.push(asset);
            self.slots.len() - 1
        };
        self.assets.insert(path, slot);
        self.link_first(slot);
        self.used += bytes;
        while self.used > self.budget {
            let dropped = self.oldest.unwrap();
            self.unlink(dropped);
            self.assets.remove(&self.slots[dropped].path);
            self.used -= self.slots[dropped].bytes;
            self.free.push(dropped);
        }
        &mut self.slots[slot]
    }
}

fn main() {
    let mut dice = Dice(41);
    let mut cache = Cache { budget: 1000000, ..Cache::default() };
    let mut checksum = 0;
    for request in 0..REQUESTS {
        // Most requests are for things near the player, who moves slowly through the world.
        let id = if dice.roll(10) < 8 { request / 1000 + dice.roll(200) } else { dice.roll(20000) };
        let path = format!("{}/item_{id}.pak", dice.pick(&FOLDERS));
        let asset = cache.fetch(path, &mut dice);
        asset.uses += 1;
        checksum = (checksum * 31 + asset.bytes + asset.uses) % 1000000007;
    }
    println!("{}", checksum + cache.misses);
}
