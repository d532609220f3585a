// Packs generated level scripts with LZW, unpacks them again, and checks that nothing was lost.
use std::collections::HashMap;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const MAX_CODES: usize = 4096;
const VERBS: [&str; 8] = ["spawn", "move", "wait", "say", "open", "close", "give", "remove"];
const THINGS: [&str; 9] = ["goblin", "door", "chest", "guard", "torch", "bridge", "key", "merchant", "wolf"];

fn make_script(rng: &mut Rng, lines: usize) -> String {
    let mut text = String::new();
    for _ in 0..lines {
        let (verb, thing) = (VERBS[rng.roll(VERBS.len())], THINGS[rng.roll(THINGS.len())]);
        text += &format!("{verb} {thing} at {},{}\n", rng.roll(64), rng.roll(64));
    }
    text
}

fn pack(text: &[u8]) -> Vec<usize> {
    let mut table: HashMap<Vec<u8>, usize> = (0..128).map(|i| (vec![i as u8], i)).collect();
    let mut codes = Vec::new();
    let mut run = Vec::new();
    for &c in text {
        run.push(c);
        if !table.contains_key(&run) {
            codes.push(table[&run[..run.len() - 1]]);
            if table.len() < MAX_CODES {
                table.insert(run, table.len());
            }
            run = vec![c];
        }
    }
    codes.push(table[&run]);
    codes
}

fn unpack(codes: &[usize]) -> Vec<u8> {
    let mut table: Vec<Vec<u8>> = (0..128).map(|i| vec![i]).collect();
    let mut previous = table[codes[0]].clone();
    let mut text = previous.clone();
    for &code in &codes[1..] {
        let entry = table.get(code).cloned().unwrap_or_else(|| [&previous[..], &previous[..1]].concat());
        text.extend(&entry);
        if table.len() < MAX_CODES {
            previous.push(entry[0]);
            table.push(previous);
        }
        previous = entry;
    }
    text
}

fn main() {
    let mut rng = Rng(11);
    let mut checksum = 0;
    for _ in 0..270 {
        let lines = 500 + rng.roll(1000);
        let text = make_script(&mut rng, lines);
        let codes = pack(text.as_bytes());
        assert!(unpack(&codes) == text.as_bytes(), "the round trip changed the text");
        for code in codes {
            checksum = (checksum * 31 + code) % 1000000007;
        }
    }
    println!("{checksum}");
}
