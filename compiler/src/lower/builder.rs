//! The function being built, and the emission of its instructions and blocks.

use hashbrown::{HashMap, HashSet};

use super::Lowerer;
use super::cleanup::{Entry, Target};
use super::place::Variable;
use super::region::{Body, Name};
use crate::arith::{Binary, Unary};
use crate::ir::marks::MarkId;
use crate::ir::{
    self, Access, Block, BlockId, Edge, Exit, FuncId, Note, Op, Parameter, Primitive, Role, Site, Slot, Value,
};
use crate::source::Span;
use crate::typed::{self, Local, LocalId};
use crate::types::{TypeId, Types};

pub struct State<'p> {
    pub source: &'p typed::Function,
    pub id: FuncId,
    pub function: ir::Function,
    pub block: BlockId,
    /// Where the next instruction was written.
    pub span: Span,
    pub variables: HashMap<Name, Variable>,
    pub cleanups: Vec<Entry>,
    pub targets: Vec<Target>,
    /// The newest slot that is still in scope.
    pub last_slot: Option<ir::SlotId>,
    /// Slots by what lies below them and by their types. Two that agree in both are never in scope together.
    reusable_slots: HashMap<(Option<ir::SlotId>, TypeId), ir::SlotId>,
    /// Where the result goes: its address, or for a wide reference, that of its type.
    pub result: Option<Value>,
    /// The caller's lease, if the result is a reference, and what the caller will do with that.
    pub result_loan: Option<(Value, Access)>,
    /// The objects being built, innermost last.
    pub unfinished: Vec<Value>,
    /// The frame, if the function resumes a coroutine.
    pub frame: Option<Value>,
    /// In a coroutine, the script's locals by their addresses.
    pub residents: HashMap<Value, ir::coroutine::Local>,
    /// The parallel statement, if the function is its body.
    pub body: Option<Body<'p>>,
    /// The `var` locals that seem to hold numbers.
    pub numbers: HashSet<LocalId>,
    /// The mark with which the function starts, if it has marks for a debugger.
    pub entry_mark: Option<MarkId>,
    /// For the mark that ends a local's scope, the one that began it, and the local.
    pub marked_locals: HashMap<MarkId, (MarkId, LocalId)>,
}

impl<'p> State<'p> {
    pub fn new(source: &'p typed::Function, id: FuncId, mut function: ir::Function) -> Self {
        let [entry, block] = [(); 2].map(|()| function.blocks.push(Block::default()));
        function.blocks[entry].exit = Exit::Jump(block.into());
        Self {
            source,
            id,
            span: function.span,
            function,
            block,
            variables: HashMap::new(),
            cleanups: Vec::new(),
            targets: Vec::new(),
            last_slot: None,
            reusable_slots: HashMap::new(),
            result: None,
            result_loan: None,
            unfinished: Vec::new(),
            frame: None,
            residents: HashMap::new(),
            body: None,
            numbers: HashSet::new(),
            entry_mark: None,
            marked_locals: HashMap::new(),
        }
    }
}

