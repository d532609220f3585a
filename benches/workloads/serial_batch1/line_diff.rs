// Compares each revision of a file with the one before, by their longest common subsequence, and writes a patch.
use std::fmt::Write;

const REVISIONS: usize = 3000;
const NAMES: [&str; 6] = ["speed", "health", "armour", "range", "cost", "weight"];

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

enum Edit<'a> {
    Keep,
    Add(&'a str),
    Drop(&'a str),
}

fn make_line(dice: &mut Dice) -> String {
    format!("    unit.{} = {};", dice.pick(&NAMES), dice.roll(50))
}

fn revise(lines: &[String], dice: &mut Dice) -> Vec<String> {
    let mut revised = lines.to_vec();
    for _ in 0..6 {
        revised.remove(dice.roll(revised.len() as i64) as usize);
        let at = dice.roll(revised.len() as i64) as usize;
        revised.insert(at, make_line(dice));
    }
    revised
}

fn diff<'a>(before: &'a [String], after: &'a [String]) -> Vec<Edit<'a>> {
    let (n, m) = (before.len(), after.len());
    let mut common = vec![vec![0usize; m + 1]; n + 1];
    for i in (0..n).rev() {
        for j in (0..m).rev() {
            common[i][j] =
                if before[i] == after[j] { common[i + 1][j + 1] + 1 } else { common[i + 1][j].max(common[i][j + 1]) };
        }
    }
    let mut edits = Vec::new();
    let (mut i, mut j) = (0, 0);
    while i < n || j < m {
        if i < n && j < m && before[i] == after[j] {
            edits.push(Edit::Keep);
            i += 1;
            j += 1;
        } else if j == m || (i < n && common[i + 1][j] >= common[i][j + 1]) {
            edits.push(Edit::Drop(&before[i]));
            i += 1;
        } else {
            edits.push(Edit::Add(&after[j]));
            j += 1;
        }
    }
    edits
}

fn patch(edits: &[Edit]) -> String {
    let mut text = String::new();
    let mut number = 1;
    for edit in edits {
        match edit {
            Edit::Keep => number += 1,
            Edit::Add(line) => {
                writeln!(text, "{number}+{line}").unwrap();
                number += 1;
            }
            Edit::Drop(line) => writeln!(text, "{number}-{line}").unwrap(),
        }
    }
    text
}

fn main() {
    let mut dice = Dice(67);
    let mut file: Vec<String> = (0..150).map(|_| make_line(&mut dice)).collect();
    let mut checksum = 0;
    for _ in 0..REVISIONS {
        let revised = revise(&file, &mut dice);
        for c in patch(&diff(&file, &revised)).bytes() {
            checksum = (checksum * 31 + i64::from(c)) % 1000000007;
        }
        file = revised;
    }
    println!("{checksum}");
}
