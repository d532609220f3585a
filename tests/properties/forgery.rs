//! Forges a save: changes some of its bytes, and then mends its header and its checksum, so that the decoder itself must
//! find what is wrong. Whatever it accepts must be safe to run.

#[path = "../embedding/saves/world.rs"]
mod world;

use std::time::Duration;

use abreast::{Engine, Limits, Pool, Script, Tier};

use crate::choose::{Choices, Choose};

const HEADER: usize = 32;
const WORDS: [&str; 12] =
    ["int", "bool", "string", "var", "random", "null", "void", "host_object", "array", "shared", "weak", "boxed"];

impl Choices<'_> {
    fn position(&mut self, length: usize) -> usize {
        (self.below(256) << 8 | self.below(256)) % length.max(1)
    }

    fn change_body(&mut self, body: &mut [u8]) {
        let (at, other) = (self.position(body.len() - 8), self.position(body.len() - 8));
        // Most links, types and counts are small numbers with zeros after them.
        let number = (at..body.len() - 3).find(|&at| body[at] != 0 && body[at + 1..at + 4] == [0; 3]).unwrap_or(at);
        match self.below(6) {
            0 => body[at] ^= 1 << self.below(8),
            1 => body.copy_within(other..other + 8, at),
            2 => body[at..at + 8].fill(self.pick(&[0, 0xFF])),
            3 => body[number] = body[number].wrapping_add(self.pick(&[1, 2, 255, 254])),
            _ => body[number] = self.below(100) as u8,
        }
    }

    fn change_description(&mut self, json: &mut String) {
        let at = self.position(json.len());
        let (from, to) = match self.below(4) {
            0 => (format!("\"{}\"", self.pick(&WORDS)), format!("\"{}\"", self.pick(&WORDS))),
            1 => self.pick(
                &[("true", "false"), ("false", "true"), ("\"name\":\"", "\"name\":\"x")]
                    .map(|(from, to)| (from.into(), to.into())),
            ),
            _ => {
                let Some(start) = json[at..].find(|char: char| char.is_ascii_digit()).map(|found| at + found) else {
                    return;
                };
                let end = start + json[start..].bytes().take_while(u8::is_ascii_digit).count();
                return json.replace_range(start..end, &self.below(120).to_string());
            }
        };
        if let Some(start) = json[at..].find(&from).map(|found| at + found) {
            json.replace_range(start..start + from.len(), &to);
        }
    }
}

pub struct Forger {
    script: Script,
    good: Vec<u8>,
}

const PATIENCE: Duration = Duration::from_secs(20);

impl Forger {
    pub fn new() -> Self {
        let mut engine = Engine::new();
        world::bind(&mut engine).pool(Pool::new(1)).tier(Tier::Interpreter);
        let mut script = world::after(&engine, 5, Limits::new().memory_cap(16 << 20));
        Self { good: script.save().unwrap(), script }
    }

    /// Tells whether the forgery was accepted.
    pub fn check(&mut self, choices: &[u8]) -> bool {
        let described = HEADER + u64::from_le_bytes(self.good[24..HEADER].try_into().unwrap()) as usize;
        let mut json = String::from_utf8(self.good[HEADER..described].into()).unwrap();
        let (mut body, mut choices) = (self.good[described..self.good.len() - 8].to_vec(), Choices(choices.iter()));
        while choices.0.len() > 0 {
            if choices.below(3) == 0 { choices.change_description(&mut json) } else { choices.change_body(&mut body) }
        }
        let lengths = [HEADER + json.len() + body.len() + 8, json.len()].map(|length| (length as u64).to_le_bytes());
        let mut forged = [&self.good[..16], lengths.as_flattened(), json.as_bytes(), &body].concat();
        forged.extend(xxhash_rust::xxh3::xxh3_64(&forged).to_le_bytes());

        let script = &mut self.script;
        let before = script.hash().unwrap();
        if script.load(&forged).is_err() {
            assert_eq!(script.hash().unwrap(), before);
            return false;
        }
        let step = script.function::<(), String>("step").unwrap();
        // A forged state may never end its step. Nothing that must succeed has a deadline.
        script.set_timeout(PATIENCE);
        for _ in 0..3 {
            _ = step.call(script, ());
        }
        script.set_timeout(Duration::MAX);
        // What it has become is a state like any other.
        let (hash, bytes) = (script.hash().unwrap(), script.save().unwrap());
        script.load(&bytes).unwrap();
        assert_eq!(script.hash().unwrap(), hash);
        _ = script.finish();
        script.load(&self.good).unwrap();
        true
    }
}
