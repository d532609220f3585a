//! One function's effects: the places that its values name, and what each instruction does to them.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::alias::Aliases;
use super::catalog::FactSet;
use super::contents::{Contents, add_flow};
use super::path::{Key, Path, Paths, Root, Step};
use super::summary::{Callee, Fact, Kind, Origin, SOME_CLASS, Summary, Witness, push_new};
use crate::diagnostic::Diagnostic;
use crate::effects::Context;
use crate::effects::ownership::admit::Verdict;
use crate::effects::ownership::refusal;
use crate::id::Table;
use crate::ir::flow::Flow;
use crate::ir::{Access, Exit, FuncId, Function, Inst, Note, Op, Operand, Primitive, Purpose, Role, Value};
use crate::region::RegionId;
use crate::source::Span;
use crate::types::{Type, TypeId, Types};

/// What one analysis of a function gives.
#[derive(Default)]
pub struct Findings {
    pub summary: Summary,
    pub verdicts: Vec<(RegionId, Verdict)>,
    pub diagnostics: Vec<Diagnostic>,
    /// The leases that lead only into what a parallel element would own, if one ran the function.
    pub own_leases: HashSet<Value>,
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
        paths.iter().for_each(|path| {
            self.record(Fact { kind: kind.clone(), path: path.clone(), is_judged: true }, None, false)
        });
    }

    /// Records something that matters to loans, and not to parallel bodies.
    pub fn access_unjudged(&mut self, kind: Kind, paths: &[Path]) {
        paths.iter().for_each(|path| {
            self.record(Fact { kind: kind.clone(), path: path.clone(), is_judged: false }, None, false)
        });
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

    fn forbid(&mut self, fact: &Fact, witness: &Arc<Witness>) {
        if let Some(refusal) = self.forbidden(fact, witness) {
            let refused = Fact { kind: Kind::Refused(Arc::new(refusal)), path: Path::anywhere(), is_judged: true };
            self.found.summary.add(refused, witness.clone());
        }
    }

    fn forbid_inherited(&mut self) {
        if matches!(self.function.purpose, Purpose::Destructor(_) | Purpose::Observer) {
            for (fact, witness) in self.context.effects.inherited_facts(self.id, &self.found.summary).facts {
                self.forbid(&fact, &witness);
            }
        }
    }

    /// What a destructor, or a callback that only observes, may not do in a parallel body although other code may.
    fn forbidden(&self, fact: &Fact, witness: &Witness) -> Option<refusal::Refusal> {
        let is_outside = fact.path.crosses() || matches!(fact.path.root, Root::Global(_));
        match (&self.function.purpose, &fact.kind) {
            _ if !fact.is_judged || !is_outside => None,
            (Purpose::Destructor(_) | Purpose::Observer, Kind::Draw) => {
                Some(refusal::draws_where_it_may_not(self.context, witness))
            }
            (Purpose::Observer, kind)
                if kind.writes() && fact.path.steps.iter().any(|step| matches!(step, Step::Deref(_))) =>
            {
                Some(refusal::observer_writes(self.context, witness))
            }
            _ => None,
        }
    }

    /// A path as callers see it. Which element of plain data it names is of no use to them.
    fn exported(&self, mut path: Path) -> Path {
        for step in &mut path.steps {
            if let Step::Index(key, ty) = step
                && !self.types().traits(*ty).is_counted
            {
                *key = Key::Any;
            }
        }
        path
    }

    fn export_flows(&mut self) {
        for (to, origin) in self.contents.all().filter(|flow| !matches!(flow.0.root, Root::Slot(_))) {
            let (Origin::Copy(from) | Origin::Address(from)) = origin;
            let (types, flows) = (&self.context.module.types, &mut self.found.summary.flows);
            if !matches!(from.root, Root::Slot(_)) {
                add_flow(flows, (to.clone(), origin.clone()));
                continue;
            }
            // A local is gone after the call, so what it held stands in for it.
            let is_handle = |path: &Path| types.is_handle(path.ty()) || matches!(types[path.ty()], Type::Weak(_));
            let (to, from) = match is_handle(from) {
                true => (to.clone(), from.clone()),
                // Nothing lies inside a handle.
                false if is_handle(to) => (to.clone(), from.then(Step::Inside)),
                false => (to.then(Step::Inside), from.then(Step::Inside)),
            };
            let (copies, targets) = self.contents.trace_locals(&from);
            let origins = copies
                .into_iter()
                .map(|path| (path.root, Origin::Copy(path)))
                .chain(targets.into_iter().map(|path| (path.root, Origin::Address(path))));
            origins
                .filter(|(root, _)| !matches!(root, Root::Slot(_)))
                .for_each(|(_, origin)| _ = add_flow(flows, (to.clone(), origin)));
        }
    }

    /// Records that values of a type go from some places to others.
    pub fn flow(&mut self, to: &[Path], from: &[Path], ty: TypeId) {
        if self.types().traits(ty).has_links {
            to.iter().for_each(|to| from.iter().for_each(|from| self.contents.store(to, Origin::Copy(from.clone()))));
        }
    }

    pub fn key_of(&self, index: Value) -> Key {
        let inst = &self.function.insts[index];
        match inst.op {
            Op::Constant(word) => Key::Constant(word as i64),
            Op::Parameter if inst.ty == TypeId::INT => self.function.blocks[Function::ENTRY]
                .parameters
                .iter()
                .position(|&value| value == index)
                .map_or(Key::Any, Key::Parameter),
            Op::Load if let (Op::Global(global), TypeId::INT) = (self.function.insts[inst.args[0]].op, inst.ty) => {
                Key::Global(global)
            }
            _ => Key::Any,
        }
    }

    /// Records what an instruction does, and gives the places that its result names.
    fn instruction(&mut self, value: Value, inst: &'p Inst) -> Paths {
        let types = self.types();
        let (ty, operand) = (types.family(inst.ty), |analysis: &Self, at: usize| analysis.places(inst.args[at]));
        match inst.op {
            Op::Slot(slot) => return [Path::new(Root::Slot(slot), ty)].into(),
            Op::Global(global) => return [Path::new(Root::Global(global), ty)].into(),
            Op::Field { owner: TypeId::VAR | TypeId::WIDE_ADDRESS, .. } | Op::Returned => return operand(self, 0),
            Op::Field { owner, offset } => return self.step(&operand(self, 0), Step::Field { owner, offset, ty }),
            Op::Element { .. } => return self.step(&operand(self, 0), Step::Index(self.key_of(inst.args[1]), ty)),
            Op::Follow if self.function.insts[inst.args[0]].op == Op::Payload => return operand(self, 0),
            Op::Payload | Op::Deref | Op::Follow => {
                let step = match (inst.op, &types[self.function.insts[inst.args[0]].ty]) {
                    (_, Type::Boxed(_)) => Step::Open(ty),
                    _ if Some(ty) == types.cell => Step::Follow(ty),
                    (Op::Deref, Type::Shared(_) | Type::Coroutine(_)) => Step::Deref(ty),
                    _ => Step::Follow(ty),
                };
                return self.step(&operand(self, 0), step);
            }
            Op::Stream => {
                self.access(Kind::Draw, &operand(self, 0));
                return operand(self, 0);
            }
            Op::Load | Op::Unshare | Op::UnshareBox => {
                return self.open(
                    operand(self, 0),
                    inst,
                    if inst.op == Op::Load { Access::Read } else { Access::Write },
                );
            }
            Op::Pin(access) => {
                let paths = operand(self, 1);
                self.pin(inst.args[0], &paths, access);
                return self.open(paths, inst, access);
            }
            Op::Hold if self.costly.contains(&value) && !types.is_scalar(ty) => {
                self.transfer(Op::Copy, &operand(self, 1), &operand(self, 0), ty);
                return operand(self, 1);
            }
            Op::Hold => return operand(self, 0),
            Op::Unhold if types.traits(ty).has_links => self.destructors(&operand(self, 0), ty),
            Op::Store => self.store(&operand(self, 0), inst),
            Op::Copy | Op::Move | Op::Replace => self.transfer(inst.op, &operand(self, 0), &operand(self, 1), inst.ty),
            Op::Drop => self.drop(&operand(self, 0), inst.ty),
            Op::EndLease => self.lease_ends(inst.args[0]),
            Op::Note(id) => match self.context.module.notes[id] {
                Note::Named { .. } => {}
                Note::Passed => self.access(Kind::Scan, &operand(self, 0)),
                Note::Yield => self.refuse(refusal::yields(self.span), None),
                _ => self.access(Kind::Bind(id), &operand(self, 0)),
            },
            Op::Call(callee) => return self.call(callee, inst),
            Op::Dispatch(table) => return self.dispatch(table, inst),
            Op::Host(host) => self.host_call(host, inst),
            Op::Parallel(region) => self.parallel(region, inst),
            Op::Primitive(primitive) => return self.primitive(primitive, inst),
            _ => {}
        }
        Paths::new()
    }

    pub fn refuse(&mut self, refusal: refusal::Refusal, callee: Option<&Arc<Witness>>) {
        self.record(
            Fact { kind: Kind::Refused(Arc::new(refusal)), path: Path::anywhere(), is_judged: true },
            callee,
            false,
        );
    }

    /// A scalar in a slot of its own concerns no loan but the one that warns about it.
    fn is_plain_local(&self, paths: &[Path]) -> bool {
        matches!(paths, [Path { root: Root::Slot(_), steps, root_type }] if steps.is_empty() && self.types().is_scalar(*root_type))
    }

    fn open(&mut self, paths: Paths, inst: &Inst, access: Access) -> Paths {
        if !self.is_plain_local(&paths) {
            self.access(Kind::Read, &paths);
        }
        if access == Access::Write {
            paths.iter().for_each(|path| {
                self.record(Fact { kind: Kind::Unshare, path: path.clone(), is_judged: true }, None, true)
            });
        }
        if self.types().is_block(inst.ty) || inst.ty == TypeId::ADDRESS { paths } else { Paths::new() }
    }

    fn store(&mut self, paths: &[Path], inst: &Inst) {
        self.access(Kind::Write, paths);
        if inst.ty == TypeId::ADDRESS {
            for target in self.places(inst.args[1]) {
                self.aliases.exposed.extend(if let Root::Slot(slot) = target.root { Some(slot) } else { None });
                paths.iter().for_each(|path| self.contents.store(path, Origin::Address(target.clone())));
            }
        }
    }

    fn transfer(&mut self, op: Op, to: &[Path], from: &[Path], ty: TypeId) {
        self.access(if op == Op::Copy { Kind::Copy } else { Kind::Scan }, from);
        if op == Op::Replace {
            self.drop(to, ty)
        } else {
            self.access(Kind::Write, to)
        }
        self.flow(to, from, ty);
    }

    pub fn drop(&mut self, paths: &[Path], ty: TypeId) {
        self.access(Kind::Write, paths);
        self.destructors(paths, ty);
    }

    pub fn inside(&self, paths: &[Path]) -> Paths {
        self.step(paths, Step::Inside)
    }

    fn primitive(&mut self, primitive: Primitive, inst: &'p Inst) -> Paths {
        use Primitive::*;
        let ty = self.types().family(inst.ty);
        let (mut sources, mut targets, mut result) = (Paths::new(), Paths::new(), Paths::new());
        for (&operand, &value) in primitive.operands().iter().zip(&inst.args) {
            let (paths, own) = (self.places(value), self.function.insts[value].ty);
            match operand {
                Operand::Word => {}
                Operand::Base => self.access(Kind::Read, &paths),
                Operand::Read => self.access(Kind::Copy, &paths),
                Operand::Show | Operand::Compare => self.inspect(&paths, own, operand),
                Operand::Take => self.drop(&paths, own),
                Operand::Change | Operand::Result => self.access(Kind::Write, &paths),
                Operand::Shrink => self.drop(&paths, own),
            }
            match operand {
                Operand::Read | Operand::Take if self.types().traits(own).has_links || own == TypeId::VAR => {
                    sources.extend(paths)
                }
                Operand::Result | Operand::Shrink => targets.extend(paths),
                Operand::Change | Operand::Base if primitive.gives_address() => result = paths,
                Operand::Change => targets.extend(paths),
                _ => {}
            }
        }
        match primitive {
            Allocate => return self.allocate(&targets, inst),
            DynamicIndex | DynamicField | Unwrap => return self.dynamic_step(&result, inst),
            Lock | Downgrade => self.flow(&targets, &sources, ty),
            Swap => self.flow(&targets, &targets, ty),
            Insert | Remove => {
                let shifted = self.step(&result, Step::Index(Key::Any, ty));
                self.flow(&shifted, &shifted, ty);
            }
            Catch => self.flow(&targets, &[Path::anywhere()], ty),
            MergeLease => _ = self.costly.insert(inst.args[1]),
            Convert | Assign => {
                let wide = self.places(inst.args[usize::from(primitive == Convert)]);
                self.guarded(if primitive == Convert { Kind::Copy } else { Kind::Write }, &wide);
                self.flow(&self.inside(&targets), &self.inside(&sources), TypeId::VAR);
                self.flow(&self.inside(&targets), &self.inside(&sources), ty);
            }
            _ if !sources.is_empty() => {
                self.flow(&self.inside(&targets), &self.inside(&sources), ty);
                self.flow(&self.inside(&targets), &self.inside(&sources), TypeId::VAR);
            }
            _ => {}
        }
        self.step(&result, Step::Index(Key::Any, ty))
    }

    fn allocate(&mut self, owners: &[Path], inst: &Inst) -> Paths {
        let ty = self.types().family(inst.ty);
        if let Type::Boxed(_) = self.types()[self.function.insts[inst.args[0]].ty] {
            return self.step(owners, Step::Open(ty));
        }
        let made = Path::new(Root::Made, ty);
        owners.iter().for_each(|owner| self.contents.store(owner, Origin::Address(made.clone())));
        // An object that a body makes may die in it.
        self.destructors(std::slice::from_ref(&made), inst.ty);
        [made].into()
    }

    fn dynamic_step(&mut self, from: &[Path], inst: &Inst) -> Paths {
        let [.., lease, access] = inst.args[..] else { return Paths::new() };
        let access = if self.function.constant(access) == Some(0) { Access::Read } else { Access::Write };
        let paths = self.inside(from);
        self.pin(lease, &paths, access);
        if access == Access::Write {
            paths.iter().for_each(|path| {
                self.record(Fact { kind: Kind::Write, path: path.clone(), is_judged: true }, None, true)
            });
        }
        self.guarded(if access == Access::Write { Kind::Write } else { Kind::Copy }, &paths);
        paths
    }

    /// A step into a `var` may go through a handle. In a parallel body the machine checks that as it happens.
    pub fn guarded(&mut self, kind: Kind, paths: &[Path]) {
        let types = self.types();
        if paths.iter().any(|path| path.ty() == TypeId::VAR) && types.traits(TypeId::VAR).has_links {
            let objects: Vec<_> = objects_in_vars(types).map(|object| Path::new(Root::Made, object)).collect();
            for object in objects.iter().filter(|_| kind.writes()) {
                self.flow(std::slice::from_ref(object), &[Path::anywhere()], object.ty());
            }
            self.access_unjudged(kind, &objects);
        }
    }
}

/// The kinds of object that a handle in a `var` can lead to.
pub fn objects_in_vars(types: &Types) -> impl Iterator<Item = TypeId> {
    let object = |&ty: &TypeId| if let Type::Shared(object) = types[ty] { Some(types.family(object)) } else { None };
    types.dynamic.iter().filter_map(object)
}
