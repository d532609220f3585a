//! The script's side: whether to stop at a statement or an error, and standing still until the client says to go on.

use std::sync::mpsc;

use abreast_compiler::ir::marks::Point;
use abreast_compiler::source::Sources;
use abreast_vm::host::debug::{Failure, Moment, Observer};
use dap::events::{BreakpointEventBody, Event, StoppedEventBody};
use dap::requests::Command;
use dap::responses::{ContinueResponse, ResponseBody};
use dap::types::{BreakpointEventReason, OutputEventCategory, StoppedEventReason};

use super::inspect::Inspector;
use super::session::{Session, Shared, Step, Stride, THREAD};
use super::values::Value;

impl Observer for Shared {
    fn compiled(&self, sources: &Sources, points: &mut dyn Iterator<Item = Point>) {
        let Session { files, breakpoints, client, .. } = &mut *self.session.lock();
        files.add(sources, points);
        for moved in breakpoints.place_again(files) {
            let breakpoint = moved.describe(client.line_shift);
            client.event(Event::Breakpoint(BreakpointEventBody { reason: BreakpointEventReason::Changed, breakpoint }));
        }
    }

    fn is_watching(&self) -> bool {
        self.has_client()
    }

    fn statement(&self, moment: &Moment<'_>, starts_visit: bool) {
        let mut guard = self.session.lock();
        let session = &mut *guard;
        let hits = session.breakpoints.hits(moment, starts_visit, &session.files);
        for problem in hits.iter().filter_map(|hit| hit.problem.as_ref()) {
            session
                .client
                .output(OutputEventCategory::Console, format!("the breakpoint's condition failed: {problem}\n"));
        }
        let reason = match session.stride {
            _ if !hits.is_empty() => StoppedEventReason::Breakpoint,
            Stride::Entry => StoppedEventReason::Entry,
            Stride::Pause => StoppedEventReason::Pause,
            Stride::Step(step, from, thread)
                if thread == std::thread::current().id() && ends_step(step, from, moment, starts_visit) =>
            {
                StoppedEventReason::Step
            }
            Stride::Step(..) | Stride::Onward => return,
        };
        drop(guard);
        let hit_breakpoint_ids = (!hits.is_empty()).then(|| hits.iter().map(|hit| hit.id).collect());
        self.stop(moment, StoppedEventBody { hit_breakpoint_ids, ..stopped(reason) }, None);
    }

    fn error(&self, moment: &Moment<'_>, Failure { what, is_caught }: Failure<'_>) {
        let session = self.session.lock();
        let is_wanted = session.stops_at_all_errors || (session.stops_at_uncaught_errors && !is_caught);
        drop(session);
        if is_wanted {
            let message = what.unwrap_or_else(|thrown| Value::of(thrown).plain_text());
            let event = StoppedEventBody { text: Some(message.clone()), ..stopped(StoppedEventReason::Exception) };
            self.stop(moment, event, Some((message, is_caught)));
        }
    }
}

impl Shared {
    /// Answers the client's questions until it lets the script go on, or leaves.
    fn stop(&self, moment: &Moment<'_>, event: StoppedEventBody, error: Option<(String, bool)>) {
        let _turn = self.turn.lock();
        let (sender, requests) = mpsc::channel();
        {
            let mut session = self.session.lock();
            if !self.has_client() {
                return;
            }
            session.stride = Stride::Onward;
            session.stopped = Some(sender);
            session.client.event(Event::Stopped(event));
        }
        let mut inspector = Inspector::new(moment, error);
        for (asked, command) in requests {
            let session = &mut *self.session.lock();
            let step = |step| Stride::Step(step, depth(moment), std::thread::current().id());
            let (stride, body) = match command {
                Command::Continue(_) => {
                    (Stride::Onward, ResponseBody::Continue(ContinueResponse { all_threads_continued: Some(true) }))
                }
                Command::StepIn(_) => (step(Step::In), ResponseBody::StepIn),
                Command::Next(_) => (step(Step::Over), ResponseBody::Next),
                Command::StepOut(_) => (step(Step::Out), ResponseBody::StepOut),
                question => {
                    let answer = inspector.answer(question, session);
                    session.client.respond(&asked, answer);
                    continue;
                }
            };
            // A request to pause may have overtaken this one.
            if !matches!(session.stride, Stride::Pause) {
                session.stride = stride;
            }
            return session.client.respond(&asked, Ok(body));
        }
    }
}

fn stopped(reason: StoppedEventReason) -> StoppedEventBody {
    StoppedEventBody {
        reason,
        description: None,
        thread_id: Some(THREAD),
        preserve_focus_hint: None,
        text: None,
        all_threads_stopped: Some(true),
        hit_breakpoint_ids: None,
    }
}

/// The body of a `parallel_for` is no deeper than its statement, so that one steps through it as through a `for`.
fn depth(moment: &Moment<'_>) -> usize {
    (0..moment.call_count()).filter(|&call| !moment.callee(call).is_element).count()
}

fn ends_step(step: Step, from: usize, moment: &Moment<'_>, starts_visit: bool) -> bool {
    let depth = depth(moment);
    match step {
        Step::In => depth < from || starts_visit,
        Step::Over => depth < from || (depth == from && starts_visit),
        Step::Out => depth < from,
    }
}
