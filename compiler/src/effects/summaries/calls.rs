//! The effects of running other code: calls of every kind, destructors, `to_string` and `operator==`, and parallel
//! statements. Each takes a summary and puts the caller's places in for the callee's parameters.

use std::sync::Arc;

use hashbrown::HashMap;

use super::analyze::Analysis;
use super::contents::Contents;
use super::path::{Key, Path, Paths, Root, Step};
use super::summary::{Call, Callee, Fact, Kind, Origin, Pending, Witness, push_new};
use crate::effects::ownership::admit::admit;
use crate::interface::{HostEffect, HostId, HostType};
use crate::ir::{Access, DispatchId, DispatchKind, FuncId, Inst, Operand, Role, Value};
use crate::region::{Form, LEADING_PARAMETERS, RegionId, Space};
use crate::types::{Passing, Type, TypeId, Types};

/// What the caller passes for one parameter.
#[derive(Clone)]
pub struct Actual {
    pub places: Paths,
    /// For an int, the element that it would name as an index.
    pub key: Key,
}

impl From<Paths> for Actual {
    fn from(places: Paths) -> Self {
        Self { places, key: Key::Any }
    }
}

/// A callee's path in its caller's terms.
pub fn substitute(types: &Types, contents: &Contents, path: &Path, actuals: &[Actual]) -> Paths {
    let roots = match path.root {
        Root::Parameter(at) => actuals.get(at).map(|actual| actual.places.clone()).unwrap_or_default(),
        _ => [path.prefix(0)].into(),
    };
    follow(types, contents, roots, &path.steps, actuals)
}

fn follow(types: &Types, contents: &Contents, from: Paths, steps: &[Step], actuals: &[Actual]) -> Paths {
    steps.iter().fold(from, |places, &step| {
        let step = match step {
            Step::Index(Key::Parameter(at), ty) => {
                Step::Index(actuals.get(at).map_or(Key::Any, |actual| actual.key), ty)
            }
            step => step,
        };
        contents.step(types, &places, step)
    })
}

/// The arguments of one call. Many paths of a summary go through the same handles, which are followed only once.
struct Arguments<'a> {
    actuals: &'a [Actual],
    objects: HashMap<Path, Paths>,
}

impl Arguments<'_> {
    fn substitute(&mut self, analysis: &Analysis<'_>, path: &Path) -> Paths {
        let start = path.last_crossing();
        if start == 0 {
            return analysis.substitute(path, self.actuals);
        }
        let objects = self.objects.entry(path.prefix(start));
        let objects = objects.or_insert_with_key(|way| analysis.substitute(way, self.actuals)).clone();
        follow(analysis.types(), &analysis.contents, objects, &path.steps[start..], self.actuals)
    }
}

/// The number of the parameter that a table's functions take their object in.
pub fn receiver_of(module: &crate::ir::Module, function: FuncId) -> usize {
    usize::from(module.functions[function].parameters.first().is_some_and(|first| first.role == Role::Result))
}

impl<'p> Analysis<'p> {
    pub fn actuals(&self, values: &[Value]) -> Vec<Actual> {
        values.iter().map(|&value| Actual { places: self.places(value), key: self.key_of(value) }).collect()
    }

    pub fn substitute(&self, path: &Path, actuals: &[Actual]) -> Paths {
        substitute(self.types(), &self.contents, path, actuals)
    }

    /// Does what a function does, and gives the places that it may return.
    fn apply(&mut self, callee: Callee, actuals: &[Actual], is_judged: bool) -> Paths {
        let summary = self.context.effects.summary(callee);
        self.found.used.push(callee);
        if !summary.touched.is_empty() || !summary.judged.is_empty() {
            self.found.summary.add_call(Call { callee, span: self.span, is_judged });
            self.inherited.push(&summary.touched);
        }
        let mut arguments = Arguments { actuals, objects: HashMap::new() };
        for (fact, witness) in summary.facts.iter().filter(|(fact, _)| !fact.is_closed()) {
            let is_judged = is_judged && fact.is_judged;
            if !is_judged && !fact.kind.changes() && !fact.kind.reads() {
                continue;
            }
            let paths = arguments.substitute(self, &fact.path);
            if let Kind::Call(pending) = &fact.kind {
                let handed = pending.arguments.iter().map(|(at, path)| (*at, arguments.substitute(self, path)));
                self.call_unknown(pending.table, &paths, handed.collect(), Some(witness));
                continue;
            }
            let is_covered = matches!(fact.path.root, Root::Parameter(_))
                && !fact.path.crosses()
                && !matches!(fact.kind, Kind::HostWrite(_));
            for path in paths {
                self.record(Fact { kind: fact.kind.clone(), path, is_judged }, Some(witness), is_covered);
            }
        }
        for (to, origin) in &summary.flows {
            let (Origin::Copy(from) | Origin::Address(from)) = origin;
            let targets = arguments.substitute(self, to);
            for from in arguments.substitute(self, from) {
                let origin = if let Origin::Copy(_) = origin { Origin::Copy(from) } else { Origin::Address(from) };
                for to in &targets {
                    self.contents.store(to, origin.clone());
                }
            }
        }
        summary.returns.iter().flat_map(|path| arguments.substitute(self, path)).collect()
    }

