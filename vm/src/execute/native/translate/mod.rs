//! Translates one function of the IR into Cranelift's, block by block.
//!
//! Cranelift's optimizer is off, so each instruction stays where it is put. Whenever a poll has something to do, the
//! code makes it exactly where the bytecode does. It also names places by the bytecode's instructions, so that an
//! error that waits for a poll, and every trace, come out the same on both.

mod allocation;
mod arithmetic;
mod bounds;
mod calls;
mod checks;
mod constants;
mod control;
mod counting;
mod division;
mod dynamic;
mod extents;
mod floats;
mod gates;
mod guard;
mod handles;
mod loop_entry;
mod maps;
mod memory;
mod odds;
mod parameters;
mod runtime_calls;
mod sole_arrays;
mod steps;
mod text;
mod values;
mod var_slots;
mod versions;

use std::rc::Rc;

use abreast_compiler::Version;
use abreast_compiler::bytecode::RepeatedTest;
use abreast_compiler::id::Table;
use abreast_compiler::ir::flow::Flow;
use abreast_compiler::ir::{self, BlockId, FuncId, Function, Op, Primitive, Site};
use abreast_compiler::loops::Ranges;
use abreast_compiler::types::{TypeId, Types};
use cranelift_codegen::ir::types::{F32, F64, I64};
use cranelift_codegen::ir::{Block, FuncRef, StackSlot, StackSlotData, StackSlotKind, Type, Value};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, Variable};
use hashbrown::HashMap;

pub use self::loop_entry::{LoopPlan, from_loop};
pub use self::parameters::remove_redundant_parameters;

use self::bounds::Bounds;
use self::extents::Extents;
use self::guard::{Fast, Tried};
use self::odds::Odds;
use self::runtime_calls::Frequency;
use self::sole_arrays::SoleArrays;
use self::values::Home;
use self::var_slots::VarSlots;
use super::compiler::Links;
use super::context::MOST_OPERANDS;
use super::glue;
use crate::execute::executable::Executable;

/// A function with more instructions, or with more words in its frame, stays in the interpreter.
const MOST_INSTRUCTIONS: u32 = 20_000;
const LARGEST_FRAME: u32 = 2048;

struct Translator<'t, 'f> {
    builder: &'t mut FunctionBuilder<'f>,
    links: &'t mut Links,
    executable: &'t Executable,
    types: &'t Types,
    function: &'t Function,
    flow: Flow,
    odds: Odds,
    extents: Extents,
    var_slots: VarSlots,
    ranges: Ranges,
    bounds: Bounds,
    sole_arrays: SoleArrays,
    /// The loops that are written twice, by their headers, and where the edges back to those headers lead for now.
    versions: HashMap<BlockId, Rc<Version>>,
    back_edges: HashMap<BlockId, Block>,
    /// The block is in the plain version of such a loop.
    is_fallback: Table<BlockId, bool>,
    homes: Table<ir::Value, Home>,
    float_words: hashbrown::HashSet<ir::Value>,
    blocks: Table<BlockId, Option<Block>>,
    /// For each place in the source, an instruction of the bytecode that was written there.
    instructions: HashMap<Site, u32>,
    repeated_tests: HashMap<BlockId, RepeatedTest>,
    callees: HashMap<cranelift_module::FuncId, FuncRef>,
    fuel: Variable,
    /// The steps that are left, if the program counts them.
    steps: Option<Variable>,
    /// How many more calls may be nested inside this one.
    depth_left: Value,
    /// Where the slots start, if they are in the interpreter's frame. Otherwise they are the first stack slot.
    borrowed_slots: Option<Value>,
    /// The loop that this code starts in, and the block before it.
    loop_entry_point: Option<(BlockId, Block)>,
    /// The block that leaves the function with the pending error.
    unwind: Option<Block>,
    /// These describe the code that is being translated.
    current: BlockId,
    handler: Option<BlockId>,
    instruction: u32,
    is_cold: bool,
    /// In a guard, where a failed check goes.
    refusal: Option<Block>,
    /// That guard is trying the counter's first or last value.
    tried: Option<Tried>,
    /// Where the code counts how often the guard of the running loop has failed.
    failures: Option<StackSlot>,
    fast: Option<Fast>,
}

