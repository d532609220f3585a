// Decodes a stream of text and ANSI escape codes onto the screen of a scrolling console, and digests what it shows.
struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const WIDTH: usize = 60;
const HEIGHT: usize = 20;
const BLANK: Cell = Cell { letter: b' ', colour: 37 };

enum Command {
    Put(u8),
    Newline,
    Colour(usize),
    Go(usize, usize),
    EraseLine,
}

#[derive(Clone, Copy)]
struct Cell {
    letter: u8,
    colour: usize,
}

fn decode(stream: &str) -> Vec<Command> {
    let bytes = stream.as_bytes();
    let (mut commands, mut i) = (Vec::new(), 0);
    while i < bytes.len() {
        commands.push(match bytes[i] {
            b'\n' => Command::Newline,
            0x1b => {
                let start = i + 2;
                i = start + bytes[start..].iter().position(u8::is_ascii_alphabetic).unwrap();
                let numbers: Vec<usize> = stream[start..i].split(';').map(|part| part.parse().unwrap_or(0)).collect();
                match bytes[i] {
                    b'm' => Command::Colour(numbers[0]),
                    b'H' => Command::Go(numbers[0] - 1, numbers[1] - 1),
                    _ => Command::EraseLine,
                }
            }
            letter => Command::Put(letter),
        });
        i += 1;
    }
    commands
}

struct Console {
    rows: Vec<Vec<Cell>>,
    row: usize,
    column: usize,
    colour: usize,
}

impl Console {
    fn line_feed(&mut self) {
        self.column = 0;
        if self.row < HEIGHT - 1 {
            self.row += 1;
        } else {
            self.rows.remove(0);
            self.rows.push(vec![BLANK; WIDTH]);
        }
    }

    fn apply(&mut self, command: Command) {
        match command {
            Command::Put(letter) => {
                if self.column == WIDTH {
                    self.line_feed();
                }
                self.rows[self.row][self.column] = Cell { letter, colour: self.colour };
                self.column += 1;
            }
            Command::Newline => self.line_feed(),
            Command::Colour(code) => self.colour = code,
            Command::Go(row, column) => (self.row, self.column) = (row, column),
            Command::EraseLine => self.rows[self.row][self.column..].fill(BLANK),
        }
    }
}

fn main() {
    let mut dice = Dice(1);
    let words = ["loading ", "level ", "ok ", "warning: ", "texture ", "missing ", "42% ", "done. "];
    let mut console = Console { rows: vec![vec![BLANK; WIDTH]; HEIGHT], row: 0, column: 0, colour: 37 };
    let mut checksum = 0;
    for _ in 0..1800 {
        let mut stream = String::new();
        for _ in 0..300 {
            match dice.roll(100) {
                0..70 => stream += words[dice.roll(words.len() as i64) as usize],
                70..82 => stream += "\n",
                82..95 => stream += &format!("\x1b[{}m", 30 + dice.roll(8)),
                95..97 => stream += &format!("\x1b[{};{}H", 1 + dice.roll(HEIGHT as i64), 1 + dice.roll(WIDTH as i64)),
                _ => stream += "\x1b[K",
            }
        }
        decode(&stream).into_iter().for_each(|command| console.apply(command));
        for cell in console.rows.iter().flatten() {
            checksum = (checksum * 31 + cell.letter as usize * cell.colour) % 1000000007;
        }
    }
    println!("{checksum}");
}