    pub fn call(&mut self, callee: FuncId, inst: &Inst) -> Paths {
        self.call_with(Callee::Function(callee), callee, &inst.args)
    }

    /// `model` is a function that takes its parameters as the callee does.
    fn call_with(&mut self, callee: Callee, model: FuncId, values: &[Value]) -> Paths {
        let actuals = self.actuals(values);
        for (parameter, actual) in self.context.module.functions[model].parameters.iter().zip(&actuals) {
            if matches!(parameter.role, Role::Result | Role::Owned) {
                self.access(Kind::Write, &actual.places);
            }
        }
        let returned = self.apply(callee, &actuals, true);
        // The callee pins the blocks on the way to its result with the lease that is its first parameter.
        let is_writable = matches!(callee, Callee::Function(_)) && self.context.module.functions[model].gives_writable;
        for path in &returned {
            // The callee pins the handles that a path has forgotten too.
            self.is_pinning |= self.may_forget_handles(path);
            let is_exact = !path.is_vague() && !path.is_lost();
            for at in (0..path.steps.len()).filter(|&at| !matches!(path.steps[at], Step::Field { .. })) {
                let block = [path.prefix(at + usize::from(path.steps[at] == Step::Inside))];
                // What lies before a handle is only read, and so is whatever a `var` holds if that is a handle.
                let is_unique = is_writable && is_exact && at >= path.last_crossing() && block[0].ty() != TypeId::VAR;
                if !is_unique {
                    self.pin(values[0], &block, Access::Read);
                }
                self.pin(values[0], &block, Access::Write);
            }
        }
        returned
    }

    pub fn dispatch(&mut self, id: DispatchId, inst: &Inst) -> Paths {
        let (module, values) = (self.context.module, &inst.args[1..]);
        let table = &module.dispatches[id];
        // With no function in the table, the call can only raise.
        let Some(&(_, any)) = table.targets.first() else { return Paths::new() };
        if table.kind == DispatchKind::Override {
            return self.call_with(Callee::Table(id), any, values);
        }
        let (actuals, receiver) = (self.actuals(values), receiver_of(module, any));
        self.apply(Callee::Table(id), &actuals, false);
        let mut arguments = Vec::new();
        for (at, (parameter, actual)) in module.functions[any].parameters.iter().zip(&actuals).enumerate() {
            let (paths, ty) = (&actual.places, self.function.insts[values[at]].ty);
            match parameter.role {
                _ if at == receiver && module.functions[any].resumes.is_some() => self.access(Kind::Write, paths),
                _ if at == receiver => self.access(Kind::Copy, paths),
                Role::Scalar => continue,
                Role::Borrowed | Role::Share => self.access(Kind::Copy, paths),
                Role::Result | Role::Owned | Role::Reference => {
                    self.drop(paths, ty);
                    self.flow(paths, &[Path::anywhere()], ty);
                }
            }
            if at > receiver && self.types().traits(ty).has_links {
                arguments.push((at, paths.clone()));
            }
        }
        // A callee that is given a way into the caller's objects may leave any handle where it writes.
        if table.kind == DispatchKind::Dynamic || !arguments.is_empty() {
            let (catalog, merged) = (&self.context.effects.catalog, &self.context.effects.merged[id]);
            let in_objects = catalog.in_objects.common(&merged.touched);
            let facts = merged.facts.iter().map(|(fact, _)| fact).chain(catalog.facts(&in_objects));
            for fact in facts.filter(|fact| fact.kind.writes()) {
                self.flow(&self.substitute(&fact.path, &actuals), &[Path::anywhere()], fact.path.ty());
            }
        }
        self.call_unknown(id, &actuals[receiver].places, arguments, None);
        Paths::new()
    }

