//! Estimates of what a round costs, in cycles of a core with 256-bit vectors. They only have to rank the choices, and
//! where they are close the machine measures.

use super::code::{Access, Change, Code, FloatOp, Inst, IntOp, Layout, Node, Op as VectorOp, Type};
use super::round::Round;
use crate::arith::{Binary, Unary};
use crate::ir::{Function, Op, Value};

/// How often an inner loop is taken to go round, and a conditional block to run.
const ROUNDS: f32 = 16.0;
const SCALAR_CHANCE: f32 = 0.5;
const VECTOR_CHANCE: f32 = 0.8;
pub const REGISTER_BYTES: u32 = 32;

pub fn of_instruction(function: &Function, value: Value) -> f32 {
    use Binary::*;
    use Unary::*;
    let inst = &function.insts[value];
    match inst.op {
        op if op.is_leaf() => 0.0,
        Op::Field { .. } | Op::Keep | Op::Unary(Reinterpret) => 0.0,
        Op::Binary(Divide | Remainder) if function.constant(inst.args[1]).is_some() => 1.5,
        Op::Binary(Divide | Remainder) => 8.0,
        Op::Binary(FloatDivide | SingleDivide) | Op::Unary(Sqrt | SingleSqrt) => 5.0,
        Op::Binary(Pow | Atan2 | Hypot | Fmod) => 40.0,
        Op::Unary(Cbrt | Exp | Log | Log2 | Log10 | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh) => 20.0,
        Op::Binary(FloatMin | FloatMax) | Op::Unary(FloatToInt | Round) => 1.2,
        Op::Store => 0.7,
        _ if function.can_raise(value) => 0.6,
        _ => 0.35,
    }
}

/// On scalar code.
pub fn of_round(round: &Round) -> f32 {
    let (function, flow) = (&round.function, &round.flow);
    let end = flow.order.iter().copied().find(|&block| function.blocks[block].successors().is_empty());
    let of_block = |&id: &crate::ir::BlockId| {
        let block = &function.blocks[id];
        let last = round.loop_of[id].map(|inner| round.loops[inner].latch).or(end);
        let chance = if last.is_none_or(|last| flow.dominates(id, last)) { 1.0 } else { SCALAR_CHANCE };
        let depth = round.loops.iter().filter(|inner| inner.blocks.contains(&id)).count();
        // Some branches are guessed wrong.
        let branch = if block.successors().len() > 1 { 1.0 } else { 0.0 };
        let work: f32 = block.insts.iter().map(|&value| of_instruction(function, value)).sum();
        (work + branch) * chance * ROUNDS.powi(depth as i32)
    };
    1.0 + flow.order.iter().filter(|&&id| id != round.prologue).map(of_block).sum::<f32>()
}

/// On lanes, for one round.
pub fn of_code(code: &Code) -> f32 {
    let batch = code.body.iter().find_map(|node| if let Node::Loop { body, .. } = node { Some(body) } else { None });
    batch.map_or(0.0, |body| of_nodes(code, body)) / code.lanes as f32
}

/// How many instructions run once for each call.
pub fn prologue_size(code: &Code) -> usize {
    let is_work = |node: &&Node| matches!(node, Node::Inst(id) if code.constant(*id).is_none());
    code.body.iter().filter(is_work).count()
}

fn of_nodes(code: &Code, nodes: &[Node]) -> f32 {
    let of_node = |node: &Node| match node {
        Node::Inst(id) => of_vector_instruction(code, &code.insts[*id]),
        Node::If { body, .. } if code.is_rare(body) => 0.5,
        Node::If { body, .. } => 0.5 + VECTOR_CHANCE * of_nodes(code, body),
        Node::Loop { body, .. } => ROUNDS * of_nodes(code, body),
        Node::Leave(_) => 0.0,
    };
    nodes.iter().map(of_node).sum()
}

fn of_vector_instruction(code: &Code, inst: &Inst) -> f32 {
    let lanes = code.lanes as f32;
    let registers =
        |ty: Type| if let Type::Lanes(width) = ty { (code.lanes * width.bytes()).div_ceil(REGISTER_BYTES) } else { 1 };
    // All the registers of a splat are one.
    let registers_of = |inst: &Inst| if inst.op == VectorOp::Splat { 1 } else { registers(inst.ty) };
    let most = inst.args.iter().map(|&arg| registers_of(&code.insts[arg])).fold(registers_of(inst), u32::max) as f32;
    let scattered = |access: Access| if let Layout::Indexed(_) = access.layout { 1.3 } else { 1.0 };
    match inst.op {
        VectorOp::Constant(_) | VectorOp::Steps(_) | VectorOp::Workspace | VectorOp::Table(_) => 0.0,
        VectorOp::Load(access) if access.layout == Layout::One => 0.35,
        VectorOp::Store(access) if access.layout == Layout::One => 0.7,
        VectorOp::Load(access) if access.is_contiguous() => 0.5 * most,
        // The fields of a window share its loads.
        VectorOp::Load(access) => lanes * scattered(access) * if access.window.is_some() { 0.3 } else { 0.55 },
        VectorOp::Store(access) if access.is_contiguous() => most,
        VectorOp::Store(access) => lanes * scattered(access),
        VectorOp::LaneByLane(_) => 40.0 + 25.0 * lanes,
        VectorOp::Fold(_) => 3.0 * lanes,
        VectorOp::Int(IntOp::Divide) => 8.0,
        VectorOp::Float(FloatOp::Divide) | VectorOp::Change(Change::Sqrt) => 5.0 * most,
        VectorOp::Int(IntOp::MultiplyHigh) | VectorOp::Change(Change::Popcount) => 1.5 * most,
        VectorOp::Change(_) | VectorOp::Splat => 0.6 * most,
        _ => 0.3 * most,
    }
}
