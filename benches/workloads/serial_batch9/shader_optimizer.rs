// Optimizes the node graphs of shaders by folding constants, sharing equal nodes and dropping dead ones.
use std::collections::HashMap;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Op {
    Add,
    Multiply,
    Least,
}
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Constant(usize),
    Input(&'static str),
    Binary(Op, usize, usize),
}
const OPS: [Op; 3] = [Op::Add, Op::Multiply, Op::Least];
const INPUTS: [&str; 6] = ["time", "depth", "uv.x", "uv.y", "normal.z", "tint"];

fn random_node(dice: &mut Dice, before: usize) -> Node {
    let reach = before.min(8);
    match dice.roll(if before < 4 { 2 } else { 6 }) {
        0 => Node::Constant(dice.roll(4)),
        1 => Node::Input(INPUTS[dice.roll(6)]),
        _ => Node::Binary(OPS[dice.roll(3)], before - 1 - dice.roll(reach), before - 1 - dice.roll(reach)),
    }
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    known: HashMap<Node, usize>,
}

impl Builder {
    fn intern(&mut self, node: Node) -> usize {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn combine(&mut self, op: Op, left: usize, right: usize) -> usize {
        use Node::Constant;
        match (op, self.nodes[left], self.nodes[right]) {
            (Op::Add, Constant(a), Constant(b)) => self.intern(Constant((a + b) % 256)),
            (Op::Multiply, Constant(a), Constant(b)) => self.intern(Constant(a * b % 256)),
            (Op::Least, Constant(a), Constant(b)) => self.intern(Constant(a.min(b))),
            (Op::Least, _, _) if left == right => left,
            (Op::Add, Constant(0), _) | (Op::Multiply, Constant(1), _) => right,
            (Op::Add, _, Constant(0)) | (Op::Multiply, _, Constant(1)) => left,
            _ => self.intern(Node::Binary(op, left.min(right), left.max(right))),
        }
    }
}

fn main() {
    let mut dice = Dice(2024);
    let (mut kept, mut checksum) = (0, 0);
    for _ in 0..6000 {
        let graph: Vec<Node> = (0..300).map(|i| random_node(&mut dice, i)).collect();
        let mut builder = Builder::default();
        let mut renamed = Vec::new();
        for &node in &graph {
            renamed.push(match node {
                Node::Binary(op, left, right) => builder.combine(op, renamed[left], renamed[right]),
                _ => builder.intern(node),
            });
        }
        let mut is_live = vec![false; builder.nodes.len()];
        for &id in &renamed[296..] {
            is_live[id] = true;
        }
        for (id, &node) in builder.nodes.iter().enumerate().rev() {
            if !is_live[id] {
                continue;
            }
            let cost = match node {
                Node::Constant(value) => value,
                Node::Input(name) => name.len(),
                Node::Binary(_, left, right) => {
                    (is_live[left], is_live[right]) = (true, true);
                    left + right
                }
            };
            kept += 1;
            checksum = (checksum * 31 + cost) % 1000000007;
        }
    }
    println!("{kept} {checksum}");
}
