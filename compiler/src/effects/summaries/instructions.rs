//! What each instruction does to the places that its operands name. Calls are in `calls`.

use std::sync::Arc;

use super::analyze::Analysis;
use super::path::{Key, Path, Paths, Root, Step};
use super::summary::{Fact, Kind, Origin, Witness};
use crate::effects::ownership::refusal;
use crate::ir::{Access, Function, Inst, Note, Op, Operand, Primitive, Value};
use crate::types::{Type, TypeId, Types};

impl<'p> Analysis<'p> {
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
    pub(super) fn instruction(&mut self, value: Value, inst: &'p Inst) -> Paths {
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
            self.access_on_the_way(Kind::Unshare, &paths);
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
            // A part has the slots of its array under other indexes, so it is only known to lie inside.
            Lend => return self.inside(&result),
            Allocate => return self.allocate(&targets, inst),
            DynamicIndex | DynamicField | Unwrap => return self.dynamic_step(&result, inst),
            Lock | Downgrade => self.flow(&targets, &sources, ty),
            Swap => self.flow(&targets, &targets, ty),
            Insert | Remove => {
                let shifted = self.step(&result, Step::Index(Key::Any, ty));
                self.flow(&shifted, &shifted, ty);
            }
            Catch | OwnHandle => self.flow(&targets, &[Path::anywhere()], ty),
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
            self.access_on_the_way(Kind::Write, &paths);
        }
        self.guarded(if access == Access::Write { Kind::Write } else { Kind::Copy }, &paths);
        match self.captured_object(from, inst).filter(|_| access == Access::Read) {
            Some(object) => {
                self.access_unjudged(Kind::Copy, &paths);
                [object].into()
            }
            None => paths,
        }
    }

    /// The object of a `Base&` that a parallel body has captured. The check on entry can find that, and tell its fields
    /// apart. Loans cannot, since the reference may lead to a box, a `var` or a handle's object.
    fn captured_object(&self, from: &[Path], inst: &Inst) -> Option<Path> {
        let [reference @ Path { root: Root::Parameter(at), steps, .. }] = from else { return None };
        let is_to_base = steps.is_empty() && matches!(self.types()[reference.root_type], Type::Boxed(_));
        let is_opened = inst.op == Op::Primitive(Primitive::Unwrap) && matches!(self.types()[inst.ty], Type::Object(_));
        (is_to_base && is_opened && self.function.parameters[*at].is_capture)
            .then(|| reference.then(Step::Open(self.types().family(inst.ty))))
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
