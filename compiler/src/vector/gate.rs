//! Puts a *gate* before each loop that might run on lanes. `for (; i < n; i++) body` becomes:
//!
//! ```text
//! do {
//!     stop = n;
//!     if (n - i >= least) { stop = run_lanes(&i, n, inputs...); }
//!     for (; i < stop; i++) body
//! } while (stop != n);
//! ```
//!
//! So the machine decides, without any cost to a scalar round, how many rounds run on lanes and how many as scalars
//! before it is asked again. Gates are ordinary IR, which every scalar tier runs alike.

use std::cell::LazyCell;
use std::sync::Arc;

use hashbrown::HashMap;

use super::round::{is_draw, private_slots};
use super::{Cause, Kernel, KernelId, Obstacle, cost};
use crate::arith::Binary;
use crate::id::{Id, Table};
use crate::interface::Interface;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{Block, BlockId, Edge, Exit, FuncId, Function, Module, Op, Primitive, Site, Slot, Value, Values};
use crate::loops::{Counted, FEWEST_ROUNDS, Ranges, Test, defined_inside};
use crate::region::RegionId;
use crate::types::TypeId;

/// A loop with more instructions stays scalar.
const LARGEST: usize = 4000;
/// A loop that is sure to take fewer would lose more by its gate than its kernel could gain.
const FEWEST_CYCLES: f32 = 80.0;
/// What an inner loop is taken to have, unless constants say.
const USUAL_ROUNDS: u64 = 32;
/// Loops with more levels inside them are left to those.
const DEEPEST: usize = 4;

/// A program's loops.
#[derive(Default)]
pub struct Survey {
    pub kernels: Table<KernelId, Kernel>,
    /// The kernels whose rounds are a parallel statement's units.
    pub of_regions: HashMap<RegionId, KernelId>,
    /// Those that have no kernel: the function, the loop's place, and why not.
    pub others: Vec<(FuncId, Site, Obstacle)>,
}

pub fn gate(module: &mut Module, interface: &Interface) -> Survey {
    let mut survey = Survey::default();
    let mut regions = Table::filled(module.functions.len(), None);
    let mut is_element = Table::filled(module.functions.len(), false);
    for (id, region) in module.regions.entries() {
        regions[region.task] = region.form.has_independent_rounds(&module.types).then_some(id);
        is_element[region.element] = true;
    }
    // An element that has been copied into its task never runs by itself.
    for region in module.regions.iter() {
        let task = &module.functions[region.task];
        is_element[region.element] &= task.placed().all(|value| task.insts[value].op != Op::Call(region.element));
    }
    for id in module.functions.ids() {
        if module.functions[id].is_present() && !is_element[id] {
            let first = survey.kernels.len();
            find_kernels(module, interface, id, regions[id], &mut survey);
            if first == survey.kernels.len() {
                continue;
            }
            // The later loops get their gates first, so no gate changes what these say about the way into another.
            let function = &mut module.functions[id];
            let (flow, uses) = (Flow::new(function), function.use_counts());
            for kernel in (first..survey.kernels.len()).map(KernelId::new) {
                add_gate(function, &module.types, (&flow, &uses), kernel, &survey.kernels[kernel]);
            }
            crate::ir::debug_verify(&module.functions[id], module, "adding gates");
        }
    }
    survey
}

