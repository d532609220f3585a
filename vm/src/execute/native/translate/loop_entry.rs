//! Code that takes over a call which the interpreter began, at the start of a round of a loop.
//!
//! It reads the live values from the interpreter's registers, goes on using the slots in that frame, whose addresses may
//! be in use, and runs the call to its end.

use abreast_compiler::bytecode::{LoopStart, Reg};
use abreast_compiler::id::Table;
use abreast_compiler::ir::flow::{Flow, live_in};
use abreast_compiler::ir::{self, BlockId, FuncId, Function, Op, Values};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder};
use cranelift_frontend::FunctionBuilder;
use hashbrown::HashSet;

use super::values::{distance_from_source, source_of};
use super::{Translator, fits, word_type};
use crate::execute::executable::Executable;
use crate::execute::native::compiler::Links;
use crate::execute::native::glue::{self, TRUSTED};

pub struct LoopPlan {
    function: FuncId,
    start: BlockId,
    parameters: Vec<(ir::Value, Reg)>,
    /// The blocks that can follow, in flow order.
    blocks: Vec<BlockId>,
    /// The values that are needed, each with its register, or after its operands if the bytecode has folded it away.
    values: Vec<(ir::Value, Option<Held>)>,
}

/// A register that holds a value, or the address of a field that many bytes into it.
#[derive(Clone, Copy)]
struct Held {
    register: Reg,
    distance: u32,
}

impl Held {
    fn find(function: &Function, start: &LoopStart, value: ir::Value) -> Option<Self> {
        let field = || start.registers.iter().copied().find(|&(held, _)| source_of(function, held) == Some(value));
        let (held, register) = start.register_of(value).map(|register| (value, register)).or_else(field)?;
        Some(Self { register, distance: distance_from_source(function, held) })
    }
}

impl LoopPlan {
    /// `None` if the loop cannot be entered.
    pub fn new(executable: &Executable, number: usize) -> Option<Self> {
        let (bytecode, start) = (&executable.program.bytecode, &executable.program.bytecode.loop_starts[number]);
        let id = Some(bytecode.origins[start.instruction as usize].function).filter(|&id| fits(executable, id))?;
        let function = &executable.program.module.functions[id];
        let flow = Flow::new(function);
        let sources = |values: &[ir::Value]| values.iter().filter_map(|&value| source_of(function, value)).collect();
        let operands = |value| -> Values {
            if source_of(function, value) == Some(value) { sources(&function.insts[value].args) } else { Values::new() }
        };
        let live = live_in(function, &flow, operands, |block| sources(&function.blocks[block].exit.uses()));
        let parameters = function.blocks[start.block].parameters.iter();
        let mut plan = Self {
            function: id,
            start: start.block,
            parameters: parameters.map(|&value| Some((value, start.register_of(value)?))).collect::<Option<_>>()?,
            blocks: following(function, &flow, start.block),
            values: Vec::new(),
        };
        let mut listed = HashSet::new();
        let found = live[start.block].iter().try_for_each(|&value| plan.need(function, start, value, &mut listed));
        debug_assert!(
            found.is_some(),
            "{:?} cannot be entered in\n{}",
            start.block,
            function.display(&executable.program.module)
        );
        found.map(|()| plan)
    }

    fn need(
        &mut self,
        function: &Function,
        start: &LoopStart,
        value: ir::Value,
        listed: &mut HashSet<ir::Value>,
    ) -> Option<()> {
        if !listed.insert(value) {
            return Some(());
        }
        let (inst, register) = (&function.insts[value], Held::find(function, start, value));
        if register.is_none() {
            // The bytecode finds an element again to store what it has loaded from there.
            let is_element = matches!(inst.op, Op::Element { .. });
            (is_element || inst.op.is_pure() && !function.can_raise(value)).then_some(())?;
            let mut sources = inst.args.iter().filter_map(|&operand| source_of(function, operand));
            sources.try_for_each(|source| self.need(function, start, source, listed))?;
        }
        self.values.push((value, register));
        Some(())
    }
}

fn following(function: &Function, flow: &Flow, start: BlockId) -> Vec<BlockId> {
    let (mut is_reached, mut pending) = (Table::filled(function.blocks.len(), false), vec![start]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reached[block], true) {
            pending.extend(function.blocks[block].successors());
        }
    }
    flow.order.iter().copied().filter(|&block| is_reached[block]).collect()
}

pub fn from_loop(builder: &mut FunctionBuilder<'_>, links: &mut Links, executable: &Executable, plan: &LoopPlan) {
    builder.func.signature = glue::script_signature(executable, &[I64]);
    let parameters = glue::begin(builder);
    let mut translator = Translator::new(builder, links, executable, plan.function, &parameters);
    let (function, frame) = (translator.function, parameters[glue::leading_words(executable)]);
    translator.borrowed_slots = Some(translator.ins().iadd_imm_u(frame, 8 * function.parameters.len() as i64));
    translator.read_var_slots();
    let read = |translator: &mut Translator<'_, '_>, value, Reg(register)| {
        let word = translator.ins().load(word_type(function, value), TRUSTED, frame, 8 * i32::from(register));
        translator.viewed_as(word, translator.parameter_type(value))
    };
    for &(value, register) in &plan.values {
        translator.allow_redefinition(value);
        match register {
            Some(Held { register, distance }) => {
                let word = read(&mut translator, value, register);
                let word = if distance == 0 { word } else { translator.plus(word, -i64::from(distance)) };
                translator.define(value, word);
            }
            None if matches!(function.insts[value].op, Op::Element { .. }) => {
                let address = translator.checked_element(value);
                translator.define(value, address);
            }
            None => translator.translate(value),
        }
    }
    translator.read_extents_around(plan.start);
    let arguments = plan.parameters.iter().map(|&(value, register)| read(&mut translator, value, register));
    let (arguments, entry_point) = (arguments.collect::<Vec<_>>(), translator.block_like(plan.start));
    translator.jump(entry_point, &arguments);
    translator.builder.switch_to_block(entry_point);
    let (arguments, start) = (translator.builder.block_params(entry_point).to_vec(), translator.block(plan.start));
    translator.jump(start, &arguments);
    translator.loop_entry_point = Some((plan.start, entry_point));
    translator.body(&plan.blocks);
}

impl Translator<'_, '_> {
    /// Where a block is entered from outside its loop. The interpreter's values meet those of later entries in a block
    /// before the loop, or else each that the loop leaves alone would be passed from round to round.
    pub(super) fn entry_point(&mut self, id: BlockId) -> Block {
        let is_copy = self.fast.as_ref().is_some_and(|fast| fast.body.contains(&id));
        match self.loop_entry_point {
            Some((start, entry_point)) if start == id && !is_copy => entry_point,
            _ => self.block(id),
        }
    }
}
