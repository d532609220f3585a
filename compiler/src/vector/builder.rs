//! Builds the vector IR. It folds constants, computes nothing twice, and lifts what it can out of loops.
//!
//! A sum of words keeps its constant outermost, so that addresses which differ by a constant share their base.

use hashbrown::HashMap;

use super::code::{Change, Code, FloatOp, Id, Inst, IntOp, Node, Op, Type, Width};
use crate::id::Table;

/// A list of nodes that is being written.
struct Scope {
    nodes: Vec<Node>,
    is_loop: bool,
    serial: u32,
}

pub struct Builder {
    code: Code,
    /// The outermost first.
    scopes: Vec<Scope>,
    scopes_opened: u32,
    /// For each value, the depth and the serial number of its scope.
    homes: Table<Id, (usize, u32)>,
    known: HashMap<Inst, Id>,
}

impl Builder {
    pub fn new(lanes: u32) -> Self {
        let (code, scopes) =
            (Code { lanes, ..Code::default() }, vec![Scope { nodes: Vec::new(), is_loop: false, serial: 0 }]);
        Self { code, scopes, scopes_opened: 0, homes: Table::default(), known: HashMap::new() }
    }

    pub fn finish(mut self) -> Code {
        self.code.body = self.close();
        super::prune::prune(&mut self.code);
        self.code
    }

    pub fn lanes(&self) -> u32 {
        self.code.lanes
    }

    pub fn type_of(&self, id: Id) -> Type {
        self.code.insts[id].ty
    }

    pub fn width_of(&self, id: Id) -> Width {
        self.type_of(id).width()
    }

    pub fn as_constant(&self, id: Id) -> Option<u64> {
        self.code.constant(id)
    }

    /// The operands of a value that this operation has made.
    fn made_by(&self, id: Id, op: Op) -> Option<&[Id]> {
        Some(&self.code.insts[id]).filter(|inst| inst.op == op).map(|inst| &inst.args[..])
    }

    // Scopes.

    pub fn open(&mut self, is_loop: bool) {
        self.scopes_opened += 1;
        self.scopes.push(Scope { nodes: Vec::new(), is_loop, serial: self.scopes_opened });
    }

    pub fn close(&mut self) -> Vec<Node> {
        self.scopes.pop().map(|scope| scope.nodes).unwrap_or_default()
    }

    pub fn push(&mut self, node: Node) {
        let innermost = self.scopes.len() - 1;
        self.scopes[innermost].nodes.push(node);
    }

    /// Whether a value can be used here.
    pub fn is_visible(&self, id: Id) -> bool {
        let (depth, serial) = self.homes[id];
        self.scopes.get(depth).is_some_and(|scope| scope.serial == serial)
    }

    /// A parameter or a result, which belongs to the innermost scope.
    pub fn parameter(&mut self, ty: Type) -> Id {
        self.define(Inst { op: Op::Parameter, args: Default::default(), ty }, self.scopes.len() - 1)
    }

    fn define(&mut self, inst: Inst, depth: usize) -> Id {
        self.homes.push((depth, self.scopes[depth].serial));
        self.code.insts.push(inst)
    }

    fn place(&mut self, inst: Inst, depth: usize) -> Id {
        let id = self.define(inst, depth);
        self.scopes[depth].nodes.push(Node::Inst(id));
        id
    }

    fn place_once(&mut self, inst: Inst, depth: usize) -> Id {
        if let Some(&known) = self.known.get(&inst).filter(|&&known| self.is_visible(known)) {
            return known;
        }
        let id = self.place(inst.clone(), depth);
        self.known.insert(inst, id);
        id
    }

    /// An instruction that stands here, and that runs each time.
    pub fn effect(&mut self, op: Op, args: &[Id], ty: Type) -> Id {
        self.place(Inst { op, args: args.into(), ty }, self.scopes.len() - 1)
    }

    /// An instruction that must not run earlier than here, unless it has already.
    pub fn once(&mut self, op: Op, args: &[Id], ty: Type) -> Id {
        self.place_once(Inst { op, args: args.into(), ty }, self.scopes.len() - 1)
    }

    /// An instruction that can run anywhere. It stands before the outermost loop that does not define an operand.
    pub fn pure(&mut self, op: Op, args: &[Id], ty: Type) -> Id {
        let needed = args.iter().map(|&arg| self.homes[arg].0).max().unwrap_or(0);
        let first_loop = (needed + 1..self.scopes.len()).find(|&depth| self.scopes[depth].is_loop);
        let depth = if args.is_empty() { 0 } else { first_loop.unwrap_or(self.scopes.len()) - 1 };
        self.place_once(Inst { op, args: args.into(), ty }, depth)
    }

    // Values.

    pub fn constant(&mut self, ty: Type, word: u64) -> Id {
        self.pure(Op::Constant(word & ty.width().ones()), &[], ty)
    }

    pub fn word(&mut self, int: i64) -> Id {
        self.constant(Type::Word, int as u64)
    }