    /// A call of what is at some places. If the function made that itself, the callee is known after all.
    fn call_unknown(
        &mut self,
        id: DispatchId,
        callees: &[Path],
        arguments: Vec<(usize, Paths)>,
        witness: Option<&Arc<Witness>>,
    ) {
        let module = self.context.module;
        for path in callees {
            let is_made = path.root == Root::Made
                && path.steps.is_empty()
                && module.dispatches[id].kind == DispatchKind::Callable;
            if !is_made {
                let sources = arguments.iter().flat_map(|(at, paths)| {
                    paths.iter().flat_map(|path| self.contents.sources(path)).map(|path| (*at, path))
                });
                let mut handed = Vec::new();
                for source in sources {
                    push_new(&mut handed, source);
                }
                let kind = Kind::Call(Pending { table: id, arguments: handed });
                self.record(Fact { kind, path: path.clone(), is_judged: true }, witness, false);
            } else if let Some(target) = module.dispatches[id].target(path.root_type) {
                let mut actuals = vec![Actual::from(Paths::new()); module.functions[target].parameters.len()];
                actuals[receiver_of(module, target)].places.push(path.clone());
                arguments.iter().for_each(|(at, paths)| actuals[*at].places.clone_from(paths));
                self.access(Kind::Resolved(target), &[Path::anywhere()]);
                // A function value that calls another of its kind is applied once for each list of arguments.
                let call = (target, arguments.clone());
                if !self.resolving.contains(&call) {
                    self.resolving.push(call);
                    self.apply(Callee::Function(target), &actuals, true);
                    self.resolving.pop();
                }
            }
        }
    }

    pub fn host_call(&mut self, id: HostId, inst: &Inst) {
        let host = &self.context.interface.functions[id];
        let own: usize = host.parameters.iter().map(|(ty, passing)| 1 + usize::from(is_wide(ty, *passing))).sum();
        let (result, mut values) = inst.args.split_at(inst.args.len() - own);
        result.first().iter().for_each(|&&result| self.access(Kind::Write, &self.places(result)));
        if let (HostType::Any, Some(&result)) = (&host.result, result.first()) {
            self.initializers(result);
        }
        for (at, (ty, passing)) in host.parameters.iter().enumerate() {
            let (paths, own) = (self.places(values[0]), self.function.insts[values[0]].ty);
            match passing {
                Passing::Reference if at == 0 && host.effect == HostEffect::Draw => self.access(Kind::Draw, &paths),
                Passing::Reference => self.access(Kind::HostWrite(id), &paths),
                _ if *ty == HostType::Any => self.inspect(&paths, own, Operand::Show),
                _ => self.access(Kind::Scan, &paths),
            }
            values = &values[1 + usize::from(is_wide(ty, *passing))..];
        }
        if matches!(host.effect, HostEffect::Serial | HostEffect::Reentrant) {
            self.access(Kind::Serial(id), &[Path::anywhere()]);
        }
        if host.effect == HostEffect::Reentrant {
            [Kind::Write, Kind::Copy].into_iter().for_each(|kind| self.access_unjudged(kind, &[Path::anywhere()]));
        }
    }

    /// A host that builds a value, as `from_json` does, may run the initializers of any fields in it.
    fn initializers(&mut self, result: Value) {
        let (types, mut inside) = (self.types(), self.places(result));
        inside.extend(self.inside(&inside));
        for (initializer, ty) in types.initializers_in(self.function.insts[result].ty) {
            let count = if types.is_scalar(ty) { 1 } else { 2 };
            let actuals: Vec<_> = (0..count).map(|_| Actual::from(inside.clone())).collect();
            self.apply(Callee::Function(initializer), &actuals, true);
        }
    }

    /// The destructors that dropping a value may run. Those behind a handle run after a parallel loop, if it did not
    /// make the object, and are judged where it does make one.
    pub fn destructors(&mut self, paths: &[Path], ty: TypeId) {
        let types = self.types();
        if !types.has_destructors() {
            return;
        }
        let traits = types.traits(ty);
        let held = if traits.has_destructor { types.reachable(ty, false) } else { Vec::new() };
        let objects =
            held.into_iter().filter_map(|held| if let Type::Object(class) = types[held] { Some(class) } else { None });
        let mut levels: Vec<_> = objects.flat_map(|class| types.lineage(class)).collect();
        levels.sort_unstable();
        levels.dedup();
        for level in levels {
            let Some(destructor) = types.classes[level].hooks.destructor else { continue };
            let is_its = matches!(types[ty], Type::Object(own) if types.derives(own, level));
            let this = if is_its { paths.into() } else { self.inside(paths) };
            self.apply(Callee::Function(destructor), &[this.into()], true);
        }
        if traits.has_links {
            self.apply(Callee::Destructors, &[], false);
        }
    }