fn find_kernels(module: &mut Module, interface: &Interface, id: FuncId, region: Option<RegionId>, survey: &mut Survey) {
    let function = &module.functions[id];
    if !function.placed().any(|value| matches!(function.insts[value].op, Op::Poll | Op::Advance)) {
        return;
    }
    let flow = Flow::new(function);
    let loops = flow.loops();
    let ranges = LazyCell::new(|| Ranges::new(function, &flow, &module.types));
    let cycles_of = |found: &Loop| -> f32 {
        let insts = found.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        insts.map(|&value| cost::of_instruction(function, value)).sum()
    };
    let has_few_rounds =
        |counted: &Counted, found: &Loop, is_plain: bool| match counted.constant_rounds(function, &flow) {
            Some(rounds) => rounds < FEWEST_ROUNDS || (is_plain && rounds as f32 * cycles_of(found) < FEWEST_CYCLES),
            None => function.constant(counted.bound).is_some() && counted.most_rounds(&ranges) < FEWEST_ROUNDS.into(),
        };
    let mut chosen = Vec::new();
    // For each header: what every round of its loop meets, and how many levels it has.
    let mut summaries: Table<BlockId, Option<(Option<Obstacle>, usize)>> = Table::filled(function.blocks.len(), None);
    for found in &loops {
        let counted = Counted::of(function, found).filter(|counted| has_fixed_bound(function, found, counted));
        let entry = &function.blocks[Function::ENTRY].parameters;
        let region = region.filter(|_| counted.as_ref().is_some_and(|counted| counted.bound == entry[1]));
        let site = site_of(function, found);
        let met = unavoidable_obstacle(module, interface, function, &flow, found, &summaries);
        let inner = found.blocks.iter().filter_map(|&block| summaries[block]);
        let levels = 1 + inner.map(|summary| summary.1).max().unwrap_or(0);
        summaries[found.header] = Some((met, levels));
        let size: usize = found.blocks.iter().map(|&block| function.blocks[block].insts.len()).sum();
        let whole = |cause| Err(Obstacle { cause, site });
        let verdict = match (counted, met) {
            _ if function.resumes.is_some() => whole(Cause::InCoroutine),
            _ if function.is_brief => whole(Cause::FewRounds),
            (_, Some(obstacle)) => Err(obstacle),
            (None, _) => whole(Cause::NotCounted),
            _ if size > LARGEST || levels > DEEPEST => whole(Cause::Size),
            (Some(counted), _) if has_few_rounds(&counted, found, levels == 1 && region.is_none()) => {
                whole(Cause::FewRounds)
            }
            (Some(counted), None) => Ok(counted),
        };
        match verdict {
            Ok(counted) => chosen.push((found, counted, region, site)),
            Err(obstacle) => survey.others.push((id, site, obstacle)),
        }
    }
    if function.resumes.is_some() {
        // A loop that yields is no loop in the state machine. Only its poll is left to tell of it.
        let known: Vec<_> = loops.iter().map(|found| site_of(function, found)).collect();
        let polls = function.placed().map(|value| &function.insts[value]).filter(|inst| inst.op == Op::Poll);
        for site in polls.map(|inst| inst.site).filter(|site| !known.contains(site)) {
            survey.others.push((id, site, Obstacle { cause: Cause::Yield, site }));
        }
    }
    if chosen.is_empty() {
        return;
    }
    let (source, first) = (Arc::new(function.clone()), survey.kernels.len());
    for (found, counted, region, site) in chosen {
        let nested: Vec<_> = loops.iter().filter(|inner| found.blocks[1..].contains(&inner.header)).collect();
        let rounds_of = |found: &Loop| Counted::of(&source, found)?.constant_rounds(&source, &flow);
        let repeats: Vec<_> =
            nested.iter().map(|inner| rounds_of(inner).map_or(USUAL_ROUNDS, |rounds| rounds.min(1 << 12))).collect();
        let around =
            |block: BlockId| nested.iter().zip(&repeats).filter(move |(inner, _)| inner.blocks.contains(&block));
        let weight_of = |blocks: &[BlockId]| -> u64 {
            let of_block = |&block: &BlockId| {
                around(block).map(|pair| pair.1).product::<u64>() * source.blocks[block].insts.len() as u64
            };
            blocks.iter().map(of_block).sum()
        };
        let inner = nested.iter().filter_map(|inner| {
            let mut earlier = (first..survey.kernels.len()).map(KernelId::new);
            Some((earlier.find(|&id| survey.kernels[id].counted.header == inner.header)?, weight_of(&inner.blocks)))
        });
        let has = |block: BlockId, op: Op| source.blocks[block].insts.iter().any(|&value| source.insts[value].op == op);
        let parameters = source.blocks[found.header].parameters.iter();
        let kernel = Kernel {
            function: id,
            source: source.clone(),
            counter_word: 1 + parameters.take_while(|&&value| value != counted.counter).count(),
            counted,
            inputs: inputs(&source, &flow, found),
            region,
            runs_elements: found.blocks.iter().any(|&block| has(block, Op::Advance) && around(block).next().is_none()),
            takes_steps: found.blocks.iter().any(|&block| has(block, Op::Step)),
            inner: inner.collect(),
            inner_sites: nested.iter().map(|inner| site_of(&source, inner)).collect(),
            weight: weight_of(&found.blocks),
            rounds: rounds_of(found),
            site,
        };
        let kernel = survey.kernels.push(kernel);
        survey.of_regions.extend(region.map(|region| (region, kernel)));
    }
}

/// Where the loop was written, which is where it polls.
fn site_of(function: &Function, found: &Loop) -> Site {
    let ends_round = |block: &&Block| block.exit.edges().iter().any(|edge| edge.block == found.header);
    let latches = found.blocks.iter().map(|&id| &function.blocks[id]).filter(ends_round);
    let mut insts = latches.flat_map(|block| block.insts.iter().rev()).map(|&value| &function.insts[value]);
    insts.find(|inst| inst.op == Op::Poll).map_or(Site { span: function.span, inlined: None }, |inst| inst.site)
}

