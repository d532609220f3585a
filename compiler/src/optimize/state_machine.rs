//! Makes an ordinary function of one that resumes a coroutine.
//!
//! Its slots, and the values that are alive across a `yield`, move into the coroutine's frame. Each `yield` becomes a
//! return that leaves a number there, and the switch at the start goes on from that number.

use hashbrown::{HashMap, HashSet};

use super::edit::Leaves;
use crate::ir::coroutine::STATE;
use crate::ir::flow::{Flow, live_in};
use crate::ir::{Block, BlockId, Exit, Function, Op, Site, Value, Values};
use crate::types::{ClassId, TypeId, Types};

pub fn convert(function: &mut Function, types: &mut Types, class: ClassId) {
    let (frame, start) = (function.blocks[Function::ENTRY].parameters[0], types.size(types.classes[class].object));
    let site = Site { span: function.span, inlined: None };
    for value in function.blocks[Function::ENTRY].insts.clone() {
        if let Op::Slot(slot) = function.insts[value].op {
            function.insts[value].op =
                Op::Field { owner: TypeId::VOID, offset: start.saturating_add(function.slots[slot].offset) };
            function.insts[value].args.push(frame);
        }
    }
    let mut size = start.saturating_add(std::mem::take(&mut function.slots_size));
    // Each `yield` gets a block of its own to resume at, in which the arguments of its edge are alive.
    let stops = function.resumes.iter().flat_map(|frame| frame.stops.iter().enumerate().skip(1));
    let numbers: HashMap<_, _> = stops.map(|(number, stop)| (stop.span, number)).collect();
    let (mut resumed, mut states) = (Vec::new(), Vec::new());
    for id in function.blocks.ids() {
        if let Exit::Yield(edge, span) = function.blocks[id].exit.clone() {
            let block = function.blocks.push(Block { exit: Exit::Jump(edge), ..Block::default() });
            function.blocks[id].exit = Exit::Yield(block.into(), span);
            resumed.push((numbers[&span], id, block));
            states.push(take_kept(function, id));
        }
    }
    find_fixed_addresses_first(function);
    let flow = Flow::new(function);
    let entry = &function.blocks[Function::ENTRY];
    let is_always_there: HashSet<Value> = entry.insts.iter().chain(&entry.parameters).copied().collect();
    let spillable = |values: Values| values.into_iter().filter(|value| !is_always_there.contains(value));
    let live = live_in(
        function,
        &flow,
        |value| spillable(function.insts[value].args.clone()),
        |block| spillable(function.blocks[block].exit.uses()),
    );
    let mut homes = HashMap::new();
    for &value in resumed.iter().flat_map(|&(_, _, block)| &live[block]) {
        homes.entry(value).or_insert_with(|| {
            size = size.saturating_add(8);
            function.append(
                Function::ENTRY,
                Op::Field { owner: TypeId::VOID, offset: size - 8 },
                &[frame],
                TypeId::INT,
                site,
            )
        });
    }
    for (state, &(_, _, block)) in states.iter_mut().zip(&resumed) {
        let spilled = live[block].iter().filter_map(|value| Some((*value, *homes.get(value)?)));
        state.extend(
            spilled.map(|(value, home)| (function.base_and_offset(home).1, spilled_type(function, types, value))),
        );
    }
    if let Some(frame) = &mut function.resumes {
        frame.states.resize(frame.stops.len(), Vec::new());
        for (state, &(number, ..)) in states.into_iter().zip(&resumed) {
            let stop = &mut frame.stops[number];
            stop.is_portable = state[stop.locals.len()..].iter().all(|other| other.1 == TypeId::VOID);
            frame.states[number] = state;
        }
    }
    flow.order.iter().for_each(|&block| spill(function, block, &homes, site));
    types.size_frame(class, size);

    let mut leaves = Leaves::new(function);
    let state =
        function.append(Function::ENTRY, Op::Field { owner: TypeId::VOID, offset: STATE }, &[frame], TypeId::INT, site);
    let switch = flow.order.iter().copied().find(|&block| matches!(function.blocks[block].exit, Exit::Switch { .. }));
    resumed.sort_unstable();
    for (number, from, block) in resumed {
        let (word, yes) =
            (leaves.constant(function, number as u64, TypeId::INT), leaves.constant(function, 1, TypeId::BOOL));
        function.append(from, Op::Store, &[state, word], TypeId::INT, site);
        function.blocks[from].exit = Exit::Return(Some(yes));
        if let Some(Exit::Switch { cases, .. }) = switch.map(|switch| &mut function.blocks[switch].exit) {
            cases.push((number as i64, block.into()));
        }
    }
}

/// Moves each field of the frame or of a global to the entry block, so that its address need not be kept.
fn find_fixed_addresses_first(function: &mut Function) {
    let entry = &function.blocks[Function::ENTRY];
    let mut fixed: HashSet<Value> = entry.insts.iter().chain(&entry.parameters).copied().collect();
    for block in Flow::new(function).order.into_iter().filter(|&block| block != Function::ENTRY) {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let inst = &function.insts[value];
            let is_fixed = matches!(inst.op, Op::Field { .. }) && fixed.contains(&inst.args[0]);
            if is_fixed {
                fixed.insert(value);
            }
            function.blocks[if is_fixed { Function::ENTRY } else { block }].insts.push(value);
        }
    }
}

/// Removes the marks before a `yield`, and gives the offset and the type of what each stood for.
fn take_kept(function: &mut Function, block: BlockId) -> Vec<(u32, TypeId)> {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let (marks, others): (Vec<_>, _) = insts.into_iter().partition(|&value| function.insts[value].op == Op::Keep);
    function.blocks[block].insts = others;
    marks
        .into_iter()
        .map(|mark| &function.insts[mark])
        .map(|mark| (function.base_and_offset(mark.args[0]).1, mark.ty))
        .collect()
}

/// A value in a register owns nothing, since all that is counted has been kept in its slot.
fn spilled_type(function: &Function, types: &Types, value: Value) -> TypeId {
    match function.word_type(types, value) {
        ty if ty == TypeId::ADDRESS || types.is_block(ty) => TypeId::ADDRESS,
        ty if ty.is_float() => TypeId::FLOAT,
        _ => TypeId::INT,
    }
}

/// Stores each value that has a home as soon as it is made, and loads it for each use.
fn spill(function: &mut Function, block: BlockId, homes: &HashMap<Value, Value>, site: Site) {
    let word_type =
        |function: &Function, value: Value| if function.is_float(value) { TypeId::FLOAT } else { TypeId::INT };
    let store = |function: &mut Function, value: Value| {
        homes
            .get(&value)
            .into_iter()
            .for_each(|&home| _ = function.append(block, Op::Store, &[home, value], word_type(function, value), site));
    };
    let load = |function: &mut Function, value: Value| {
        homes
            .get(&value)
            .map_or(value, |&home| function.append(block, Op::Load, &[home], word_type(function, value), site))
    };
    let insts = std::mem::take(&mut function.blocks[block].insts);
    function.blocks[block].parameters.clone().into_iter().for_each(|parameter| store(function, parameter));
    for value in insts {
        let args: Values = function.insts[value].args.clone().into_iter().map(|arg| load(function, arg)).collect();
        function.insts[value].args = args;
        function.blocks[block].insts.push(value);
        store(function, value);
    }
    let mut exit = std::mem::take(&mut function.blocks[block].exit);
    exit.map_values(|value| load(function, value));
    function.blocks[block].exit = exit;
}
