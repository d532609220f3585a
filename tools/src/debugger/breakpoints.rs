//! The client's breakpoints: where each has come to lie, and whether a statement there is to stop.

use abreast_compiler::syntax::ast::Expr;
use abreast_compiler::syntax::expression;
use abreast_vm::host::debug::Moment;
use dap::types::{self, Source, SourceBreakpoint};

use super::evaluate::{Evaluator, Problem};
use super::files::{FileNumber, Files};

#[derive(Default)]
pub struct Breakpoints {
    list: Vec<Breakpoint>,
    last_id: i64,
}

pub struct Breakpoint {
    pub id: i64,
    source: Source,
    wanted_line: u32,
    /// One that does not parse keeps the breakpoint from being placed.
    condition: Option<Result<Expr, String>>,
    /// The line that it lies on, in each compiled file that the source stands for.
    places: Vec<(FileNumber, u32)>,
    /// The calls in which it has stopped during their current visits to its line.
    stopped_calls: Vec<usize>,
}

/// Why a statement stops.
pub struct Hit {
    pub id: i64,
    /// Why its condition could not be worked out.
    pub problem: Option<String>,
}

impl Breakpoints {
    /// Replaces those of one source, and gives the new ones.
    pub fn set(
        &mut self,
        source: &Source,
        wanted: Vec<SourceBreakpoint>,
        line_shift: i64,
        files: &mut Files,
    ) -> &[Breakpoint] {
        self.list.retain(|known| {
            (&known.source.path, known.source.source_reference) != (&source.path, source.source_reference)
        });
        let first = self.list.len();
        for SourceBreakpoint { line, condition, .. } in wanted {
            self.last_id += 1;
            let mut breakpoint = Breakpoint {
                id: self.last_id,
                source: source.clone(),
                wanted_line: line.saturating_sub(line_shift).clamp(1, u32::MAX.into()) as u32,
                condition: condition
                    .filter(|text| !text.trim().is_empty())
                    .map(|text| expression(&text, crate::built_in_names())),
                places: Vec::new(),
                stopped_calls: Vec::new(),
            };
            breakpoint.place(files);
            self.list.push(breakpoint);
        }
        &self.list[first..]
    }

    /// Places them all again after a program has been compiled, and gives those that have moved.
    pub fn place_again(&mut self, files: &mut Files) -> Vec<&Breakpoint> {
        self.list.iter_mut().filter_map(|breakpoint| breakpoint.place(files).then_some(&*breakpoint)).collect()
    }

    /// Those that stop the statement which the innermost call is about to run. On a line with several statements, each
    /// stops at the first for which its condition holds, and then not again until the next visit.
    pub fn hits(&mut self, moment: &Moment<'_>, starts_visit: bool, files: &Files) -> Vec<Hit> {
        let call = moment.call_count() - 1;
        let Some(point) = moment.point(call) else { return Vec::new() };
        let is_here = |&(file, line): &(FileNumber, u32)| {
            line == point.line && files.named(&moment.sources().file(point.span.file).name) == Some(file)
        };
        let mut hits = Vec::new();
        for breakpoint in self.list.iter_mut().filter(|breakpoint| breakpoint.places.iter().any(is_here)) {
            if starts_visit {
                breakpoint.stopped_calls.retain(|&outer| outer < call);
            }
            if !breakpoint.stopped_calls.contains(&call)
                && let Some(hit) = breakpoint.test(moment, call)
            {
                breakpoint.stopped_calls.push(call);
                hits.push(hit);
            }
        }
        hits
    }
}

impl Breakpoint {
    /// Tells whether it has moved.
    fn place(&mut self, files: &mut Files) -> bool {
        let meant = if matches!(self.condition, Some(Err(_))) { Vec::new() } else { files.meant_by(&self.source) };
        let places: Vec<_> =
            meant.into_iter().filter_map(|file| Some((file, files.line_from(file, self.wanted_line)?))).collect();
        std::mem::replace(&mut self.places, places) != self.places
    }

    fn test(&self, moment: &Moment<'_>, call: usize) -> Option<Hit> {
        let Some(Ok(condition)) = &self.condition else { return Some(Hit { id: self.id, problem: None }) };
        match Evaluator::new(moment, Some(call)).truth(condition) {
            Ok(holds) => holds.then_some(Hit { id: self.id, problem: None }),
            // In `for (int x : xs) { f(x); }`, a condition on `x` waits for the statement that can see it.
            Err(Problem::OutOfScope(_)) => None,
            Err(problem) => Some(Hit { id: self.id, problem: Some(problem.to_string()) }),
        }
    }

    pub fn describe(&self, line_shift: i64) -> types::Breakpoint {
        let line = self.places.first().map(|&(_, line)| line);
        let message = match (&self.condition, line) {
            (Some(Err(why)), _) => Some(format!("the condition is wrong: {why}")),
            (_, None) => Some("no code from this line on has been loaded".to_owned()),
            _ => None,
        };
        types::Breakpoint {
            id: Some(self.id),
            verified: line.is_some(),
            line: Some(i64::from(line.unwrap_or(self.wanted_line)) + line_shift),
            message,
            ..Default::default()
        }
    }
}
