//! Answers the client's questions about a script that is stopped.
//!
//! The client asks for the parts of a scope or a value by a number, which is good until the script goes on.

use abreast_compiler::syntax::expression;
use abreast_vm::host::debug::{Binding, Moment};
use dap::requests::{Command, EvaluateArguments, StackTraceArguments, VariablesArguments};
use dap::responses::{self, ResponseBody};
use dap::types::{ExceptionBreakMode, Scope, ScopePresentationhint, StackFrame, Variable, VariablesArgumentsFilter};

use super::evaluate::Evaluator;
use super::session::Session;
use super::values::Value;
use super::wire::Answer;

/// The most parts of one value that are sent at a time.
const LONGEST_PAGE: usize = 10_000;

const EXPIRED: &str = "<past its last use>";

pub struct Inspector<'i, 'm> {
    moment: &'i Moment<'m>,
    /// The error at which the script has stopped, and whether it will be caught.
    error: Option<(String, bool)>,
    /// What each number stands for, from 1 on.
    opened: Vec<Container<'m>>,
}

#[derive(Clone)]
enum Container<'m> {
    Locals(usize),
    Globals,
    Value(Value<'m>),
}

/// The number that the client sends back for a position in a list. The protocol keeps 0 for nothing.
fn number(position: usize) -> i64 {
    position as i64 + 1
}

fn position(number: i64, length: usize) -> Option<usize> {
    usize::try_from(number.checked_sub(1)?).ok().filter(|&position| position < length)
}

/// How many items to skip, and how many to take. A count of 0 asks for all.
fn page(start: Option<i64>, count: Option<i64>) -> (usize, usize) {
    let positive = |number: Option<i64>| usize::try_from(number?).ok().filter(|&number| number > 0);
    (positive(start).unwrap_or(0), positive(count).unwrap_or(usize::MAX).min(LONGEST_PAGE))
}

impl<'i, 'm> Inspector<'i, 'm> {
    pub fn new(moment: &'i Moment<'m>, error: Option<(String, bool)>) -> Self {
        Self { moment, error, opened: Vec::new() }
    }

    pub fn answer(&mut self, question: Command, session: &Session) -> Answer {
        match question {
            Command::StackTrace(arguments) => Ok(self.stack_trace(&arguments, session)),
            Command::Scopes(arguments) => self.scopes(arguments.frame_id),
            Command::Variables(arguments) => self.variables(&arguments),
            Command::Evaluate(arguments) => self.evaluate(&arguments),
            Command::ExceptionInfo(_) => self.exception_info(),
            _ => Err("this debugger does not support that request".to_owned()),
        }
    }

    fn call(&self, frame_id: i64) -> Result<usize, String> {
        position(frame_id, self.moment.call_count()).ok_or_else(|| "there is no such frame".to_owned())
    }

    fn open(&mut self, container: Container<'m>) -> i64 {
        self.opened.push(container);
        number(self.opened.len() - 1)
    }

    fn stack_trace(&self, arguments: &StackTraceArguments, session: &Session) -> ResponseBody {
        let (skipped, taken) = page(arguments.start_frame, arguments.levels);
        let calls = (0..self.moment.call_count()).rev().skip(skipped).take(taken);
        ResponseBody::StackTrace(responses::StackTraceResponse {
            stack_frames: calls.map(|call| self.frame(call, session)).collect(),
            total_frames: Some(self.moment.call_count() as i64),
        })
    }

    fn frame(&self, call: usize, Session { files, client, .. }: &Session) -> StackFrame {
        let span = self.moment.span(call);
        let file = self.moment.sources().file(span.file);
        let position = file.position(span.start);
        // The protocol counts columns in UTF-16.
        let before = file.line(position.line).chars().take(position.column as usize - 1);
        StackFrame {
            id: number(call),
            name: self.moment.callee(call).name.clone(),
            source: files.named(&file.name).map(|file| files.describe(file)),
            line: i64::from(position.line) + client.line_shift,
            column: number(before.map(char::len_utf16).sum()) + client.column_shift,
            ..Default::default()
        }
    }

