//! Coroutines. A call only makes a frame and moves the arguments into it; a second function resumes that, and a third
//! runs when it is dropped. The optimizer later turns the second into a state machine.

use super::Lowerer;
use super::cleanup::Cleanup;
use super::expr::Destination;
use super::function::header;
use super::place::Place;
use crate::arith::Binary;
use crate::ir::coroutine::{DONE, Frame, HAS_VALUE, IS_ABANDONED, Local, RUNNING, STATE, Stop, UNSTARTED, VALUE};
use crate::ir::{self, Exit, FuncId, Note, Op, Primitive, Purpose, Role, Value};
use crate::typed::{Builtin, Coroutine, Expr};
use crate::types::TypeId;

impl<'p> Lowerer<'p> {
    /// Frames of different coroutines start alike, so their first fields all belong to one nominal owner.
    fn frame_field(&mut self, frame: Value, offset: u32, ty: TypeId) -> Value {
        self.field(frame, TypeId::VOID, offset, ty)
    }

    fn frame_word(&mut self, frame: Value, offset: u32) -> Value {
        let field = self.frame_field(frame, offset, TypeId::INT);
        self.load(field, TypeId::INT)
    }

    pub(super) fn set_frame_word(&mut self, frame: Value, offset: u32, value: i64) {
        let (field, value) = (self.frame_field(frame, offset, TypeId::INT), self.int(value));
        self.store(field, value, TypeId::INT);
    }

    fn frame_flag(&mut self, frame: Value, offset: u32) -> Value {
        let (word, zero) = (self.frame_word(frame, offset), self.int(0));
        self.binary(Binary::NotEqual, word, zero)
    }

    pub(super) fn start_coroutine(&mut self, coroutine: Coroutine, parameters: &[(Role, Place)]) {
        let (source, ty) = (self.state.source, self.types().classes[coroutine.frame].object);
        let mut size = VALUE + self.types().size(coroutine.yields).next_multiple_of(8);
        let mut homes = Vec::new();
        for (&local, &(role, place)) in source.parameters.iter().zip(parameters) {
            let ty = self.local(local).ty;
            homes.push((size, ty));
            size += self.types().size(ty).next_multiple_of(8);
            if role == Role::Owned {
                self.defer_drop(place.address, ty);
            }
        }
        let Some(result) = self.state.result else { return };
        let frame = self.primitive(Primitive::Allocate, &[result], ty);
        [(STATE, UNSTARTED), (HAS_VALUE, 0), (IS_ABANDONED, 0)]
            .into_iter()
            .for_each(|(offset, value)| self.set_frame_word(frame, offset, value));
        for (&(offset, own), &(role, place)) in homes.iter().zip(parameters) {
            let op = match role {
                Role::Scalar => Op::Store,
                Role::Owned => Op::Move,
                _ => Op::Copy,
            };
            let home = self.field(frame, ty, offset, own);
            self.emit(op, &[home, place.address], own);
        }
        self.primitive(Primitive::Track, &[result], ty);
        self.exit(Exit::Return(None));
        self.module.types.size_frame(coroutine.frame, size);
        let resume = self.resumer(coroutine, &homes);
        self.module.dispatches[coroutine.table].targets.push((ty, resume));
        self.module.types.classes[coroutine.frame].hooks.destructor = Some(self.abandoner(coroutine, resume));
    }

