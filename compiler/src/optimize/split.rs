//! Breaks copies, moves and drops of small values into loads, stores and counting, so that their fields can live in
//! registers. Larger ones, and drops that run a destructor, are left to the machine.

use super::edit::Leaves;
use super::places::slot_of;
use crate::ir::{Access, BlockId, Function, Inst, Module, Op, Operand, Primitive, Site, Slot, Value};
use crate::types::{Type, TypeId, Types, VAR_PAYLOAD};

/// The largest value that is broken up, in bytes.
pub const LARGEST: u32 = 160;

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
    // Only a function's own leases can lead into its slots while it runs.
    let has_leases = function.placed().any(|value| function.insts[value].op == Op::Primitive(Primitive::OpenLease));
    let mut insts = Vec::new();
    for block in function.blocks.ids() {
        insts.append(&mut function.blocks[block].insts);
        for value in insts.drain(..) {
            drop_free_pin(function, types, value);
            let Inst { op, args, ty, site } = function.insts[value].clone();
            let traits = types.traits(ty);
            let runs_destructor = traits.has_destructor && matches!(types[ty], Type::Object(_));
            let may_be_pinned = |place: Value| {
                // A reference to an array may lead to one that the host has lent.
                let may_be_lent = matches!(function.insts[place].op, Op::PlaceParameter | Op::Follow | Op::Returned)
                    && matches!(types[ty], Type::Array(element) if !types.traits(element).is_counted);
                let has_pins = if slot_of(function, place).is_some() { has_leases } else { module.has_pins };
                let may_be_part = slot_of(function, place).is_none() && module.lent_arrays.contains(&ty);
                traits.is_counted && !types.is_handle(ty) && (has_pins || may_be_lent || may_be_part)
            };
            let is_split = types.size(ty) <= LARGEST
                && !(traits.has_hidden && matches!(types[ty], Type::Object(_)))
                && match op {
                    Op::Copy | Op::Move => true,
                    Op::Replace => !runs_destructor && !may_be_pinned(args[0]),
                    Op::Primitive(Primitive::Swap) => !args.iter().any(|&place| may_be_pinned(place)),
                    Op::Drop => !runs_destructor,
                    _ => false,
                };
            // A coroutine's code names no type whose id a reload could change.
            let is_tag_known = ty == TypeId::STRING || (types.is_sequence(ty) && function.resumes.is_none());
            if is_split {
                Splitter { function, types, block, site }.split(op, &args, ty);
            } else if op == Op::Primitive(Primitive::Wrap) && is_tag_known {
                Splitter { function, types, block, site }.wrap(&args, ty);
            } else if let Op::Primitive(primitive @ (Primitive::Find | Primitive::Lookup)) = op {
                Splitter { function, types, block, site }.load_key(value, primitive);
            } else if let Op::Primitive(primitive) = op {
                Splitter { function, types, block, site }.isolate(value, primitive);
            } else {
                function.blocks[block].insts.push(value);
            }
        }
    }
    Leaves::gather(function);
}

