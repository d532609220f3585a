//! Compiles a function or a loop together with all that it can call, so that generated code only calls generated code.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use abreast_compiler::ir::{DispatchId, FuncId};
use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::types::I64;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::FuncId as Symbol;
use hashbrown::{HashMap, HashSet};

use super::code::CodeMemory;
use super::columns::Column;
use super::context::Entry;
use super::runtime_call::RuntimeCall;
use super::{glue, translate};
use crate::execute::arena::Arena;
use crate::execute::executable::Executable;
use crate::execute::lanes::Vectors;
use crate::execute::tier::Unit;

pub struct Compiler {
    links: Links,
    vectors: Vectors,
    trampolines: HashMap<Vec<Type>, Symbol>,
    work: cranelift_codegen::Context,
    builder: FunctionBuilderContext,
}

/// All that generated code refers to by address. None of it moves or goes before the code does.
pub struct Links {
    pub code: CodeMemory,
    pub saving_stub: Symbol,
    /// The register allocator lets a call in a cold block cost the other blocks nothing.
    pub has_free_cold_calls: bool,
    functions: HashMap<FuncId, Symbol>,
    /// For each type from a table's least on, the address of its function, or 0.
    tables: HashMap<DispatchId, Box<[AtomicUsize]>>,
    runtime_calls: HashSet<Box<RuntimeCall>>,
    columns: HashMap<Column, Box<[u32]>>,
    /// The functions that code refers to and that have none yet, and the tables that wait for them.
    pending: Vec<FuncId>,
    unfilled: Vec<DispatchId>,
}

impl Links {
    pub fn function(&mut self, executable: &Executable, function: FuncId) -> Symbol {
        *self.functions.entry(function).or_insert_with(|| {
            self.pending.push(function);
            let parameters = translate::parameter_types(&executable.program.module.functions[function]);
            self.code.declare(&glue::script_signature(executable, &parameters))
        })
    }

    pub fn table(&mut self, executable: &Executable, table: DispatchId) -> &[AtomicUsize] {
        if !self.tables.contains_key(&table) {
            let targets = &executable.tables[table].functions;
            targets.iter().flatten().for_each(|&function| _ = self.function(executable, function));
            self.tables.insert(table, targets.iter().map(|_| AtomicUsize::new(0)).collect());
            self.unfilled.push(table);
        }
        &self.tables[&table]
    }

    pub fn runtime_call(&mut self, call: RuntimeCall) -> &RuntimeCall {
        self.runtime_calls.get_or_insert(Box::new(call))
    }

    pub fn column(&mut self, executable: &Executable, column: Column) -> &[u32] {
        let types = &executable.program.module.types;
        self.columns.entry(column).or_insert_with(|| types.ids().map(|ty| column.of(executable, ty)).collect())
    }

    fn fill_tables(&mut self, executable: &Executable) {
        for table in self.unfilled.drain(..) {
            for (cell, target) in self.tables[&table].iter().zip(&executable.tables[table].functions) {
                let code = target.map(|function| self.code.address(self.functions[&function]));
                cell.store(code.map_or(0, <*const u8>::expose_provenance), Relaxed);
            }
        }
    }
}

impl Compiler {
    pub const IS_BUILT_IN: bool = Arena::IS_ALLOWED;

    /// `None` where generated code cannot run.
    pub fn new(executable: &Executable, vectors: Vectors) -> Option<Self> {
        let links = Links {
            code: CodeMemory::new(executable.program.bytecode.instructions.len())?,
            saving_stub: Symbol::from_u32(0),
            functions: HashMap::new(),
            tables: HashMap::new(),
            runtime_calls: HashSet::new(),
            columns: HashMap::new(),
            has_free_cold_calls: vectors.has_avx2(),
            pending: Vec::new(),
            unfilled: Vec::new(),
        };
        let (work, builder) = (cranelift_codegen::Context::new(), FunctionBuilderContext::new());
        let mut compiler = Self { links, vectors, trampolines: HashMap::new(), work, builder };
        let host = compiler.links.code.isa().default_call_conv();
        compiler.links.saving_stub = compiler.define(None, |builder, _| glue::saving_stub(builder, host))?;
        Some(compiler)
    }

    /// Gives all that can be entered now and could not before. After `None` it must not be called again.
    pub fn compile(&mut self, executable: &Executable, unit: Unit) -> Option<Vec<(Unit, Entry)>> {
        let mut made = Vec::new();
        match unit {
            Unit::Function(function) => _ = self.links.function(executable, function),
            Unit::Loop(number) => {
                if let Some(plan) = translate::LoopPlan::new(executable, number) {
                    let code =
                        self.define(None, |builder, links| translate::from_loop(builder, links, executable, &plan))?;
                    made.push((unit, self.trampoline(executable, vec![I64])?, code));
                }
            }
        }
        while let Some(id) = self.links.pending.pop() {
            let symbol = Some(self.links.functions[&id]);
            let code = self.define(symbol, |builder, links| translate::function(builder, links, executable, id))?;
            if translate::fits(executable, id) {
                let parameters = translate::parameter_types(&executable.program.module.functions[id]);
                made.push((Unit::Function(id), self.trampoline(executable, parameters)?, code));
            }
        }
        self.links.code.link()?;
        self.links.fill_tables(executable);
        let address = |symbol| self.links.code.address(symbol);
        // SAFETY: each trampoline was made for its code, both are finished, and the executable keeps this compiler.
        let entry = |(unit, trampoline, code)| (unit, unsafe { Entry::new(address(trampoline), address(code)) });
        Some(made.into_iter().map(entry).collect())
    }

    fn trampoline(&mut self, executable: &Executable, parameters: Vec<Type>) -> Option<Symbol> {
        if let Some(&known) = self.trampolines.get(&parameters) {
            return Some(known);
        }
        let host = self.links.code.isa().default_call_conv();
        let symbol = self.define(None, |builder, _| glue::trampoline(builder, executable, host, &parameters))?;
        self.trampolines.insert(parameters, symbol);
        Some(symbol)
    }

    /// Makes machine code of what `write` builds. `None` if the back end refuses it.
    fn define(
        &mut self,
        symbol: Option<Symbol>,
        write: impl FnOnce(&mut FunctionBuilder<'_>, &mut Links),
    ) -> Option<Symbol> {
        self.work.clear();
        let mut builder = FunctionBuilder::new(&mut self.work.func, &mut self.builder);
        write(&mut builder, &mut self.links);
        builder.seal_all_blocks();
        builder.finalize(self.links.code.target_config());
        translate::remove_redundant_parameters(&mut self.work.func);
        let symbol = symbol.unwrap_or_else(|| self.links.code.declare(&self.work.func.signature));
        let outcome = match self.vectors.has_avx2() {
            #[cfg(target_arch = "x86_64")]
            true => super::x86::define(&mut self.links.code, symbol, &self.work.func),
            _ => self.links.code.define(symbol, &mut self.work),
        };
        if let Err(cranelift_module::ModuleError::Compilation(error)) = &outcome {
            debug_assert!(false, "{error:?} in\n{}", self.work.func);
        }
        outcome.ok().map(|()| symbol)
    }
}
