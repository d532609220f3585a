// Filters an editor's commands as each letter is typed: scores fuzzy matches, ranks them, and marks the best few.
use std::cmp::Reverse;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Command {
    title: String,
    lower: String,
    uses: i64,
}
struct Match {
    index: usize,
    score: i64,
    positions: Vec<usize>,
}

const VERBS: [&str; 9] = ["Open", "Close", "Toggle", "Rename", "Export", "Bake", "Select", "Align", "Reload"];
const KINDS: [&str; 7] = ["Active", "Hidden", "Linked", "Recent", "Parent", "Nested", "Shared"];
const NOUNS: [&str; 8] = ["Scene", "Layer", "Prefab", "Material", "Light Probe", "Timeline", "Nav Mesh", "Sprite"];

fn fuzzy_match(index: usize, command: &Command, query: &str) -> Option<Match> {
    let (mut score, mut positions, mut from) = (command.uses.min(5), Vec::new(), 0);
    for letter in query.chars() {
        let gap = command.lower[from..].find(letter)?;
        let at = from + gap;
        if command.title.as_bytes()[at].is_ascii_uppercase() {
            score += 8;
        }
        score += if gap == 0 { 5 } else { -(gap as i64) };
        positions.push(at);
        from = at + 1;
    }
    Some(Match { index, score, positions })
}

fn highlight(title: &str, positions: &[usize]) -> String {
    let (mut text, mut from) = (String::new(), 0);
    for &at in positions {
        text.extend([&title[from..at], "[", &title[at..=at], "]"]);
        from = at + 1;
    }
    text + &title[from..]
}

fn main() {
    let mut dice = Dice(2024);
    let mut commands = Vec::new();
    for verb in VERBS {
        for kind in KINDS {
            for noun in NOUNS {
                let title = format!("{verb} {kind} {noun}");
                commands.push(Command { lower: title.to_lowercase(), title, uses: 0 });
            }
        }
    }
    let (mut found, mut matched, mut shown) = (0, 0, 0);
    for _ in 0..700 {
        let wanted = dice.roll(commands.len());
        let typed: String = commands[wanted].lower.split(' ').map(|word| &word[..1 + dice.roll(3)]).collect();
        let mut matches = Vec::new();
        for length in 1..=typed.len() {
            let query = &typed[..length];
            matches.clear();
            matches.extend(commands.iter().enumerate().filter_map(|(i, command)| fuzzy_match(i, command, query)));
            matches.sort_by_key(|hit| (Reverse(hit.score), hit.index));
            matched += matches.len();
            for hit in matches.iter().take(8) {
                shown += highlight(&commands[hit.index].title, &hit.positions).len();
            }
        }
        if matches[0].index == wanted {
            found += 1;
        }
        commands[wanted].uses += 1;
    }
    println!("{found} {matched} {shown}");
}
