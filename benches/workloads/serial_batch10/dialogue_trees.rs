// Plays through a branching dialogue, whose choices test and change the story's flags, and keeps the transcripts.
use std::collections::{HashMap, HashSet};

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Default)]
struct Choice<'a> {
    text: &'a str,
    target: &'a str,
    needs: Option<&'a str>,
    gives: Option<&'a str>,
}
#[derive(Default)]
struct Scene<'a> {
    lines: Vec<&'a str>,
    choices: Vec<Choice<'a>>,
}

const TOPICS: [&str; 8] = ["sword", "debt", "map", "oath", "ring", "rumour", "key", "letter"];
const SPEAKERS: [&str; 4] = ["Smith", "Guard", "Witch", "Mayor"];
fn topic(dice: &mut Dice) -> &'static str {
    TOPICS[dice.roll(TOPICS.len())]
}

fn write_story(scenes: usize, dice: &mut Dice) -> String {
    let mut text = String::new();
    for i in 0..scenes {
        text += &format!("== scene_{i}\n");
        for _ in 0..=dice.roll(3) {
            text += &format!("{}: What of the {}, @hero?\n", SPEAKERS[dice.roll(4)], topic(dice));
        }
        for n in (0..=1 + dice.roll(3)).rev() {
            text += &format!("* Ask about the {} | to scene_{}", topic(dice), dice.roll(scenes));
            if n > 0 {
                text += &format!(" | needs {}", topic(dice));
            }
            if dice.roll(2) == 0 {
                text += &format!(" | gives {}", topic(dice));
            }
            text.push('\n');
        }
    }
    text
}

fn parse(text: &str) -> HashMap<&str, Scene<'_>> {
    let mut scenes: HashMap<_, Scene> = HashMap::new();
    let mut current = "";
    for line in text.lines() {
        if let Some(name) = line.strip_prefix("== ") {
            current = name;
        } else if let Some(rest) = line.strip_prefix("* ") {
            let mut parts = rest.split(" | ");
            let mut choice = Choice { text: parts.next().unwrap(), ..Choice::default() };
            for part in parts {
                match part.split_once(' ') {
                    Some(("to", name)) => choice.target = name,
                    Some(("needs", name)) => choice.needs = Some(name),
                    Some(("gives", name)) => choice.gives = Some(name),
                    _ => {}
                }
            }
            scenes.entry(current).or_default().choices.push(choice);
        } else {
            scenes.entry(current).or_default().lines.push(line);
        }
    }
    scenes
}

fn main() {
    let mut dice = Dice(2024);
    let (mut written, mut explored, mut kept) = (0, 0, 0);
    for _ in 0..20 {
        let text = write_story(300, &mut dice);
        let scenes = parse(&text);
        for player in 0..300 {
            let hero = format!("Hero{player}");
            let mut flags: HashMap<&str, i64> = HashMap::new();
            let mut seen = HashSet::new();
            let mut transcript = Vec::new();
            let mut at = "scene_0";
            for _ in 0..80 {
                let scene = &scenes[at];
                if seen.insert(at) {
                    transcript.extend(scene.lines.iter().map(|line| line.replace("@hero", &hero)));
                }
                let is_set = |flag| flags.get(flag).is_some_and(|&count| count > 0);
                let open: Vec<_> = scene.choices.iter().filter(|choice| choice.needs.is_none_or(is_set)).collect();
                let picked = open[dice.roll(open.len())];
                if let Some(flag) = picked.needs {
                    *flags.entry(flag).or_default() -= 1;
                }
                if let Some(flag) = picked.gives {
                    *flags.entry(flag).or_default() += 1;
                }
                transcript.push(format!("{hero}: {}", picked.text));
                at = picked.target;
            }
            written += transcript.join("\n").len();
            explored += seen.len();
            kept += flags.values().sum::<i64>();
        }
    }
    println!("{written} {explored} {kept}");
}
