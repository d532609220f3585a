// Runs trains over a one-way railway, where each waits at a signal until the block ahead is free.
struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, Copy)]
enum Activity {
    Running,
    Held,
    Boarding,
}
struct Block {
    length: usize,
    is_station: bool,
    is_taken: bool,
    waiting: usize,
    exits: Vec<usize>,
}
struct Train {
    speed: usize,
    seats: usize,
    aboard: usize,
    delivered: usize,
    at: usize,
    activity: Activity,
    ticks_left: usize,
}

impl Train {
    fn drive(&mut self, blocks: &mut [Block], dice: &mut Dice) -> Activity {
        if self.ticks_left == 0 {
            let block = &mut blocks[self.at];
            if matches!(self.activity, Activity::Running) && block.is_station {
                let leaving = dice.roll(self.aboard + 1);
                let joining = block.waiting.min(self.seats - self.aboard + leaving);
                self.aboard = self.aboard + joining - leaving;
                self.delivered += leaving;
                block.waiting -= joining;
                (self.activity, self.ticks_left) = (Activity::Boarding, (leaving + joining) / 16 + 1);
            } else if let Some(&ahead) = blocks[self.at].exits.iter().find(|&&exit| !blocks[exit].is_taken) {
                blocks[self.at].is_taken = false;
                blocks[ahead].is_taken = true;
                self.at = ahead;
                (self.activity, self.ticks_left) = (Activity::Running, blocks[ahead].length.div_ceil(self.speed));
            } else {
                (self.activity, self.ticks_left) = (Activity::Held, 1);
            }
        }
        self.ticks_left -= 1;
        self.activity
    }
}

fn main() {
    let mut dice = Dice(2024);
    let mut blocks = Vec::new();
    for i in 0..3000 {
        let (length, is_station) = (200 + dice.roll(900), dice.roll(5) == 0);
        let mut exits = vec![(i + 1) % 3000];
        if dice.roll(3) == 0 {
            exits.push((i + 2 + dice.roll(20)) % 3000);
        }
        blocks.push(Block { length, is_station, is_taken: false, waiting: 0, exits });
    }
    let mut trains = Vec::new();
    for at in (0..3000).step_by(6) {
        let (speed, seats) = (60 + dice.roll(120), 100 + dice.roll(200));
        blocks[at].is_taken = true;
        let ticks_left = blocks[at].length.div_ceil(speed);
        trains.push(Train { speed, seats, aboard: 0, delivered: 0, at, activity: Activity::Running, ticks_left });
    }
    let mut spent = [0; 3];
    for _ in 0..15000 {
        for _ in 0..40 {
            let block = &mut blocks[dice.roll(3000)];
            if block.is_station {
                block.waiting += 20;
            }
        }
        for train in &mut trains {
            spent[train.drive(&mut blocks, &mut dice) as usize] += 1;
        }
    }
    let delivered: usize = trains.iter().map(|train| train.delivered).sum();
    println!("{} {} {} {delivered}", spent[0], spent[1], spent[2]);
}
