//! Puts a profiler's *checkpoints* into optimized code. Any other program has none.
//!
//! A checkpoint looks whether the profiler's clock has ticked, and if so, takes the time since the last one for its own
//! line. So each stands at the end of a *stretch* of code, and carries the line that costs most in it. A checkpoint is
//! only a load and a branch, but it would still slow a short loop. So a stretch goes on over several lines until it is
//! long enough, and a short loop has just one checkpoint, after its last round.
//!
//! Every call has a checkpoint after it, since that is how the samples in the callee learn of their caller.

use hashbrown::HashSet;

use crate::arith::{Binary, Unary};
use crate::id::Table;
use crate::ir::flow::{Flow, Loop};
use crate::ir::{Block, BlockId, Exit, Function, InlineId, Module, Op, Primitive, Site, Value};
use crate::source::{FileId, Sources};
use crate::types::TypeId;

/// A stretch ends at a new line once it costs this many simple instructions.
const LONG: u32 = 64;
/// One that costs less than this is left to be counted with the call or the loop that follows it.
const SHORT: u32 = 20;

pub fn add_checkpoints(module: &mut Module, sources: &Sources) {
    for function in module.functions.iter_mut().filter(|function| function.is_present()) {
        let flow = Flow::new(function);
        let loops = flow.loops();
        let mut placer = Placer { function, sources, headers: loops.iter().map(|found| found.header).collect() };
        placer.cut_stretches(&flow);
        // All are found before any is closed, since that adds blocks which the loops do not know of.
        let unchecked: Vec<_> = loops.iter().filter_map(|found| placer.unchecked_rounds(found)).collect();
        for (blocks, exits) in unchecked {
            placer.close_unchecked_rounds(&blocks, exits);
        }
    }
}

/// Whether an instruction may run script code, or for any length of time.
fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::Dispatch(_) | Op::Host(_) | Op::Parallel(_) | Op::Primitive(Primitive::RunLanes))
}

/// Roughly, in simple instructions.
fn cost(op: Op) -> u32 {
    match op {
        _ if op.is_leaf() => 0,
        Op::Field { .. } | Op::Payload | Op::Follow | Op::Sample => 0,
        Op::Primitive(Primitive::LeastDistance | Primitive::EightBytes) => 2,
        // These are mostly quick, but one that has to copy or free should get the blame.
        Op::Unshare | Op::UnshareBox | Op::Release | Op::Primitive(Primitive::Push | Primitive::Pop) => 6,
        Op::Binary(Binary::Divide | Binary::Remainder | Binary::FloatDivide) => 8,
        Op::Unary(Unary::Exp | Unary::Log | Unary::Sin | Unary::Cos | Unary::Tan | Unary::Atan | Unary::Tanh) => LONG,
        Op::Primitive(_) | Op::Drop | Op::Replace | Op::Binary(Binary::Pow | Binary::Atan2 | Binary::Fmod) => LONG,
        _ => 1,
    }
}

/// A line of the script, in one of the calls that have been inlined. All of a library function is one line, `None`.
type Line = Option<(Option<InlineId>, FileId, u32)>;

/// The code since the last checkpoint.
#[derive(Clone, Default)]
struct Stretch {
    cost: u32,
    /// What each line costs, with a site on it. The latest is last.
    lines: Vec<(Line, Site, u32)>,
}

impl Stretch {
    fn add(&mut self, line: Line, site: Site, cost: u32) {
        let earlier = self.lines.iter().position(|known| known.0 == line).map_or(0, |at| self.lines.remove(at).2);
        self.lines.push((line, site, earlier + cost));
        self.cost += cost;
    }

    fn costliest(&self) -> Option<Site> {
        self.lines.iter().max_by_key(|(_, _, cost)| cost).map(|&(_, site, _)| site)
    }
}

/// A block, and one that it leads to.
type WayOut = (BlockId, BlockId);

struct Placer<'p> {
    function: &'p mut Function,
    sources: &'p Sources,
    headers: HashSet<BlockId>,
}