/// Ends a block with the loads and stores that copy a flat value.
pub fn copy(function: &mut Function, types: &Types, block: BlockId, site: Site, [to, from]: [Value; 2], ty: TypeId) {
    Splitter { function, types, block, site }.split(Op::Copy, &[to, from], ty);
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

    fn store(&mut self, leaf: &Leaf, loaded: &Leaf) {
        let ty = if leaf.ty == TypeId::VAR { TypeId::INT } else { leaf.ty };
        leaf.words
            .iter()
            .zip(&loaded.words)
            .for_each(|(&address, &word)| _ = self.emit(Op::Store, &[address, word], ty));
    }

    /// Puts a string, an array or a map in a `var`.
    fn wrap(&mut self, addresses: &[Value], ty: TypeId) {
        let (mut var, tag) = (Vec::new(), self.emit(Op::Constant(ty.0.into()), &[], TypeId::INT));
        self.leaves(addresses[0], TypeId::VAR, &mut var);
        let block = self.emit(Op::Load, &[addresses[1]], ty);
        self.store(&var[0], &Leaf { ty: TypeId::VAR, words: vec![tag, block] });
    }

    /// Has a search of a map take its key as a word if it is one. Two searches can then be seen to be the same.
    fn load_key(&mut self, value: Value, primitive: Primitive) {
        let args = self.function.insts[value].args.clone();
        if let Some(&Type::Map(key, found)) = self.function.constant(args[2]).map(|map| &self.types[TypeId(map as u32)])
            && matches!(self.types[key], Type::Int | Type::Enum(_) | Type::String)
        {
            let word = self.emit(Op::Load, &[args[1]], key);
            let by_word = if primitive == Primitive::Find { Primitive::FindWord } else { Primitive::LookupWord };
            let inst = &mut self.function.insts[value];
            (inst.op, inst.args[1], inst.ty) = (Op::Primitive(by_word), word, found);
        }
        self.function.blocks[self.block].insts.push(value);
    }

    /// Has a primitive read its `var`s from copies of their words, and leave its result in a slot of its own. Those
    /// are slow paths, and the `var`s themselves can then live in registers.
    fn isolate(&mut self, value: Value, primitive: Primitive) {
        let (mut args, mut result) = (self.function.insts[value].args.clone(), None);
        let is_constant = |at: usize, word: u32| self.function.constant(args[at]) == Some(word.into());
        let is_var = |at: usize| self.function.insts[args[at]].ty == TypeId::VAR;
        let is_isolated = |&(at, operand): &(usize, &Operand)| match (primitive, operand) {
            (Primitive::Convert, Operand::Read) => is_constant(at + 1, TypeId::VAR.0),
            (Primitive::DynamicIndex, Operand::Base) => {
                is_constant(1, TypeId::VAR.0) && is_constant(4, 0) && is_constant(5, 0)
            }
            (Primitive::UnwrappedType, Operand::Base) => is_constant(1, TypeId::VAR.0),
            (_, Operand::Read | Operand::Show | Operand::Compare | Operand::Result) => is_var(at),
            _ => false,
        };
        let isolated: Vec<_> = primitive.operands().iter().enumerate().filter(is_isolated).collect();
        for (at, &operand) in isolated {
            // Like the slots of an inlined call, it is needed only while nothing else of the function runs.
            let offset = at as u32 * self.types.size(TypeId::VAR);
            let slot = self.function.slots.push(Slot { ty: TypeId::VAR, length: 1, below: None, round: 1, offset });
            let own = self.emit(Op::Slot(slot), &[], TypeId::VAR);
            let original = std::mem::replace(&mut args[at], own);
            match operand {
                Operand::Result => result = Some([original, own]),
                _ => self.split(Op::Move, &[own, original], TypeId::VAR),
            }
        }
        self.function.insts[value].args = args;
        self.function.blocks[self.block].insts.push(value);
        result.into_iter().for_each(|places| self.split(Op::Move, &places, TypeId::VAR));
    }

    fn split(&mut self, op: Op, addresses: &[Value], ty: TypeId) {
        let (mut targets, mut sources) = (Vec::new(), Vec::new());
        self.leaves(addresses[0], ty, &mut targets);
        addresses.get(1).into_iter().for_each(|&source| self.leaves(source, ty, &mut sources));
        if op == Op::Primitive(Primitive::Swap) {
            for (one, other) in targets.iter().zip(&sources) {
                let (first, second) = (self.load(one), self.load(other));
                self.store(one, &second);
                self.store(other, &first);
            }
            return;
        }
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
            self.store(target, &Leaf { ty, words });
        }
        for leaf in old.iter().rev() {
            self.emit(if leaf.ty == TypeId::VAR { Op::ReleaseVar } else { Op::Release }, &leaf.words, leaf.ty);
        }
    }
}
