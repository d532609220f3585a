// Assembles the programs of a toy console in two passes: finds the labels, then encodes each line or reports it.
use std::collections::HashMap;
use std::fmt::Write;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

const NAMES: [&str; 8] = ["load", "store", "add", "sub", "cmp", "jump", "call", "push"];

fn make_source(dice: &mut Dice) -> Result<String, std::fmt::Error> {
    let mut source = String::new();
    for i in 0..400 {
        if i % 10 == 0 {
            writeln!(source, "part_{}:", i / 10)?;
        }
        write!(source, "    {} r{}", NAMES[dice.roll(8)], dice.roll(8))?;
        match dice.roll(4) {
            0 => write!(source, ", r{}", dice.roll(8))?,
            1 => write!(source, ", #{}", dice.roll(270))?,
            2 => write!(source, ", part_{}", dice.roll(42))?,
            _ => {}
        }
        source += if dice.roll(5) == 0 { " ; keep this\n" } else { "\n" };
    }
    Ok(source)
}

struct Statement<'a> {
    line: usize,
    name: &'a str,
    operands: Vec<&'a str>,
}

fn encode(operand: &str, labels: &HashMap<&str, usize>) -> Result<usize, String> {
    if let Some(digits) = operand.strip_prefix('#') {
        let number: usize = digits.parse().unwrap();
        return if number > 255 { Err(format!("{number} does not fit in a byte")) } else { Ok(0x100 + number) };
    }
    if let Some(digits) = operand.strip_prefix('r') {
        return Ok(digits.parse().unwrap());
    }
    labels.get(operand).map(|address| 0x8000 + address).ok_or_else(|| format!("no label {operand}"))
}

fn assemble(source: &str, opcodes: &HashMap<&str, usize>) -> (Vec<usize>, Vec<String>) {
    let (mut labels, mut statements, mut address) = (HashMap::new(), Vec::new(), 0);
    for (index, line) in source.lines().enumerate() {
        let code = line.split(';').next().unwrap().trim();
        if let Some(label) = code.strip_suffix(':') {
            labels.insert(label, address);
            continue;
        }
        let (name, rest) = code.split_once(' ').unwrap();
        let operands: Vec<&str> = rest.split(',').map(str::trim).collect();
        address += 1 + operands.len();
        statements.push(Statement { line: index + 1, name, operands });
    }
    let (mut words, mut errors) = (Vec::new(), Vec::new());
    for statement in &statements {
        words.push(opcodes[statement.name] * 4 + statement.operands.len());
        for operand in &statement.operands {
            match encode(operand, &labels) {
                Ok(word) => words.push(word),
                Err(problem) => {
                    errors.push(format!("line {}: {problem}", statement.line));
                    break;
                }
            }
        }
    }
    (words, errors)
}

fn main() {
    let opcodes = NAMES.into_iter().zip(1..).collect();
    let (mut dice, mut digest, mut report) = (Dice(2024), 0, 0);
    for _ in 0..1000 {
        let (words, errors) = assemble(&make_source(&mut dice).unwrap(), &opcodes);
        digest = words.iter().fold(digest, |digest, word| (digest * 31 + word) % 1_000_000_007);
        report += errors.join("\n").len();
    }
    println!("{digest} {report}");
}
