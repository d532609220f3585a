// Lays out paragraphs for a text box: wraps the words, pads each line to the full width, and numbers the pages.
const BOOKS: usize = 250;
const PAGE_LINES: usize = 24;
const SYLLABLES: [&str; 12] = ["an", "dor", "el", "ith", "ka", "lo", "mur", "o", "ren", "sha", "tu", "vim"];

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

fn make_paragraph(dice: &mut Dice) -> String {
    let mut words = Vec::new();
    for _ in 0..30 + dice.roll(90) {
        let word: String = (0..1 + dice.roll(3)).map(|_| dice.pick(&SYLLABLES)).collect();
        words.push(if dice.roll(9) == 0 { word + "," } else { word });
    }
    let text = words.join(" ");
    text[..1].to_uppercase() + &text[1..] + "."
}

fn spread(words: &[&str], letters: usize, width: usize) -> String {
    let (gaps, spaces) = (words.len() - 1, width - letters);
    let mut line = words[0].to_string();
    for (i, word) in words[1..].iter().enumerate() {
        line.extend(std::iter::repeat_n(' ', spaces / gaps + usize::from(i < spaces % gaps)));
        line += word;
    }
    line
}

fn wrap(paragraph: &str, width: usize) -> Vec<String> {
    let (mut lines, mut words, mut letters) = (Vec::new(), Vec::new(), 0);
    for word in paragraph.split_whitespace() {
        if letters + words.len() + word.len() > width {
            lines.push(spread(&words, letters, width));
            words.clear();
            letters = 0;
        }
        words.push(word);
        letters += word.len();
    }
    lines.push(words.join(" "));
    lines
}

fn paginate(lines: &[String]) -> Vec<String> {
    lines
        .chunks(PAGE_LINES)
        .zip(1..)
        .map(|(part, number)| format!("{}\n{:>30}", part.join("\n"), format!("- {number} -")))
        .collect()
}

fn main() {
    let mut dice = Dice(31);
    let mut checksum = 0;
    for _ in 0..BOOKS {
        let paragraphs: Vec<String> = (0..40).map(|_| make_paragraph(&mut dice)).collect();
        for width in [32, 48, 72] {
            let mut lines = Vec::new();
            for paragraph in &paragraphs {
                lines.extend(wrap(paragraph, width));
                lines.push(String::new());
            }
            for page in paginate(&lines) {
                checksum = (checksum * 31 + page.len() + usize::from(page.as_bytes()[page.len() / 2])) % 1000000007;
            }
        }
    }
    println!("{checksum}");
}
