//! What a debugger sees of a script: each statement and each error, with the calls and variables of that moment.

use std::sync::Arc;

use abreast_compiler::ir::marks::{Callee, Mark, MarkId, Point};
use abreast_compiler::program::Program;
use abreast_compiler::source::{Sources, Span};
use abreast_compiler::types::{Structure, TypeId};

use super::{Call, View};
use crate::control::{Cause, Limit};
use crate::execute::{Activation, Event, Machine, Watch, Watcher};
use crate::memory::Address;
use crate::value::{Place, Typed};

/// A debugger. Its methods are called on the script's thread, and the script waits until they return.
pub trait Observer: Send + Sync {
    /// A program has been compiled, whose scripts can stop at these points.
    fn compiled(&self, sources: &Sources, points: &mut dyn Iterator<Item = Point>);
    /// Whether it wants to hear of statements and errors just now.
    fn is_watching(&self) -> bool;
    /// The innermost call is about to run a statement. That *starts a visit* to its line if the call was on another
    /// line before, or has come round to the same statement again.
    fn statement(&self, moment: &Moment<'_>, starts_visit: bool);
    /// An error has been raised, and no variable has been dropped for it yet.
    fn error(&self, moment: &Moment<'_>, failure: Failure<'_>);
}

pub struct Failure<'m> {
    /// The text of an error of the engine's, or the value that was thrown.
    pub what: Result<String, View<'m>>,
    /// Whether it has arisen inside a `try` of the script's that can take it.
    pub is_caught: bool,
}

impl Watcher {
    pub fn new(observer: Arc<dyn Observer>) -> Self {
        Self(Arc::new(observer))
    }
}

impl Watch for Arc<dyn Observer> {
    fn compiled(&self, program: &Program) {
        let mut points = program.module.marks.iter().filter_map(|mark| match mark {
            Mark::Statement(point) => Some(*point),
            _ => None,
        });
        Observer::compiled(&**self, &program.sources, &mut points);
    }

    fn is_watching(&self) -> bool {
        Observer::is_watching(&**self)
    }

    unsafe fn report(&self, machine: &mut Machine<'_>, calls: &[Activation], event: Event<'_>) {
        let program = &machine.executable.program;
        let moment = Moment { call: &Call::inward(machine), program, calls };
        let (raised, is_caught) = match event {
            Event::Statement { starts_visit } => return self.statement(&moment, starts_visit),
            Event::Error { raised, is_caught } => (raised, is_caught),
        };
        let what = match &mut raised.cause {
            // SAFETY: the error owns the `var` in these words.
            Cause::Thrown(words) => Err(unsafe { View::new(moment.call, Address::of(words).typed(TypeId::VAR)) }),
            Cause::Message(message) | Cause::Fatal(message) | Cause::Usage(message) => Ok(message.clone()),
            Cause::NullUse => Ok("a null value is used".to_owned()),
            Cause::Refusal(diagnostic) => Ok(diagnostic.message.clone()),
            // These are no fault of the script's.
            Cause::Limit(Limit::Cancelled) | Cause::Exit(_) | Cause::Overtaken => return,
            Cause::Limit(limit) => Ok(limit.to_string()),
        };
        self.error(&moment, Failure { what, is_caught });
    }
}

/// A script that is standing still. Its calls are numbered from the outermost.
pub struct Moment<'m> {
    call: &'m Call<'m>,
    program: &'m Program,
    calls: &'m [Activation],
}

/// A variable. A reference has no value once it has had its last use, since its place may be gone.
pub struct Binding<'m> {
    pub name: &'m str,
    pub value: Option<View<'m>>,
}

impl<'m> Moment<'m> {
    pub fn sources(&self) -> &'m Sources {
        &self.program.sources
    }

    pub fn call_count(&self) -> usize {
        self.calls.len()
    }

    pub fn callee(&self, call: usize) -> &'m Callee {
        match &self.program.module.marks[self.calls[call].entry] {
            Mark::Enter(callee) => callee,
            _ => unreachable!("a call begins with its own kind of mark"),
        }
    }

    /// The statement that a call is running, if it has begun one.
    pub fn point(&self, call: usize) -> Option<Point> {
        self.calls[call].point(self.program)
    }

    /// Where a call is.
    pub fn span(&self, call: usize) -> Span {
        self.point(call).map_or(self.callee(call).span, |point| point.span)
    }

    /// The variables that a call can name, in the order of their declarations.
    pub fn locals(&self, call: usize) -> Vec<Binding<'m>> {
        let outermost = (0..=call).rfind(|&outer| !self.callee(outer).is_element).unwrap_or(0);
        let variables = self.calls[outermost..=call].iter().flat_map(|call| &call.variables);
        variables.filter_map(|&(bind, place)| self.binding(bind, place)).collect()
    }

    fn binding(&self, bind: MarkId, place: Option<Place>) -> Option<Binding<'m>> {
        let Mark::Bind(variable) = &self.program.module.marks[bind] else { return None };
        // SAFETY: whoever has made the moment vouches for the places of its calls. That of a cell holds its handle.
        let value = place.map(|place| unsafe {
            View::new(self.call, if variable.is_cell { place.address.block().payload().typed(place.ty) } else { place })
        });
        Some(Binding { name: &variable.name, value })
    }

    /// The script's own globals whose declarations have run.
    pub fn globals(&self) -> impl Iterator<Item = Binding<'m>> {
        let own = self.program.module.globals.entries().filter(|(_, global)| !self.sources().is_library(global.span));
        own.filter_map(|(id, global)| {
            let place =
                self.call.machine(|machine| machine.shared.is_defined(id).then(|| machine.shared.global(id)))?;
            // SAFETY: a global that is defined holds a value, and the script stands still.
            Some(Binding { name: &global.name, value: Some(unsafe { View::new(self.call, place) }) })
        })
    }

    /// Whether any variable in the program has this name, in scope or not.
    pub fn is_declared(&self, name: &str) -> bool {
        let module = &self.program.module;
        module.globals.iter().any(|global| global.name == name)
            || module.marks.iter().any(|mark| matches!(mark, Mark::Bind(variable) if variable.name == name))
    }

    /// Whether the program has an enum with such a member.
    pub fn has_member(&self, enumeration: &str, member: &str) -> bool {
        let is_named = |full: &str| full.rsplit("::").next() == Some(enumeration);
        let types = &self.program.module.types;
        let mut plain = types.enums.iter().filter(|known| is_named(&known.name));
        let mut with_payloads = types.classes.iter().filter(|class| is_named(&class.name));
        plain.any(|known| known.members.iter().any(|(name, _)| name == member))
            || with_payloads.any(|class| {
                matches!(types.structure(class.object), Structure::Enum(members) if members.iter().any(|own| own.name == member))
            })
    }
}
