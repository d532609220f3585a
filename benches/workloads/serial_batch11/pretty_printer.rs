// Prints nested calls at several page widths: a group stays on one line if it fits, and is broken and indented if not.
use std::borrow::Cow;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

enum Doc {
    Text(Cow<'static, str>),
    Line(&'static str),
    Indent(Vec<Doc>),
    Group(Vec<Doc>),
}

const FUNCTIONS: [&str; 6] = ["spawn", "lerp", "play_sound", "find_nearest", "clamp", "with_timeout"];
const VARIABLES: [&str; 6] = ["player", "dt", "target.position", "volume", "self.health", "origin"];

fn expression(depth: usize, dice: &mut Dice) -> Doc {
    if depth == 0 || dice.roll(4) == 0 {
        return Doc::Text(if dice.roll(3) == 0 {
            dice.roll(1000).to_string().into()
        } else {
            VARIABLES[dice.roll(6)].into()
        });
    }
    let (opening, closing) =
        if dice.roll(4) == 0 { ("[".into(), "]") } else { (format!("{}(", FUNCTIONS[dice.roll(6)]).into(), ")") };
    let mut inner = vec![Doc::Line(""), expression(depth - 1, dice)];
    for _ in 0..dice.roll(4) {
        inner.extend([Doc::Text(",".into()), Doc::Line(" "), expression(depth - 1, dice)]);
    }
    Doc::Group(vec![Doc::Text(opening), Doc::Indent(inner), Doc::Line(""), Doc::Text(closing.into())])
}

/// The room that is left after the parts are put on one line, if they fit.
fn room_after(parts: &[Doc], room: usize) -> Option<usize> {
    parts.iter().try_fold(room, |room, part| match part {
        Doc::Text(content) => room.checked_sub(content.len()),
        Doc::Line(flat) => room.checked_sub(flat.len()),
        Doc::Indent(inner) | Doc::Group(inner) => room_after(inner, room),
    })
}

#[derive(Default)]
struct Printer {
    width: usize,
    out: String,
    column: usize,
    breaks: usize,
}

impl Printer {
    fn write(&mut self, text: &str) {
        self.out += text;
        self.column += text.len();
    }

    fn render(&mut self, doc: &Doc, margin: usize, is_flat: bool) {
        match doc {
            Doc::Text(content) => self.write(content),
            Doc::Line(flat) if is_flat => self.write(flat),
            Doc::Line(_) => {
                self.out.push('\n');
                self.out.extend(std::iter::repeat_n(' ', margin));
                self.column = margin;
                self.breaks += 1;
            }
            Doc::Indent(parts) => {
                for part in parts {
                    self.render(part, margin + 4, is_flat);
                }
            }
            Doc::Group(parts) => {
                let fits = is_flat || room_after(parts, self.width.saturating_sub(self.column)).is_some();
                for part in parts {
                    self.render(part, margin, fits);
                }
            }
        }
    }
}

fn main() {
    let mut dice = Dice(2024);
    let (mut written, mut breaks) = (0, 0);
    for _ in 0..4000 {
        let doc = expression(5, &mut dice);
        for width in [40, 80, 120] {
            let mut printer = Printer { width, ..Printer::default() };
            printer.render(&doc, 0, false);
            written += printer.out.len();
            breaks += printer.breaks;
        }
    }
    println!("{written} {breaks}");
}
