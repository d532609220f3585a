//! Enters the functions that a body calls, with each parameter and capture standing for what the caller gave it.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::locals::Binding;
use super::{Scan, Usage};
use crate::effects::ownership::outputs::meaning::Meaning;
use crate::ir::{DispatchKind, FuncId, Purpose};
use crate::typed::visit::Node;
use crate::typed::{Callee, Expr, LocalId, Stmt, Write};
use crate::types::{Passing, Type, TypeId};

/// How deep calls are followed, and into how many overrides of one method.
const MAX_DEPTH: usize = 8;
const MAX_OVERRIDES: usize = 16;

/// The frame of the function that holds the statement.
pub const BODY: usize = 0;

/// A call that was followed.
pub struct Call<'p> {
    pub caller: usize,
    pub node: &'p Expr,
    /// One for each function that it can reach, in the order of their table.
    pub frames: Vec<usize>,
    /// Those of the call, its arguments included.
    pub accesses: Range<usize>,
}

/// One function that a call reaches, or the body itself.
pub struct Frame {
    pub function: FuncId,
    pub call: Option<usize>,
    pub(super) bindings: HashMap<LocalId, Binding>,
    pub(super) plain: HashSet<LocalId>,
    pub(super) results: Vec<Meaning>,
    /// What the caller does with a returned reference.
    pub(super) usage: Usage,
}

impl Frame {
    pub(super) fn new(function: FuncId, call: Option<usize>, usage: Usage) -> Self {
        Self { function, call, bindings: HashMap::new(), plain: HashSet::new(), results: Vec::new(), usage }
    }
}

/// What is known about an argument, as an int and as anything else.
struct Argument {
    ty: TypeId,
    meaning: Meaning,
    binding: Option<Binding>,
}

impl<'p> Scan<'p> {
    /// The calls that lead to a frame, from the innermost outwards.
    pub fn calls_to(&self, frame: usize) -> impl Iterator<Item = &Call<'p>> {
        let call_of = |frame: usize| self.frames[frame].call.map(|call| &self.calls[call]);
        std::iter::successors(call_of(frame), move |call| call_of(call.caller))
    }

    /// The functions that a call can reach, if all of them are to be followed.
    fn followed(&self, callee: Callee) -> Option<Vec<FuncId>> {
        let program = self.context.program;
        let targets: Vec<_> = program.targets(callee).take(MAX_OVERRIDES + 1).collect();
        let is_known = match callee {
            Callee::Dispatch(table) if program.functions[*targets.first()?].is_indirect => {
                program.dispatches[table].kind == DispatchKind::Override
            }
            _ => targets.len() == 1,
        };
        let callers: Vec<_> = self.calls_to(self.frame).map(|call| call.caller).chain([self.frame]).collect();
        let can_be_entered = |&id: &FuncId| {
            let function = &program.functions[id];
            // `math::clamp(x, 0, n)`, or `Point(x, y)` if that does no more than set the fields.
            let takes_ints = function.parameters.iter().all(|&parameter| self.is_int(function.locals[parameter].ty));
            let is_plain = match function.purpose {
                Purpose::Function if self.context.sources.is_library(function.span) => {
                    takes_ints && self.is_int(function.result)
                }
                Purpose::Function => function.coroutine.is_none(),
                Purpose::Constructor(_) => takes_ints && matches!(function.body.as_deref(), Some([Stmt::Construct(_)])),
                _ => false,
            };
            let recurs = callers.iter().any(|&frame| self.frames[frame].function == id);
            is_plain && !recurs && (self.context.enters_statements || !self.context.has_statements[id])
        };
        let has_room = self.nodes_left > 0 && callers.len() <= MAX_DEPTH && targets.len() <= MAX_OVERRIDES;
        (is_known && has_room && targets.iter().all(can_be_entered)).then_some(targets)
    }

    pub(super) fn call(
        &mut self,
        node: &'p Expr,
        callee: Callee,
        arguments: &'p [Expr],
        usage: Usage,
    ) -> Option<Meaning> {
        let Some(targets) = self.followed(callee) else {
            self.children(Node::Expr(node));
            return None;
        };
        let is_result_written = self.context.program.returns_reference(callee) && usage != Usage::Read;
        let usage = if is_result_written { Usage::Lent } else { Usage::Read };
        let (caller, number, first_access) = (self.frame, self.calls.len(), self.accesses.len());
        self.calls.push(Call { caller, node, frames: Vec::new(), accesses: 0..0 });
        let argument = |(at, argument): (usize, &'p Expr)| {
            let usage = self.usage(Write::Passed(callee, at));
            let (meaning, mut binding) = (self.used(argument, usage, Vec::new()), self.binding_of(argument));
            if let Some(Binding::Place(place)) = &mut binding {
                place.parameters.push((number, at));
            }
            Argument { ty: argument.ty, meaning, binding }
        };
        let arguments: Vec<_> = arguments.iter().enumerate().map(argument).collect();
        let mut results = Vec::new();
        for target in targets {
            self.frame = self.frames.len();
            self.frames.push(Frame::new(target, Some(number), usage));
            self.calls[number].frames.push(self.frame);
            self.enter(&arguments);
            results.append(&mut self.frames[self.frame].results);
        }
        self.frame = caller;
        self.calls[number].accesses = first_access..self.accesses.len();
        let (first, others) = results.split_first()?;
        let result = others.iter().try_fold(first.clone(), |known, other| self.atoms.either(&known, other))?;
        self.is_described(node.ty, &result).then_some(result)
    }

    /// Scans the function of the current frame.
    fn enter(&mut self, arguments: &[Argument]) {
        let function = &self.context.program.functions[self.frames[self.frame].function];
        let body = function.body.as_deref().unwrap_or_default();
        self.find_plain_locals(body);
        for (argument, &parameter) in arguments.iter().zip(&function.parameters) {
            let binding = self.parameter(parameter, argument);
            self.frames[self.frame].bindings.extend(binding.map(|binding| (parameter, binding)));
        }
        for (number, &capture) in function.captures.iter().enumerate() {
            let binding = match &arguments[0].binding {
                Some(Binding::Lambda(captures)) => captures.get(number).cloned().flatten(),
                Some(Binding::Place(lambda)) => {
                    self.capture_of(lambda, number, &function.locals[capture]).map(Binding::Place)
                }
                _ => None,
            };
            self.frames[self.frame].bindings.extend(binding.map(|binding| (capture, binding)));
        }
        self.block(body);
    }

    fn parameter(&self, id: LocalId, argument: &Argument) -> Option<Binding> {
        let local = self.local(id);
        let is_reference = local.passing == Passing::Reference;
        if self.is_described(local.ty, &argument.meaning) {
            let is_followed = !is_reference && (!local.is_written || self.is_plain(id));
            return is_followed.then(|| Binding::Int(argument.meaning.clone()));
        }
        let is_object = |ty: TypeId| matches!(self.context.program.types[ty], Type::Object(_));
        let is_alike = argument.ty == local.ty || (is_object(argument.ty) && is_object(local.ty));
        match argument.binding.clone().filter(|_| is_alike)? {
            // A lambda that may be assigned to might come to have other captures.
            Binding::Lambda(_) if local.is_written => None,
            binding if is_reference => Some(binding),
            binding => (!local.is_written).then(|| binding.frozen_in(self.frame)),
        }
    }
}