    /// Displays or compares a value.
    pub fn inspect(&mut self, paths: &[Path], ty: TypeId, how: Operand) {
        let types = self.types();
        self.access(Kind::Scan, paths);
        if types.is_scalar(ty) || ty == TypeId::STRING {
            return;
        }
        let mut visited = vec![(ty, Paths::from(paths)), (TypeId::VOID, self.inside(paths))];
        if how == Operand::Show && types.traits(ty).has_links {
            self.guarded(Kind::Scan, &self.inside(paths));
            for handle in static_handles(types, ty) {
                let (Type::Shared(object) | Type::Weak(object)) = types[handle] else { continue };
                let is_nested = handle != ty || static_handles(types, object).contains(&handle);
                let holders =
                    [(handle == ty, &visited[0].1), (is_nested, &visited[1].1)].into_iter().filter(|pair| pair.0);
                let holders: Paths = holders.flat_map(|pair| pair.1.iter().cloned()).collect();
                let objects = self.step(&holders, Step::Deref(types.family(object)));
                self.access(Kind::Scan, &objects);
                visited.push((object, objects));
            }
        }
        for reached in types.reachable(ty, how == Operand::Show) {
            let Type::Object(class) = types[reached] else { continue };
            let hooks = types.classes[class].hooks;
            let Some(hook) = (if how == Operand::Show { hooks.display } else { hooks.equals }) else { continue };
            let exact = visited.iter().filter(|visit| types.family(visit.0) == types.family(reached));
            let mut this: Paths = exact.flat_map(|visit| visit.1.iter().cloned()).collect();
            if reached != ty {
                this.extend(visited[1].1.iter().cloned());
            }
            // The walk keeps its place by holding the blocks that it is in while the method runs.
            self.access_unjudged(Kind::Copy, paths);
            self.apply(
                Callee::Function(hook),
                &[if how == Operand::Show { Paths::new() } else { this.clone() }.into(), this.into()],
                true,
            );
        }
    }

    pub fn parallel(&mut self, id: RegionId, inst: &Inst) {
        let region = &self.context.module.regions[id];
        let mut actuals = vec![Actual::from(Paths::new()); LEADING_PARAMETERS];
        actuals.extend(self.actuals(&inst.args[1..]));
        let result = self.places(inst.args[0]);
        self.access(Kind::Write, &result);
        if let Form::Reduce { accumulator, init } = region.form {
            actuals[1].places = self.step(&result, Step::Index(Key::Any, accumulator));
            self.access(Kind::Copy, &actuals[LEADING_PARAMETERS + init].places);
            self.flow(&actuals[1].places, &actuals[LEADING_PARAMETERS + init].places, accumulator);
        }
        let ranges = if let Space::Arrays(ranges) = &region.space { ranges.as_slice() } else { &[] };
        let written = ranges.iter().filter(|range| range.is_written).map(|range| &range.array);
        for array in written.chain(region.outputs.iter().map(|output| &output.array)) {
            self.access_on_the_way(Kind::Unshare, &actuals[LEADING_PARAMETERS + array.address].places);
        }
        // To be able to put slots back, the loop takes a share of what they hold.
        for output in &region.outputs {
            let element = self.types().element_of(output.array.ty).unwrap_or(TypeId::VAR);
            if self.types().traits(element).is_counted {
                let array = &actuals[LEADING_PARAMETERS + output.array.address].places;
                self.access_unjudged(Kind::Copy, &self.inside(array));
            }
        }
        self.apply(Callee::Function(region.element), &actuals, true);
        // If an element fails, the results before it are destroyed.
        if let Form::Transform { result: ty, .. } = region.form {
            self.destructors(&self.step(&result, Step::Index(Key::Any, self.types().family(ty))), ty);
        }
        let tables = self.context.module.dispatches.entries().filter(|(_, table)| table.kind == DispatchKind::Dynamic);
        self.found.used.extend(tables.map(|(table, _)| Callee::Table(table)));
        let (verdict, witness) = admit(self, region, &actuals);
        if let Some(refusal) = &verdict.refusal {
            self.refuse(refusal.clone(), witness.as_ref());
        }
        self.found.verdicts.push((id, verdict));
    }
}

/// Whether a host function takes a parameter as an address and a type.
fn is_wide(ty: &HostType, passing: Passing) -> bool {
    *ty == HostType::Any || (*ty == HostType::Var && passing == Passing::Reference)
}

/// The types of the handles that can be reached from a type without looking into a `var`.
fn static_handles(types: &Types, ty: TypeId) -> Vec<TypeId> {
    let mut reached = vec![ty];
    let mut next = 0;
    while let Some(&ty) = reached.get(next) {
        next += 1;
        let parts = match types[ty] {
            Type::Var => Vec::new(),
            Type::Shared(object) | Type::Weak(object) => {
                types.class_of(object).map(|class| types.objects_under(class)).unwrap_or_default()
            }
            _ => types.parts(ty),
        };
        parts.into_iter().for_each(|part| push_new(&mut reached, part));
    }
    reached.retain(|&ty| matches!(types[ty], Type::Shared(_) | Type::Weak(_)));
    reached
}
