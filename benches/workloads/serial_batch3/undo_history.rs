// Edits documents in a text editor, where each edit is a command that gives its own inverse, for undo and redo.
const DOCUMENTS: usize = 2000;
const WORDS: [&str; 9] = ["if ", "player", ".health", " = ", "0", "; ", "spawn(", ")", "return "];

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

enum Edit {
    Insert { row: usize, column: usize, text: String },
    Erase { row: usize, column: usize, count: usize },
    Split { row: usize, column: usize },
    Join { row: usize },
}

struct Editor { lines: Vec<String>, undos: Vec<Edit>, redos: Vec<Edit> }

impl Editor {
    fn apply(&mut self, edit: Edit) -> Edit {
        let lines = &mut self.lines;
        match edit {
            Edit::Insert { row, column, text } => {
                lines[row].insert_str(column, &text);
                Edit::Erase { row, column, count: text.len() }
            }
            Edit::Erase { row, column, count } => {
                let end = lines[row].len().min(column + count);
                Edit::Insert { row, column, text: lines[row].drain(column..end).collect() }
            }
            Edit::Split { row, column } => {
                let rest = lines[row].split_off(column);
                lines.insert(row + 1, rest);
                Edit::Join { row }
            }
            Edit::Join { row } => {
                let column = lines[row].len();
                let below = lines.remove(row + 1);
                lines[row] += &below;
                Edit::Split { row, column }
            }
        }
    }

    fn perform(&mut self, edit: Edit) {
        let inverse = self.apply(edit);
        self.undos.push(inverse);
        self.redos.clear();
    }

    fn undo(&mut self) {
        if let Some(edit) = self.undos.pop() {
            let inverse = self.apply(edit);
            self.redos.push(inverse);
        }
    }

    fn redo(&mut self) {
        if let Some(edit) = self.redos.pop() {
            let inverse = self.apply(edit);
            self.undos.push(inverse);
        }
    }
}

fn main() {
    let mut dice = Dice(73);
    let mut checksum = 0;
    for _ in 0..DOCUMENTS {
        let mut editor = Editor { lines: vec!["// notes".to_string()], undos: Vec::new(), redos: Vec::new() };
        for _ in 0..1000 {
            let row = dice.roll(editor.lines.len() as i64) as usize;
            let column = dice.roll(editor.lines[row].len() as i64 + 1) as usize;
            match dice.roll(20) {
                0..11 => editor.perform(Edit::Insert { row, column, text: dice.pick(&WORDS).to_string() }),
                11..14 => editor.perform(Edit::Erase { row, column, count: 1 + dice.roll(6) as usize }),
                14..16 => editor.perform(Edit::Split { row, column }),
                16 if row + 1 < editor.lines.len() => editor.perform(Edit::Join { row }),
                16 => {}
                _ => {
                    for _ in 0..1 + dice.roll(4) { editor.undo(); }
                    for _ in 0..dice.roll(4) { editor.redo(); }
                }
            }
        }
        for c in editor.lines.join("\n").bytes() { checksum = (checksum * 31 + i64::from(c)) % 1000000007; }
    }
    println!("{checksum}");
}
