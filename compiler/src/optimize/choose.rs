//! Turns a branch whose two ways only compute a little, and then meet, into selects. Both ways then always run.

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
    if !function.blocks.iter().skip(1).any(|block| !block.parameters.is_empty()) {
        return false;
    }
    let (flow, mut is_changed) = (Flow::new(function), false);
    // Inner branches first, so that what is left of one can be an arm of the next.
    for &block in flow.order.iter().rev() {
        let Exit::Branch { condition, then, otherwise } = &function.blocks[block].exit else { continue };
        let (condition, arms) = (*condition, [then, otherwise].map(|edge| arm(function, &flow, edge)));
        if is_worthwhile(function, types, condition, &arms) {
            merge(function, block, condition, arms);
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
                && block.insts.iter().all(|&value| is_cheap(function, value)) =>
        {
            Arm { block: Some(edge.block), insts: block.insts.clone(), edge: onward.clone() }
        }
        _ => Arm { block: None, insts: Vec::new(), edge: edge.clone() },
    }
}

/// Whether the instruction takes a few cycles at most, and is harmless whatever its operands are.
fn is_cheap(function: &Function, value: Value) -> bool {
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

fn merge(function: &mut Function, block: BlockId, condition: Value, arms: [Arm; 2]) {
    for arm in &arms {
        function.blocks[block].insts.extend(&arm.insts);
        if let Some(emptied) = arm.block {
            function.blocks[emptied] = Default::default();
        }
    }
    let [Arm { mut edge, .. }, Arm { edge: other, .. }] = arms;
    for at in 0..edge.args.len() {
        if edge.args[at] != other.args[at] {
            let ty = function.insts[function.blocks[edge.block].parameters[at]].ty;
            let operands = [condition, edge.args[at], other.args[at]];
            edge.args[at] = function.append(block, Op::Select, &operands, ty, function.insts[condition].site);
        }
    }
    function.blocks[block].exit = Exit::Jump(edge);
}
