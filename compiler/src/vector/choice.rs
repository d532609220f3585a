//! Chooses whether a loop runs on lanes, and in batches of what shape.

use super::Survey;
use super::analysis::Analysis;
use super::code::{Access, Cell, Layout, Node, Op, Width};
use super::cost::REGISTER_BYTES;
use super::emit::{Subject, emit};
use super::round::Round;
use super::{Assumptions, Cause, KernelId, Obstacle, Plan};
use crate::interface::Interface;
use crate::ir::Module;

/// What will run the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The lane interpreter, which is worth it wherever it can run, and needs many lanes to make up for its dispatch.
    Interpreter,
    /// Generated code, for registers of this many bytes.
    Registers(u32),
}

impl Target {
    pub const INTERPRETED_LANES: u32 = 64;
}

/// The lanes with which the widths are compared.
const COMPARED_LANES: u32 = 16;
/// A plan that costs less than this share of the scalar loop's cost is sure to win, and one that costs more than the
/// second to lose.
const SURE_WIN: f32 = 0.55;
const SURE_LOSS: f32 = 1.6;
const SURE_WIN_WITH_GATHERS: f32 = 0.35;
/// An inner loop with fewer rounds spends too much of its time on getting started.
pub const LONG_LOOP: u64 = 32;
/// A batch that costs less than this is doubled, so that the loop's own work and each operation's latency count less.
const SHORT_BATCH: f32 = 10.0;
/// A shorter loop would leave too many of its rounds over after batches for 64-byte registers.
const FEWEST_WIDE_ROUNDS: u64 = 128;
/// Costs are estimated for 32-byte registers. Half-size ones double the arithmetic, but not the work for each lane.
const HALF_REGISTER_COST: f32 = 1.6;

pub fn vectorize(
    module: &Module,
    interface: &Interface,
    loops: &Survey,
    id: KernelId,
    assumptions: &Assumptions,
    target: Target,
) -> Result<Plan, Obstacle> {
    let (kernel, types) = (&loops.kernels[id], &module.types);
    let round = &Round::cut(module, interface, kernel, assumptions)?;
    let analysis = &Analysis::new(types, kernel, round, assumptions)?;
    let subject = Subject { types, round, analysis, assumptions };
    let whole = |cause| Obstacle { cause, site: kernel.site };
    let plan = match target {
        Target::Interpreter => emit(subject, Target::INTERPRETED_LANES, Width::W64)?,
        Target::Registers(bytes) => {
            let plan = best_shape(subject, bytes, kernel.rounds.unwrap_or(assumptions.most_rounds(kernel)))?;
            Plan { cost: plan.cost * if bytes < 32 { HALF_REGISTER_COST } else { 1.0 }, ..plan }
        }
    };
    let is_sure_win = |inner: KernelId| {
        let is_long = loops.kernels[inner].rounds.is_none_or(|rounds| rounds >= LONG_LOOP)
            && !assumptions.short_loops.contains(&inner);
        is_long
            && vectorize(module, interface, loops, inner, &Assumptions::new(), target)
                .is_ok_and(|plan| plan.is_sure_win())
    };
    let weight_on_lanes = || kernel.inner.iter().filter(|inner| is_sure_win(inner.0)).map(|inner| inner.1).sum::<u64>();
    if plan.has_scattered_inner_loop() && 2 * weight_on_lanes() > kernel.weight {
        return Err(whole(Cause::InnerLoopIsBetter));
    }
    if target != Target::Interpreter && plan.cost > SURE_LOSS * plan.scalar_cost {
        return Err(whole(Cause::ScalarIsBetter));
    }
    Ok(plan)
}

fn best_shape(subject: Subject<'_>, register_bytes: u32, most_rounds: u64) -> Result<Plan, Obstacle> {
    let mut best = emit(subject, COMPARED_LANES, Width::W32)?;
    let has_bytes = best
        .code
        .insts
        .iter()
        .any(|inst| matches!(inst.op, Op::Load(access) | Op::Store(access) if access.cell == Cell::U8));
    for narrowest in [Width::W64, Width::W16].into_iter().filter(|&width| width != Width::W16 || has_bytes) {
        let plan = emit(subject, COMPARED_LANES, narrowest)?;
        if plan.cost <= best.cost {
            best = plan;
        }
    }
    // Wider registers only help where whole ones are loaded and stored, and a back end makes up for narrower ones.
    let is_in_order = !best.scatters(&best.code.body, 1);
    let register_bytes = if is_in_order && most_rounds >= FEWEST_WIDE_ROUNDS {
        register_bytes.max(REGISTER_BYTES)
    } else {
        REGISTER_BYTES
    };
    let mut lanes = (register_bytes / best.narrowest.bytes()).max(register_bytes / 4);
    // The rounds after the last whole batch run as scalars, which should be few beside the others.
    let is_short = |lanes: u32| best.cost * (lanes as f32) < SHORT_BATCH && u64::from(64 * lanes) <= most_rounds;
    while is_short(lanes) && lanes * best.narrowest.bytes() < 4 * register_bytes && lanes < 32 {
        lanes *= 2;
    }
    let plan = if lanes == COMPARED_LANES { best } else { emit(subject, lanes, best.narrowest)? };
    Ok(Plan { register_bytes, ..plan })
}

impl Plan {
    /// Whether lanes are so clearly faster that there is no need to measure.
    pub fn is_sure_win(&self) -> bool {
        let has_fold = self.code.insts.iter().any(|inst| matches!(inst.op, Op::Fold(_)));
        // The estimates know nothing of how long a load takes to get its index from another.
        let has_gather = self
            .code
            .insts
            .iter()
            .any(|inst| matches!(inst.op, Op::Load(Access { layout: Layout::Indexed(_), window: None, .. })));
        let share = if has_gather { SURE_WIN_WITH_GATHERS } else { SURE_WIN };
        !self.has_inner_loops && !has_fold && self.remarks.is_empty() && self.cost < share * self.scalar_cost
    }

    /// The fewest rounds for which lanes make up for the call and the prologue.
    pub fn least_rounds(&self) -> u64 {
        const CALL: f32 = 40.0;
        let overhead = CALL + 0.4 * super::cost::prologue_size(&self.code) as f32;
        let gain = (self.scalar_cost - self.cost).max(0.2 * self.scalar_cost);
        ((overhead / gain) as u64).max(self.code.lanes.into())
    }

    /// Whether an inner loop loads or stores the lanes one by one.
    fn has_scattered_inner_loop(&self) -> bool {
        self.scatters(&self.code.body, 0)
    }

    fn scatters(&self, nodes: &[Node], depth: u32) -> bool {
        nodes.iter().any(|node| match node {
            Node::Inst(id) => match self.code.insts[*id].op {
                Op::Load(access) | Op::Store(access) => {
                    depth > 1 && !access.is_contiguous() && access.layout != Layout::One
                }
                _ => false,
            },
            Node::If { body, .. } => self.scatters(body, depth),
            Node::Loop { body, .. } => self.scatters(body, depth + 1),
            Node::Leave(_) => false,
        })
    }
}
