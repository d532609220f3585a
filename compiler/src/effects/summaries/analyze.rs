//! One function's effects: passes over its instructions, which record facts until nothing new is learnt.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::alias::Aliases;
use super::catalog::FactSet;
use super::contents::Contents;
use super::path::{Path, Paths, Root, Step};
use super::summary::{Callee, Fact, Kind, Origin, SOME_CLASS, Summary, Witness, push_new};
use crate::diagnostic::Diagnostic;
use crate::effects::Context;
use crate::effects::loans::Claims;
use crate::effects::ownership::verdict::Verdict;
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{Access, Exit, FuncId, Function, Op, Role, Value};
use crate::region::RegionId;
use crate::source::Span;
use crate::types::{TypeId, Types};

/// What one analysis of a function gives.
#[derive(Default)]
pub struct Findings {
    pub summary: Summary,
    pub verdicts: Vec<(RegionId, Verdict)>,
    pub diagnostics: Vec<Diagnostic>,
    /// The leases that lead only into what a parallel element would own, if one ran the function.
    pub own_leases: HashSet<Value>,
    pub claims: Claims,
    /// The summaries that it relied on.
    pub used: Vec<Callee>,
}

pub struct Analysis<'p> {
    pub context: Context<'p>,
    pub id: FuncId,
    pub function: &'p Function,
    pub flow: Flow,
    pub aliases: Aliases<'p>,
    pub contents: Contents,
    /// The loans that have turned out to need a copy or pins. It only grows.
    pub costly: &'p mut HashSet<Value>,
    places: HashMap<Value, Paths>,
    /// What the instructions do to places, and which part of that is each one's.
    pub accesses: Vec<(Kind, Path)>,
    pub ranges: Table<Value, Range<u32>>,
    /// The same for the closed facts of what they call.
    pub inherited: Vec<&'p FactSet>,
    pub inherited_ranges: Table<Value, Range<u32>>,
    /// The blocks that each lease would pin.
    pub pins: HashMap<Value, Vec<(Path, Access)>>,
    /// The instructions that would pin some, and whether the one being looked at is among them.
    pub pinners: HashSet<Value>,
    pub is_pinning: bool,
    /// The function values whose summaries are being applied, with the arguments that can hold handles.
    pub resolving: Vec<(FuncId, Vec<(usize, Paths)>)>,
    /// Where the instruction being looked at was written.
    pub span: Span,
    pub found: Findings,
}

impl<'p> Analysis<'p> {
    pub fn run(context: Context<'p>, id: FuncId, costly: &'p mut HashSet<Value>) -> Findings {
        let function = &context.module.functions[id];
        let mut analysis = Self {
            context,
            id,
            function,
            flow: Flow::new(function),
            aliases: Aliases::new(&context.module.types, function),
            contents: Contents::default(),
            costly,
            places: HashMap::new(),
            accesses: Vec::new(),
            ranges: Table::filled(function.insts.len(), 0..0),
            inherited: Vec::new(),
            inherited_ranges: Table::filled(function.insts.len(), 0..0),
            pins: HashMap::new(),
            pinners: HashSet::new(),
            is_pinning: false,
            resolving: Vec::new(),
            span: function.span,
            found: Findings::default(),
        };
        analysis.contents.result =
            function.parameters.iter().position(|parameter| parameter.role == Role::Result).map(Root::Parameter);
        analysis.contents.is_top_level = id == context.module.main;
        // A pass may learn of handles that an earlier instruction follows, or of copies that disturb other loans.
        loop {
            let (exposed, costly) = (analysis.aliases.exposed.len(), analysis.costly.len());
            analysis.pass();
            if !analysis.contents.end_pass() && analysis.aliases.exposed.len() == exposed {
                analysis.judge_loans();
                if analysis.costly.len() == costly {
                    break;
                }
            }
        }
        if id != context.module.main {
            analysis.export_flows();
            analysis.forbid_inherited();
        }
        analysis.found
    }

