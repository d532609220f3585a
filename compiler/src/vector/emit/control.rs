//! Control flow. Blocks are written one after another, down the dominator tree, each for the lanes that reach it.
//!
//! A branch on a uniform value narrows a word, and any other a mask. Where it saves enough, all that a block dominates
//! is skipped unless some lane is there. An inner loop goes round until its last lane has left.

use super::{Emitter, Subject};
use crate::id::{Id as _, Table};
use crate::ir::{BlockId, Edge, Exit, Op, Value};
use crate::vector::code::{Id, IntOp, Merge, Node, Op as VectorOp, Type, Width};
use crate::vector::round::InnerLoop;
use crate::vector::{Reason, cost};

/// The least work that is worth a branch, in scalar cycles: on a word, and on whether a mask has any lane.
const WORTH_A_BRANCH: f32 = 1.0;
const WORTH_A_TEST: f32 = 6.0;

/// Some lanes: none if the word is 0, and otherwise those of the mask, or all.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Active {
    pub uniform: Id,
    pub mask: Option<Id>,
}

/// Lanes on their way to a block, with an argument for each parameter that they will read.
#[derive(Clone)]
pub(super) struct Arrival {
    to: BlockId,
    active: Active,
    args: Vec<Option<Id>>,
}

pub(super) struct LoopState {
    number: usize,
    /// The variables that the loop changes. If it is divergent, the last ones are for its exit block's parameters.
    changed: Vec<usize>,
    /// Where those for the exit block start.
    first_exit_variable: usize,
}

/// A loop, or a uniform access that would be checked though no lane made it, must always be skipped.
pub(super) fn savings(Subject { round, analysis, .. }: Subject<'_>) -> Table<BlockId, f32> {
    let (function, divergence) = (&round.function, &analysis.divergence);
    let mut savings = Table::filled(function.blocks.len(), 0.0);
    let is_checked_eagerly = |value: Value| match function.insts[value].op {
        Op::Element { .. } | Op::Index { .. } | Op::CheckRow(_) => !divergence.is_line(value),
        Op::Length | Op::Deref | Op::Payload | Op::Follow | Op::Returned | Op::Unshare => true,
        Op::Binary(_) => {
            !divergence.varies(value) && function.can_raise(value) && cost::of_instruction(function, value) > 2.0
        }
        _ => false,
    };
    for &id in round.flow.order[1..].iter().rev() {
        for &value in &function.blocks[id].insts {
            savings[id] += if is_checked_eagerly(value) { WORTH_A_TEST } else { cost::of_instruction(function, value) };
        }
        if round.loops.iter().any(|inner| inner.header == id) {
            savings[id] += WORTH_A_TEST;
        }
        let parent =
            round.loops.iter().find(|inner| inner.exit == id).map_or(round.flow.dominator[id], |inner| inner.header);
        savings[parent] += savings[id];
    }
    savings
}

