// Runs the cooks of a restaurant game as coroutines, who take tickets, queue for stations and earn tips by speed.
use std::collections::{HashMap, VecDeque};

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

type Step = (&'static str, usize);
struct Ticket {
    steps: &'static [Step],
    placed: usize,
}
#[derive(Default)]
struct Kitchen {
    free: HashMap<&'static str, usize>,
    tickets: VecDeque<Ticket>,
    tips: usize,
    waited: usize,
}
struct Cook {
    kitchen: usize,
    ticket: Option<Ticket>,
    ticks_left: usize,
}

const RECIPES: [&[Step]; 4] = [
    &[("board", 4), ("stove", 9), ("pass", 1)],
    &[("board", 2), ("grill", 7), ("board", 2), ("pass", 1)],
    &[("sink", 3), ("board", 5), ("pass", 1)],
    &[("board", 5), ("stove", 3), ("oven", 12), ("pass", 2)],
];

impl Cook {
    fn work(&mut self, kitchen: &mut Kitchen, dice: &mut Dice, now: usize) {
        if let Some(ticket) = &mut self.ticket
            && self.ticks_left > 0
        {
            self.ticks_left -= 1;
            if self.ticks_left > 0 {
                return;
            }
            *kitchen.free.get_mut(ticket.steps[0].0).unwrap() += 1;
            ticket.steps = &ticket.steps[1..];
            if ticket.steps.is_empty() {
                kitchen.tips += 60usize.saturating_sub(now - ticket.placed);
                self.ticket = None;
            }
        }
        self.ticket = self.ticket.take().or_else(|| kitchen.tickets.pop_front());
        let Some(ticket) = &self.ticket else { return };
        let (station, ticks) = ticket.steps[0];
        match kitchen.free.get_mut(station).unwrap() {
            0 => kitchen.waited += 1,
            free => {
                *free -= 1;
                self.ticks_left = ticks + dice.roll(3);
            }
        }
    }
}

fn main() {
    let (mut dice, mut kitchens, mut cooks) = (Dice(2024), Vec::new(), Vec::new());
    for i in 0..40 {
        let free = [("board", 2), ("stove", 1 + i % 2), ("grill", 1), ("sink", 1), ("oven", 1), ("pass", 1)].into();
        kitchens.push(Kitchen { free, ..Kitchen::default() });
        cooks.extend((0..4 + i % 3).map(|_| Cook { kitchen: i, ticket: None, ticks_left: 0 }));
    }
    let mut turned_away = 0;
    for now in 0..30000 {
        for kitchen in &mut kitchens {
            if dice.roll(5) != 0 {
                continue;
            }
            if kitchen.tickets.len() < 8 {
                kitchen.tickets.push_back(Ticket { steps: RECIPES[dice.roll(4)], placed: now });
            } else {
                turned_away += 1;
            }
        }
        for cook in &mut cooks {
            cook.work(&mut kitchens[cook.kitchen], &mut dice, now);
        }
    }
    let tips: usize = kitchens.iter().map(|kitchen| kitchen.tips).sum();
    println!("{tips} {} {turned_away}", kitchens.iter().map(|kitchen| kitchen.waited).sum::<usize>());
}
