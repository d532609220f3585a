//! Reads an array's length and the address of its elements once before a loop that cannot change them, instead of at
//! each access. The optimizer leaves this to generated code, since the interpreter would gain nothing by it.

use abreast_compiler::Plans;
use abreast_compiler::ir::{self, BlockId, Function};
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
    pub fn new(builder: &mut FunctionBuilder<'_>, function: &Function, plans: &Plans) -> Self {
        let mut extents = Self::default();
        for (blocks, accesses) in plans.steady.iter().filter(|steady| !steady.1.is_empty()) {
            let mut own = Vec::<Extent>::new();
            for &access in accesses {
                let array = function.insts[access].args[0];
                let at = own.iter().position(|known| known.array == array).unwrap_or_else(|| {
                    own.push(Extent { array, length: builder.declare_var(I64), data: builder.declare_var(I64) });
                    own.len() - 1
                });
                extents.of_element.insert(access, own[at]);
            }
            for &block in blocks {
                extents.in_use.entry(block).or_default().extend(&own);
            }
            extents.of_loop.insert(blocks[0], own);
        }
        extents
    }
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
