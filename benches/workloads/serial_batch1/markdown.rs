// Turns pages of Markdown into HTML: headings, lists, paragraphs, emphasis, code and escapes.
const PAGES: usize = 7000;
const WORDS: [&str; 11] = ["the", "dragon", "sleeps", "under", "a", "mountain", "of", "gold", "R&D", "x<y", "quest"];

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

fn sentence(dice: &mut Dice, length: usize) -> String {
    let mut words = Vec::new();
    for _ in 0..length {
        let word = dice.pick(&WORDS);
        words.push(match dice.roll(12) {
            0 => format!("*{word}*"),
            1 => format!("`{word}`"),
            _ => word.to_string(),
        });
    }
    words.join(" ")
}

fn make_page(dice: &mut Dice) -> String {
    let mut page = String::new();
    for _ in 0..40 {
        match dice.roll(10) {
            0 => {
                page += &"#".repeat(1 + dice.roll(3) as usize);
                page += " ";
                page += &sentence(dice, 3);
            }
            1..4 => {
                page += "- ";
                page += &sentence(dice, 5);
            }
            4..8 => page += &sentence(dice, 10),
            _ => {}
        }
        page.push('\n');
    }
    page
}

fn render_spans(text: &str) -> String {
    let mut html = String::new();
    let (mut in_emphasis, mut in_code) = (false, false);
    for c in text.chars() {
        match c {
            '*' => {
                html += if in_emphasis { "</em>" } else { "<em>" };
                in_emphasis = !in_emphasis;
            }
            '`' => {
                html += if in_code { "</code>" } else { "<code>" };
                in_code = !in_code;
            }
            '&' => html += "&amp;",
            '<' => html += "&lt;",
            _ => html.push(c),
        }
    }
    html
}

fn render(page: &str) -> String {
    let mut html = Vec::new();
    let mut open_tag = None;
    let mut enter = |html: &mut Vec<String>, tag: Option<&'static str>| {
        if tag == open_tag {
            return;
        }
        if let Some(old) = open_tag {
            html.push(format!("</{old}>"));
        }
        if let Some(new) = tag {
            html.push(format!("<{new}>"));
        }
        open_tag = tag;
    };
    for line in page.lines() {
        if line.is_empty() {
            enter(&mut html, None);
        } else if line.starts_with('#') {
            enter(&mut html, None);
            let level = line.find(' ').unwrap();
            html.push(format!("<h{level}>{}</h{level}>", render_spans(&line[level + 1..])));
        } else if let Some(item) = line.strip_prefix("- ") {
            enter(&mut html, Some("ul"));
            html.push(format!("<li>{}</li>", render_spans(item)));
        } else {
            enter(&mut html, Some("p"));
            html.push(render_spans(line));
        }
    }
    enter(&mut html, None);
    html.join("\n")
}

fn main() {
    let mut dice = Dice(11);
    let mut checksum = 0;
    for _ in 0..PAGES {
        let html = render(&make_page(&mut dice));
        checksum = (checksum * 31 + html.len() * 7 + html.matches("<em>").count()) % 1000000007;
    }
    println!("{checksum}");
}
