//! How each loop will run: the vectorizer's own verdict, for words of an ordinary size.

use std::collections::BTreeMap;

use crate::id::Table;
use crate::ir::{FuncId, Op, Purpose, Site};
use crate::program::Program;
use crate::region::RegionId;
use crate::source::Span;
use crate::vector::{Assumptions, Cause, KernelId, Obstacle, Plan, Target};

pub fn place(program: &Program, span: Span) -> String {
    format!("{}:{}", program.sources.file(span.file).name, program.sources.position(span))
}

/// The vector IR of each loop that has any.
pub fn dump_kernels(program: &Program, target: Target) -> String {
    let dump = |(id, kernel): (KernelId, &crate::vector::Kernel)| {
        let plan = program.vectorize(id, &Assumptions::new(), target).ok()?;
        Some(format!("\n{id:?} at {}, {}and then, {}", place(program, kernel.site.span), plan.code, plan.epilogue))
    };
    program.loops.kernels.entries().filter_map(dump).collect()
}

pub struct Loops<'p> {
    program: &'p Program,
    plans: Table<KernelId, Result<Plan, Obstacle>>,
}

impl<'p> Loops<'p> {
    pub fn new(program: &'p Program, target: Target) -> Self {
        let plans = program.loops.kernels.ids().map(|id| program.vectorize(id, &Assumptions::new(), target));
        Self { program, plans: plans.collect() }
    }

    /// The lines for a parallel statement, which a library function may make of several.
    pub fn of_statement(&self, regions: &[RegionId]) -> String {
        let verdicts: Vec<_> = regions.iter().filter_map(|&region| self.of_region(region)).collect();
        let is_scripts = |function, site| self.program.frames(function, site).next().is_some();
        let own = verdicts
            .iter()
            .find(|(function, verdict)| verdict.is_err_and(|obstacle| is_scripts(*function, obstacle.site)));
        let on_lanes = verdicts.iter().filter(|verdict| verdict.1.is_ok()).count();
        match own.or(verdicts.first()) {
            _ if own.is_none() && (1..verdicts.len()).contains(&on_lanes) => {
                format!("  lanes:    in {on_lanes} of its {} passes\n", verdicts.len())
            }
            Some(&(function, Ok(kernel))) => {
                let units = if self.program.loops.kernels[kernel].runs_elements { "elements" } else { "chunks" };
                self.lines_for_plan(function, kernel, units)
            }
            Some(&(function, Err(obstacle))) => {
                let mut kernels = self.program.loops.kernels.entries();
                let inner = kernels.find(|(id, kernel)| kernel.function == function && self.plans[*id].is_ok());
                self.lines_for_obstacle(function, obstacle, inner.map(|found| found.0))
            }
            None => "  lanes:    no, since no element can end\n".to_owned(),
        }
    }

    /// The outermost of a statement's own loops that runs on lanes, or else what stops the innermost.
    fn of_region(&self, region: RegionId) -> Option<(FuncId, Result<KernelId, Obstacle>)> {
        let (loops, task) = (&self.program.loops, self.program.module.regions[region].task);
        let is_own = |&id: &KernelId| loops.kernels[id].function == task && self.is_glue(task, loops.kernels[id].site);
        let kernels: Vec<_> = loops.kernels.ids().filter(is_own).collect();
        if let Some(&id) = kernels.iter().rfind(|&&id| self.plans[id].is_ok()) {
            return Some((task, Ok(id)));
        }
        let other =
            loops.others.iter().find(|other| other.0 == task && self.is_glue(task, other.1)).map(|other| other.2);
        let obstacle = other.or_else(|| self.plans[*kernels.first()?].as_ref().err().copied());
        obstacle.map(|obstacle| (task, Err(obstacle)))
    }

    fn is_glue(&self, function: FuncId, site: Site) -> bool {
        site.inlined.is_none() && self.program.module.functions[function].purpose == Purpose::Glue
    }

    /// The lines for each loop that the script has written, by its place. Inlining may have made several of one.
    pub fn serial(&self) -> Vec<(Span, String)> {
        let (loops, is_called) = (&self.program.loops, self.called_functions());
        let kernels =
            loops.kernels.entries().map(|(id, kernel)| (kernel.function, kernel.site, self.lines_for_kernel(id)));
        let others = loops.others.iter().map(|&(function, site, obstacle)| {
            (
                function,
                site,
                self.lines_for_outer(function, site)
                    .unwrap_or_else(|| self.lines_for_obstacle(function, obstacle, None)),
            )
        });
        let mut copies: BTreeMap<Span, Vec<(bool, String)>> = BTreeMap::new();
        for (function, site, lines) in kernels.chain(others) {
            if !self.program.sources.is_library(site.span) && !self.is_glue(function, site) {
                copies.entry(site.span).or_default().push((is_called[function], lines));
            }
        }
        let describe = |(span, mut copies): (Span, Vec<(bool, String)>)| {
            let has_called = copies.iter().any(|copy| copy.0);
            copies.retain(|copy| copy.0 == has_called);
            copies.sort();
            copies.dedup();
            (span, copies.into_iter().map(|copy| copy.1).collect())
        };
        copies.into_iter().map(describe).collect()
    }