/// An instruction that lanes cannot do and that no round gets past. One behind an `if` is only a reason to bail out.
fn unavoidable_obstacle(
    module: &Module,
    interface: &Interface,
    function: &Function,
    flow: &Flow,
    found: &Loop,
    summaries: &Table<BlockId, Option<(Option<Obstacle>, usize)>>,
) -> Option<Obstacle> {
    let latches = flow.predecessors[found.header].iter().filter(|&&from| flow.dominates(found.header, from));
    let on_every_path = |&&block: &&BlockId| latches.clone().all(|&latch| flow.dominates(block, latch));
    let of_instruction =
        |&value| Obstacle::of_instruction(function, &module.types, value, &|op| is_draw(interface, op));
    let obstacles = found.blocks.iter().filter(on_every_path).flat_map(|&block| {
        let of_inner_loop = summaries[block].and_then(|summary| summary.0);
        of_inner_loop.into_iter().chain(function.blocks[block].insts.iter().filter_map(of_instruction))
    });
    // An array is often made only because a call is given it, so the call is the reason to name.
    obstacles.min_by_key(|obstacle| !matches!(obstacle.cause, Cause::Call | Cause::HostCall))
}

/// Whether the header only reads, so that it can run twice, and the bound is the same in every round.
fn has_fixed_bound(function: &Function, found: &Loop, counted: &Counted) -> bool {
    let ops = || found.blocks.iter().flat_map(|&id| &function.blocks[id].insts).map(|&value| &function.insts[value]);
    let may_change = |ty: TypeId| {
        ops().any(|inst| match inst.op {
            Op::Store | Op::Unshare | Op::UnshareBox => inst.ty == ty,
            op => !op.only_reads(),
        })
    };
    let header = &function.blocks[found.header];
    let is_fixed = |value: Value| match function.insts[value].op {
        Op::Load | Op::Length | Op::Element { .. } => !may_change(function.insts[value].ty),
        op => op.is_pure() || matches!(op, Op::CheckGlobal(_)),
    };
    let is_repeatable = |op: Op| op.only_reads() && !matches!(op, Op::Poll | Op::Advance | Op::Step | Op::NextShare);
    let uses_parameter = |&value: &Value| function.insts[value].args.iter().any(|arg| header.parameters.contains(arg));
    header.insts.iter().all(|&value| is_repeatable(function.insts[value].op))
        && !header.parameters.contains(&counted.bound)
        && before_bound(header, counted).iter().all(|value| is_fixed(*value) && !uses_parameter(value))
}

/// The header's instructions up to the bound, if it computes that.
fn before_bound<'b>(header: &'b Block, counted: &Counted) -> &'b [Value] {
    &header.insts[..header.insts.iter().position(|&value| value == counted.bound).map_or(0, |at| at + 1)]
}

/// What the loop uses and does not define, but for constants and the slots that each round has to itself.
fn inputs(function: &Function, flow: &Flow, found: &Loop) -> Vec<Value> {
    let (mut is_known, private) = (defined_inside(function, found), private_slots(function, flow, found));
    let mut inputs = Vec::new();
    for block in found.blocks.iter().map(|&id| &function.blocks[id]) {
        let operands = block.insts.iter().flat_map(|&value| function.insts[value].args.iter().copied());
        for used in operands.chain(block.exit.uses()) {
            let is_local = function.constant(used).is_some() || private.contains(&function.base_and_offset(used).0);
            if !is_local && !std::mem::replace(&mut is_known[used], true) {
                inputs.push(used);
            }
        }
    }
    inputs
}

struct Gate<'f> {
    function: &'f mut Function,
    header: BlockId,
    site: Site,
}

