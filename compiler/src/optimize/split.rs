//! Breaks copies, moves and drops of small values into loads, stores and counting, so that their fields can live in
//! registers. Larger ones, and drops that run a destructor, are left to the machine.

use super::edit::Leaves;
use crate::ir::{Access, BlockId, Function, Inst, Module, Op, Primitive, Site, Value};
use crate::types::{Type, TypeId, Types, VAR_PAYLOAD};

/// The largest value that is broken up, in bytes.
const LARGEST: u32 = 160;

struct Splitter<'f> {
    function: &'f mut Function,
    types: &'f Types,
    block: BlockId,
    site: Site,
}

/// A scalar, a block or a `var` inside a value: its type, and the address of each of its words.
struct Leaf {
    ty: TypeId,
    words: Vec<Value>,
}

pub fn split(function: &mut Function, module: &Module) {
    let types = &module.types;
    for block in function.blocks.ids() {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            drop_free_pin(function, types, value);
            let Inst { op, ref args, ty, site } = function.insts[value];
            let (args, traits) = (args.clone(), types.traits(ty));
            let runs_destructor = traits.has_destructor && matches!(types[ty], Type::Object(_));
            let is_split = types.size(ty) <= LARGEST
                && match op {
                    Op::Copy | Op::Move => true,
                    Op::Replace => !runs_destructor && !(module.has_pins && traits.is_counted && !types.is_handle(ty)),
                    Op::Drop => !runs_destructor,
                    _ => false,
                };
            if is_split {
                Splitter { function, types, block, site }.split(op, &args, ty);
            } else {
                function.blocks[block].insts.push(value);
            }
        }
    }
    Leaves::gather(function);
}

/// A pin with no lease only opens the container.
pub fn drop_free_pin(function: &mut Function, types: &Types, value: Value) {
    let inst = &function.insts[value];
    if inst.op == Op::Primitive(Primitive::PinBlock) && function.constant(inst.args[0]) == Some(0) {
        let access = if function.constant(inst.args[2]) == Some(0) { Access::Read } else { Access::Write };
        let op = Op::open(access, types.binds_wide(inst.ty));
        function.insts[value] = Inst { op, args: [inst.args[1]].as_slice().into(), ..*inst };
    }
}

impl Splitter<'_> {
    fn emit(&mut self, op: Op, args: &[Value], ty: TypeId) -> Value {
        self.function.append(self.block, op, args, ty, self.site)
    }

    /// Each field is reached through its own class, since that is how stores and loads are told apart.
    fn leaves(&mut self, address: Value, ty: TypeId, found: &mut Vec<Leaf>) {
        let types = self.types;
        let field = |splitter: &mut Self, offset, inner| {
            splitter.emit(Op::Field { owner: types.family(ty), offset }, &[address], inner)
        };
        match types[ty] {
            Type::Object(class) => {
                let class = &types.classes[class];
                for part in &class.fields {
                    let inner = field(self, part.offset, part.ty);
                    self.leaves(inner, part.ty, found);
                }
                for offset in (types.size(ty) - class.opaque_size..types.size(ty)).step_by(8) {
                    found.push(Leaf { ty: TypeId::INT, words: vec![field(self, offset, TypeId::INT)] });
                }
            }
            Type::Var => {
                found.push(Leaf { ty, words: [0, VAR_PAYLOAD].map(|offset| field(self, offset, TypeId::INT)).into() })
            }
            Type::WideAddress => {
                found.extend(
                    [(0, TypeId::ADDRESS), (VAR_PAYLOAD, TypeId::INT)]
                        .map(|(offset, ty)| Leaf { ty, words: vec![field(self, offset, ty)] }),
                );
            }
            Type::Void => {}
            _ => found.push(Leaf { ty, words: vec![address] }),
        }
    }

    fn load(&mut self, leaf: &Leaf) -> Leaf {
        let ty = if leaf.ty == TypeId::VAR { TypeId::INT } else { leaf.ty };
        Leaf { ty: leaf.ty, words: leaf.words.iter().map(|&word| self.emit(Op::Load, &[word], ty)).collect() }
    }

    fn split(&mut self, op: Op, addresses: &[Value], ty: TypeId) {
        let (mut targets, mut sources) = (Vec::new(), Vec::new());
        self.leaves(addresses[0], ty, &mut targets);
        addresses.get(1).into_iter().for_each(|&source| self.leaves(source, ty, &mut sources));
        let is_dropped = |leaf: &&Leaf| matches!(op, Op::Replace | Op::Drop) && self.types.traits(leaf.ty).is_counted;
        let old: Vec<_> = targets.iter().filter(is_dropped).collect();
        let old: Vec<_> = old.into_iter().map(|leaf| self.load(leaf)).collect();
        for (target, source) in targets.iter().zip(&sources) {
            let Leaf { ty, mut words } = self.load(source);
            match ty {
                _ if op != Op::Copy => {}
                TypeId::VAR => words[1] = self.emit(Op::RetainVar, &words, TypeId::INT),
                _ if self.types.is_block(ty) => words[0] = self.emit(Op::Retain, &words, ty),
                _ => {}
            }
            let ty = if ty == TypeId::VAR { TypeId::INT } else { ty };
            target.words.iter().zip(words).for_each(|(&address, word)| _ = self.emit(Op::Store, &[address, word], ty));
        }
        for leaf in old.iter().rev() {
            self.emit(if leaf.ty == TypeId::VAR { Op::ReleaseVar } else { Op::Release }, &leaf.words, leaf.ty);
        }
    }
}