    pub fn types(&self) -> &'p Types {
        &self.context.module.types
    }

    pub fn places(&self, value: Value) -> Paths {
        self.places.get(&value).cloned().unwrap_or_default()
    }

    pub fn step(&self, from: &[Path], step: Step) -> Paths {
        self.contents.step(self.types(), from, step)
    }

    fn pass(&mut self) {
        self.found = Findings::default();
        self.accesses.clear();
        self.inherited.clear();
        self.places.clear();
        self.pins.clear();
        let function = self.function;
        for (at, &value) in function.blocks[Function::ENTRY].parameters.iter().enumerate() {
            if function.parameters[at].role != Role::Scalar {
                let root = Path::new(Root::Parameter(at), self.types().family(function.insts[value].ty));
                self.places.insert(value, [root].into());
            }
        }
        for rank in 0..self.flow.order.len() {
            let block = &function.blocks[self.flow.order[rank]];
            block.insts.iter().for_each(|&value| self.visit(value));
            self.exit(&block.exit);
        }
        // What a body says counts even where it cannot run, but the cleanup after a `return` is not something it says.
        if !self.context.module.regions.is_empty() {
            let dead: Vec<_> = function.blocks.entries().filter(|&(id, _)| !self.flow.is_reached(id)).collect();
            let is_cleanup = |value: Value| matches!(function.insts[value].op, Op::Drop | Op::Unhold | Op::EndLease);
            let said = dead.into_iter().flat_map(|(_, block)| &block.insts).filter(|&&value| !is_cleanup(value));
            said.for_each(|&value| self.visit(value));
        }
    }

    fn visit(&mut self, value: Value) {
        let (inst, start) = (&self.function.insts[value], self.accesses.len() as u32);
        let first_inherited = self.inherited.len() as u32;
        self.span = inst.site.span;
        let places = self.instruction(value, inst);
        if std::mem::take(&mut self.is_pinning) {
            self.pinners.insert(value);
        }
        self.ranges[value] = start..self.accesses.len() as u32;
        self.inherited_ranges[value] = first_inherited..self.inherited.len() as u32;
        if !places.is_empty() {
            self.places.insert(value, places);
        }
    }

    fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Return(Some(value)) if self.function.insts[*value].op.gives_address() => {
                for path in self.places(*value) {
                    let path = if let Root::Slot(_) = path.root { Path::anywhere() } else { self.exported(path) };
                    push_new(&mut self.found.summary.returns, path);
                }
            }
            Exit::Jump(edge) => {
                for (&parameter, &argument) in self.function.blocks[edge.block].parameters.iter().zip(&edge.args) {
                    for path in self.places(argument) {
                        let known = self.places.entry(parameter).or_default();
                        if !known.contains(&path) {
                            known.push(path);
                        }
                    }
                }
            }
            _ => {}
        }
    }

    /// Records that the current instruction does something to each of the places.
    pub fn access(&mut self, kind: Kind, paths: &[Path]) {
        for path in paths {
            self.record(Fact { kind: kind.clone(), path: path.clone(), is_judged: true }, None, false);
        }
    }

    /// The same for a step on the way to a write, which names the fault better if a body is refused.
    pub fn access_on_the_way(&mut self, kind: Kind, paths: &[Path]) {
        for path in paths {
            self.record(Fact { kind: kind.clone(), path: path.clone(), is_judged: true }, None, true);
        }
    }

    /// Records something that matters to loans, and not to parallel bodies.
    pub fn access_unjudged(&mut self, kind: Kind, paths: &[Path]) {
        for path in paths {
            self.record(Fact { kind: kind.clone(), path: path.clone(), is_judged: false }, None, false);
        }
    }

    pub fn record(&mut self, mut fact: Fact, callee: Option<&Arc<Witness>>, is_covered: bool) {
        if fact.kind == Kind::Read && fact.path.is_vague() {
            fact.kind = Kind::Scan;
        }
        let is_about_place = fact.kind.changes() || fact.kind.reads();
        if is_about_place {
            self.accesses.push((fact.kind.clone(), fact.path.clone()));
        }
        match fact.path.root {
            Root::Slot(_) if matches!(fact.kind, Kind::Call(_)) => fact.path = Path::anywhere(),
            Root::Slot(_) => return,
            Root::Made if fact.path.root_type == SOME_CLASS => return,
            // Nobody outside has a loan on an object that is new, but the analysis cannot tell that it is.
            Root::Made if is_about_place => fact.is_judged = false,
            Root::Made if matches!(fact.kind, Kind::Bind(_)) => return,
            Root::Parameter(at)
                if matches!(self.function.parameters[at].role, Role::Result | Role::Owned)
                    && !fact.path.crosses()
                    && !matches!(fact.kind, Kind::Call(_))
                    && self.function.resumes.is_none() =>
            {
                return;
            }
            _ => {}
        }
        if self.id == self.context.module.main {
            return;
        }
        let witness = Witness::new(self.id, self.span, callee, is_covered);
        self.forbid(&fact, &witness);
        fact.path = self.exported(fact.path);
        self.found.summary.add_generalized(fact, witness);
    }

    /// Records that values of a type go from some places to others.
    pub fn flow(&mut self, to: &[Path], from: &[Path], ty: TypeId) {
        if self.types().traits(ty).has_links {
            to.iter().for_each(|to| from.iter().for_each(|from| self.contents.store(to, Origin::Copy(from.clone()))));
        }
    }
}
