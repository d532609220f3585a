//! Checks that a function is well formed: each instruction has the operands that its operation takes, in the right kind
//! of register, each value is made before it is used on every path, and each edge fits its block.
//!
//! A fault is always the compiler's. Blocks that cannot be reached are not looked at.

use super::flow::Flow;
use super::{BlockId, Exit, Function, Inst, Module, Op, Value};
use crate::arith::Unary;
use crate::id::Table;
use crate::types::TypeId;

/// What an operand must be.
#[derive(Clone, Copy, Debug)]
enum Kind {
    /// An int, a bool, a block or an address.
    Word,
    /// A float of either width.
    Float,
    /// A `float32`, or a constant that is exact in one.
    Single,
    Any,
}

impl Kind {
    fn of(ty: TypeId) -> Self {
        match ty {
            TypeId::FLOAT32 => Self::Single,
            TypeId::FLOAT => Self::Float,
            _ => Self::Word,
        }
    }

    fn of_value(inst: &Inst) -> Self {
        if inst.op.gives_address() { Self::Word } else { Self::of(inst.ty) }
    }

    fn admits(self, function: &Function, value: Value) -> bool {
        match (self, function.constant(value)) {
            (Self::Any, _) => true,
            (Self::Word, _) => !function.is_float(value),
            (Self::Float, _) => function.is_float(value),
            (Self::Single, Some(word)) => {
                Unary::FloatToFloat32.apply(word) == Ok(word) || f64::from_bits(word).is_nan()
            }
            (Self::Single, None) => function.is_float(value) && function.insts[value].ty == TypeId::FLOAT32,
        }
    }
}

/// With debug assertions, panics if the pass has left the function malformed.
pub fn debug_verify(function: &Function, module: &Module, pass: &str) {
    if cfg!(debug_assertions)
        && let Err(fault) = verify(function, module)
    {
        panic!("after {pass}, {fault} in\n{}", function.display(module));
    }
}

pub fn verify(function: &Function, module: &Module) -> Result<(), String> {
    let flow = Flow::new(function);
    // For each value, its block, and how many of the block's instructions have run once it is there.
    let mut homes: Table<Value, Option<(BlockId, usize)>> = Table::filled(function.insts.len(), None);
    for &id in &flow.order {
        let block = &function.blocks[id];
        let parameters = block.parameters.iter().map(|&value| (value, 0));
        for (value, after) in parameters.chain(block.insts.iter().copied().zip(1..)) {
            if homes[value].replace((id, after)).is_some() {
                return Err(format!("{value:?} stands in two places"));
            }
            if matches!(function.insts[value].op, Op::Parameter | Op::PlaceParameter) != (after == 0) {
                return Err(format!("{value:?} is out of place"));
            }
        }
    }
    for &id in &flow.order {
        let block = &function.blocks[id];
        let operands = block.insts.iter().map(|&value| function.insts[value].args.clone());
        for (at, operands) in operands.chain([block.exit.uses()]).enumerate() {
            let is_made = |&value: &Value| {
                homes[value]
                    .is_some_and(|(home, after)| if home == id { after <= at } else { flow.dominates(home, id) })
            };
            if let Some(early) = operands.iter().find(|value| !is_made(value)) {
                return Err(format!("{id:?} uses {early:?}, which is not made on every path to there"));
            }
        }
        for &value in &block.insts {
            let inst = &function.insts[value];
            if let Some(kinds) = operand_kinds(inst, module).filter(|kinds| !fit(function, &inst.args, kinds)) {
                return Err(format!("the operands of {value:?} are not {kinds:?}"));
            }
            let is_word = module.types.is_scalar(inst.ty) || module.types.is_block(inst.ty);
            if inst.op == Op::Store && !is_word {
                return Err(format!("{value:?} stores what is no word"));
            }
        }
        verify_exit(function, id)?;
    }
    Ok(())
}

fn fit(function: &Function, values: &[Value], kinds: &[Kind]) -> bool {
    values.len() == kinds.len() && values.iter().zip(kinds).all(|(&value, kind)| kind.admits(function, value))
}

fn verify_exit(function: &Function, id: BlockId) -> Result<(), String> {
    let block = &function.blocks[id];
    if let Exit::Branch { condition: tested, .. } | Exit::Switch { value: tested, .. } = block.exit
        && function.is_float(tested)
    {
        return Err(format!("{id:?} tests a float"));
    }
    if block.on_error.is_some_and(|handler| !function.blocks[handler].parameters.is_empty()) {
        return Err(format!("the handler of {id:?} has parameters"));
    }
    for edge in block.exit.edges() {
        let parameters = function.blocks[edge.block].parameters.iter();
        let kinds: Vec<_> = parameters.map(|&parameter| Kind::of_value(&function.insts[parameter])).collect();
        if edge.block == Function::ENTRY || !fit(function, &edge.args, &kinds) {
            return Err(format!("the edge from {id:?} does not fit {:?}", edge.block));
        }
    }
    Ok(())
}

/// `None` where only tables outside the function could tell.
fn operand_kinds(inst: &Inst, module: &Module) -> Option<Vec<Kind>> {
    use crate::arith::Binary::{SingleAdd, SingleDivide, SingleMultiply, SingleSubtract};
    use Kind::*;
    use Op::*;
    Some(match inst.op {
        Parameter | PlaceParameter | Constant(_) | Text(_) | Empty | Slot(_) | Global(_) => vec![],
        CheckGlobal(_) | DefineGlobal(_) | Poll | NextShare => vec![],
        Op::Unary(self::Unary::Reinterpret) => vec![Any],
        Op::Unary(self::Unary::SingleSqrt) => vec![Single],
        Op::Unary(operation) => vec![if operation.takes_float() { Float } else { Word }],
        Op::Binary(SingleAdd | SingleSubtract | SingleMultiply | SingleDivide) => vec![Single; 2],
        Op::Binary(operation) => vec![if operation.takes_floats() { Float } else { Word }; 2],
        Select => vec![Word, Kind::of(inst.ty), Kind::of(inst.ty)],
        Store => vec![Word, Kind::of(inst.ty)],
        Field { .. } | Payload | Deref | Follow | Returned | Stream | Load | Unshare | UnshareBox => vec![Word],
        Length | TypeOf | Retain | Release | Advance | Step | Drop => vec![Word],
        Element { .. } | Index { .. } | RetainVar | ReleaseVar | CheckRow(_) | Copy | Move | Replace => vec![Word; 2],
        Call(callee) => vec![Any; module.functions[callee].parameters.len()],
        Primitive(primitive) => vec![Any; primitive.operands().len()],
        _ => return None,
    })
}
