// Ages the noble families of a realm through births and deaths, and passes each title to the nearest living heir.
use std::collections::HashMap;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const NAMES: [&str; 8] = ["Aldric", "Berta", "Cedric", "Edith", "Godwin", "Hilda", "Osric", "Maud"];

struct Person {
    name: &'static str,
    born: i64,
    parent: Option<usize>,
    children: Vec<usize>,
    is_alive: bool,
}
struct Title {
    land: String,
    holder: usize,
    reigns: HashMap<&'static str, usize>,
}

impl Person {
    fn new(born: i64, parent: Option<usize>, dice: &mut Dice) -> Person {
        Person { name: NAMES[dice.roll(8)], born, parent, children: Vec::new(), is_alive: true }
    }
}

fn adult_descendant(people: &[Person], person: usize, skipped: Option<usize>, year: i64) -> Option<usize> {
    people[person].children.iter().filter(|&&child| Some(child) != skipped).find_map(|&child| {
        let is_fit = people[child].is_alive && year - people[child].born >= 16;
        if is_fit { Some(child) } else { adult_descendant(people, child, None, year) }
    })
}

fn find_heir(people: &[Person], late: usize, year: i64) -> Option<usize> {
    let (mut elder, mut searched) = (late, None);
    loop {
        if let Some(heir) = adult_descendant(people, elder, searched, year) {
            return Some(heir);
        }
        (elder, searched) = (people[elder].parent?, Some(elder));
    }
}

fn main() {
    let mut dice = Dice(2024);
    let (mut successions, mut extinctions, mut written) = (0, 0, 0);
    for _ in 0..36 {
        let mut people: Vec<_> = (0..80).map(|_| Person::new(-20, None, &mut dice)).collect();
        let mut titles: Vec<_> =
            (0..80).map(|i| Title { land: format!("County {i}"), holder: i, reigns: HashMap::new() }).collect();
        let mut living: Vec<_> = (0..80).collect();
        let mut chronicle = Vec::new();
        for year in 0..500 {
            let first_newborn = people.len();
            for &person in &living {
                let age = year - people[person].born;
                if (18..45).contains(&age) && dice.roll(living.len()) < 25 {
                    let child = people.len();
                    people.push(Person::new(year, Some(person), &mut dice));
                    people[person].children.push(child);
                }
                if dice.roll(1000) < if age < 50 { 8 } else { 80 } {
                    people[person].is_alive = false;
                }
            }
            living.retain(|&person| people[person].is_alive);
            living.extend(first_newborn..people.len());
            for title in &mut titles {
                if people[title.holder].is_alive {
                    continue;
                }
                let heir = find_heir(&people, title.holder, year);
                if heir.is_some() {
                    successions += 1;
                } else {
                    extinctions += 1;
                }
                title.holder = heir.unwrap_or_else(|| living[dice.roll(living.len())]);
                let name = people[title.holder].name;
                let number = title.reigns.entry(name).or_default();
                *number += 1;
                chronicle.push(format!("{year}: {name} {number} takes {}", title.land));
            }
        }
        written += chronicle.join("\n").len();
    }
    println!("{successions} {extinctions} {written}");
}
