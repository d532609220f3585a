//! Turns edges into masks. The blocks run in order, each for the lanes that wait for it, and a loop's blocks run again
//! for as long as any lane waits at its start.

use super::emit::{Emitter, Held};
use super::{Lane, Mask};
use crate::arith::Binary;
use crate::ir::{BlockId, Edge, Exit, Op, Value};

impl Emitter<'_> {
    pub(super) fn blocks(&mut self) {
        let (body, mut starts, mut entered) = (self.body, Vec::new(), None);
        self.code.masks = body.order.len() as u16;
        for (rank, &id) in body.order.iter().enumerate() {
            starts.push(self.code.instructions.len() as u16);
            if rank > 0 && !self.runs_on_into(id) {
                self.close(entered.replace(self.code.instructions.len()));
                self.push(Lane::Enter { waiting: self.mask(id), skip: 0 });
            }
            self.contents(id);
            for ranks in body.loops.iter().filter(|ranks| ranks.end == rank + 1) {
                self.close(entered.take());
                self.push(Lane::Repeat { waiting: Mask(ranks.start as u16), start: starts[ranks.start] });
            }
        }
        self.close(entered);
        for (total, from) in self.folds.totals.iter().zip(self.totals.clone()) {
            let (address, offset) = self.displaced(total.address);
            let address = self.register(address);
            self.push(Lane::Keep { address, offset, from });
        }
    }

    /// Whether the active lanes can stay so, because all that reaches a block is a jump from the one before.
    fn runs_on_into(&self, id: BlockId) -> bool {
        let (body, rank) = (self.body, self.body.rank[id]);
        matches!(body.flow.predecessors[id][..], [from] if body.rank[from] + 1 == rank
            && matches!(body.function.blocks[from].exit, Exit::Jump(_)))
    }

    /// Has an `Enter` skip to here.
    fn close(&mut self, entered: Option<usize>) {
        let here = self.code.instructions.len() as u16;
        if let Some(Lane::Enter { skip, .. }) = entered.map(|at| &mut self.code.instructions[at]) {
            *skip = here;
        }
    }

    fn mask(&self, id: BlockId) -> Mask {
        Mask(self.body.rank[id] as u16)
    }

    fn contents(&mut self, id: BlockId) {
        let (function, folds) = (&self.body.function, self.folds);
        let block = &function.blocks[id];
        self.block = id;
        self.spread.clear();
        if id == self.body.header {
            for (total, to) in folds.totals.iter().zip(self.totals.clone()) {
                let from = self.read(total.initial);
                self.push(Lane::Pick { to, from });
            }
        }
        block.parameters.iter().for_each(|&parameter| self.keep(parameter));
        self.plan_fusion();
        if let Exit::Branch { condition, .. } = block.exit
            && matches!(function.insts[condition].op, Op::Binary(op) if op.is_comparison())
            && (self.uses[condition], self.body.home[condition]) == (1, id)
        {
            self.deferred.insert(condition);
        }
        block.insts.iter().for_each(|&value| self.instruction(value));
        match &block.exit {
            Exit::Jump(edge) if self.runs_on_into(edge.block) => self.pass(edge),
            Exit::Jump(edge) => self.send(edge),
            Exit::Branch { condition, then, otherwise } => self.branch(*condition, then, otherwise),
            Exit::Switch { value, cases, otherwise } => self.switch(*value, cases, otherwise),
            Exit::Return(_) => {}
            Exit::Unwind | Exit::Yield(..) | Exit::Unreachable => self.push(Lane::Bail),
        }
    }

    fn branch(&mut self, condition: Value, then: &Edge, otherwise: &Edge) {
        let inst = &self.body.function.insts[condition];
        let (op, a, b) = match inst.op {
            Op::Binary(op) if self.deferred.contains(&condition) => {
                (op, self.operand(inst.args[0]), self.operand(inst.args[1]))
            }
            _ => (Binary::NotEqual, self.operand(condition), Held::Scalar(self.constant(0))),
        };
        // The edge back to a loop's start goes last, since it changes what the other may pass on.
        let expected = self.body.rank[then.block] >= self.body.rank[otherwise.block];
        self.test(op, a, b, expected);
        (if expected { [then, otherwise] } else { [otherwise, then] }).into_iter().for_each(|edge| self.send(edge));
    }

    fn switch(&mut self, value: Value, cases: &[(i64, Edge)], otherwise: &Edge) {
        // Each case's lanes wait on a mask of their own, so that no edge changes the value before all are sorted.
        let (tested, mut ways) = (self.operand(value), Vec::new());
        for (label, edge) in cases.iter().map(|(label, edge)| (Some(*label), edge)).chain([(None, otherwise)]) {
            if let Some(label) = label {
                let label = Held::Scalar(self.constant(label as u64));
                self.test(Binary::Equal, tested, label, true);
            }
            ways.push((Mask(self.code.masks), edge));
            self.push(Lane::Send(Mask(self.code.masks)));
            self.code.masks += u16::from(!self.is_too_large);
        }
        ways.sort_by_key(|(_, edge)| std::cmp::Reverse(self.body.rank[edge.block]));
        for (waiting, edge) in ways {
            let entered = self.code.instructions.len();
            self.push(Lane::Enter { waiting, skip: 0 });
            self.send(edge);
            self.close(Some(entered));
        }
    }

    fn test(&mut self, op: Binary, a: Held, b: Held, expected: bool) {
        let lane = match (a, b) {
            (Held::Scalar(a), Held::Scalar(b)) => Lane::ScalarTest { op, a, b, expected },
            _ => Lane::Test { op, a: self.register(a), b: self.register(b), expected },
        };
        self.push(lane);
    }

    fn send(&mut self, edge: &Edge) {
        self.pass(edge);
        self.push(Lane::Send(self.mask(edge.block)));
        // A column that was made for some lanes is no use to the others.
        self.spread.clear();
    }

    /// Gives a block's parameters their arguments, all at once.
    fn pass(&mut self, edge: &Edge) {
        let body = self.body;
        if edge.block == body.header || edge.block == body.end {
            return;
        }
        let mut moves = Vec::new();
        for (&parameter, &argument) in body.function.blocks[edge.block].parameters.iter().zip(&edge.args) {
            if !self.folds.versions.contains_key(&parameter) {
                // Lanes may wait at the block since an earlier round, or keep a value from one.
                let has_rounds = body.loops_left(self.block, edge.block).next().is_some()
                    || body
                        .loops
                        .iter()
                        .any(|ranks| self.lasting.contains(&parameter) && ranks.contains(&body.rank[self.block]));
                let is_first = !self.held.contains_key(&parameter) && !has_rounds;
                moves.push((self.home(parameter), self.operand(argument), is_first));
            }
        }
        let targets: Vec<_> = moves.iter().map(|&(to, ..)| to).collect();
        for (at, (_, from, _)) in moves.iter_mut().enumerate() {
            let spare = match from {
                _ if !targets[..at].contains(from) => continue,
                Held::Scalar(_) => Held::Scalar(self.new_scalar()),
                _ => Held::Column(self.new_column()),
            };
            self.copy(spare, std::mem::replace(from, spare), true);
        }
        moves
            .into_iter()
            .filter(|(to, from, _)| to != from)
            .for_each(|(to, from, is_first)| self.copy(to, from, is_first));
    }

    fn copy(&mut self, to: Held, from: Held, is_first: bool) {
        let lane = match (to, from) {
            (Held::Scalar(to), Held::Scalar(from)) => Lane::Pick { to, from },
            _ => Lane::Move { to: self.register(to), from: self.register(from), is_spent: false, is_first },
        };
        self.push(lane);
    }
}