impl Emitter<'_> {
    /// The lanes as one mask, unless they are all.
    pub(super) fn mask_of(&mut self, active: Active, width: Width) -> Option<Id> {
        let mask = match (self.build.as_constant(active.uniform), active.mask) {
            (Some(1), mask) => mask?,
            (_, None) => active.uniform,
            (_, Some(mask)) => {
                let uniform = self.build.mask(active.uniform, self.build.width_of(mask));
                self.build.int(IntOp::And, mask, uniform)
            }
        };
        Some(self.build.mask(mask, width))
    }

    /// A word that tells whether there are any lanes.
    pub(super) fn is_occupied(&mut self, active: Active) -> Id {
        match active.mask.filter(|_| active.mask != self.occupied.mask) {
            Some(mask) => {
                let has_lane = self.build.any_lane(mask);
                self.build.both(active.uniform, has_lane)
            }
            None => active.uniform,
        }
    }

    /// `yes` in some lanes, and `no` in the others.
    pub(super) fn blend(&mut self, active: Active, yes: Id, no: Id) -> Id {
        match self.build.type_of(yes) {
            Type::Word => self.build.select(active.uniform, yes, no),
            Type::Lanes(width) => self.mask_of(active, width).map_or(yes, |mask| self.build.select(mask, yes, no)),
        }
    }

    pub(super) fn write_dominated(&mut self, block: BlockId) {
        let active = self.active;
        for &next in &self.round.flow.dominated[block] {
            if self.round.loops.iter().all(|inner| inner.exit != next) {
                self.write_region(next, active);
            }
        }
    }

    /// Writes a block and all that it dominates.
    fn write_region(&mut self, block: BlockId, dominators: Active) {
        let (arrived, others) = std::mem::take(&mut self.arrivals).into_iter().partition(|arrival| arrival.to == block);
        self.arrivals = others;
        let mut arrival = self.merged(block, arrived);
        if self.analysis.divergence.has_dominators_lanes(self.round, block) {
            arrival.active = dominators;
        }
        let active = arrival.active;
        let needs_test = active.mask != self.occupied.mask;
        let is_uncertain = needs_test || self.build.as_constant(active.uniform) != Some(1);
        let is_branch_enough = self.build.as_constant(active.uniform) != Some(1) && self.savings[block] < WORTH_A_TEST;
        if !is_uncertain || self.savings[block] < if is_branch_enough { WORTH_A_BRANCH } else { WORTH_A_TEST } {
            return self.write_block(arrival);
        }
        let (condition, before) =
            (if is_branch_enough { active.uniform } else { self.is_occupied(active) }, self.occupied);
        arrival.active.uniform = self.build.word(1);
        if !is_branch_enough {
            self.occupied = arrival.active;
        }
        let own_loop =
            self.loops.last().map(|state| state.number).filter(|&number| self.analysis.divergence.is_divergent(number));
        if own_loop.is_some_and(|number| self.round.flow.dominates(block, self.round.loops[number].latch)) {
            // Every lane that is still in the loop comes here.
            self.leave_if(condition, false, None);
            return self.write_block(arrival);
        }
        self.skip_unless(condition, active.uniform, |emitter| emitter.write_block(arrival));
        self.occupied = before;
    }

    fn write_block(&mut self, arrival: Arrival) {
        match self.round.loops.iter().position(|inner| inner.header == arrival.to) {
            Some(number) => self.write_loop(number, arrival),
            None => self.write_contents(arrival),
        }
    }

    fn write_contents(&mut self, Arrival { to, active, args }: Arrival) {
        let block = &self.function.blocks[to];
        (self.block, self.active) = (to, active);
        for (&parameter, arg) in block.parameters.iter().zip(args) {
            let arg = arg.unwrap_or_else(|| self.build.constant(self.type_for(parameter), 0));
            self.held[parameter] = Some(self.held_like(parameter, arg));
        }
        block.insts.iter().for_each(|&value| self.instruction(value));
        self.follow_exit(to);
        self.write_dominated(to);
    }

    /// Sends the active lanes along a block's edges.
    pub(super) fn follow_exit(&mut self, block: BlockId) {
        let all = self.active;
        match &self.function.blocks[block].exit {
            Exit::Jump(edge) => self.follow(edge, all),
            Exit::Branch { condition, then, otherwise } => {
                let holds = self.condition(*condition);
                let fails = self.build.not(holds);
                let leaves = |edge: &Edge| self.round.loop_left(block, edge.block).is_some();
                let mut ways = [(then, holds), (otherwise, fails)];
                ways.sort_by_key(|way| !leaves(way.0));
                let is_left_for_good = leaves(ways[0].0) && self.analysis.divergence.leave_together(self.round, block);
                let first = self.narrowed(all, ways[0].1);
                self.follow(ways[0].0, first);
                let second = if is_left_for_good { all } else { self.narrowed(all, ways[1].1) };
                self.follow(ways[1].0, second);
            }
            _ => {}
        }
        self.active = all;
    }

    fn narrowed(&mut self, active: Active, condition: Id) -> Active {
        if self.build.type_of(condition) == Type::Word {
            return Active { uniform: self.build.both(active.uniform, condition), ..active };
        }
        let mask = self.build.mask(condition, self.narrowest);
        Active { mask: Some(active.mask.map_or(mask, |outer| self.build.int(IntOp::And, outer, mask))), ..active }
    }

    fn follow(&mut self, edge: &Edge, active: Active) {
        self.active = active;
        let mut args = Vec::new();
        for (&parameter, &arg) in self.function.blocks[edge.block].parameters.iter().zip(&edge.args) {
            if let Some(assumed) =
                self.analysis.widths.assumption(parameter).filter(|&assumed| !self.range(arg).is_within(assumed))
            {
                let exact = self.int(arg, self.exact_type(arg, &[self.range(arg)]));
                self.require_within(exact, assumed, Reason::Size(self.function.insts[parameter].site));
            }
            let is_used = self.function.insts[arg].ty != InnerLoop::UNUSED;
            args.push(is_used.then(|| self.converted_for(parameter, arg)));
        }
        let arrival = Arrival { to: edge.block, active, args };
        match self.loops.last().filter(|state| self.round.loops[state.number].exit == edge.block) {
            None => self.arrivals.push(arrival),
            Some(_) if self.analysis.divergence.leave_together(self.round, self.block) => {
                self.leave_if(active.uniform, true, Some(arrival));
            }
            Some(_) => self.record_leavers(&arrival),
        }
    }

    /// Joins the lanes that have come to a block by several edges.
    fn merged(&mut self, to: BlockId, arrivals: Vec<Arrival>) -> Arrival {
        let mut active = arrivals[0].active;
        let has_one_mask = arrivals.iter().all(|arrival| arrival.active.mask == active.mask);
        let has_one_word = arrivals.iter().all(|arrival| arrival.active.uniform == active.uniform);
        // Only what tells the edges apart.
        let one = self.build.word(1);
        let telling = |Active { uniform, mask }| Active {
            uniform: if has_one_word { one } else { uniform },
            mask: mask.filter(|_| !has_one_mask),
        };
        let mut args = Vec::new();
        for at in 0..arrivals[0].args.len() {
            let given = || arrivals.iter().filter_map(|arrival| Some((arrival.args[at]?, arrival.active)));
            let usual = given().map(|pair| pair.0).max_by_key(|&arg| given().filter(|other| other.0 == arg).count());
            let others = given().filter(|other| Some(other.0) != usual);
            args.push(usual.map(|usual| others.fold(usual, |old, (arg, lanes)| self.blend(telling(lanes), arg, old))));
        }
        if !has_one_mask {
            let masks: Option<Vec<_>> =
                arrivals.iter().map(|arrival| self.mask_of(telling(arrival.active), self.narrowest)).collect();
            active.mask = masks.and_then(|masks| masks.into_iter().reduce(|a, b| self.build.int(IntOp::Or, a, b)));
        }
        for arrival in &arrivals[1..] {
            active.uniform = self.build.int(IntOp::Or, active.uniform, arrival.active.uniform);
        }
        Arrival { to, active, args }
    }

    fn push_if(&mut self, condition: Id, expected: bool, body: Vec<Node>, results: Vec<Merge>) {
        let (condition, expected) =
            self.build.negated_word(condition).map_or((condition, expected), |inner| (inner, !expected));
        self.build.push(Node::If { condition, expected, body, results });
    }

    /// What `write` gives if a word is 1, and else `otherwise`.
    pub(super) fn only_if(&mut self, condition: Id, otherwise: Id, write: impl FnOnce(&mut Self) -> Id) -> Id {
        self.build.open(false);
        let inner = write(self);
        let body = self.build.close();
        let value = self.build.parameter(self.build.type_of(inner));
        self.push_if(condition, true, body, vec![Merge { value, outer: otherwise, inner }]);
        value
    }

    /// Writes blocks that run only if a word is 1, and hands on the variables and the arrivals that they leave.
    fn skip_unless(&mut self, condition: Id, uniform: Id, write: impl FnOnce(&mut Self)) {
        let (earlier, before) = (std::mem::take(&mut self.arrivals), self.variables.clone());
        self.build.open(false);
        write(self);
        let mut leaving = Vec::new();
        while let Some(to) = self.arrivals.first().map(|arrival| arrival.to) {
            let (arrived, others) =
                std::mem::take(&mut self.arrivals).into_iter().partition(|arrival| arrival.to == to);
            self.arrivals = others;
            leaving.push(self.merged(to, arrived));
        }
        let body = self.build.close();
        let mut results: Vec<Merge> = Vec::new();
        let mut export = |emitter: &mut Self, inner: Id, outer: Option<Id>| {
            let ty = emitter.build.type_of(inner);
            if outer.map_or(emitter.build.is_visible(inner), |outer| outer == inner) {
                return inner;
            }
            let outer = outer.unwrap_or_else(|| emitter.build.constant(ty, 0));
            let known =
                results.iter().find(|merge| (merge.inner, merge.outer) == (inner, outer)).map(|merge| merge.value);
            known.unwrap_or_else(|| {
                let value = emitter.build.parameter(ty);
                results.push(Merge { value, outer, inner });
                value
            })
        };
        for (at, old) in before.into_iter().enumerate() {
            self.variables[at] = export(self, self.variables[at], Some(old));
        }
        for arrival in &mut leaving {
            // Each mask in there is a part of the one that was tested, so one that is made outside is empty if that is.
            arrival.active.mask = arrival.active.mask.map(|mask| export(self, mask, None));
            let (inner, never) = (arrival.active.uniform, self.build.word(0));
            arrival.active.uniform =
                if self.build.as_constant(inner) == Some(1) { uniform } else { export(self, inner, Some(never)) };
            arrival.args.iter_mut().flatten().for_each(|arg| *arg = export(self, *arg, None));
        }
        self.push_if(condition, true, body, results);
        self.arrivals = earlier;
        self.arrivals.extend(leaving);
    }

    fn write_loop(&mut self, number: usize, entry: Arrival) {
        let (inner, is_divergent) = (&self.round.loops[number], self.analysis.divergence.is_divergent(number));
        let exit_parameters = &self.function.blocks[inner.exit].parameters;
        let insts = inner.blocks.iter().flat_map(|&block| &self.function.blocks[block].insts);
        let stores = insts.filter(|&&value| self.function.insts[value].op == Op::Store);
        let mut changed: Vec<_> =
            stores.filter_map(|store| Some(self.analysis.stores.cell_of.get(store)?.index())).collect();
        changed.sort_unstable();
        changed.dedup();
        let headers = self.headers.clone();
        self.active = entry.active;
        self.read_extents_for(&inner.blocks);
        let (cells, first_exit_variable) = (changed.clone(), self.variables.len());
        for &parameter in exit_parameters.iter().filter(|_| is_divergent) {
            changed.push(self.variables.len());
            let nothing = self.build.constant(self.type_for(parameter), 0);
            self.variables.push(nothing);
        }

        let header_parameters = self.function.blocks[inner.header].parameters.iter().zip(&entry.args);
        let mut firsts: Vec<_> = header_parameters
            .map(|(&parameter, arg)| arg.unwrap_or_else(|| self.build.constant(self.type_for(parameter), 0)))
            .collect();
        firsts.extend(changed.iter().map(|&at| self.variables[at]));
        let everyone = self.build.constant(Type::Lanes(self.narrowest), u64::MAX);
        firsts.push(entry.active.mask.unwrap_or(everyone));
        let (earlier, occupied) = (std::mem::take(&mut self.arrivals), self.occupied);
        self.build.open(true);
        let values: Vec<_> = firsts.iter().map(|&first| self.build.parameter(self.build.type_of(first))).collect();
        let (args, rest) = values.split_at(entry.args.len());
        changed.iter().zip(rest).for_each(|(&at, &value)| self.variables[at] = value);
        let active =
            Active { mask: if is_divergent { values.last().copied() } else { entry.active.mask }, ..entry.active };
        self.occupied = active;
        self.exits += 1;
        self.build.effect(VectorOp::Poll, &[], Type::Word);
        self.loops.push(LoopState { number, changed: changed.clone(), first_exit_variable });
        self.write_contents(Arrival { to: inner.header, active, args: args.iter().copied().map(Some).collect() });

        let again = std::mem::replace(&mut self.arrivals, earlier).remove(0);
        if is_divergent {
            let has_lanes = self.is_occupied(again.active);
            self.leave_if(has_lanes, false, None);
        }
        let mut nexts: Vec<_> = again.args.iter().zip(args).map(|(next, &old)| next.unwrap_or(old)).collect();
        nexts.extend(changed.iter().map(|&at| self.variables[at]));
        nexts.push(again.active.mask.unwrap_or(everyone));
        let merges = values.iter().zip(firsts).zip(nexts).map(|((&value, outer), inner)| Merge { value, outer, inner });
        let (parameters, body) = (merges.collect(), self.build.close());
        self.loops.pop();
        self.headers = headers;
        self.variables.truncate(first_exit_variable);
        let mut results = Vec::new();
        for at in cells {
            self.variables[at] = self.build.parameter(self.build.type_of(self.variables[at]));
            results.push(self.variables[at]);
        }
        let args: Vec<_> =
            exit_parameters.iter().map(|&parameter| self.build.parameter(self.type_for(parameter))).collect();
        results.extend(&args);
        self.build.push(Node::Loop { parameters, body, results });
        self.occupied = occupied;
        self.write_contents(Arrival {
            to: inner.exit,
            active: entry.active,
            args: args.into_iter().map(Some).collect(),
        });
    }

    /// Keeps the values of lanes that leave a divergent loop.
    fn record_leavers(&mut self, arrival: &Arrival) {
        let first = self.loops.last().map_or(0, |state| state.first_exit_variable);
        for (at, &arg) in arrival.args.iter().enumerate() {
            if let Some(arg) = arg {
                self.variables[first + at] = self.blend(arrival.active, arg, self.variables[first + at]);
            }
        }
    }

    /// Ends the innermost loop if a word is as expected. `last` is the lanes that leave only now.
    fn leave_if(&mut self, condition: Id, expected: bool, last: Option<Arrival>) {
        let Some(state) = self.loops.last().filter(|_| self.build.as_constant(condition) != Some(u64::from(!expected)))
        else {
            return;
        };
        let (number, changed, before) = (state.number, state.changed.clone(), self.variables.clone());
        self.build.open(false);
        let mut own = Vec::new();
        match last {
            Some(mut last) if self.analysis.divergence.is_divergent(number) => {
                last.active.uniform = self.build.word(1);
                self.record_leavers(&last);
            }
            Some(last) => {
                for (&parameter, arg) in self.function.blocks[last.to].parameters.iter().zip(last.args) {
                    own.push(arg.unwrap_or_else(|| self.build.constant(self.type_for(parameter), 0)));
                }
            }
            None => {}
        }
        self.build.push(Node::Leave(changed.iter().map(|&at| self.variables[at]).chain(own).collect()));
        let body = self.build.close();
        self.push_if(condition, expected, body, Vec::new());
        self.variables = before;
    }
}
