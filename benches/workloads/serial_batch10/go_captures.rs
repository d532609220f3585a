// Plays random games of Go, where touching stones share one group that tracks its liberties until it is captured.
use std::collections::HashSet;
use std::mem;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const SIZE: usize = 13;
#[derive(Default)]
struct Group {
    player: usize,
    stones: Vec<usize>,
    liberties: HashSet<usize>,
}

fn neighbours(point: usize) -> Vec<usize> {
    let mut found = Vec::new();
    if point % SIZE > 0 {
        found.push(point - 1);
    }
    if point % SIZE < SIZE - 1 {
        found.push(point + 1);
    }
    if point >= SIZE {
        found.push(point - SIZE);
    }
    if point < SIZE * (SIZE - 1) {
        found.push(point + SIZE);
    }
    found
}

struct Board<'a> {
    around: &'a [Vec<usize>],
    groups: Vec<Group>,
    group_at: Vec<Option<usize>>,
    captured: [usize; 2],
}

impl Board<'_> {
    fn is_legal(&self, point: usize, player: usize) -> bool {
        let gives_room = |id: usize| (self.groups[id].player == player) == (self.groups[id].liberties.len() > 1);
        self.group_at[point].is_none()
            && self.around[point].iter().any(|&near| self.group_at[near].is_none_or(gives_room))
    }

    fn capture(&mut self, id: usize) {
        let group = mem::take(&mut self.groups[id]);
        self.captured[group.player] += group.stones.len();
        for &stone in &group.stones {
            self.group_at[stone] = None;
        }
        for &stone in &group.stones {
            for &near in &self.around[stone] {
                if let Some(other) = self.group_at[near] {
                    self.groups[other].liberties.insert(stone);
                }
            }
        }
    }

    fn merge(&mut self, mut a: usize, mut b: usize) -> usize {
        if self.groups[a].stones.len() < self.groups[b].stones.len() {
            mem::swap(&mut a, &mut b);
        }
        let smaller = mem::take(&mut self.groups[b]);
        for &stone in &smaller.stones {
            self.group_at[stone] = Some(a);
        }
        self.groups[a].stones.extend(smaller.stones);
        self.groups[a].liberties.extend(smaller.liberties);
        a
    }

    fn play(&mut self, point: usize, player: usize) {
        let mut own = self.groups.len();
        self.groups.push(Group { player, stones: vec![point], liberties: HashSet::new() });
        self.group_at[point] = Some(own);
        for &near in &self.around[point] {
            let Some(other) = self.group_at[near] else {
                self.groups[own].liberties.insert(near);
                continue;
            };
            self.groups[other].liberties.remove(&point);
            if self.groups[other].player != player {
                if self.groups[other].liberties.is_empty() {
                    self.capture(other);
                }
            } else if other != own {
                own = self.merge(other, own);
            }
        }
    }
}

fn main() {
    let mut dice = Dice(2024);
    let around: Vec<_> = (0..SIZE * SIZE).map(neighbours).collect();
    let (mut black_wins, mut captures, mut liberties) = (0, 0, 0);
    for _ in 0..1500 {
        let mut board =
            Board { around: &around, groups: Vec::new(), group_at: vec![None; SIZE * SIZE], captured: [0; 2] };
        let mut player = 0;
        for _ in 0..900 {
            let point = dice.roll(SIZE * SIZE);
            if board.is_legal(point, player) {
                board.play(point, player);
                player = 1 - player;
            }
        }
        if board.captured[1] > board.captured[0] {
            black_wins += 1;
        }
        captures += board.captured[0] + board.captured[1];
        liberties += board.group_at.iter().flatten().map(|&id| board.groups[id].liberties.len()).sum::<usize>();
    }
    println!("{black_wins} {captures} {liberties}");
}