/// Whether the function can be compiled.
pub fn fits(executable: &Executable, id: FuncId) -> bool {
    let (function, code) = (&executable.program.module.functions[id], &executable.program.bytecode.functions[id]);
    code.end - code.start <= MOST_INSTRUCTIONS
        && code.registers <= LARGEST_FRAME
        && function.parameters.len() <= MOST_OPERANDS
        && function.placed().all(|value| function.insts[value].args.len() <= MOST_OPERANDS)
}

/// The type of a value's word, in which it is passed to calls and runtime calls, and found in the interpreter's registers.
fn word_type(function: &Function, value: ir::Value) -> Type {
    if function.is_float(value) { F64 } else { I64 }
}

/// The type in which generated code keeps a value.
fn type_of(function: &Function, value: ir::Value) -> Type {
    match word_type(function, value) {
        F64 if function.insts[value].ty == TypeId::FLOAT32 => F32,
        word => word,
    }
}

pub fn parameter_types(function: &Function) -> Vec<Type> {
    function.blocks[Function::ENTRY].parameters.iter().map(|&value| word_type(function, value)).collect()
}

/// The code of a function that does not fit only hands each call to the machine.
pub fn function(builder: &mut FunctionBuilder<'_>, links: &mut Links, executable: &Executable, id: FuncId) {
    let function = &executable.program.module.functions[id];
    builder.func.signature = glue::script_signature(executable, &parameter_types(function));
    let parameters = glue::begin(builder);
    let (mut translator, arguments) =
        (Translator::new(builder, links, executable, id, &parameters), &parameters[glue::leading_words(executable)..]);
    if !fits(executable, id) {
        return translator.hand_over(id, arguments);
    }
    let slots = StackSlotData::new(StackSlotKind::ExplicitSlot, function.slots_size, 3);
    translator.builder.create_sized_stack_slot(slots);
    translator.prologue(id, arguments);
    let entry = translator.block(Function::ENTRY);
    let pairs = function.blocks[Function::ENTRY].parameters.iter().zip(arguments);
    let arguments: Vec<_> = pairs.map(|(&to, &word)| translator.viewed_as(word, type_of(function, to))).collect();
    translator.jump(entry, &arguments);
    translator.body(&translator.flow.order.clone());
}

impl<'t, 'f> Translator<'t, 'f> {
    /// `parameters` start with the words that every function takes.
    fn new(
        builder: &'t mut FunctionBuilder<'f>,
        links: &'t mut Links,
        executable: &'t Executable,
        id: FuncId,
        parameters: &[Value],
    ) -> Self {
        let (module, bytecode) = (&executable.program.module, &executable.program.bytecode);
        let (function, code, fuel) = (&module.functions[id], bytecode.functions[id], builder.declare_var(I64));
        builder.def_var(fuel, parameters[0]);
        let steps = module.counts_steps.then(|| builder.declare_var(I64));
        if let Some(steps) = steps {
            builder.def_var(steps, parameters[2]);
        }
        let flow = Flow::new(function);
        let ranges = Ranges::new(function, &flow, &module.types);
        let plans = abreast_compiler::plan_loops(module, function, &flow, &ranges);
        let mut translator = Self {
            extents: Extents::new(builder, function, &plans),
            var_slots: VarSlots::new(builder, function, &flow),
            sole_arrays: SoleArrays::new(builder, function, &flow, &module.types),
            builder,
            links,
            executable,
            types: &module.types,
            function,
            odds: Odds::new(executable, function, &flow),
            bounds: Bounds::new(function, &flow, &ranges),
            ranges,
            versions: HashMap::new(),
            back_edges: HashMap::new(),
            is_fallback: Table::filled(function.blocks.len(), false),
            flow,
            float_words: values::float_words(function),
            homes: Table::filled(function.insts.len(), Home::Undefined),
            blocks: Table::filled(function.blocks.len(), None),
            instructions: (code.start..code.end).map(|at| (bytecode.origins[at as usize].site, at)).collect(),
            repeated_tests: bytecode.repeated_tests_of(id).iter().map(|&test| (test.after, test)).collect(),
            callees: HashMap::new(),
            fuel,
            steps,
            depth_left: parameters[1],
            borrowed_slots: None,
            loop_entry_point: None,
            unwind: None,
            current: Function::ENTRY,
            handler: None,
            instruction: code.start,
            is_cold: false,
            refusal: None,
            tried: None,
            failures: None,
            fast: None,
        };
        for test in bytecode.repeated_tests_of(id) {
            let header = &function.blocks[test.header];
            header.parameters.iter().chain(&header.insts).for_each(|&value| translator.allow_redefinition(value));
        }
        translator.plan_versions(plans.versions);
        translator
    }