fn add_gate(
    function: &mut Function,
    types: &crate::types::Types,
    (flow, uses): (&Flow, &Table<Value, u32>),
    id: KernelId,
    kernel: &Kernel,
) {
    let counted = &kernel.counted;
    let mut gate = Gate { function, header: counted.header, site: kernel.site };
    let [(before, given), (test, tested), (ready, chosen)] = [(); 3].map(|()| gate.block_like_header());
    let stop = gate.function.add_parameter(ready, Op::Parameter, TypeId::INT);
    let [call, after] = [(); 2].map(|()| gate.function.blocks.push(Block::default()));
    let with_stop = |values: &Values, stop| Edge { block: ready, args: values.iter().copied().chain([stop]).collect() };

    for &from in flow.predecessors[counted.header].iter().filter(|&&from| !flow.dominates(counted.header, from)) {
        gate.function.blocks[from].exit.redirect(counted.header, before);
    }
    let header = &mut gate.function.blocks[counted.header];
    let (moved, on_error) = (before_bound(header, counted).len(), header.on_error);
    let (insts, parameters) = (header.insts.drain(..moved).collect(), header.parameters.clone());
    let block = &mut gate.function.blocks[before];
    (block.insts, block.on_error, block.exit) = (insts, on_error, Exit::Jump(Edge { block: test, args: given }));

    let (number, counter) = (gate.int(id.0.into()), tested[kernel.counter_word - 1]);
    let ends = if counted.step > 0 { [counted.bound, counter] } else { [counter, counted.bound] };
    let distance = gate.add(test, Op::Binary(Binary::WrapSubtract), &ends, TypeId::INT);
    let least = gate.add(test, Op::Primitive(Primitive::LeastDistance), &[number], TypeId::INT);
    let condition = gate.add(test, Op::Binary(Binary::Less), &[distance, least], TypeId::BOOL);
    gate.function.blocks[test].exit =
        Exit::Branch { condition, then: with_stop(&tested, counted.bound), otherwise: call.into() };

    let words = gate.slot(kernel.word_count() as u32);
    let values = [counted.bound].into_iter().chain(tested.iter().chain(&kernel.inputs).copied());
    let mut places = Vec::new();
    for (value, offset) in values.zip((0..).step_by(8)) {
        let ty = gate.function.word_type(types, value);
        let place = gate.add(call, Op::Field { owner: TypeId::VOID, offset }, &[words], ty);
        gate.add(call, Op::Store, &[place, value], ty);
        places.push((place, ty));
    }
    let given_stop = gate.add(call, Op::Primitive(Primitive::RunLanes), &[words, number], TypeId::INT);
    let mut updated = Values::new();
    for (&(place, ty), &old) in places[1..].iter().zip(&tested) {
        // Lanes change no address or block that a loop carries.
        let may_change = types.is_scalar(ty) && ty != TypeId::ADDRESS;
        updated.push(if may_change { gate.add(call, Op::Load, &[place], ty) } else { old });
    }
    // These two change nothing, but show the analysis of ranges that neither end has moved outward.
    let (further, nearer) = if counted.step > 0 { (Binary::Max, Binary::Min) } else { (Binary::Min, Binary::Max) };
    let reached = &mut updated[kernel.counter_word - 1];
    *reached = gate.add(call, Op::Binary(further), &[*reached, counter], TypeId::INT);
    let given_stop = match counted.test {
        Test::NotAt => given_stop,
        _ => gate.add(call, Op::Binary(nearer), &[given_stop, counted.bound], TypeId::INT),
    };
    gate.function.blocks[call].exit = Exit::Jump(with_stop(&updated, given_stop));
    gate.function.blocks[ready].exit = Exit::Jump(Edge { block: counted.header, args: chosen });

    let leave = gate.stop_header_at(counted, uses[counted.condition], stop, after);
    let condition = gate.add(after, Op::Binary(Binary::Equal), &[stop, counted.bound], TypeId::BOOL);
    let exit = Exit::Jump(Edge { block: test, args: parameters });
    let again = gate.function.blocks.push(Block { exit, is_rare: true, ..Block::default() });
    gate.function.blocks[after].exit = Exit::Branch { condition, then: leave, otherwise: again.into() };
}

impl Gate<'_> {
    fn add(&mut self, block: BlockId, op: Op, args: &[Value], ty: TypeId) -> Value {
        self.function.append(block, op, args, ty, self.site)
    }

    fn int(&mut self, word: u64) -> Value {
        self.add(Function::ENTRY, Op::Constant(word), &[], TypeId::INT)
    }

    /// The address of some new words in the frame.
    fn slot(&mut self, words: u32) -> Value {
        let offset = self.function.slots_size;
        self.function.slots_size = offset.saturating_add(8 * words);
        let slot = self.function.slots.push(Slot { ty: TypeId::INT, length: words, below: None, round: 0, offset });
        self.add(Function::ENTRY, Op::Slot(slot), &[], TypeId::INT)
    }

    fn block_like_header(&mut self) -> (BlockId, Values) {
        let block = self.function.block_like(self.header);
        (block, self.function.blocks[block].parameters.clone())
    }

    /// Has the header compare its counter with `stop`, and leave for `after`. Gives the edge by which it used to leave.
    fn stop_header_at(&mut self, counted: &Counted, uses_of_test: u32, stop: Value, after: BlockId) -> Edge {
        let mut comparison = self.function.insts[counted.condition].clone();
        let at = usize::from(comparison.args[0] == counted.counter);
        comparison.args[at] = stop;
        let is_only_tested = uses_of_test == 1;
        let new = self.function.insts.push(comparison);
        let header = &mut self.function.blocks[self.header];
        header.insts.retain(|&value| value != counted.condition || !is_only_tested);
        header.insts.push(new);
        let Exit::Branch { condition, then, otherwise } = &mut header.exit else { unreachable!("a header tests") };
        *condition = new;
        std::mem::replace(if counted.stays_if_true { otherwise } else { then }, after.into())
    }
}
