// Sends downloads over a network that drops and delays packets, with a state machine for each that resends losses.
use std::collections::HashMap;

struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

enum Packet {
    Data { number: usize, payload: usize },
    Ack(usize),
}

#[derive(Default)]
struct Link {
    arrivals: HashMap<usize, Vec<Packet>>,
    now: usize,
    sent: usize,
}

impl Link {
    fn send(&mut self, packet: Packet, rng: &mut Rng) {
        self.sent += 1;
        if rng.below(100) >= 12 {
            self.arrivals.entry(self.now + 2 + rng.below(5)).or_default().push(packet);
        }
    }
}

#[derive(Default)]
struct Download {
    link: Link,
    resend_at: Vec<usize>,
    is_acked: Vec<bool>,
    early: HashMap<usize, usize>,
    oldest: usize,
    expected: usize,
    hash: usize,
}

impl Download {
    fn new(length: usize) -> Self {
        Download { resend_at: vec![0; length], is_acked: vec![false; length], ..Default::default() }
    }

    fn step(&mut self, rng: &mut Rng) -> bool {
        let (length, link) = (self.is_acked.len(), &mut self.link);
        if self.oldest == length {
            return false;
        }
        for number in self.oldest..length.min(self.oldest + 16) {
            if !self.is_acked[number] && self.resend_at[number] <= link.now {
                link.send(Packet::Data { number, payload: (number * 37 + length) % 256 }, rng);
                self.resend_at[number] = link.now + 12;
            }
        }
        for packet in link.arrivals.remove(&link.now).unwrap_or_default() {
            match packet {
                Packet::Data { number, payload } => {
                    if number >= self.expected {
                        self.early.insert(number, payload);
                    }
                    link.send(Packet::Ack(number), rng);
                }
                Packet::Ack(number) => self.is_acked[number] = true,
            }
        }
        while let Some(payload) = self.early.remove(&self.expected) {
            self.hash = (self.hash * 31 + payload) % 1000003;
            self.expected += 1;
        }
        while self.oldest < length && self.is_acked[self.oldest] {
            self.oldest += 1;
        }
        link.now += 1;
        true
    }
}

fn main() {
    let mut rng = Rng(2024);
    let mut slots: Vec<Download> = (0..64).map(|_| Download::new(50 + rng.below(400))).collect();
    let (mut finished, mut packets, mut digest) = (0, 0, 0);
    for _ in 0..13000 {
        for slot in &mut slots {
            if !slot.step(&mut rng) {
                finished += 1;
                packets += slot.link.sent;
                digest += slot.hash;
                *slot = Download::new(50 + rng.below(400));
            }
        }
    }
    println!("{finished} {packets} {digest}");
}
