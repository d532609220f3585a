//! Keeps the list of calls and variables that a debugger looks at, and tells it of each statement and error.
//!
//! The compiler's marks say when a call or a variable begins and ends. A debugged script runs on one thread, so one list
//! serves its parallel loops too. A program that is not compiled for a debugger has no instruction that leads here.

use std::sync::Arc;

use abreast_compiler::ir::marks::{Mark, MarkId, Point};
use abreast_compiler::program::Program;

use super::Machine;
use crate::control::Raised;
use crate::value::Place;

/// The call up to a debugger.
pub trait Watch: Send + Sync {
    fn compiled(&self, program: &Program);
    fn is_watching(&self) -> bool;
    /// # Safety
    /// Each place among the calls must hold a value of its type, and no other thread may be running the script.
    unsafe fn report(&self, machine: &mut Machine<'_>, calls: &[Activation], event: Event<'_>);
}

pub enum Event<'e> {
    Statement { starts_visit: bool },
    Error { raised: &'e mut Raised, is_caught: bool },
}

/// A debugger, as a program's settings hold it.
#[derive(Clone)]
pub struct Watcher(pub(crate) Arc<dyn Watch>);

/// A call that is under way.
pub struct Activation {
    pub entry: MarkId,
    /// The statements that it has begun during this visit to its line. The last is the one that is running.
    visit: Vec<MarkId>,
    /// A reference that has expired has no place.
    pub variables: Vec<(MarkId, Option<Place>)>,
}

impl Machine<'_> {
    /// # Safety
    /// The mark must be one that the running code has come to, with its operands.
    #[cold]
    pub(super) unsafe fn mark(&mut self, id: MarkId, place: Option<Place>) {
        let (shared, program) = (self.shared, &self.executable.program);
        let Some(Watcher(watch)) = &shared.settings.watcher else { return };
        let (mark, calls) = (&program.module.marks[id], &mut *shared.calls.lock());
        // A debugger only reads, and nothing else runs meanwhile, so the rules of a parallel body do not bind it.
        let report = |machine: &mut Self, calls: &[Activation], event: Event<'_>| {
            let task = machine.task.take();
            // SAFETY: each variable's place is taken off the list before its value goes, and the pool has one thread.
            unsafe { watch.report(machine, calls, event) };
            machine.task = task;
        };
        // The first mark that an error meets on its way up is where the debugger hears of it.
        if watch.is_watching()
            && let Some(mut raised) = self.error.take_if(|raised| !raised.is_reported)
        {
            let is_in_try = calls.iter().any(|call| call.point(program).is_some_and(|point| point.is_in_try));
            let is_caught = is_in_try && raised.can_be_caught();
            raised.is_reported = true;
            report(self, calls, Event::Error { raised: &mut raised, is_caught });
            self.error = Some(raised);
        }
        match (mark, calls.last_mut()) {
            (Mark::Enter(_), _) => calls.push(Activation { entry: id, visit: Vec::new(), variables: Vec::new() }),
            (Mark::Leave, _) => _ = calls.pop(),
            (Mark::Bind(_), Some(call)) => call.variables.push((id, place)),
            (Mark::Unbind(bind), Some(call)) => call.variables.retain(|(known, _)| known != bind),
            (Mark::Expire(bind), Some(call)) => {
                if let Some((_, place)) = call.variables.iter_mut().find(|(known, _)| known == bind) {
                    *place = None;
                }
            }
            (Mark::Statement(point), Some(call)) => {
                let starts_visit = call.arrive(id, *point, program);
                if watch.is_watching() {
                    report(self, calls, Event::Statement { starts_visit });
                }
            }
            (Mark::Catch, _) | (_, None) => {}
        }
    }
}

impl Activation {
    /// The statement that it is running, if it has begun one.
    pub fn point(&self, program: &Program) -> Option<Point> {
        match program.module.marks[*self.visit.last()?] {
            Mark::Statement(point) => Some(point),
            _ => None,
        }
    }

    /// Tells whether the statement starts a visit to its line.
    fn arrive(&mut self, id: MarkId, point: Point, program: &Program) -> bool {
        let is_same_line = |last: Point| (last.span.file, last.line) == (point.span.file, point.line);
        let starts_visit = !self.point(program).is_some_and(is_same_line) || self.visit.contains(&id);
        if starts_visit {
            self.visit.clear();
        }
        self.visit.push(id);
        starts_visit
    }
}
