//! Runs the vector IR with no generated code. Each value has a column of words, one for each lane, so an operation is
//! a short loop that Rust compiles to whatever vectors the target has.

use abreast_compiler::id::Id as _;
use abreast_compiler::vector::code::{
    Access, Cell, Change, Code, FloatOp, Id, IntOp, Layout, Merge, Node, Op, Type, Width,
};

use super::{Exit, FUEL, Poll};

const LANES: usize = abreast_compiler::vector::Target::INTERPRETED_LANES as usize;

/// A lane holds its bits with zeros above them. A word is in lane 0.
pub type Column = [u64; LANES];

/// Why a list of nodes has not run to its end.
enum Break<'c> {
    Leave(&'c [Id]),
    Exit(Exit),
}

struct Interpreter<'c, 'p> {
    code: &'c Code,
    columns: &'c mut [Column],
    workspace: u64,
    poll: &'c mut Poll<'p>,
    fuel: i32,
}

/// # Safety
/// The code must be a plan's for this target, and the workspace must be ready for that plan.
pub unsafe fn run(code: &Code, columns: &mut Vec<Column>, workspace: *mut u8, poll: &mut Poll<'_>) -> Exit {
    if columns.len() < code.insts.len() {
        columns.resize(code.insts.len(), [0; LANES]);
    }
    let mut interpreter =
        Interpreter { code, columns, workspace: workspace.expose_provenance() as u64, poll, fuel: FUEL };
    match interpreter.nodes(&code.body) {
        Err(Break::Exit(exit)) => exit,
        _ => Code::FINISHED,
    }
}

/// Calls a function with a value that the compiler then knows, one of those that are listed.
macro_rules! specialize {
    ($value:expr, [$($known:expr),+], |$name:ident| $body:expr) => {
        $(if $value == $known {
            let $name = $known;
            $body
        } else)+ {
            unreachable!("{:?} is not listed", $value)
        }
    };
}

#[inline(always)]
fn each(to: &mut Column, a: &Column, b: &Column, apply: impl Fn(u64, u64) -> u64) {
    for lane in 0..LANES {
        to[lane] = apply(a[lane], b[lane]);
    }
}

