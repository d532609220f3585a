//! The loop that runs instructions.

use abreast_compiler::arith::{Binary, Unary};
use abreast_compiler::bytecode::{Instruction, List, Narrow, Offset, Reg};
use abreast_compiler::ir::{FuncId, Primitive};
use abreast_compiler::types::TypeId;
use smallvec::SmallVec;

use super::Top;
use super::stack::has_native_stack;
use crate::execute::Operands;
use crate::execute::machine::Machine;
use crate::execute::tier::sample_heat;
use crate::memory::{Address, Block};
use crate::value::{Outcome, Stop, Typed};

/// Each loop round and call takes one unit of the fuel that lasts until the next poll. An operation that is left to the
/// machine takes this many.
const SLOW_COST: i32 = 8;

impl Machine<'_> {
    /// Runs a function whose arguments are in the frame.
    ///
    /// # Safety
    /// The arguments must be what its typed code expects, and any frame that starts by `last_frame` must fit its segment.
    #[inline(never)]
    pub(super) unsafe fn interpret(&mut self, function: FuncId, frame: Address, last_frame: Address) -> Outcome<u64> {
        let depth_left = self.depth_left;
        self.depth_left = depth_left.saturating_sub(1);
        // SAFETY: the verifier has checked that every register lies in its function's frame, that every jump stays in its
        // function, that no function runs off its end, and that every index into a table is in bounds. A frame starts at
        // or before `last_frame`, so it fits in its segment. What a register holds is what the typed IR computed for it.
        let outcome = unsafe { self.run(function, frame.pointer().cast(), last_frame.pointer().cast()) };
        self.depth_left = depth_left;
        outcome
    }

    /// # Safety
    /// See the one call.
    #[inline(always)]
    #[expect(unsafe_op_in_unsafe_fn, reason = "the whole loop rests on one argument, which stands at the call")]
    unsafe fn run(&mut self, function: FuncId, mut frame: *mut u64, last_frame: *mut u64) -> Outcome<u64> {
        use Instruction as I;
        let (executable, globals) = (self.executable, self.globals);
        let bytecode = &executable.program.bytecode;
        let code = bytecode.instructions.as_ptr();
        let mut at = code.add(bytecode.functions[function].start as usize);
        let mut fuel = self.sampling_interval();
        let calls_native = self.uses_native() && has_native_stack();
        // The word before a frame holds the instruction that called it, or null if the machine did.
        *frame.sub(1) = 0;

        'dispatch: loop {
            'raise: {
                macro_rules! word {
                    ($reg:expr) => {
                        *frame.add(usize::from($reg.0))
                    };
                }
                macro_rules! int {
                    ($reg:expr) => {
                        word!($reg) as i64
                    };
                }
                macro_rules! float {
                    ($reg:expr) => {
                        *frame.add(usize::from($reg.0)).cast::<f64>()
                    };
                }
                macro_rules! address {
                    ($reg:expr $(, $offset:expr)?) => {
                        Address::from_word(word!($reg))$(.offset($offset.into()))?
                    };
                }
                macro_rules! block {
                    ($reg:expr) => {
                        Block::from_word(word!($reg))
                    };
                }
                /// Leaves the loop for code that may run script code, or abort the run.
                macro_rules! slow {
                    ($work:expr) => {{
                        self.top = Top::Frame {
                            instruction: Address::from_word(at.expose_provenance() as u64),
                            frame: Address::from_word(frame.expose_provenance() as u64),
                        };
                        let result = $work;
                        fuel = if self.pending_abort.is_some() { 0 } else { (fuel - SLOW_COST).max(0) };
                        result
                    }};
                }
                macro_rules! or_raise {
                    ($outcome:expr) => {
                        match $outcome {
                            Ok(value) => value,
                            Err(Stop) => break 'raise,
                        }
                    };
                }
                macro_rules! apply {
                    ($operation:expr, $($operand:expr),+) => {
                        or_raise!($operation.apply($($operand as u64),+).map_err(|fault| self.fault(fault)))
                    };
                }
                macro_rules! spend {
                    () => {{
                        fuel -= 1;
                        if fuel < 0 {
                            fuel = self.sampling_interval();
                            or_raise!(self.poll());
                        }
                    }};
                }
                /// Jumps, unless that takes the last of the fuel.
                macro_rules! go {
                    ($distance:expr, $cost:expr) => {{
                        fuel -= $cost;
                        if fuel < 0 {
                            break 'raise;
                        }
                        at = at.offset($distance as isize);
                        continue 'dispatch;
                    }};
                }
                /// A real branch, so that the processor guesses it. One that goes back spends fuel.
                macro_rules! jump_if {
                    ($condition:expr, $target:expr) => {
                        if $condition {
                            let Offset(distance) = $target;
                            go!(distance, i32::from(distance <= 0));
                        }
                    };
                }
                /// The end of a counted loop's round, whose jump always goes back.
                macro_rules! step {
                    ($counter:ident += $step:expr, $is_checked:expr, $test:tt $bound:expr, $target:expr) => {{
                        let (sum, overflows) = int!($counter).overflowing_add($step);
                        if overflows {
                            std::hint::cold_path();
                            if $is_checked {
                                apply!(Binary::Add, word!($counter), $step);
                            }
                        }
                        word!($counter) = sum as u64;
                        if sum $test int!($bound) {
                            go!($target.0, 1);
                        }
                    }};
                }
                macro_rules! element {
                    ($block:expr, $index:expr, $stride:expr) => {{
                        let (block, index) = (block!($block), word!($index));
                        if index >= block.length() {
                            self.values().out_of_bounds(index, block.length());
                            break 'raise;
                        }
                        block.element(index, $stride)
                    }};
                }
                /// Enters a function whose first arguments are given, and whose others are in its frame.
                macro_rules! enter {
                    ($function:expr, $distance:expr, $to:expr, [$($argument:expr),+]) => {{
                        let (callee, arguments) = (frame.add(usize::from($distance)), [$(word!($argument)),+]);
                        for (index, word) in arguments.into_iter().enumerate() {
                            *callee.add(index) = word;
                        }
                        fuel -= 1;
                        let is_native = calls_native && executable.native.has($function);
                        if fuel >= 0 && callee <= last_frame && self.depth_left > 0 && !is_native {
                            self.depth_left -= 1;
                            *callee.sub(1) = at.expose_provenance() as u64;
                            (frame, at) = (callee, code.add(bytecode.functions.get($function).unwrap_unchecked().start as usize));
                            continue 'dispatch;
                        }
                        let count = executable.program.module.functions[$function].parameters.len();
                        let (arguments, is_due) = (Operands::new(std::slice::from_raw_parts(callee, count)), fuel < 0);
                        if is_due {
                            fuel = self.sampling_interval();
                        }
                        word!($to) = or_raise!(slow!(self.call_afresh($function, arguments, is_due)));
                    }};
                }
                macro_rules! dispatch {
                    ($ty:expr, $table:expr, $distance:expr, $to:expr, [$first:expr, $second:expr]) => {{
                        let (ty, targets) = ($ty, executable.tables.get($table).unwrap_unchecked());
                        let function = or_raise!(targets.get(ty).ok_or_else(|| self.no_target($table, ty)));
                        if targets.is_guarded && self.task.is_some() {
                            let callee = frame.add(usize::from($distance));
                            (*callee, *callee.add(1)) = (word!($first), word!($second));
                            let count = executable.program.module.functions[function].parameters.len();
                            let arguments = Operands::new(std::slice::from_raw_parts(callee, count.max(2)));
                            or_raise!(slow!(self.admit_or_drop($table, function, arguments)));
                        }
                        enter!(function, $distance, $to, [$first, $second]);
                    }};
                }
                macro_rules! retain {
                    ($block:expr, $ty:expr) => {{
                        let block = $block;
                        if self.values().retain_quickly(block, $ty) {
                            block
                        } else {
                            slow!(self.values().retain_slowly(block, $ty))
                        }
                        .to_word()
                    }};
                }
                macro_rules! object {
                    ($handle:expr) => {{
                        let handle = $handle;
                        if handle.is_null() {
                            self.values().null_use();
                            break 'raise;
                        }
                        handle.payload().to_word()
                    }};
                }
                macro_rules! operands {
                    ($list:expr) => {
                        bytecode
                            .lists
                            .get_unchecked($list.range())
                            .iter()
                            .map(|&reg| word!(reg))
                            .collect::<SmallVec<[u64; 16]>>()
                    };
                }

                match *at {
                    I::Move { to, from } => word!(to) = word!(from),
                    I::Constant { to, word } => word!(to) = word,
                    I::Text { to, text } => word!(to) = executable.texts[text].block().to_word(),
                    I::Empty { to } => word!(to) = Block::empty().to_word(),
                    I::FrameAddress { to, offset } => {
                        word!(to) = frame.byte_add(offset as usize).expose_provenance() as u64
                    }
                    I::GlobalAddress { to, offset } => word!(to) = globals.offset(offset.into()).to_word(),

                    I::Add { to, left, right } => word!(to) = apply!(Binary::Add, word!(left), word!(right)),
                    I::Subtract { to, left, right } => word!(to) = apply!(Binary::Subtract, word!(left), word!(right)),
                    I::Multiply { to, left, right } => word!(to) = apply!(Binary::Multiply, word!(left), word!(right)),
                    I::Divide { to, left, right } => word!(to) = apply!(Binary::Divide, word!(left), word!(right)),
                    I::Remainder { to, left, right } => {
                        word!(to) = apply!(Binary::Remainder, word!(left), word!(right))
                    }
                    I::WrapAdd { to, left, right } => word!(to) = apply!(Binary::WrapAdd, word!(left), word!(right)),
                    I::WrapSubtract { to, left, right } => {
                        word!(to) = apply!(Binary::WrapSubtract, word!(left), word!(right))
                    }
                    I::WrapMultiply { to, left, right } => {
                        word!(to) = apply!(Binary::WrapMultiply, word!(left), word!(right))
                    }
                    I::And { to, left, right } => word!(to) = apply!(Binary::And, word!(left), word!(right)),
                    I::Or { to, left, right } => word!(to) = apply!(Binary::Or, word!(left), word!(right)),
                    I::Xor { to, left, right } => word!(to) = apply!(Binary::Xor, word!(left), word!(right)),
                    I::ShiftLeft { to, left, right } => {
                        word!(to) = apply!(Binary::ShiftLeft, word!(left), word!(right))
                    }
                    I::ShiftRight { to, left, right } => {
                        word!(to) = apply!(Binary::ShiftRight, word!(left), word!(right))
                    }
                    I::Min { to, left, right } => word!(to) = apply!(Binary::Min, word!(left), word!(right)),
                    I::Max { to, left, right } => word!(to) = apply!(Binary::Max, word!(left), word!(right)),
                    I::Less { to, left, right } => word!(to) = apply!(Binary::Less, word!(left), word!(right)),
                    I::Equal { to, left, right } => word!(to) = apply!(Binary::Equal, word!(left), word!(right)),
                    I::LessEqual { to, left, right } => {
                        word!(to) = apply!(Binary::LessEqual, word!(left), word!(right))
                    }
                    I::NotEqual { to, left, right } => word!(to) = apply!(Binary::NotEqual, word!(left), word!(right)),
                    I::Select { to, condition, then, otherwise } => {
                        word!(to) =
                            std::hint::select_unpredictable(word!(condition) != 0, word!(then), word!(otherwise))
                    }
                    I::Not { to, from } => word!(to) = apply!(Unary::Not, word!(from)),
                    I::Abs { to, from } => word!(to) = apply!(Unary::Abs, word!(from)),
                    I::AddConstant { to, left, right } => word!(to) = apply!(Binary::Add, word!(left), right),
                    I::SubtractConstant { to, left, right } => word!(to) = apply!(Binary::Subtract, word!(left), right),
                    I::MultiplyConstant { to, left, right } => word!(to) = apply!(Binary::Multiply, word!(left), right),
                    I::DivideConstant { to, left, right } => word!(to) = apply!(Binary::Divide, word!(left), right),
                    I::RemainderConstant { to, left, right } => {
                        word!(to) = apply!(Binary::Remainder, word!(left), right)
                    }
                    I::WrapAddConstant { to, left, right } => word!(to) = apply!(Binary::WrapAdd, word!(left), right),
                    I::AndConstant { to, left, right } => word!(to) = apply!(Binary::And, word!(left), right),
                    I::ShiftLeftConstant { to, left, right } => {
                        word!(to) = apply!(Binary::ShiftLeft, word!(left), right)
                    }
                    I::ShiftRightConstant { to, left, right } => {
                        word!(to) = apply!(Binary::ShiftRight, word!(left), right)
                    }
                    I::FloatAdd { to, left, right } => float!(to) = float!(left) + float!(right),
                    I::FloatSubtract { to, left, right } => float!(to) = float!(left) - float!(right),
                    I::FloatMultiply { to, left, right } => float!(to) = float!(left) * float!(right),
                    I::FloatDivide { to, left, right } => float!(to) = float!(left) / float!(right),
                    I::FloatLess { to, left, right } => {
                        word!(to) = apply!(Binary::FloatLess, word!(left), word!(right))
                    }
                    I::FloatLessEqual { to, left, right } => {
                        word!(to) = apply!(Binary::FloatLessEqual, word!(left), word!(right))
                    }
                    I::SingleAdd { to, left, right } => {
                        word!(to) = apply!(Binary::SingleAdd, word!(left), word!(right))
                    }
                    I::SingleSubtract { to, left, right } => {
                        word!(to) = apply!(Binary::SingleSubtract, word!(left), word!(right))
                    }
                    I::SingleMultiply { to, left, right } => {
                        word!(to) = apply!(Binary::SingleMultiply, word!(left), word!(right))
                    }
                    I::SingleDivide { to, left, right } => {
                        word!(to) = apply!(Binary::SingleDivide, word!(left), word!(right))
                    }
                    I::FloatAddConstant { to, left, right } => float!(to) = float!(left) + right,
                    I::FloatMultiplyConstant { to, left, right } => float!(to) = float!(left) * right,
                    I::FloatMultiplyAdd { to, left, right, other } => {
                        float!(to) = float!(left) * float!(right) + float!(other)
                    }
                    I::FloatMultiplySubtract { to, left, right, other } => {
                        float!(to) = float!(other) - float!(left) * float!(right)
                    }
                    I::Sqrt { to, from } => word!(to) = apply!(Unary::Sqrt, word!(from)),
                    I::SingleSqrt { to, from } => word!(to) = apply!(Unary::SingleSqrt, word!(from)),
                    I::IntToFloat { to, from } => word!(to) = apply!(Unary::IntToFloat, word!(from)),
                    I::FloatNegate { to, from } => word!(to) = apply!(Unary::FloatNegate, word!(from)),
                    I::FloatToInt { to, from } => word!(to) = apply!(Unary::FloatToInt, word!(from)),
                    I::FloatToFloat32 { to, from } => word!(to) = apply!(Unary::FloatToFloat32, word!(from)),
                    I::Unary { to, from, operation } => word!(to) = or_raise!(self.unary(operation, word!(from))),
                    I::Binary { to, left, right, operation } => {
                        word!(to) = or_raise!(self.binary(operation, word!(left), word!(right)))
                    }

                    I::Jump { target } => {
                        at = at.offset(target.0 as isize);
                        continue 'dispatch;
                    }
                    I::Loop { target } | I::Repeat { target } => go!(target.0, 1),
                    I::Poll {} => spend!(),
                    I::OneStep {} => or_raise!(self.step(1)),
                    I::Step { count } => or_raise!(self.step(word!(count))),
                    I::NextShare {} => self.steps.next_share(),
                    I::Sample {} => {
                        if self.is_sample_due() {
                            slow!(self.sample());
                        }
                    }
                    I::JumpIf { condition, target } => jump_if!(word!(condition) != 0, target),
                    I::JumpUnless { condition, target } => jump_if!(word!(condition) == 0, target),
                    I::JumpIfElement { block, index, target } => {
                        jump_if!(element!(block, index, 1).read::<u8>() != 0, target)
                    }
                    I::JumpUnlessElement { block, index, target } => {
                        jump_if!(element!(block, index, 1).read::<u8>() == 0, target)
                    }
                    I::JumpLess { left, right, target } => jump_if!(int!(left) < int!(right), target),
                    I::JumpLessEqual { left, right, target } => jump_if!(int!(left) <= int!(right), target),
                    I::JumpEqual { left, right, target } => jump_if!(word!(left) == word!(right), target),
                    I::JumpNotEqual { left, right, target } => jump_if!(word!(left) != word!(right), target),
                    I::JumpLessConstant { left, target, right } => jump_if!(int!(left) < right, target),
                    I::JumpGreaterConstant { left, target, right } => jump_if!(int!(left) > right, target),
                    I::JumpEqualConstant { left, target, right } => jump_if!(int!(left) == right, target),
                    I::JumpNotEqualConstant { left, target, right } => jump_if!(int!(left) != right, target),
                    I::JumpFloatLess { left, right, target } => jump_if!(float!(left) < float!(right), target),
                    I::JumpFloatNotLess { left, right, target } => jump_if!(!float!(left).lt(&float!(right)), target),
                    I::JumpFloatLessEqual { left, right, target } => jump_if!(float!(left) <= float!(right), target),
                    I::JumpFloatNotLessEqual { left, right, target } => {
                        jump_if!(!float!(left).le(&float!(right)), target)
                    }
                    I::StepLess { counter, bound, is_checked, target, step } => {
                        step!(counter += i64::from(step), is_checked, < bound, target)
                    }
                    I::StepLessEqual { counter, bound, is_checked, target, step } => {
                        step!(counter += i64::from(step), is_checked, <= bound, target)
                    }
                    I::StrideLess { counter, step, bound, is_checked, target } => {
                        step!(counter += int!(step), is_checked, < bound, target)
                    }
                    I::StrideLessEqual { counter, step, bound, is_checked, target } => {
                        step!(counter += int!(step), is_checked, <= bound, target)
                    }
                    I::Switch { value, least, table } => {
                        let entry = word!(value).wrapping_sub(least as u64);
                        if entry < table.length.into() {
                            at = at.offset(
                                bytecode.jump_tables.get_unchecked(table.start as usize + entry as usize).0 as isize,
                            );
                            continue 'dispatch;
                        }
                    }

                    I::Load { to, base, offset } => word!(to) = address!(base, offset).read(),
                    I::LoadByte { to, base, offset } => word!(to) = address!(base, offset).read::<u8>().into(),
                    I::LoadNarrow { to, base, narrow, offset } => {
                        word!(to) = address!(base, offset).typed(narrow_type(narrow)).scalar(self.types)
                    }
                    I::LoadGlobal { to, offset } => word!(to) = globals.offset(offset.into()).read(),
                    I::Store { base, value, offset } => address!(base, offset).write(word!(value)),
                    I::StoreByte { base, value, offset } => address!(base, offset).write(word!(value) as u8),
                    I::StoreNarrow { base, value, narrow, offset } => {
                        address!(base, offset).typed(narrow_type(narrow)).set_scalar(self.types, word!(value))
                    }
                    I::StoreGlobal { value, offset } => globals.offset(offset.into()).write(word!(value)),
                    I::FloatAddTo { base, value, offset } => {
                        *address!(base, offset).pointer().cast::<f64>() += float!(value)
                    }
                    I::FloatMultiplyAddTo { base, left, right, offset } => {
                        *address!(base, offset).pointer().cast::<f64>() += float!(left) * float!(right)
                    }
                    I::FloatMultiplySubtractFrom { base, left, right, offset } => {
                        *address!(base, offset).pointer().cast::<f64>() -= float!(left) * float!(right)
                    }
                    I::FloatAddToElement { block, index, value, stride, offset } => {
                        *element!(block, index, stride.into()).offset(offset.into()).pointer().cast::<f64>() +=
                            float!(value)
                    }
                    I::FloatMultiplyAddToElement { block, index, left, right, stride, offset } => {
                        let sum = element!(block, index, stride.into()).offset(offset.into()).pointer().cast::<f64>();
                        *sum += float!(left) * float!(right)
                    }

                    I::Length { to, block } => word!(to) = block!(block).length(),
                    I::Element { to, block, index, stride } => word!(to) = element!(block, index, stride).to_word(),
                    I::Get { to, block, index, stride, offset } => {
                        word!(to) = element!(block, index, stride).offset(offset.into()).read()
                    }
                    I::GetByte { to, block, index, stride, offset } => {
                        word!(to) = element!(block, index, stride).offset(offset.into()).read::<u8>().into()
                    }
                    I::Set { block, index, value, stride, offset } => {
                        element!(block, index, stride).offset(offset.into()).write(word!(value))
                    }
                    I::SetByte { block, index, value, stride, offset } => {
                        element!(block, index, stride).offset(offset.into()).write(word!(value) as u8)
                    }
                    I::Index { to, base, index, length, stride } => {
                        if word!(index) >= length.into() {
                            self.values().out_of_bounds(word!(index), length.into());
                            break 'raise;
                        }
                        word!(to) = word!(base) + word!(index) * u64::from(stride);
                    }
                    I::Deref { to, handle } => word!(to) = object!(block!(handle)),
                    I::LoadObject { to, base, offset } => word!(to) = object!(address!(base, offset).block()),
                    I::TypeOf { to, object } => word!(to) = Block::around(address!(object)).object_type().0.into(),
                    I::Unshare { to, base, offset, ty } => {
                        let place = address!(base, offset).typed(ty);
                        word!(to) = if place.address.block().is_unique() {
                            place.address.block()
                        } else {
                            slow!(self.unshare_or_abort(place))
                        }
                        .to_word();
                    }
                    I::UnshareBox { to, base, offset, ty } => {
                        let place = address!(base, offset).typed(ty);
                        word!(to) = if place.address.block().is_unique() {
                            place.address.block()
                        } else {
                            or_raise!(slow!(self.values().unshare(place)))
                        }
                        .to_word();
                    }
                    I::Retain { to, block, ty } => word!(to) = retain!(block!(block), ty),
                    I::Release { block, ty } => {
                        if !self.values().release_quickly(block!(block), ty) {
                            slow!(self.values().release(block!(block), ty));
                        }
                    }
                    I::RetainVar { to, held, word } => {
                        let ty = TypeId(word!(held) as u32);
                        word!(to) = if self.types.is_scalar(ty) { word!(word) } else { retain!(block!(word), ty) };
                    }
                    I::ReleaseVar { held, word } => {
                        let ty = TypeId(word!(held) as u32);
                        if !self.types.is_scalar(ty) && !self.values().release_quickly(block!(word), ty) {
                            slow!(self.values().release(block!(word), ty));
                        }
                    }
                    I::Push { to, array, stride, ty } => {
                        let block = address!(array).block();
                        word!(to) = if block.is_unique() && block.pins() == 0 && block.length() < block.capacity() {
                            block.set_length(block.length() + 1);
                            block.element(block.length() - 1, stride).to_word()
                        } else {
                            or_raise!(slow!(self.primitive(Primitive::Push, ty, Operands::new(&[word!(array)]))))
                        };
                    }
                    I::Allocate { to, owner, ty } => {
                        word!(to) = or_raise!(self.values().allocate(address!(owner), ty)).to_word()
                    }
                    I::CopyValue { target, source, ty } => {
                        slow!(self.values().copy_value(address!(target), address!(source).typed(ty)))
                    }
                    I::MoveValue { target, source, size } => address!(target).copy_from(address!(source), size.into()),
                    I::Replace { target, source, ty } => {
                        or_raise!(slow!(self.values().replace(address!(target).typed(ty), address!(source))))
                    }
                    I::Drop { target, ty } => slow!(self.values().drop_value(address!(target).typed(ty))),
                    I::CheckGlobal { global } => or_raise!(self.check_global(global)),
                    I::DefineGlobal { global } => self.shared.set_defined(global, true),

                    I::Call { to, first, second, third, frame: distance, function } => {
                        enter!(function, distance, to, [first, second, third])
                    }
                    I::Dispatch { to, held, first, second, frame: distance, table } => {
                        dispatch!(TypeId(word!(held) as u32), table, distance, to, [first, second])
                    }
                    I::DispatchOn { to, object, first, second, frame: distance, table } => {
                        dispatch!(Block::around(address!(object)).object_type(), table, distance, to, [first, second])
                    }
                    I::Host { to, function, operands } => {
                        word!(to) = or_raise!(slow!(self.host_call(function, Operands::new(&operands!(operands)))))
                    }
                    I::Primitive { to, primitive, count, ty, start } => {
                        let mut words = [0; 6];
                        let regs = bytecode.lists.get_unchecked(List { start, length: count.into() }.range());
                        words.iter_mut().zip(regs).for_each(|(word, &reg)| *word = word!(reg));
                        word!(to) =
                            or_raise!(slow!(self.primitive(primitive, ty, Operands::new(&words[..regs.len()]))));
                    }
                    I::Return { value } => {
                        let (value, call) =
                            (word!(value), std::ptr::with_exposed_provenance::<Instruction>(*frame.sub(1) as usize));
                        if call.is_null() {
                            return Ok(value);
                        }
                        let (to, distance) = call_site(call);
                        (frame, at) = (frame.sub(distance), call);
                        self.depth_left += 1;
                        word!(to) = value;
                    }
                    I::Unwind {} => break 'raise,

                    I::Parallel { region, operands } => {
                        or_raise!(slow!(self.parallel(region, Operands::new(&operands!(operands)))))
                    }
                    I::Advance { position } => {
                        if !self.advance_quickly(word!(position)) {
                            or_raise!(slow!(self.advance(word!(position))));
                        }
                        spend!();
                    }
                    I::Stream { to, generator } => word!(to) = self.stream(address!(generator)).to_word(),
                    I::CheckRow { offset, length, name } => {
                        if word!(offset) >= word!(length) {
                            self.leaves_row(name);
                            break 'raise;
                        }
                    }
                }
                at = at.add(1);
                continue 'dispatch;
            }
            // Only a jump back comes here with no fuel. A loop that polls elsewhere must find that due.
            if fuel < 0 {
                let polls = !matches!(*at, I::Repeat { .. });
                fuel = if polls { self.sampling_interval() } else { 0 };
                if !polls || self.poll().is_ok() {
                    at = self.go_back(at, frame);
                    fuel = if self.pending_abort.is_some() { 0 } else { fuel };
                    continue;
                }
            }
            (at, frame) = self.unwind(at, frame).ok_or(Stop)?;
        }
    }

    /// Gives the instruction to go on at after a jump back. If machine code runs the rest of the call, that is one that
    /// only leaves the function.
    ///
    /// # Safety
    /// As for `run`.
    #[cold]
    #[expect(unsafe_op_in_unsafe_fn, reason = "it is part of the loop")]
    unsafe fn go_back(&mut self, at: *const Instruction, frame: *mut u64) -> *const Instruction {
        let target = at.offset((*at).target().map_or(0, |target| target.0 as isize));
        let number = target.offset_from_unsigned(self.executable.program.bytecode.instructions.as_ptr());
        let heat = sample_heat(at.offset_from(target).unsigned_abs());
        let Some(entry) = self.native_loop(number as u32, heat).filter(|_| self.pending_abort.is_none()) else {
            return target;
        };
        let [instruction, start] = [at.expose_provenance(), frame.expose_provenance()].map(|word| word as u64);
        self.top = Top::Frame { instruction: Address::from_word(instruction), frame: Address::from_word(start) };
        let Ok(result) = entry.run(self, self.depth_left, &[start]) else { return &Instruction::Unwind {} };
        *frame = result;
        &Instruction::Return { value: Reg(0) }
    }

    /// Takes the pending error to the nearest handler, unless that is beyond the frames that the loop entered.
    ///
    /// # Safety
    /// As for `run`.
    #[cold]
    #[expect(unsafe_op_in_unsafe_fn, reason = "it is part of the loop")]
    unsafe fn unwind(
        &mut self,
        mut at: *const Instruction,
        mut frame: *mut u64,
    ) -> Option<(*const Instruction, *mut u64)> {
        let bytecode = &self.executable.program.bytecode;
        loop {
            // The end of cleanup code, and a `catch`, only go on with an error that has passed through this frame already.
            if !matches!(*at, Instruction::Unwind {}) {
                let number = at.offset_from_unsigned(bytecode.instructions.as_ptr());
                let goes_on = matches!(*at, Instruction::Primitive { primitive: Primitive::Catch, .. });
                self.error.iter_mut().filter(|_| !goes_on).for_each(|raised| raised.pass_through(number as u32));
                if let Some(handler) = bytecode.origins[number].handler {
                    return Some((bytecode.instructions.as_ptr().add(handler as usize), frame));
                }
            }
            at = Some(std::ptr::with_exposed_provenance::<Instruction>(*frame.sub(1) as usize))
                .filter(|call| !call.is_null())?;
            frame = frame.sub(call_site(at).1);
            self.depth_left += 1;
        }
    }

    #[inline(never)]
    fn unary(&mut self, operation: Unary, word: u64) -> Outcome<u64> {
        operation.apply(word).map_err(|fault| self.fault(fault))
    }

    #[inline(never)]
    fn binary(&mut self, operation: Binary, left: u64, right: u64) -> Outcome<u64> {
        operation.apply(left, right).map_err(|fault| self.fault(fault))
    }
}

/// The register for a call's result, and how far its callee's frame lies beyond its own.
///
/// # Safety
/// The instruction must be a call.
#[inline(always)]
unsafe fn call_site(call: *const Instruction) -> (Reg, usize) {
    // SAFETY: the caller vouches for the instruction.
    unsafe {
        match *call {
            Instruction::Call { to, frame, .. }
            | Instruction::Dispatch { to, frame, .. }
            | Instruction::DispatchOn { to, frame, .. } => (to, frame.into()),
            _ => std::hint::unreachable_unchecked(),
        }
    }
}

fn narrow_type(narrow: Narrow) -> TypeId {
    match narrow {
        Narrow::Int32 => TypeId::INT32,
        Narrow::Uint32 => TypeId::UINT32,
        Narrow::Int16 => TypeId::INT16,
        Narrow::Uint16 => TypeId::UINT16,
        Narrow::Int8 => TypeId::INT8,
        Narrow::Float32 => TypeId::FLOAT32,
    }
}
