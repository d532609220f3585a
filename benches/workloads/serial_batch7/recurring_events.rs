// Expands the recurring meetings of calendars into dates, merges them in order of time, and counts the clashes.
use std::collections::HashSet;
use std::iter;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const MONTH_DAYS: [i64; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

enum Rule {
    Every(i64),
    Workdays,
    Monthly(i64),
}

impl Rule {
    fn following(&self, day: i64) -> i64 {
        match *self {
            Rule::Every(gap) => day + gap,
            Rule::Workdays if day % 7 >= 4 => day + 7 - day % 7,
            Rule::Workdays => day + 1,
            Rule::Monthly(date) => {
                let mut first = day - day % 365;
                for length in MONTH_DAYS {
                    if first + date > day {
                        break;
                    }
                    first += length;
                }
                first + date
            }
        }
    }
}

struct Meeting {
    start: i64,
    minutes: i64,
}

type Meetings<'a> = Box<dyn Iterator<Item = Meeting> + 'a>;

fn occurrences(rule: Rule, minute: i64, minutes: i64, holidays: &HashSet<i64>) -> Meetings<'_> {
    let days = iter::successors(Some(rule.following(0)), move |&day| Some(rule.following(day)));
    let open = days.take_while(|&day| day < 730).filter(|day| !holidays.contains(day));
    Box::new(open.map(move |day| Meeting { start: day * 1440 + minute, minutes }))
}

fn merged<'a>(left: Meetings<'a>, right: Meetings<'a>) -> Meetings<'a> {
    let (mut left, mut right) = (left.peekable(), right.peekable());
    Box::new(iter::from_fn(move || match (left.peek(), right.peek()) {
        (Some(a), Some(b)) if a.start <= b.start => left.next(),
        (_, None) => left.next(),
        _ => right.next(),
    }))
}

fn random_rule(dice: &mut Dice) -> Rule {
    match dice.roll(4) {
        0 => Rule::Workdays,
        1 => Rule::Monthly(dice.roll(28)),
        _ => Rule::Every(1 + dice.roll(14)),
    }
}

fn calendar<'a>(depth: i64, holidays: &'a HashSet<i64>, dice: &mut Dice) -> Meetings<'a> {
    if depth == 0 {
        return occurrences(random_rule(dice), 480 + 15 * dice.roll(36), 15 + 15 * dice.roll(6), holidays);
    }
    merged(calendar(depth - 1, holidays, dice), calendar(depth - 1, holidays, dice))
}

fn main() {
    let mut dice = Dice(1);
    let (mut clashes, mut booked) = (0, 0);
    for _ in 0..1000 {
        let holidays = (0..50).map(|_| dice.roll(730)).collect();
        let mut busy_until = 0;
        for meeting in calendar(2 + dice.roll(3), &holidays, &mut dice) {
            if meeting.start < busy_until {
                clashes += 1;
            } else {
                busy_until = meeting.start + meeting.minutes;
                booked += meeting.minutes;
            }
        }
    }
    println!("{clashes} {booked}");
}
