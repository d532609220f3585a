// Infers the types on the pins of a visual script by unification, and counts the wires that an editor would refuse.
struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

// A type names its parts, and what it is bound to, by their indexes in the script's list of types.
#[derive(Clone, Copy)]
enum Type {
    Unknown(Option<usize>),
    Number,
    Text,
    List(usize),
    Table(usize, usize),
}
use Type::{List, Number, Table, Text, Unknown};

fn resolve(types: &[Type], mut id: usize) -> usize {
    while let Unknown(Some(bound)) = types[id] {
        id = bound;
    }
    id
}

fn occurs(types: &[Type], unknown: usize, within: usize) -> bool {
    let id = resolve(types, within);
    match types[id] {
        List(item) => occurs(types, unknown, item),
        Table(key, value) => occurs(types, unknown, key) || occurs(types, unknown, value),
        _ => id == unknown,
    }
}

fn unify(types: &mut [Type], left: usize, right: usize, trail: &mut Vec<usize>) -> bool {
    let (a, b) = (resolve(types, left), resolve(types, right));
    let (a, b) = if let Unknown(_) = types[b] { (b, a) } else { (a, b) };
    match (types[a], types[b]) {
        _ if a == b => true,
        (Unknown(_), _) if !occurs(types, a, b) => {
            types[a] = Unknown(Some(b));
            trail.push(a);
            true
        }
        (Number, Number) | (Text, Text) => true,
        (List(x), List(y)) => unify(types, x, y, trail),
        (Table(k, v), Table(l, w)) => unify(types, k, l, trail) && unify(types, v, w, trail),
        _ => false,
    }
}

fn describe(types: &[Type], pin: usize) -> String {
    match types[resolve(types, pin)] {
        Unknown(_) => "?".into(),
        Number => "number".into(),
        Text => "text".into(),
        List(item) => format!("[{}]", describe(types, item)),
        Table(key, value) => format!("{{{}: {}}}", describe(types, key), describe(types, value)),
    }
}

fn random_node(types: &mut Vec<Type>, dice: &mut Dice) -> (Vec<usize>, usize) {
    let mut new = |kind| {
        types.push(kind);
        types.len() - 1
    };
    let (t, u) = (new(Unknown(None)), new(Unknown(None)));
    match dice.roll(7) {
        0 => (vec![new(Number), new(Number)], new(Number)),
        1 => (vec![t], new(Text)),
        2 => (vec![t, t], new(List(t))),
        3 => (vec![new(List(t)), new(Number)], t),
        4 => (vec![new(List(t)), new(List(u))], new(Table(t, u))),
        5 => (vec![new(Table(t, u)), t], u),
        _ => (vec![t, t], t),
    }
}

fn main() {
    let mut dice = Dice(1);
    let (mut checksum, mut refused) = (0, 0);
    for _ in 0..4000 {
        let mut types = Vec::new();
        let mut nodes = vec![random_node(&mut types, &mut dice)];
        while nodes.len() < 80 {
            let (inputs, output) = random_node(&mut types, &mut dice);
            for &input in &inputs {
                for _ in 0..4 {
                    let mut trail = Vec::new();
                    if unify(&mut types, input, nodes[dice.roll(nodes.len() as i64) as usize].1, &mut trail) {
                        break;
                    }
                    trail.into_iter().for_each(|id| types[id] = Unknown(None));
                    refused += 1;
                }
            }
            nodes.push((inputs, output));
        }
        checksum = nodes.iter().fold(checksum, |sum, node| (sum * 31 + describe(&types, node.1).len()) % 1000000007);
    }
    println!("{checksum} {refused}");
}