    /// Which functions the top level can reach.
    fn called_functions(&self) -> Table<FuncId, bool> {
        let module = &self.program.module;
        let (mut is_called, mut pending) = (Table::filled(module.functions.len(), false), vec![module.main]);
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut is_called[id], true) {
                continue;
            }
            for value in module.functions[id].placed() {
                match module.functions[id].insts[value].op {
                    Op::Call(callee) => pending.push(callee),
                    Op::Parallel(region) => pending.push(module.regions[region].task),
                    Op::Dispatch(table) => {
                        pending.extend(module.dispatches[table].targets.iter().map(|target| target.1))
                    }
                    _ => {}
                }
            }
        }
        is_called
    }

    fn lines_for_kernel(&self, id: KernelId) -> String {
        let kernel = &self.program.loops.kernels[id];
        self.lines_for_outer(kernel.function, kernel.site).unwrap_or_else(|| match &self.plans[id] {
            Ok(_) => self.lines_for_plan(kernel.function, id, "rounds"),
            Err(obstacle) => {
                let inner = kernel.inner.iter().map(|inner| inner.0).find(|&inner| self.plans[inner].is_ok());
                self.lines_for_obstacle(kernel.function, *obstacle, inner)
            }
        })
    }

    /// If a loop around this one runs on lanes.
    fn lines_for_outer(&self, function: FuncId, site: Site) -> Option<String> {
        let kernels = self.program.loops.kernels.entries();
        let around = kernels.filter(|(id, kernel)| {
            kernel.function == function && kernel.inner_sites.contains(&site) && self.plans[*id].is_ok()
        });
        let outer = around.last()?.1;
        let span = outer.region.map_or(outer.site.span, |region| self.program.call_of(region));
        Some(format!("  lanes:    those of the loop around it, at {}\n", place(self.program, span)))
    }

    fn lines_for_plan(&self, function: FuncId, id: KernelId, units: &str) -> String {
        let Ok(plan) = &self.plans[id] else { return String::new() };
        let doubt = if plan.is_sure_win() { "" } else { ", while that is measured to be faster" };
        let (lanes, bits) = (plan.code.lanes, plan.narrowest.bits());
        let mut lines =
            vec![format!("  lanes:    yes, {lanes} {units} at a time, with most ints in {bits} bits{doubt}\n")];
        for &remark in &plan.remarks {
            let what = self.located(function, remark);
            let line = match remark.cause {
                Cause::NoVectorForm => format!("  scalar:   {what}, which is done for one lane at a time\n"),
                _ => format!("  scalar:   each batch that reaches {what}\n"),
            };
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines.concat()
    }

    /// `inner` is a loop inside this one that does run on lanes.
    fn lines_for_obstacle(&self, function: FuncId, obstacle: Obstacle, inner: Option<KernelId>) -> String {
        let inner = inner.and_then(|id| self.program.frames(function, self.program.loops.kernels[id].site).next());
        let is_librarys = self.program.sources.is_library(obstacle.site.span) && !obstacle.cause.is_about_whole_loop();
        let advice = match inner {
            Some(frame) if matches!(obstacle.cause, Cause::Container | Cause::Copy) && !is_librarys => {
                let (advice, inner) = (obstacle.cause.describe().1, place(self.program, frame.span));
                format!("{advice}; or nothing, if most of the work is in the loop at {inner}")
            }
            Some(frame) => {
                format!("nothing, if most of the work is in the loop at {}", place(self.program, frame.span))
            }
            None if is_librarys
                && matches!(obstacle.cause, Cause::Call | Cause::Container | Cause::Comparison | Cause::Copy) =>
            {
                "the library's function there has no vector form, so call it in a loop of its own".to_owned()
            }
            None => obstacle.cause.describe().1.to_owned(),
        };
        format!("  lanes:    no, because of {}\n  advice:   {advice}\n", self.located(function, obstacle))
    }

    /// What stands in the way, and where the script has written or called it.
    fn located(&self, function: FuncId, obstacle: Obstacle) -> String {
        let what = obstacle.cause.describe().0;
        match self.program.frames(function, obstacle.site).next().filter(|_| !obstacle.cause.is_about_whole_loop()) {
            Some(frame) => format!("{what} at {}", place(self.program, frame.span)),
            None => what.to_owned(),
        }
    }
}