impl<'p> Lowerer<'p> {
    pub(super) fn types(&self) -> &'p Types {
        &self.program.types
    }

    pub(super) fn local(&self, local: LocalId) -> &'p Local {
        &self.state.source.locals[local]
    }

    /// Says where the instructions that follow were written.
    pub(super) fn at(&mut self, span: Span) -> &mut Self {
        self.state.span = span;
        self
    }

    pub(super) fn site(&self) -> Site {
        Site { span: self.state.span, inlined: None }
    }

    pub(super) fn parameter(&mut self, role: Role, ty: TypeId, name: &str) -> Value {
        self.declare_parameter(Parameter { role, name: name.to_owned(), is_capture: false }, ty)
    }

    pub(super) fn declare_parameter(&mut self, parameter: Parameter, ty: TypeId) -> Value {
        let op = if parameter.role == Role::Scalar { Op::Parameter } else { Op::PlaceParameter };
        self.state.function.parameters.push(parameter);
        self.state.function.add_parameter(ir::Function::ENTRY, op, ty)
    }

    pub(super) fn emit(&mut self, op: Op, args: &[Value], ty: TypeId) -> Value {
        let site = self.site();
        let value = self.state.function.make(op, args, ty, site);
        if self.state.function.can_raise(value) {
            self.guard();
        }
        self.state.function.blocks[self.state.block].insts.push(value);
        value
    }

    /// Goes on in a block whose handler cleans up all that is alive now.
    pub(super) fn guard(&mut self) {
        let handler = self.handler();
        if self.state.function.blocks[self.state.block].on_error != handler {
            let guarded = self.new_block();
            self.state.function.blocks[guarded].on_error = handler;
            self.continue_in(guarded);
        }
    }

    pub(super) fn primitive(&mut self, primitive: Primitive, args: &[Value], ty: TypeId) -> Value {
        self.pay_for_size(primitive, args, ty);
        self.emit(Op::Primitive(primitive), args, ty)
    }

    pub(super) fn constant(&mut self, word: u64, ty: TypeId) -> Value {
        self.emit(Op::Constant(word), &[], ty)
    }

    pub(super) fn int(&mut self, value: i64) -> Value {
        self.constant(value as u64, TypeId::INT)
    }

    pub(super) fn type_word(&mut self, ty: TypeId) -> Value {
        self.int(ty.0.into())
    }

    pub(super) fn text(&mut self, text: &[u8]) -> Value {
        let op = if text.is_empty() { Op::Empty } else { Op::Text(self.text_id(text)) };
        self.emit(op, &[], TypeId::STRING)
    }

    pub(super) fn unary(&mut self, operation: Unary, operand: Value, ty: TypeId) -> Value {
        self.emit(Op::Unary(operation), &[operand], ty)
    }

    /// An operation on two ints.
    pub(super) fn binary(&mut self, operation: Binary, left: Value, right: Value) -> Value {
        self.emit(
            Op::Binary(operation),
            &[left, right],
            if operation.is_comparison() { TypeId::BOOL } else { TypeId::INT },
        )
    }

    pub(super) fn equals(&mut self, value: Value, constant: i64) -> Value {
        let constant = self.int(constant);
        self.binary(Binary::Equal, value, constant)
    }

    pub(super) fn load(&mut self, address: Value, ty: TypeId) -> Value {
        self.emit(Op::Load, &[address], ty)
    }

    pub(super) fn store(&mut self, address: Value, value: Value, ty: TypeId) {
        self.emit(Op::Store, &[address, value], ty);
    }

    pub(super) fn field(&mut self, address: Value, owner: TypeId, offset: u32, ty: TypeId) -> Value {
        self.emit(Op::Field { owner: self.types().family(owner), offset }, &[address], ty)
    }

    /// The address of a new slot.
    pub(super) fn slot(&mut self, ty: TypeId) -> Value {
        /// The address of each slot is alive across every `yield`, so past this many a coroutine uses old ones again.
        const MANY_SLOTS: usize = 256;
        let State { function, last_slot: below, frame, reusable_slots, .. } = &mut self.state;
        let is_reusable = frame.is_some() && function.slots.len() >= MANY_SLOTS;
        let mut new_slot = || function.slots.push(Slot { ty, length: 1, below: *below, round: 0, offset: 0 });
        let slot = match is_reusable && !self.program.types.traits(ty).has_links {
            true => *reusable_slots.entry((*below, ty)).or_insert_with(new_slot),
            false => new_slot(),
        };
        self.state.last_slot = Some(slot);
        self.emit(Op::Slot(slot), &[], ty)
    }

    /// The same with room for several values.
    pub(super) fn slots(&mut self, ty: TypeId, length: u32) -> Value {
        let slot =
            self.state.function.slots.push(Slot { ty, length, below: self.state.last_slot, round: 0, offset: 0 });
        self.state.last_slot = Some(slot);
        self.emit(Op::Slot(slot), &[], ty)
    }

    /// The address of a new slot that holds a scalar, or a block without a count.
    pub(super) fn spill(&mut self, value: Value, ty: TypeId) -> Value {
        let slot = self.slot(ty);
        self.store(slot, value, ty);
        slot
    }

    pub(super) fn note(&mut self, note: Note, args: &[Value]) {
        if self.has_regions || matches!(note, Note::Named { .. }) {
            let note = self.module.notes.push(note);
            self.emit(Op::Note(note), args, TypeId::VOID);
        }
    }

    pub(super) fn fail(&mut self, message: &str) {
        let message = self.text(message.as_bytes());
        let message = self.spill(message, TypeId::STRING);
        self.raise(Primitive::Fail, message);
    }

    pub(super) fn raise(&mut self, primitive: Primitive, operand: Value) {
        self.primitive(primitive, &[operand], TypeId::VOID);
        self.exit(Exit::Unreachable);
    }

    pub(super) fn new_block(&mut self) -> BlockId {
        self.state.function.blocks.push(Block::default())
    }

    /// Ends the current block, and goes on in `next`.
    pub(super) fn exit_to(&mut self, exit: Exit, next: BlockId) {
        self.state.function.blocks[std::mem::replace(&mut self.state.block, next)].exit = exit;
    }

    /// Ends the current block. What follows cannot be reached.
    pub(super) fn exit(&mut self, exit: Exit) {
        let unreached = self.new_block();
        self.exit_to(exit, unreached);
    }

    pub(super) fn continue_in(&mut self, next: BlockId) {
        self.exit_to(Exit::Jump(next.into()), next);
    }

    /// Jumps to `target`, and goes on in `next`.
    pub(super) fn jump(&mut self, target: BlockId, args: &[Value], next: BlockId) {
        self.exit_to(Exit::Jump(Edge { block: target, args: args.into() }), next);
    }

    /// Goes on where the condition is true, and gives the block for where it is false.
    pub(super) fn split(&mut self, condition: Value) -> BlockId {
        let [then, otherwise] = [self.new_block(), self.new_block()];
        self.exit_to(Exit::Branch { condition, then: then.into(), otherwise: otherwise.into() }, then);
        otherwise
    }

    pub(super) fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let after = self.split(condition);
        then(self);
        self.continue_in(after);
    }

    /// A block that takes one scalar.
    pub(super) fn block_with(&mut self, ty: TypeId) -> (BlockId, Value) {
        let block = self.new_block();
        (block, self.state.function.add_parameter(block, Op::Parameter, ty))
    }
}