impl<'c> Interpreter<'c, '_> {
    fn nodes(&mut self, nodes: &'c [Node]) -> Result<(), Break<'c>> {
        for node in nodes {
            match node {
                Node::Inst(id) => self.instruction(*id).map_err(Break::Exit)?,
                Node::Leave(values) => return Err(Break::Leave(values)),
                Node::If { condition, expected, body, results } => {
                    let runs = (self.columns[condition.index()][0] != 0) == *expected;
                    if runs {
                        self.nodes(body)?;
                    }
                    results
                        .iter()
                        .for_each(|merge| self.copy(merge.value, if runs { merge.inner } else { merge.outer }));
                }
                Node::Loop { parameters, body, results } => {
                    parameters.iter().for_each(|merge| self.copy(merge.value, merge.outer));
                    let values = loop {
                        match self.nodes(body) {
                            Ok(()) => self.go_round(parameters),
                            Err(Break::Leave(values)) => break values,
                            exit => return exit,
                        }
                    };
                    results.iter().zip(values).for_each(|(&result, &value)| self.copy(result, value));
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, to: Id, from: Id) {
        match self.code.insts[to].ty {
            Type::Word => self.columns[to.index()][0] = self.columns[from.index()][0],
            Type::Lanes(_) => self.columns.copy_within(from.index()..=from.index(), to.index()),
        }
    }

    /// One parameter's next value may be another's present one.
    fn go_round(&mut self, parameters: &[Merge]) {
        let is_parameter =
            |merge: &Merge| merge.inner != merge.value && self.code.insts[merge.inner].op == Op::Parameter;
        let may_clash =
            |merge: &&Merge| is_parameter(merge) && parameters.iter().any(|other| other.value == merge.inner);
        let early: Vec<_> =
            parameters.iter().filter(may_clash).map(|merge| (merge.value, self.columns[merge.inner.index()])).collect();
        parameters.iter().for_each(|merge| self.copy(merge.value, merge.inner));
        early.into_iter().for_each(|(value, column)| self.columns[value.index()] = column);
    }

    fn instruction(&mut self, id: Id) -> Result<(), Exit> {
        use IntOp::*;
        let inst = &self.code.insts[id];
        // Operands are made before their users.
        let (earlier, rest) = self.columns.split_at_mut(id.index());
        let (to, width) = (&mut rest[0], inst.ty.width());
        let operand = |at: usize| &earlier[inst.args[at].index()];
        let width_of = |at: usize| self.code.insts[inst.args[at]].ty.width();
        match (inst.op, inst.ty) {
            (Op::Parameter, _) => {}
            (Op::Constant(word), Type::Word) => to[0] = word,
            (Op::Constant(word), _) => to.fill(word),
            (Op::Steps(step), _) => *to = std::array::from_fn(|lane| step.wrapping_mul(lane as u64) & width.ones()),
            (Op::Workspace, _) => to[0] = self.workspace,
            (Op::Table(words), _) => to[0] = words.as_ptr().expose_provenance() as u64,
            (Op::Splat, _) => to.fill(operand(0)[0] & width.ones()),
            (Op::First, _) => to[0] = width_of(0).signed(operand(0)[0]) as u64,
            (Op::Int(op), Type::Word) => to[0] = op.apply(Type::Word, operand(0)[0], operand(1)[0]),
            (Op::Int(op), _) if width == Width::W64 => specialize!(
                op,
                [
                    Add,
                    Subtract,
                    And,
                    AndNot,
                    Or,
                    Xor,
                    Equal,
                    Less,
                    ShiftLeft,
                    ShiftRightLogical,
                    MultiplySignedHalves,
                    MultiplyUnsignedHalves
                ],
                |op| each(to, operand(0), operand(1), |a, b| op.apply(Type::Lanes(Width::W64), a, b))
            ),
            (Op::Int(op), ty) => each(to, operand(0), operand(1), |a, b| op.apply(ty, a, b)),
            (Op::Float(op), _) => floats(op, width, to, operand(0), operand(1)),
            (Op::Change(change), _) => changes(change, width_of(0), width, to, operand(0)),
            (Op::Select, Type::Word) => to[0] = operand(if operand(0)[0] != 0 { 1 } else { 2 })[0],
            (Op::Select, _) => {
                let (mask, yes, no) = (operand(0), operand(1), operand(2));
                *to = std::array::from_fn(|lane| mask[lane] & yes[lane] | !mask[lane] & no[lane]);
            }
            (Op::Any, _) => to[0] = (operand(0).iter().zip(operand(1)).fold(0, |all, (a, b)| all | a & b) != 0).into(),
            (Op::Fold(op), _) => {
                to[0] = operand(1).iter().fold(operand(0)[0], |total, &float| float_lane(op, width, total, float))
            }
            (Op::LaneByLane(scalar), _) => {
                for lane in (0..LANES).filter(|&lane| operand(0)[lane] != 0) {
                    to[lane] = scalar.apply(operand(1)[lane], operand(2)[lane]);
                }
            }
            (Op::Load(access), ty) => {
                let addresses =
                    Addresses::new(access, operand(0), operand(access.operands() - 1), width_of(access.operands() - 1));
                let count = if ty == Type::Word { 1 } else { LANES };
                specialize!(access.cell, [Cell::I64, Cell::U32, Cell::I32, Cell::U8], |cell| {
                    // SAFETY: by the claim of `run`, every address of the code is valid in all lanes.
                    addresses.visit(count, |lane, address| to[lane] = unsafe { read(cell, address) } & width.ones())
                });
            }
            (Op::Store(access), _) => {
                let (first, size) = (access.operands(), access.cell.bytes());
                let addresses = Addresses::new(access, operand(0), operand(first - 1), width_of(first - 1));
                let count = if access.layout == Layout::One { 1 } else { LANES };
                for (at, offset) in (first..inst.args.len()).zip((0..).step_by(size as usize)) {
                    specialize!(size, [8, 4, 1, 2, 3], |size| {
                        // SAFETY: likewise.
                        addresses
                            .visit(count, |lane, address| unsafe { write(size, address + offset, operand(at)[lane]) })
                    });
                }
            }
            (Op::ExitIf(expected, exit), _) if (operand(0)[0] != 0) == expected => return Err(exit),
            (Op::ExitIf(..), _) => {}
            (Op::Poll, _) => {
                self.fuel -= LANES as i32;
                if self.fuel <= 0 {
                    self.fuel = FUEL;
                    return if (self.poll)() { Ok(()) } else { Err(Code::POLLED) };
                }
            }
        }
        Ok(())
    }
}

enum Addresses<'a> {
    Line { base: u64, stride: u64 },
    Indexed { base: u64, indexes: &'a Column, width: Width, scale: u64 },
}

impl<'a> Addresses<'a> {
    fn new(access: Access, first: &Column, second: &'a Column, width: Width) -> Self {
        let base = first[0].wrapping_add_signed(access.offset.into());
        match access.layout {
            Layout::One => Self::Line { base, stride: 0 },
            Layout::Strided(stride) => Self::Line { base, stride: i64::from(stride) as u64 },
            Layout::Stepped => Self::Line { base, stride: second[0] },
            Layout::Indexed(scale) => Self::Indexed { base, indexes: second, width, scale: scale.into() },
        }
    }

    #[inline(always)]
    fn visit(&self, count: usize, mut visit: impl FnMut(usize, u64)) {
        match *self {
            Self::Line { base, stride: 8 } => (0..count).for_each(|lane| visit(lane, base + 8 * lane as u64)),
            Self::Line { base, stride } => {
                (0..count).for_each(|lane| visit(lane, base.wrapping_add(stride.wrapping_mul(lane as u64))))
            }
            Self::Indexed { base, indexes, width, scale } => (0..count).for_each(|lane| {
                visit(lane, base.wrapping_add((width.signed(indexes[lane]) as u64).wrapping_mul(scale)))
            }),
        }
    }
}

/// # Safety
/// The cell must be there.
#[inline(always)]
unsafe fn read(cell: Cell, address: u64) -> u64 {
    let mut bytes = [0; 8];
    // SAFETY: the caller vouches for the address.
    unsafe {
        std::ptr::with_exposed_provenance::<u8>(address as usize)
            .copy_to_nonoverlapping(bytes.as_mut_ptr(), cell.bytes() as usize)
    };
    let word = u64::from_le_bytes(bytes);
    if cell == Cell::I32 { Width::W32.signed(word) as u64 } else { word }
}

/// # Safety
/// That many bytes must be there, and be this thread's to write.
#[inline(always)]
pub unsafe fn write(size: u32, address: u64, word: u64) {
    // SAFETY: the caller vouches for the address.
    unsafe {
        std::ptr::with_exposed_provenance_mut::<u8>(address as usize)
            .copy_from_nonoverlapping(word.to_le_bytes().as_ptr(), size as usize)
    };
}

/// Singles are computed as doubles and then rounded, which gives the same for each of these operations.
#[inline(always)]
fn to_float(width: Width, bits: u64) -> f64 {
    if width == Width::W64 { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() }
}

#[inline(always)]
fn from_float(width: Width, float: f64) -> u64 {
    if width == Width::W64 { float.to_bits() } else { (float as f32).to_bits().into() }
}

#[inline(always)]
fn float_lane(op: FloatOp, width: Width, a: u64, b: u64) -> u64 {
    let (x, y) = (to_float(width, a), to_float(width, b));
    let choose = |holds: bool, yes: u64, no: u64| if holds { yes } else { no };
    match op {
        FloatOp::Add => from_float(width, x + y),
        FloatOp::Subtract => from_float(width, x - y),
        FloatOp::Multiply => from_float(width, x * y),
        FloatOp::Divide => from_float(width, x / y),
        FloatOp::Lesser => choose(x < y, a, b),
        FloatOp::Greater => choose(x > y, a, b),
        FloatOp::Equal => choose(x == y, width.ones(), 0),
        FloatOp::NotEqual => choose(x != y, width.ones(), 0),
        FloatOp::Less => choose(x < y, width.ones(), 0),
        FloatOp::LessEqual => choose(x <= y, width.ones(), 0),
        FloatOp::Unordered => choose(x.is_nan() || y.is_nan(), width.ones(), 0),
    }
}

fn floats(op: FloatOp, width: Width, to: &mut Column, a: &Column, b: &Column) {
    use FloatOp::*;
    specialize!(width, [Width::W64, Width::W32], |width| {
        specialize!(
            op,
            [Add, Multiply, Subtract, Less, Divide, LessEqual, Lesser, Greater, Equal, NotEqual, Unordered],
            |op| each(to, a, b, |a, b| float_lane(op, width, a, b))
        )
    });
}

fn changes(change: Change, from: Width, width: Width, to: &mut Column, a: &Column) {
    use Change::*;
    let mut on_floats =
        |apply: fn(f64) -> f64| each(to, a, a, |bits, _| from_float(width, apply(to_float(from, bits))));
    match change {
        Sqrt => each(to, a, a, |bits, _| from_float(width, to_float(from, bits).sqrt())),
        Floor => on_floats(f64::floor),
        Ceil => on_floats(f64::ceil),
        Trunc => on_floats(f64::trunc),
        SingleToDouble | DoubleToSingle => each(to, a, a, |bits, _| from_float(width, to_float(from, bits))),
        Popcount => each(to, a, a, |bits, _| bits.count_ones().into()),
        SignExtend => each(to, a, a, |bits, _| from.signed(bits) as u64 & width.ones()),
        ZeroExtend | Truncate | Pack => each(to, a, a, |bits, _| bits & width.ones()),
        IntToFloat => each(to, a, a, |bits, _| from_float(width, f64::from(bits as i32))),
        FloatToInt => each(to, a, a, |bits, _| u64::from(to_float(from, bits) as i32 as u32)),
    }
}