impl Placer<'_> {
    fn line(&self, site: Site) -> Line {
        let mut sites =
            std::iter::successors(Some(site), |site| site.inlined.map(|call| self.function.inlined[call].call));
        let Site { span, inlined } = sites.find(|site| !self.sources.is_library(site.span))?;
        Some((inlined, span.file, self.sources.position(span).line))
    }

    fn checkpoint(&mut self, site: Site) -> Value {
        self.function.make(Op::Sample, &[], TypeId::VOID, site)
    }

    /// Ends the stretch at the end of the block so far, if it costs at least this much.
    fn end(&mut self, stretch: &mut Stretch, least: u32, block: BlockId) {
        if let Some(site) = stretch.costliest().filter(|_| stretch.cost >= least) {
            let checkpoint = self.checkpoint(site);
            self.function.blocks[block].insts.push(checkpoint);
            *stretch = Stretch::default();
        }
    }

    fn cut_stretches(&mut self, flow: &Flow) {
        let mut left_over: Table<BlockId, Stretch> = Table::filled(self.function.blocks.len(), Stretch::default());
        for &block in &flow.order {
            let incoming = flow.predecessors[block].iter().map(|&from| &left_over[from]);
            let longest = incoming.max_by_key(|stretch| stretch.cost).filter(|_| !self.headers.contains(&block));
            left_over[block] = self.cut_block(block, longest.cloned().unwrap_or_default(), flow);
        }
    }

    fn cut_block(&mut self, block: BlockId, mut stretch: Stretch, flow: &Flow) -> Stretch {
        for value in std::mem::take(&mut self.function.blocks[block].insts) {
            let (op, site) = (self.function.insts[value].op, self.function.insts[value].site);
            let line = self.line(site);
            if is_call(op) {
                self.end(&mut stretch, SHORT, block);
                let checkpoint = self.checkpoint(site);
                self.function.blocks[block].insts.extend([value, checkpoint]);
                stretch = Stretch::default();
                continue;
            }
            let is_new_line = cost(op) > 0 && stretch.lines.last().is_some_and(|last| last.0 != line);
            if op == Op::Poll || is_new_line {
                self.end(&mut stretch, LONG, block);
            }
            if cost(op) > 0 {
                stretch.add(line, site, cost(op));
            }
            self.function.blocks[block].insts.push(value);
        }
        match &self.function.blocks[block].exit {
            Exit::Return(_) => self.end(&mut stretch, SHORT, block),
            Exit::Jump(edge) if self.headers.contains(&edge.block) && flow.rank[edge.block] > flow.rank[block] => {
                self.end(&mut stretch, SHORT, block);
            }
            _ => {}
        }
        stretch
    }

    fn has_checkpoint(&self, block: BlockId) -> bool {
        self.function.blocks[block].insts.iter().any(|&value| self.function.insts[value].op == Op::Sample)
    }

    /// If a loop can go round without a checkpoint, any amount of time can gather there. Then each way out of those
    /// rounds gets a checkpoint that takes that time for the loop, before a rare branch or the code after it can.
    fn close_unchecked_rounds(&mut self, unchecked: &[BlockId], exits: Vec<WayOut>) {
        let mut round = Stretch::default();
        for inst in unchecked
            .iter()
            .flat_map(|&block| &self.function.blocks[block].insts)
            .map(|&value| &self.function.insts[value])
        {
            round.add(self.line(inst.site), inst.site, cost(inst.op));
        }
        let Some(site) = round.costliest() else { return };
        for (from, target) in exits {
            self.check_way_out(from, target, site);
        }
    }

    /// The checkpoint gets a block of its own, since other paths to the target, such as another loop's rounds, need none.
    fn check_way_out(&mut self, from: BlockId, target: BlockId, site: Site) {
        let Block { on_error, is_rare, .. } = self.function.blocks[target];
        let mut exit = std::mem::take(&mut self.function.blocks[from].exit);
        if matches!(exit, Exit::Jump(_)) {
            let checkpoint = self.checkpoint(site);
            self.function.blocks[from].insts.push(checkpoint);
        } else {
            for edge in exit.edges_mut().into_iter().filter(|edge| edge.block == target) {
                let (insts, exit) = (vec![self.checkpoint(site)], Exit::Jump(edge.clone()));
                *edge = self.function.blocks.push(Block { insts, exit, on_error, is_rare, ..Block::default() }).into();
            }
        }
        self.function.blocks[from].exit = exit;
    }

    /// The blocks that a round reaches without a checkpoint, and the ways out of them. Nothing, if every round has a
    /// checkpoint.
    fn unchecked_rounds(&self, found: &Loop) -> Option<(Vec<BlockId>, Vec<WayOut>)> {
        if self.has_checkpoint(found.header) {
            return None;
        }
        let inside: HashSet<BlockId> = found.blocks.iter().copied().collect();
        let (mut unchecked, mut exits, mut goes_round) = (Vec::new(), Vec::new(), false);
        let (mut reached, mut pending) = (HashSet::new(), vec![found.header]);
        while let Some(block) = pending.pop() {
            unchecked.push(block);
            for target in self.function.blocks[block].exit.edges().into_iter().map(|edge| edge.block) {
                if target == found.header {
                    goes_round = true;
                } else if self.headers.contains(&target) || !inside.contains(&target) || self.has_checkpoint(target) {
                    exits.push((block, target));
                } else if reached.insert(target) {
                    pending.push(target);
                }
            }
        }
        goes_round.then_some((unchecked, exits))
    }
}