    pub fn float_constant(&mut self, width: Width, float: f64) -> Id {
        self.constant(
            Type::Lanes(width),
            if width == Width::W64 { float.to_bits() } else { (float as f32).to_bits().into() },
        )
    }

    /// A word as the sum of another, if it is no constant, and a constant.
    pub fn split_constant(&self, id: Id) -> (Option<Id>, i64) {
        match (self.as_constant(id), self.made_by(id, Op::Int(IntOp::Add))) {
            (Some(word), _) => (None, word as i64),
            (_, Some(&[rest, last])) if let Some(word) = self.as_constant(last) => (Some(rest), word as i64),
            _ => (Some(id), 0),
        }
    }

    /// An operation whose second operand is a constant.
    pub fn with(&mut self, op: IntOp, a: Id, int: i64) -> Id {
        let b = self.constant(self.type_of(a), int as u64);
        self.int(op, a, b)
    }

    pub fn int(&mut self, op: IntOp, mut a: Id, mut b: Id) -> Id {
        use IntOp::*;
        let ty = self.type_of(a);
        debug_assert_eq!(ty, self.type_of(b), "the operands of {op:?} differ");
        let commutes =
            !matches!(op, Subtract | Divide | AndNot | ShiftLeft | ShiftRight | ShiftRightLogical | Less | Below);
        if commutes && (self.as_constant(a).is_some(), a) > (self.as_constant(b).is_some(), b) {
            (a, b) = (b, a);
        }
        let ones = ty.width().ones();
        match (op, self.as_constant(a), self.as_constant(b)) {
            (_, Some(x), Some(y)) => self.constant(ty, op.apply(ty, x, y)),
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight | ShiftRightLogical, _, Some(0)) => a,
            (Multiply | Divide, _, Some(1)) => a,
            (And | Multiply | MultiplyUnsignedHalves | AndNot, _, Some(0)) | (AndNot, Some(0), _) => b,
            (And, _, Some(word)) if word == ones => a,
            (Or, _, Some(word)) if word == ones => b,
            (And | Or | Min | Max, ..) if a == b => a,
            (Subtract | Xor, ..) if a == b => self.constant(ty, 0),
            (Add | Subtract | Multiply, ..) if ty == Type::Word => self.word_arithmetic(op, a, b),
            (Xor, _, Some(word))
                if word == ones
                    && let Some(inner) = self.complement_of(a) =>
            {
                inner
            }
            (And, ..) if let Some(inner) = self.complement_of(a) => self.int(AndNot, inner, b),
            (And, ..) if let Some(inner) = self.complement_of(b) => self.int(AndNot, inner, a),
            _ => self.pure(Op::Int(op), &[a, b], ty),
        }
    }

    fn word_arithmetic(&mut self, op: IntOp, a: Id, b: Id) -> Id {
        let ((left, x), (right, y)) = (self.split_constant(a), self.split_constant(b));
        let mut plain = |op, a, b| self.pure(Op::Int(op), &[a, b], Type::Word);
        let (rest, constant) = match (op, left, right) {
            (IntOp::Multiply, Some(left), None) => (Some(plain(op, left, b)), x.wrapping_mul(y)),
            (IntOp::Multiply, ..) => (Some(plain(op, a, b)), 0),
            (IntOp::Add, Some(left), Some(right)) => {
                (Some(plain(op, left.min(right), left.max(right))), x.wrapping_add(y))
            }
            (IntOp::Add, ..) => (left.or(right), x.wrapping_add(y)),
            (_, _, None) => (left, x.wrapping_sub(y)),
            _ if left == right => (None, x.wrapping_sub(y)),
            (_, _, Some(right)) => {
                let left = left.unwrap_or_else(|| self.word(0));
                (Some(self.pure(Op::Int(op), &[left, right], Type::Word)), x.wrapping_sub(y))
            }
        };
        let last = self.word(constant);
        match rest {
            Some(rest) if constant == 0 => rest,
            Some(rest) => self.pure(Op::Int(IntOp::Add), &[rest, last], Type::Word),
            None => last,
        }
    }

    /// The vector of which this one is the complement.
    fn complement_of(&self, id: Id) -> Option<Id> {
        let &[inner, other] = self.made_by(id, Op::Int(IntOp::Xor))? else { return None };
        (self.as_constant(other) == Some(self.width_of(id).ones())).then_some(inner)
    }

    /// The opposite of a mask, or of a word that is 0 or 1.
    pub fn not(&mut self, condition: Id) -> Id {
        match self.negated_word(condition) {
            Some(inner) => inner,
            None => self.with(IntOp::Xor, condition, if self.type_of(condition) == Type::Word { 1 } else { -1 }),
        }
    }

    /// The word of which this one is the opposite.
    pub fn negated_word(&self, condition: Id) -> Option<Id> {
        let &[inner, other] = self.made_by(condition, Op::Int(IntOp::Xor))? else { return None };
        (self.type_of(inner) == Type::Word && self.as_constant(other) == Some(1)).then_some(inner)
    }

    /// Whether two conditions both hold, as words or as masks.
    pub fn both(&mut self, one: Id, other: Id) -> Id {
        let is_true = |id: Id| self.type_of(id) == Type::Word && self.as_constant(id) == Some(1);
        match (is_true(one), is_true(other)) {
            (true, _) => other,
            (_, true) => one,
            _ => self.int(IntOp::And, one, other),
        }
    }

    pub fn float(&mut self, op: FloatOp, a: Id, b: Id) -> Id {
        debug_assert_eq!(self.type_of(a), self.type_of(b), "the operands of {op:?} differ");
        self.pure(Op::Float(op), &[a, b], self.type_of(a))
    }

    pub fn splat(&mut self, word: Id, width: Width) -> Id {
        match self.as_constant(word) {
            Some(word) => self.constant(Type::Lanes(width), word),
            None => self.pure(Op::Splat, &[word], Type::Lanes(width)),
        }
    }

    pub fn change(&mut self, change: Change, a: Id, width: Width) -> Id {
        use Change::*;
        let (from, ty, inner) = (self.width_of(a), Type::Lanes(width), &self.code.insts[a]);
        let undoes = matches!(
            (change, inner.op),
            (Truncate | Pack, Op::Change(SignExtend))
                | (Truncate, Op::Change(ZeroExtend))
                | (SignExtend, Op::Change(Pack))
                | (DoubleToSingle, Op::Change(SingleToDouble))
        );
        match (change, inner.op) {
            _ if undoes => inner.args[0],
            (SignExtend, Op::Constant(word)) => self.constant(ty, from.signed(word) as u64),
            (ZeroExtend | Truncate | Pack, Op::Constant(word)) => self.constant(ty, word),
            (Truncate | Pack, Op::Splat) => self.splat(inner.args[0], width),
            _ => self.pure(Op::Change(change), &[a], ty),
        }
    }

    /// Widens or narrows lanes, a step at a time.
    pub fn resize(&mut self, mut id: Id, width: Width, widen: Change, narrow: Change) -> Id {
        while self.width_of(id) != width {
            let next = if self.width_of(id) == Width::W32 { width } else { Width::W32 };
            id = self.change(if self.width_of(id) < width { widen } else { narrow }, id, next);
        }
        id
    }

    /// A condition, which is a word or a mask, as a mask of some width.
    pub fn mask(&mut self, condition: Id, width: Width) -> Id {
        if self.type_of(condition) == Type::Word {
            let zero = self.word(0);
            let ones = self.int(IntOp::Subtract, zero, condition);
            return self.splat(ones, width);
        }
        match self.complement_of(condition).filter(|_| self.width_of(condition) != width) {
            Some(inner) => {
                let inner = self.mask(inner, width);
                self.not(inner)
            }
            None => self.resize(condition, width, Change::SignExtend, Change::Pack),
        }
    }

    /// The condition is a word, or for lanes, a mask of any width too.
    pub fn select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        let ty = self.type_of(yes);
        debug_assert_eq!(ty, self.type_of(no), "the choices differ");
        if let Some(word) = self.as_constant(condition).or((yes == no).then_some(1)) {
            return if word != 0 { yes } else { no };
        }
        let Type::Lanes(width) = ty else { return self.pure(Op::Select, &[condition, yes, no], ty) };
        let mask = self.mask(condition, width);
        if let Some(inner) = self.complement_of(mask) {
            return self.select(inner, no, yes);
        }
        let compared = |op| self.made_by(mask, Op::Float(op));
        match (self.as_constant(yes), self.as_constant(no)) {
            (_, Some(0)) => self.int(IntOp::And, mask, yes),
            (Some(0), _) => self.int(IntOp::AndNot, mask, no),
            (Some(word), _) if word == width.ones() => self.int(IntOp::Or, mask, no),
            _ if compared(FloatOp::Less) == Some(&[yes, no]) => self.float(FloatOp::Lesser, yes, no),
            _ if compared(FloatOp::Less) == Some(&[no, yes]) => self.float(FloatOp::Greater, yes, no),
            // `mask ? n + 1 : n`
            _ if let Some(&[base, step]) = self.made_by(yes, Op::Int(IntOp::Add)).filter(|args| args[0] == no) => {
                if self.as_constant(step) == Some(1) {
                    return self.int(IntOp::Subtract, base, mask);
                }
                let step = self.int(IntOp::And, mask, step);
                self.int(IntOp::Add, base, step)
            }
            _ => self.pure(Op::Select, &[mask, yes, no], ty),
        }
    }

    /// Whether some lane has a bit set in both vectors, as a word.
    pub fn any(&mut self, one: Id, other: Id) -> Id {
        match (self.as_constant(one), self.as_constant(other)) {
            (Some(0), _) | (_, Some(0)) => self.word(0),
            (Some(a), Some(b)) => self.word((a & b != 0).into()),
            // The word is a condition that is about to be tested, so it stays where it is.
            _ => self.once(Op::Any, &[one, other], Type::Word),
        }
    }

    /// Whether some lane of a mask is set.
    pub fn any_lane(&mut self, mask: Id) -> Id {
        let signs = self.constant(self.type_of(mask), self.width_of(mask).sign());
        self.any(mask, signs)
    }
}