    fn scopes(&mut self, frame_id: i64) -> Answer {
        let locals = Scope {
            name: "Locals".to_owned(),
            presentation_hint: Some(ScopePresentationhint::Locals),
            variables_reference: self.open(Container::Locals(self.call(frame_id)?)),
            ..Default::default()
        };
        let globals = Scope {
            name: "Globals".to_owned(),
            variables_reference: self.open(Container::Globals),
            ..Default::default()
        };
        Ok(ResponseBody::Scopes(responses::ScopesResponse { scopes: vec![locals, globals] }))
    }

    fn variables(&mut self, arguments: &VariablesArguments) -> Answer {
        let position = position(arguments.variables_reference, self.opened.len()).ok_or("there is no such value")?;
        let (skipped, taken) = page(arguments.start, arguments.count);
        let named = |binding: Binding<'m>| (binding.name.to_owned(), binding.value.map(Value::of));
        let parts: Vec<_> = match self.opened[position].clone() {
            Container::Locals(call) => unshadowed(self.moment.locals(call)).into_iter().map(named).collect(),
            Container::Globals => self.moment.globals().map(named).collect(),
            // The parts of an array or a map are all indexed, and those of anything else are all named.
            Container::Value(value) => match (&arguments.filter, value.size()) {
                (Some(VariablesArgumentsFilter::Named), Some(_)) | (Some(VariablesArgumentsFilter::Indexed), None) => {
                    Vec::new()
                }
                _ => value.parts(skipped, taken).into_iter().map(|(name, part)| (name, Some(part))).collect(),
            },
        };
        let variables = parts.into_iter().map(|(name, value)| self.variable(name, value)).collect();
        Ok(ResponseBody::Variables(responses::VariablesResponse { variables }))
    }

    fn variable(&mut self, name: String, value: Option<Value<'m>>) -> Variable {
        let Some(value) = value else { return Variable { name, value: EXPIRED.to_owned(), ..Default::default() } };
        let has_parts = !value.parts(0, 1).is_empty();
        Variable {
            name,
            value: value.summary(),
            type_field: Some(value.type_name()),
            indexed_variables: value.size().filter(|_| has_parts).map(|size| size as i64),
            variables_reference: if has_parts { self.open(Container::Value(value)) } else { 0 },
            ..Default::default()
        }
    }

    fn evaluate(&mut self, arguments: &EvaluateArguments) -> Answer {
        let call = match arguments.frame_id {
            Some(frame_id) => Some(self.call(frame_id)?),
            None => self.moment.call_count().checked_sub(1),
        };
        let expr = expression(&arguments.expression, crate::built_in_names())?;
        let value = Evaluator::new(self.moment, call).value(&expr).map_err(|problem| problem.to_string())?;
        let Variable { value, type_field, variables_reference, indexed_variables, .. } =
            self.variable(String::new(), Some(value));
        Ok(ResponseBody::Evaluate(responses::EvaluateResponse {
            result: value,
            type_field,
            variables_reference,
            indexed_variables,
            ..Default::default()
        }))
    }

    fn exception_info(&self) -> Answer {
        let (message, is_caught) = self.error.clone().ok_or("the script has not stopped at an error")?;
        Ok(ResponseBody::ExceptionInfo(responses::ExceptionInfoResponse {
            exception_id: "error".to_owned(),
            description: Some(message),
            break_mode: if is_caught { ExceptionBreakMode::Always } else { ExceptionBreakMode::Unhandled },
            details: None,
        }))
    }
}

/// Leaves out each variable whose name a later one has taken.
fn unshadowed(bindings: Vec<Binding<'_>>) -> Vec<Binding<'_>> {
    let mut visible: Vec<Binding> = Vec::new();
    for binding in bindings {
        visible.retain(|earlier| earlier.name != binding.name);
        visible.push(binding);
    }
    visible
}