    fn ins(&mut self) -> FuncInstBuilder<'_, 'f> {
        self.builder.ins()
    }

    /// Has the runtime calls that follow belong to an instruction.
    fn stand_at(&mut self, value: ir::Value) {
        self.instruction = self.instructions.get(&self.function.insts[value].site).copied().unwrap_or(self.instruction);
    }

    fn translate(&mut self, value: ir::Value) {
        self.stand_at(value);
        let result = match self.function.insts[value].op {
            _ if self.is_done(value) => return,
            Op::Unary(operation) if operation.takes_float() => self.float_unary(value, operation),
            Op::Binary(operation) if operation.takes_floats() => self.float_binary(value, operation),
            Op::Unary(operation) => self.unary(value, operation),
            Op::Binary(operation) => self.binary(value, operation),
            Op::Element { .. } => self.element(value),
            Op::Index { length } => self.index(value, length),
            Op::Select => self.select(value),
            Op::Deref => self.deref(value),
            Op::Load => self.load(value),
            Op::Length => self.length(value),
            Op::TypeOf => self.type_of_object(value),
            Op::Unshare | Op::UnshareBox => self.unshare(value),
            Op::Retain => self.retain(value),
            Op::RetainVar => self.retain_var(value),
            Op::Replace if self.function.insts[value].ty == TypeId::VAR => self.replace_var(value),
            Op::Replace => self.exchange(value),
            Op::Host(function) => self.host_call(value, function),
            Op::CheckRow(_) => self.check_row(value),
            Op::Call(callee) => self.call(value, callee),
            Op::Dispatch(table) => self.dispatch(value, table),
            Op::Primitive(primitive) => self.primitive(value, primitive),
            Op::Store => return self.store(value),
            Op::Release => return self.release(value),
            Op::ReleaseVar => return self.release_var(value),
            Op::CheckGlobal(global) => return self.check_global(value, global),
            Op::DefineGlobal(global) => return self.define_global(global),
            Op::Poll => return self.poll(),
            Op::Step => return self.step(value),
            Op::NextShare => return self.next_share(),
            Op::Sample => return self.checkpoint(),
            Op::Advance => return self.advance(value),
            _ => self.leave_to_machine(value),
        };
        self.define(value, result);
    }

    fn primitive(&mut self, value: ir::Value, primitive: Primitive) -> Value {
        use Primitive::*;
        let ty = self.function.insts[value].ty;
        match primitive {
            LeastDistance => self.least_distance(value),
            RunLanes => self.run_lanes(value),
            Push => self.push(value),
            Pop => self.pop(value),
            EightBytes => self.eight_bytes(value),
            Found => self.operand(value, 0),
            _ if self.odds.is_cleanup(self.current) => self.leave_to_machine(value),
            Fill => self.fill(value),
            Reserve => self.reserve(value),
            Truncate => self.truncate(value),
            Swap => self.exchange(value),
            Append => self.append(value),
            Format => self.format(value),
            Order => self.order(value),
            Equal if ty == TypeId::STRING => self.texts_equal(value),
            Equal if ty == TypeId::VAR => self.vars_equal(value),
            Find | Lookup | FindWord | LookupWord => self.lookup(value),
            Enter => self.enter_key(value),
            NextEntry => self.next_entry(value),
            EntryKey | EntryValue => self.entry_part(value, primitive == EntryKey),
            Allocate => self.allocate(value),
            Become => self.become_class(value),
            Derives => self.derives(value),
            Lock => self.lock(value),
            Wrap => self.wrap(value),
            Convert => self.convert(value),
            Assign => self.assign(value),
            DynamicIndex => self.dynamic_index(value),
            DynamicField => self.dynamic_field(value),
            Unwrap => self.unwrap(value),
            UnwrappedType => self.unwrapped_type(value),
            Truth => self.truth(value),
            Responds | Require => self.responds(value),
            _ => self.leave_to_machine(value),
        }
    }

    fn leave_to_machine(&mut self, value: ir::Value) -> Value {
        self.perform(value, if self.odds.is_cold(self.current) { Frequency::Occasional } else { Frequency::Common })
    }
}
