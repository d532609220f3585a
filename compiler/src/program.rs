//! The immutable result of compiling: everything that the machine needs to run a script, on any tier.

use std::sync::Arc;

use hashbrown::HashSet;

use crate::bytecode::Bytecode;
use crate::diagnostic::Diagnostic;
use crate::effects::{Context, Effects};
use crate::interface::Interface;
use crate::ir::{FuncId, Module, Op, Purpose, Site};
use crate::region::RegionId;
use crate::source::{Sources, Span};
use crate::vector::{Assumptions, KernelId, Obstacle, Plan, Survey, Target, vectorize};

pub struct Program {
    pub sources: Sources,
    pub interface: Arc<Interface>,
    /// The optimized IR.
    pub module: Module,
    pub effects: Effects,
    pub bytecode: Bytecode,
    pub loops: Survey,
    pub warnings: Vec<Diagnostic>,
}

/// One call that was under way: a function, and where it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: FuncId,
    pub span: Span,
}

impl Program {
    pub fn effects(&self) -> Context<'_> {
        Context { module: &self.module, interface: &self.interface, sources: &self.sources, effects: &self.effects }
    }

    /// The kernel for one of its loops.
    pub fn vectorize(&self, id: KernelId, assumptions: &Assumptions, target: Target) -> Result<Plan, Obstacle> {
        vectorize(&self.module, &self.interface, &self.loops, id, assumptions, target)
    }

    /// The calls that a site in a function stands for, innermost first, as far as the script wrote them.
    pub fn frames(&self, function: FuncId, site: Site) -> impl Iterator<Item = Frame> {
        let inlined = &self.module.functions[function].inlined;
        let sites = std::iter::successors(Some(site), |site| site.inlined.map(|call| inlined[call].call));
        let frames = sites.map(move |site| Frame {
            function: site.inlined.map_or(function, |call| inlined[call].function),
            span: site.span,
        });
        frames.filter(|frame| {
            !self.sources.is_library(frame.span) && self.module.functions[frame.function].purpose != Purpose::Glue
        })
    }

    /// Where the script wrote a parallel statement, or first called the library function that holds it.
    pub fn call_of(&self, region: RegionId) -> Span {
        let own = self.module.regions[region].span;
        let (mut sought, mut seen) = (vec![Op::Parallel(region)], HashSet::new());
        while let Some(op) = sought.pop().filter(|_| self.sources.is_library(own)) {
            for (id, function) in self.module.functions.entries() {
                let Some(value) = function.placed().find(|&value| function.insts[value].op == op) else { continue };
                match self.frames(id, function.insts[value].site).next() {
                    Some(frame) => return frame.span,
                    None if !seen.insert(id) => {}
                    None => {
                        let outer = self.module.regions.entries().find(|(_, outer)| outer.task == id);
                        sought.push(outer.map_or(Op::Call(id), |(outer, _)| Op::Parallel(outer)));
                    }
                }
            }
        }
        own
    }

    /// Each parallel statement's refusal, as `check` reports it. One that a `try` is ready for is only a warning.
    pub fn refusals(&self) -> Vec<Diagnostic> {
        self.effects().refusals()
    }
}
