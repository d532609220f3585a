// Compiles the globs of an ignore file, and sums by folder the sizes of the project's files that are kept.
use std::collections::HashMap;

struct Rng(usize);

impl Rng {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const FOLDERS: [&str; 8] = ["src", "art", "build", "cache", "levels", "sound", "docs", "tools"];
const STEMS: [&str; 6] = ["hero", "test_map", "boss", "menu", "tile", "intro"];
const ENDINGS: [&str; 7] = ["png", "lua", "tmp", "ogg", "bak", "json", "o"];
const IGNORE_FILE: &str = "**.tmp **.bak build/** !build/*/*.json **/cache/*.o art/**/tile[0-4]*.png \
    **/test_*.lua !tools/**.lua sound/*/intro?.ogg docs/*[5-9].* !**/boss1?.*";

enum Part { Literal(Vec<u8>), One, Between(u8, u8), Star, DeepStar }
struct Rule { parts: Vec<Part>, keeps: bool }

fn compile(glob: &str) -> Rule {
    let keeps = glob.starts_with('!');
    let mut rest = &glob.as_bytes()[usize::from(keeps)..];
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let (part, length) = match *rest {
            [b'*', b'*', ..] => (Part::DeepStar, 2),
            [b'*', ..] => (Part::Star, 1),
            [b'?', ..] => (Part::One, 1),
            [b'[', low, _, high, ..] => (Part::Between(low, high), 5),
            _ => {
                let length = rest.iter().take_while(|c| !b"*?[".contains(c)).count();
                (Part::Literal(rest[..length].to_vec()), length)
            }
        };
        parts.push(part);
        rest = &rest[length..];
    }
    Rule { parts, keeps }
}

fn matches(parts: &[Part], path: &[u8]) -> bool {
    let Some((part, rest)) = parts.split_first() else { return path.is_empty() };
    match part {
        Part::Literal(text) => path.starts_with(text) && matches(rest, &path[text.len()..]),
        Part::One => path.first().is_some_and(|&c| c != b'/') && matches(rest, &path[1..]),
        Part::Between(low, high) => path.first().is_some_and(|c| c >= low && c <= high) && matches(rest, &path[1..]),
        Part::Star | Part::DeepStar => {
            let is_deep = matches!(part, Part::DeepStar);
            for end in 0..=path.len() {
                if matches(rest, &path[end..]) {
                    return true;
                }
                if !is_deep && path.get(end) == Some(&b'/') {
                    break;
                }
            }
            false
        }
    }
}

fn main() {
    let mut rng = Rng(83);
    let rules: Vec<Rule> = IGNORE_FILE.split_whitespace().map(compile).collect();
    let mut sizes: HashMap<String, usize> = HashMap::new();
    for _ in 0..155000 {
        let folders: Vec<&str> = (0..1 + rng.roll(3)).map(|_| FOLDERS[rng.roll(8)]).collect();
        let folder = folders.join("/");
        let path = format!("{folder}/{}{}.{}", STEMS[rng.roll(6)], rng.roll(30), ENDINGS[rng.roll(7)]);
        let mut is_kept = true;
        for rule in &rules {
            if matches(&rule.parts, path.as_bytes()) {
                is_kept = rule.keeps;
            }
        }
        if is_kept {
            *sizes.entry(folder).or_default() += rng.roll(5000);
        }
    }
    let mut names: Vec<&String> = sizes.keys().collect();
    names.sort();
    println!("{}", names.iter().fold(0, |checksum, &name| (checksum * 31 + sizes[name]) % 1000000007));
}
