//! Reads the `const` global arrays whose elements are known, such as a filter's weights or a list of directions, while
//! compiling.

mod evaluate;

use hashbrown::HashMap;

use self::evaluate::{Table, evaluate};
use super::edit::{Leaves, Replacements};
use crate::ir::{Exit, Function, GlobalId, Inst, Module, Op, Primitive, Value};
use crate::types::{Type, TypeId};

#[derive(Default)]
pub struct Tables(HashMap<GlobalId, (Table, u32)>);

impl Tables {
    /// Finds them in the top-level statements, as those were lowered. Since code will rely on what they hold, each is
    /// noted as a literal, which no save can change.
    pub fn new(module: &mut Module) -> Self {
        let (main, mut tables) = (&module.functions[module.main], HashMap::new());
        for block in main.blocks.iter() {
            if let Exit::Branch { condition, then, .. } = &block.exit
                && let Inst { op: Op::Primitive(Primitive::IsDue), args, .. } = &main.insts[*condition]
                && let Some(global) = main.constant(args[0]).map(|number| GlobalId(number as u32))
                && module.globals[global].is_const
                && let Type::Array(element) = module.types[module.globals[global].ty]
                && let Some(table) = evaluate(module, global, then.block).filter(|table| table.length > 0)
            {
                tables.insert(global, (table, module.types.size(element)));
            }
        }
        module.literals.extend(tables.keys());
        Self(tables)
    }

    /// The table whose block this is, and the size of its elements.
    fn of(&self, function: &Function, block: Value) -> Option<&(Table, u32)> {
        let Inst { op: Op::Load, args, .. } = &function.insts[block] else { return None };
        let Op::Global(global) = function.insts[args[0]].op else { return None };
        self.0.get(&global)
    }

    /// The table and the offset in it, if the address is of an element at a constant index in bounds.
    fn element(&self, function: &Function, address: Value) -> Option<(&Table, u32)> {
        let Inst { op: Op::Element { .. }, args, .. } = &function.insts[address] else { return None };
        let (table, stride) = self.of(function, args[0])?;
        let index = function.constant(args[1]).filter(|&index| index < table.length.into())?;
        Some((table, index as u32 * stride))
    }

    fn read(&self, function: &Function, address: Value, ty: TypeId) -> Option<u64> {
        let (element, offset) = function.base_and_offset(address);
        let (table, start) = self.element(function, element)?;
        table.elements.read(start + offset, ty)
    }

    /// Replaces lengths, and what is loaded from elements at constant indexes. Tells whether there was any.
    pub fn fold(&self, function: &mut Function) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let (mut leaves, mut replacements, mut is_changed) = (Leaves::new(function), Replacements::default(), false);
        for value in function.placed().collect::<Vec<_>>() {
            let inst = &function.insts[value];
            let (word, ty) = match inst.op {
                Op::Length if let Some((table, _)) = self.of(function, inst.args[0]) => {
                    (table.length.into(), TypeId::INT)
                }
                Op::Load if let Some(word) = self.read(function, inst.args[0], inst.ty) => (word, inst.ty),
                Op::Element { checked: true } if self.element(function, value).is_some() => {
                    function.insts[value].op = Op::Element { checked: false };
                    continue;
                }
                _ => continue,
            };
            replacements.set(value, leaves.constant(function, word, ty));
            is_changed = true;
        }
        replacements.apply(function);
        is_changed
    }
}
