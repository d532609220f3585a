//! A whole program in the IR: its functions, and the tables that their instructions refer to.

use hashbrown::HashSet;

use super::Function;
use crate::id::{DispatchId, FuncId, GlobalId, HostId, Table, ids};
use crate::region::{Region, RegionId};
use crate::source::Span;
use crate::syntax::format::FormatSpec;
use crate::typed::{DispatchKind, Global};
use crate::types::{Signature, TypeId, Types};

ids! {
    TextId "text";
    NoteId "note";
}

/// Functions with one signature, each for a type.
#[derive(Clone, Debug)]
pub struct Dispatch {
    pub kind: DispatchKind,
    /// What a type that has no function lacks, such as `method 'bump'`.
    pub what: String,
    /// Sorted by type.
    pub targets: Vec<(TypeId, FuncId)>,
}

impl Dispatch {
    pub fn target(&self, ty: TypeId) -> Option<FuncId> {
        let index = self.targets.binary_search_by_key(&ty, |target| target.0).ok()?;
        Some(self.targets[index].1)
    }
}

/// How the script spelled the use of a place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// It is the object of a method that writes it. If it `is_packed`, the method stores a bit that shares its word.
    Receiver { method: String, class: String, is_packed: bool },
    /// It is given to a `T&`. If the function only reads that, `read_only_as` is how to declare it instead.
    Argument { function: String, parameter: String, read_only_as: Option<String> },
    /// A local `T&` is bound to it.
    Alias,
    /// A named reference to it starts here. The operand is its hold or lease.
    Named { name: String, span: Span },
    /// It is passed by value or stands for a copy, which reads all of it.
    Passed,
    /// A `yield` in a parallel body.
    Yield,
}

/// A function that the host can call by its name.
#[derive(Clone, Debug)]
pub struct Export {
    pub function: FuncId,
    pub signature: Signature,
    /// For each parameter, whether the function writes the caller's place.
    pub writes: Vec<bool>,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub needs: super::Needs,
    pub types: Types,
    pub functions: Table<FuncId, Function>,
    pub globals: Table<GlobalId, Global>,
    /// The globals in the order in which their declarations run.
    pub definitions: Vec<GlobalId>,
    /// The globals whose initializers call nothing and read no other global, or that the optimizer has run itself.
    pub literals: HashSet<GlobalId>,
    /// The top-level statements that declare nothing, which a reload does not run.
    pub statements: Vec<Span>,
    pub texts: Table<TextId, Vec<u8>>,
    pub specs: Vec<FormatSpec>,
    pub dispatches: Table<DispatchId, Dispatch>,
    pub regions: Table<RegionId, Region>,
    pub notes: Table<NoteId, Note>,
    /// Empty, unless the program is compiled for a debugger.
    pub marks: super::marks::Marks,
    /// The top-level statements.
    pub main: FuncId,
    /// The class of the errors that the engine raises, if the program can catch one.
    pub error_type: Option<TypeId>,
    /// Some `try` could catch the error of a parallel statement.
    pub catches_errors: bool,
    /// The type of `random`.
    pub generator: Option<TypeId>,
    /// For each `function<>` type, the table that calls its values.
    pub callables: Vec<(TypeId, DispatchId)>,
    /// Some reference pins its containers at run time.
    pub has_pins: bool,
    /// The types of the arrays whose parts some loop is lent.
    pub lent_arrays: Vec<TypeId>,
    /// Its accesses to memory are reported, so that the machine can check for races.
    pub is_watched: bool,
    pub counts_steps: bool,
    pub exports: Vec<Export>,
    /// For each host function that is called, the type of each of its operands.
    pub host_operands: Table<HostId, Vec<TypeId>>,
}

impl Module {
    pub fn globals_size(&self) -> u32 {
        self.globals.iter().next_back().map_or(0, |last| last.offset.saturating_add(self.types.size(last.ty)))
    }
}
