//! Recognizes operators, however they are spelled.
//!
//! The library's `builtin::nature(f, a, b)` calls `f(a, b)` and gives the result to `builtin::sink`. Once `f` has been
//! inlined and cleaned, what is left shows what `f` is, and the whole body is replaced by that answer.

use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::{Block, Exit, Function, Module, Op, Purpose, Site, Value};
use crate::types::TypeId;

/// In the order of the library's `builtin::Nature`.
#[derive(Clone, Copy)]
enum Nature {
    Unknown,
    /// It has no effect, cannot raise, and reads only its arguments. So do all that follow.
    Pure,
    /// It compares two ints and gives one of them.
    Choice,
    IntSum,
    IntProduct,
    WrappingSum,
    FloatMin,
    FloatMax,
}

pub fn answer(probe: &mut Function, module: &Module) {
    let (nature, site) = (nature(probe, module), Site { span: probe.span, inlined: None });
    let parameters = std::mem::take(&mut probe.blocks[Function::ENTRY].parameters);
    probe.blocks = Table::filled(1, Block { parameters, ..Block::default() });
    let answer = probe.append(Function::ENTRY, Op::Constant(nature as u64), &[], TypeId::INT, site);
    probe.blocks[Function::ENTRY].exit = Exit::Return(Some(answer));
}

fn nature(probe: &Function, module: &Module) -> Nature {
    let (parameters, inst) = (&probe.blocks[Function::ENTRY].parameters, |value: Value| &probe.insts[value]);
    let is_sink =
        |value| matches!(inst(value).op, Op::Call(callee) if module.functions[callee].purpose == Purpose::Sink);
    let is_local = |address| matches!(inst(probe.base_and_offset(address).0).op, Op::Slot(_));
    let is_harmless = |value: Value| match inst(value).op {
        Op::Step => true,
        _ if is_sink(value) => true,
        _ if probe.can_raise(value) || inst(value).args.contains(&parameters[0]) => false,
        Op::Global(_) | Op::Payload => false,
        Op::Store | Op::Copy | Op::Move | Op::Drop => is_local(inst(value).args[0]) && !module.types.has_destructors(),
        Op::Retain | Op::Release => !module.types.has_destructors(),
        op => op.only_reads(),
    };
    let passes_itself = probe.blocks.iter().any(|block| block.exit.uses().contains(&parameters[0]));
    if passes_itself || !probe.placed().all(is_harmless) && operator(probe, module).is_none() {
        return Nature::Unknown;
    }
    let is_operand = |value: Value| is_operand(probe, value);
    let has_labels = probe.blocks.iter().any(|block| matches!(block.exit, Exit::Switch { .. }));
    let only_chooses = !has_labels
        && probe.placed().all(|value| match inst(value).op {
            Op::Binary(Binary::And | Binary::Or) => inst(value).ty == TypeId::BOOL,
            Op::Binary(op) => op.is_comparison() || matches!(op, Binary::Min | Binary::Max),
            Op::Unary(op) => op == Unary::Not,
            Op::Select => true,
            // The only use of an int constant may be the probe's own result.
            Op::Constant(_) => inst(value).ty == TypeId::BOOL || is_only_returned(probe, value),
            _ => is_sink(value) || is_operand(value),
        });
    match operator(probe, module) {
        Some(Binary::Add) => Nature::IntSum,
        Some(Binary::Multiply) => Nature::IntProduct,
        Some(Binary::WrapAdd) => Nature::WrappingSum,
        Some(Binary::FloatMin) => Nature::FloatMin,
        Some(Binary::FloatMax) => Nature::FloatMax,
        _ if only_chooses => Nature::Choice,
        _ => Nature::Pure,
    }
}

fn is_only_returned(probe: &Function, constant: Value) -> bool {
    let returns = probe.blocks.iter().filter(|block| block.exit == Exit::Return(Some(constant)));
    returns.count() == probe.use_counts()[constant] as usize
}

/// Whether a value is `a` or `b`.
fn is_operand(probe: &Function, value: Value) -> bool {
    let (parameters, inst) = (&probe.blocks[Function::ENTRY].parameters[1..], &probe.insts[value]);
    parameters.contains(&if inst.op == Op::Load { inst.args[0] } else { value })
}

/// The operation, if all that `f` does is apply one that the library knows to both its arguments.
fn operator(probe: &Function, module: &Module) -> Option<Binary> {
    let is_work = |&value: &Value| !matches!(probe.insts[value].op, Op::Constant(_)) && !is_operand(probe, value);
    let [applied, sunk] = probe.placed().filter(is_work).collect::<Vec<_>>()[..] else { return None };
    let (Op::Binary(op), Op::Call(sink)) = (probe.insts[applied].op, probe.insts[sunk].op) else { return None };
    let source = |value: Value| probe.insts[value].args.first().copied().unwrap_or(value);
    let [a, b] = probe.insts[applied].args[..] else { return None };
    let is_known = matches!(op, Binary::Add | Binary::Multiply | Binary::WrapAdd | Binary::FloatMin | Binary::FloatMax);
    let is_result = module.functions[sink].purpose == Purpose::Sink && probe.insts[sunk].args[..] == [applied];
    (is_known && is_result && is_operand(probe, a) && is_operand(probe, b) && source(a) != source(b)).then_some(op)
}
