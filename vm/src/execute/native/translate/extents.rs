//! Reads an array's length and the address of its elements once before a loop that cannot change them, instead of at
//! each access. The optimizer leaves this to generated code, since the interpreter would gain nothing by it.

use abreast_compiler::id::Table;
use abreast_compiler::ir::flow::{Flow, Loop};
use abreast_compiler::ir::{self, BlockId, Function, Op};
use abreast_compiler::types::Types;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, Value};
use cranelift_frontend::{FunctionBuilder, Variable};
use hashbrown::HashMap;

use super::Translator;
use crate::memory::offsets::{DATA, LENGTH};

#[derive(Clone, Copy)]
struct Extent {
    array: ir::Value,
    length: Variable,
    data: Variable,
}

#[derive(Default)]
pub struct Extents {
    /// The one that each access uses.
    of_element: HashMap<ir::Value, Extent>,
    /// Those that are read on the way to a header, and those that are in use inside a block.
    of_loop: HashMap<BlockId, Vec<Extent>>,
    in_use: HashMap<BlockId, Vec<Extent>>,
    /// The blocks that lead to a header, and are yet to be written.
    entrances: Vec<(Block, BlockId)>,
}

impl Extents {
    pub fn new(builder: &mut FunctionBuilder<'_>, types: &Types, function: &Function, flow: &Flow) -> Self {
        let (mut extents, mut inside) = (Self::default(), Table::filled(function.insts.len(), None));
        // Outer loops first, so that an array is read as seldom as can be.
        for found in flow.loops().iter().rev().filter(|found| keeps_extents(types, function, found)) {
            let (blocks, mut own) = (found.blocks.iter().map(|&id| &function.blocks[id]), Vec::<Extent>::new());
            let defined = blocks.clone().flat_map(|block| block.parameters.iter().chain(&block.insts));
            defined.for_each(|&value| inside[value] = Some(found.header));
            for &value in blocks.flat_map(|block| &block.insts) {
                let inst = &function.insts[value];
                if let Op::Element { .. } = inst.op
                    && let array = inst.args[0]
                    && inside[array] != Some(found.header)
                    // The word of a `var` is an array only after a test, which may be inside the loop.
                    && types.element_of(function.insts[array].ty).is_some()
                    && !extents.of_element.contains_key(&value)
                {
                    let at = own.iter().position(|known| known.array == array).unwrap_or_else(|| {
                        own.push(Extent { array, length: builder.declare_var(I64), data: builder.declare_var(I64) });
                        own.len() - 1
                    });
                    extents.of_element.insert(value, own[at]);
                }
            }
            found.blocks.iter().for_each(|&block| extents.in_use.entry(block).or_default().extend(&own));
            extents.of_loop.extend((!own.is_empty()).then_some((found.header, own)));
        }
        extents
    }
}

/// Whether the loop leaves the length and the elements' address of every block as they are.
fn keeps_extents(types: &Types, function: &Function, found: &Loop) -> bool {
    found.blocks.iter().flat_map(|&block| &function.blocks[block].insts).all(|&value| match function.insts[value].op {
        Op::Store | Op::Unshare | Op::UnshareBox | Op::Retain | Op::RetainVar | Op::Stream => true,
        Op::Release | Op::ReleaseVar => !types.has_destructors(),
        op => op.only_reads(),
    })
}

impl Translator<'_, '_> {
    /// Where an edge from the current block goes: on the way into a loop, to a block that reads its extents.
    pub(super) fn way_into(&mut self, id: BlockId) -> Block {
        if let Some(exit) = self.strip_exit(id) {
            return exit;
        }
        if self.flow.dominates(id, self.current) {
            return self.back_edges.get(&id).copied().unwrap_or_else(|| self.block(id));
        }
        if !self.extents.of_loop.contains_key(&id) {
            return self.entry_point(id);
        }
        let block = self.block_like(id);
        self.extents.entrances.push((block, id));
        block
    }

    pub(super) fn write_entrances(&mut self) {
        for (block, id) in std::mem::take(&mut self.extents.entrances) {
            self.builder.switch_to_block(block);
            // Reading a variable may give the block more parameters, which are not the header's.
            let (header, arguments) = (self.entry_point(id), self.builder.block_params(block).to_vec());
            self.extents.of_loop[&id].clone().into_iter().for_each(|extent| self.read_extent(extent));
            self.jump(header, &arguments);
        }
    }

    /// Reads those of all the loops around a block, for code that starts there.
    pub(super) fn read_extents_around(&mut self, block: BlockId) {
        let extents = self.extents.in_use.get(&block).cloned();
        extents.into_iter().flatten().for_each(|extent| self.read_extent(extent));
    }

    fn read_extent(&mut self, extent: Extent) {
        let block = self.get(extent.array, I64);
        for (variable, offset) in [(extent.length, LENGTH), (extent.data, DATA)] {
            let word = self.read(block, offset);
            self.builder.def_var(variable, word);
        }
    }

    /// The length and the elements' address of the array that an element is in.
    pub(super) fn extent(&mut self, element: ir::Value) -> (Value, Value) {
        if let Some(&known) =
            self.fast.as_ref().and_then(|fast| fast.extents.get(&self.function.insts[element].args[0]))
        {
            return known;
        }
        if let Some(&Extent { length, data, .. }) = self.extents.of_element.get(&element) {
            return (self.builder.use_var(length), self.builder.use_var(data));
        }
        let block = self.operand(element, 0);
        (self.read(block, LENGTH), self.read(block, DATA))
    }
}
