//! Finds the values that are constant, assuming the best about loops and about branches that have not been seen to be
//! taken, and drops the branches that never are. This is also what compiles a `var` that holds one type as that type.

use smallvec::smallvec;

use super::edit::{Leaves, Replacements, retain_parameters};
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{BlockId, Edge, Exit, Function, Op, Value};
use crate::types::TypeId;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Constant(u64),
    Varying,
}

impl State {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, state) | (state, Self::Unseen) => state,
            _ if self == other => self,
            _ => Self::Varying,
        }
    }
}

fn evaluate(function: &Function, states: &Table<Value, State>, value: Value) -> State {
    let inst = &function.insts[value];
    let word = |at: usize| if let State::Constant(word) = states[inst.args[at]] { Some(word) } else { None };
    let result = match inst.op {
        Op::Constant(word) => Some(word),
        Op::Unary(operation) => word(0).and_then(|word| operation.apply(word).ok()),
        Op::Binary(operation) => word(0).zip(word(1)).and_then(|(left, right)| operation.apply(left, right).ok()),
        Op::Select => word(0).and_then(|condition| word(if condition != 0 { 1 } else { 2 })),
        Op::RetainVar if word(0).is_some_and(|ty| ty <= TypeId::FLOAT32.0.into()) => word(1),
        _ => None,
    };
    result.map_or(State::Varying, State::Constant)
}

/// The only edge that an exit can take, if its value is known.
fn decided<'e>(exit: &'e Exit, states: &Table<Value, State>) -> Option<&'e Edge> {
    match exit {
        Exit::Branch { condition, then, otherwise } if let State::Constant(word) = states[*condition] => {
            Some(if word != 0 { then } else { otherwise })
        }
        Exit::Switch { value, cases, otherwise } if let State::Constant(word) = states[*value] => {
            Some(cases.iter().find(|case| case.0 == word as i64).map_or(otherwise, |case| &case.1))
        }
        _ => None,
    }
}

/// The state of each value, and whether each block is reached, if control never goes on from those that are left out.
fn analyze(
    function: &Function,
    flow: &Flow,
    is_left_out: impl Fn(BlockId) -> bool,
) -> (Table<Value, State>, Table<BlockId, bool>) {
    let mut states = Table::filled(function.insts.len(), State::Unseen);
    let mut is_reached: Table<BlockId, bool> = Table::filled(function.blocks.len(), false);
    is_reached[Function::ENTRY] = true;
    function.blocks[Function::ENTRY].parameters.iter().for_each(|&parameter| states[parameter] = State::Varying);
    // A change that flows backwards is followed at once, so each loop settles before the code after it is looked at.
    let mut next = 0;
    while let Some(&id) = flow.order.get(next) {
        next += 1;
        if !is_reached[id] || is_left_out(id) {
            continue;
        }
        let block = &function.blocks[id];
        block.insts.iter().for_each(|&value| states[value] = evaluate(function, &states, value));
        if let Some(handler) = block.on_error {
            is_reached[handler] = true;
        }
        let edges = decided(&block.exit, &states).map_or_else(|| block.exit.edges(), |edge| smallvec![edge]);
        for &edge in &edges {
            let mut is_changed = !std::mem::replace(&mut is_reached[edge.block], true);
            for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.args) {
                let state = states[parameter].meet(states[argument]);
                is_changed |= std::mem::replace(&mut states[parameter], state) != state;
            }
            if is_changed {
                next = next.min(flow.rank[edge.block] as usize);
            }
        }
    }
    (states, is_reached)
}

/// The positions and the words of a block's int parameters that would be constants, but for the blocks that are left out.
pub fn constant_parameters(
    function: &Function,
    block: BlockId,
    is_left_out: impl Fn(BlockId) -> bool,
) -> Vec<(usize, u64)> {
    let (states, _) = analyze(function, &Flow::new(function), is_left_out);
    let constant = |(at, &parameter): (usize, &Value)| match states[parameter] {
        State::Constant(word) if function.insts[parameter].ty == TypeId::INT => Some((at, word)),
        _ => None,
    };
    function.blocks[block].parameters.iter().enumerate().filter_map(constant).collect()
}

pub fn propagate(function: &mut Function, flow: &Flow) {
    let (states, is_reached) = analyze(function, flow, |_| false);
    let mut constants = Vec::new();
    for &id in flow.order[1..].iter().filter(|&&id| is_reached[id]) {
        let block = &mut function.blocks[id];
        if let Some(edge) = decided(&block.exit, &states) {
            block.exit = Exit::Jump(edge.clone());
        }
        for &value in block.parameters.iter().chain(&block.insts) {
            if let State::Constant(word) = states[value] {
                constants.push((value, word));
            }
        }
    }
    if constants.is_empty() {
        return;
    }
    let (mut leaves, mut replacements) = (Leaves::new(function), Replacements::default());
    for (value, word) in constants {
        replacements.set(value, leaves.constant(function, word, function.insts[value].ty));
    }
    retain_parameters(function, |parameter| !replacements.has(parameter));
    replacements.apply(function);
}
