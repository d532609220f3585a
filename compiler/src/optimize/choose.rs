//! Turns a branch whose two ways only compute a little, and then meet, into selects. Both ways then always run.
//!
//! Arithmetic that can overflow gets a harmless operand on the way that is not taken: `if (c) { n += k; }` becomes
//! `n += c ? k : 0`.

use super::edit::Leaves;
use crate::arith::{Binary, Unary};
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Edge, Exit, Function, Op, Value};
use crate::types::{TypeId, Types};

/// How many instructions, the selects included, are worth running to save a branch.
const MOST_INSTRUCTIONS: usize = 6;
/// What a select of floats counts as, unless it takes the lesser or the greater.
const FLOAT_SELECT: usize = 3;

/// One way from a branch: the instructions on it, and the edge that it ends in.
struct Arm {
    block: Option<BlockId>,
    insts: Vec<Value>,
    edge: Edge,
}

/// Tells whether any branch was replaced.
pub fn choose(function: &mut Function, types: &Types) -> bool {
    let has_branch = function.blocks.iter().any(|block| matches!(block.exit, Exit::Branch { .. }));
    if !has_branch || function.blocks.iter().skip(1).all(|block| block.parameters.is_empty()) {
        return false;
    }
    let (flow, mut leaves, mut is_changed) = (Flow::new(function), Leaves::new(function), false);
    // What is left of a branch can be an arm of another, once its blocks have been joined.
    for &block in flow.order.iter().rev() {
        let Exit::Branch { condition, then, otherwise } = &function.blocks[block].exit else { continue };
        let (condition, arms) = (*condition, [then, otherwise].map(|edge| arm(function, &flow, edge)));
        if is_worthwhile(function, types, condition, &arms) {
            merge(function, &mut leaves, block, condition, arms);
            is_changed = true;
        }
    }
    is_changed
}

fn arm(function: &Function, flow: &Flow, edge: &Edge) -> Arm {
    let block = &function.blocks[edge.block];
    match &block.exit {
        Exit::Jump(onward)
            if flow.predecessors[edge.block].len() == 1
                && block.parameters.is_empty()
                && block
                    .insts
                    .iter()
                    .all(|&value| is_cheap(function, value) || harmless_operand(function, value).is_some()) =>
        {
            Arm { block: Some(edge.block), insts: block.insts.clone(), edge: onward.clone() }
        }
        _ => Arm { block: None, insts: Vec::new(), edge: edge.clone() },
    }
}

/// The operand of a checked instruction that it cannot raise for if that is 0.
fn harmless_operand(function: &Function, value: Value) -> Option<usize> {
    match function.insts[value].op {
        Op::Binary(Binary::Add | Binary::Subtract) => Some(1),
        Op::Unary(Unary::Negate) => Some(0),
        _ => None,
    }
}

/// Whether the instruction takes a few cycles at most, and is harmless whatever its operands are.
pub fn is_cheap(function: &Function, value: Value) -> bool {
    use Unary::*;
    let is_quick = match function.insts[value].op {
        Op::Select => true,
        Op::Unary(operation) => {
            matches!(operation, Not | Complement | FloatNegate | FloatAbs | IntToFloat | IntToFloat32 | FloatToFloat32)
                || (operation == Reinterpret && function.insts[value].ty <= TypeId::UINT8)
        }
        Op::Binary(operation) => {
            use Binary::*;
            !matches!(operation, Divide | Remainder | FloatDivide | SingleDivide | Pow | Atan2 | Hypot | Fmod)
        }
        _ => false,
    };
    is_quick && !function.can_raise(value)
}

fn is_worthwhile(function: &Function, types: &Types, condition: Value, [then, otherwise]: &[Arm; 2]) -> bool {
    if then.edge.block != otherwise.edge.block {
        return false;
    }
    let pairs = then.edge.args.iter().zip(&otherwise.edge.args);
    let parameters = function.blocks[then.edge.block].parameters.iter().zip(pairs);
    let mut cost = then.insts.len() + otherwise.insts.len();
    for (&parameter, (&a, &b)) in parameters.filter(|(_, (a, b))| a != b) {
        let (inst, test) = (&function.insts[parameter], &function.insts[condition]);
        if inst.op != Op::Parameter || !types.is_scalar(inst.ty) || inst.ty == TypeId::ADDRESS {
            return false;
        }
        let is_extreme = test.args.contains(&a) && test.args.contains(&b);
        cost += if inst.ty.is_float() && !is_extreme { FLOAT_SELECT } else { 1 };
    }
    cost <= MOST_INSTRUCTIONS
}

/// The arms' blocks stay, one after the other, since each may have a handler of its own.
fn merge(function: &mut Function, leaves: &mut Leaves, mut block: BlockId, condition: Value, arms: [Arm; 2]) {
    let site = function.insts[condition].site;
    for (arm, is_then) in arms.iter().zip([true, false]) {
        let Some(next) = arm.block else { continue };
        function.blocks[block].exit = Exit::Jump(next.into());
        block = next;
        for value in std::mem::take(&mut function.blocks[block].insts) {
            if let Some(at) = harmless_operand(function, value) {
                let (own, harmless) = (function.insts[value].args[at], leaves.constant(function, 0, TypeId::INT));
                let operands = if is_then { [condition, own, harmless] } else { [condition, harmless, own] };
                function.insts[value].args[at] = function.append(block, Op::Select, &operands, TypeId::INT, site);
            }
            function.blocks[block].insts.push(value);
        }
    }
    let mut edge = arms[0].edge.clone();
    for (at, (&a, &b)) in arms[0].edge.args.iter().zip(&arms[1].edge.args).enumerate().filter(|(_, (a, b))| a != b) {
        // On the way that is not taken, such an update gives its first operand back.
        let updates = |arm: &Arm, new: Value, old: Value| {
            arm.insts.contains(&new) && harmless_operand(function, new) == Some(1) && function.insts[new].args[0] == old
        };
        let ty = function.insts[function.blocks[edge.block].parameters[at]].ty;
        edge.args[at] = match (updates(&arms[0], a, b), updates(&arms[1], b, a)) {
            (true, _) => a,
            (_, true) => b,
            _ => function.append(block, Op::Select, &[condition, a, b], ty, site),
        };
    }
    function.blocks[block].exit = Exit::Jump(edge);
}