    fn resumer(&mut self, coroutine: Coroutine, homes: &[(u32, TypeId)]) -> FuncId {
        let (source, id, ty) = (self.state.source, self.reserve(), self.types().classes[coroutine.frame].object);
        let named = source.parameters.iter().map(|&local| Local::new(&self.local(local).name, self.local(local).ty));
        let stops = vec![Stop { span: source.span, locals: named.collect(), is_portable: true }];
        let resumes =
            Some(Frame { class: coroutine.frame, yields: coroutine.yields, stops, states: vec![homes.to_vec()] });
        self.build_function(source, id, ir::Function { resumes, ..header(source) }, |lowerer| {
            let frame = lowerer.parameter(Role::Reference, ty, "coroutine");
            lowerer.state.frame = Some(frame);
            let state = lowerer.frame_word(frame, STATE);
            lowerer.set_frame_word(frame, STATE, RUNNING);
            let [running, start, done] = [(); 3].map(|()| lowerer.new_block());
            let cases = vec![(RUNNING, running.into()), (UNSTARTED, start.into())];
            lowerer.exit_to(Exit::Switch { value: state, cases, otherwise: done.into() }, running);
            lowerer.fail("a coroutine cannot be resumed while it is running");
            lowerer.defer(Cleanup::Finish(frame));
            lowerer.state.block = done;
            lowerer.return_statement(None);
            lowerer.state.block = start;
            let homes: Vec<_> = homes.iter().map(|&(offset, own)| lowerer.field(frame, ty, offset, own)).collect();
            lowerer.bind_arguments(&homes);
            lowerer.end_if_abandoned(frame);
            lowerer.take_one_step();
            lowerer.function_body();
        });
        id
    }

    fn end_if_abandoned(&mut self, frame: Value) {
        let is_abandoned = self.frame_flag(frame, IS_ABANDONED);
        self.when(is_abandoned, |lowerer| lowerer.return_statement(None));
    }

    fn abandoner(&mut self, coroutine: Coroutine, resume: FuncId) -> FuncId {
        let (source, id) = (self.state.source, self.reserve());
        self.build_function(source, id, ir::Function { purpose: Purpose::Glue, ..header(source) }, |lowerer| {
            let frame =
                lowerer.parameter(Role::Reference, lowerer.types().classes[coroutine.frame].object, "coroutine");
            lowerer.set_frame_word(frame, IS_ABANDONED, 1);
            lowerer.emit(Op::Call(resume), &[frame], TypeId::BOOL);
            let has_value = lowerer.frame_flag(frame, HAS_VALUE);
            lowerer.when(has_value, |lowerer| {
                let value = lowerer.frame_field(frame, VALUE, coroutine.yields);
                lowerer.emit(Op::Drop, &[value], coroutine.yields);
            });
            lowerer.exit(Exit::Return(None));
        });
        id
    }

    pub(super) fn yield_statement(&mut self, value: Option<&'p Expr>) {
        // Only a parallel body has no frame, and this has it refused.
        let Some(frame) = self.state.frame else { return self.note(Note::Yield, &[]) };
        let span = self.state.span;
        if let Some(value) = value {
            self.scoped(|lowerer| {
                let (new, home) = (lowerer.owned(value), lowerer.frame_field(frame, VALUE, value.ty));
                let has_value = lowerer.frame_flag(frame, HAS_VALUE);
                let (first, stored) = (lowerer.split(has_value), lowerer.new_block());
                lowerer.emit(Op::Replace, &[home, new], value.ty);
                lowerer.jump(stored, &[], first);
                lowerer.emit(Op::Move, &[home, new], value.ty);
                lowerer.set_frame_word(frame, HAS_VALUE, 1);
                lowerer.continue_in(stored);
            });
        }
        self.mark_suspension();
        self.add_stop(span);
        let resumed = self.new_block();
        self.exit_to(Exit::Yield(resumed.into(), span), resumed);
        self.mark_resumption();
        self.end_if_abandoned(frame);
    }

    /// `c.value()` or `c.done()`
    pub(super) fn ask_coroutine(
        &mut self,
        question: Builtin,
        coroutine: &'p Expr,
        ty: TypeId,
        to: Destination,
    ) -> Option<Value> {
        let handle = self.block_of(coroutine);
        let frame = self.emit(Op::Deref, &[handle], coroutine.ty);
        if question == Builtin::Done {
            let state = self.frame_word(frame, STATE);
            return Some(self.equals(state, DONE));
        }
        let has_value = self.frame_word(frame, HAS_VALUE);
        let has_none = self.equals(has_value, 0);
        self.when(has_none, |lowerer| lowerer.fail("the coroutine has not yielded a value yet: call next() first"));
        let value = self.frame_field(frame, VALUE, ty);
        self.read(value.into(), ty, to)
    }
}
