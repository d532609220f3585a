//! The typed tree that checking produces and lowering consumes.
//!
//! Every name is resolved, every generic instantiated, every overload chosen and every conversion written out.

mod kinds;
mod questions;
pub mod visit;
mod writes;

pub use self::kinds::{DispatchKind, Global, Purpose};
pub use self::questions::{inserts, is_plain_data, is_same};
pub use self::writes::{Write, writes};

use hashbrown::HashMap;

use crate::arith::{Binary, Unary};
use crate::id::{DispatchId, FuncId, GlobalId, HostId, Table, ids};
use crate::interface::LanguageItem;
use crate::region::Shape;
use crate::source::Span;
use crate::syntax::ast::{BinaryOperator, UnaryOperator};
use crate::syntax::format::FormatSpec;
use crate::types::{ClassId, Passing, Type, TypeId, Types};

ids! {
    LocalId "local";
}

/// A whole program with no load error.
#[derive(Clone, Default)]
pub struct Checked {
    pub types: Types,
    pub functions: Table<FuncId, Function>,
    pub globals: Table<GlobalId, Global>,
    pub dispatches: Table<DispatchId, Dispatch>,
    pub main: FuncId,
    pub error_type: Option<TypeId>,
    pub catches_errors: bool,
    pub generator: Option<TypeId>,
    pub callables: Vec<(TypeId, DispatchId)>,
    /// The functions that the host can call by name.
    pub exports: Vec<FuncId>,
    /// The classes of the lambdas, and of the named functions that are used as values.
    pub lambdas: HashMap<ClassId, Lambda>,
}

#[derive(Clone, Default)]
pub struct Lambda {
    /// The function in which it is written.
    pub parent: FuncId,
    /// The local of that function behind each of its captures.
    pub sources: Vec<LocalId>,
}

#[derive(Clone)]
pub struct Dispatch {
    pub kind: DispatchKind,
    pub what: String,
    /// The receiver comes first.
    pub parameters: Vec<(TypeId, Passing)>,
    pub result: TypeId,
    pub returns_reference: bool,
    pub targets: Vec<(TypeId, FuncId)>,
    /// The coroutines that it resumes. Their targets are made in lowering.
    pub coroutines: Vec<FuncId>,
    /// For each parameter, what any of the targets does with it. This is filled in at the end of checking.
    pub uses: Vec<ParameterUse>,
}

#[derive(Clone, Copy, Default)]
pub struct ParameterUse {
    pub is_written: bool,
    pub is_returned: bool,
}

#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub purpose: Purpose,
    pub item: Option<LanguageItem>,
    /// `this`, or a lambda's captures, comes first.
    pub parameters: Vec<LocalId>,
    pub result: TypeId,
    pub returns_reference: bool,
    pub locals: Table<LocalId, Local>,
    /// A constructor's `this`, which is its result.
    pub constructed: Option<LocalId>,
    /// The locals that stand for a lambda's captures, one for each field of its class.
    pub captures: Vec<LocalId>,
    /// `None` if nothing can call it.
    pub body: Option<Vec<Stmt>>,
    /// Callers reach it through a table, so how it takes its parameters may not depend on what it does with them.
    pub is_indirect: bool,
    pub coroutine: Option<Coroutine>,
}

#[derive(Clone, Copy)]
pub struct Coroutine {
    pub frame: ClassId,
    pub yields: TypeId,
    /// The table through which coroutines of its type are resumed.
    pub table: DispatchId,
}

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub span: Span,
    pub ty: TypeId,
    pub passing: Passing,
    pub is_const: bool,
    /// A reference whose place may have another type than `ty`, and which therefore carries that type along.
    pub is_wide: bool,
    /// Some code writes it, or through it.
    pub is_written: bool,
    /// The function may return a reference into it.
    pub is_returned: bool,
    /// A lambda captures it by reference.
    pub is_captured: bool,
    /// That lambda may outlive it, so it lives on the heap.
    pub is_cell: bool,
    /// The script declared a copy, and this `const T&` does as well.
    pub stands_for_copy: bool,
    /// It stands for an output of a parallel statement, which has made the array unique and keeps it in place.
    pub is_share: bool,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone)]
pub enum ExprKind {
    /// A scalar's word. For any other type it is 0, and stands for the blank value, which is null if the type has that.
    Constant(u64),
    Text(Vec<u8>),
    /// An array's elements. Until checking settles it, the literal can still take its type from its destination.
    List(Vec<Expr>),
    /// A map's keys and values in turn, settled in the same way.
    Pairs(Vec<Expr>),
    /// Display texts, joined.
    Join(Vec<(Expr, Option<FormatSpec>)>),

    Local(LocalId),
    Global(GlobalId),
    /// An optional's value raises if it is not there.
    Field(Box<Expr>, usize),
    /// Of an array or a string.
    Element(Box<Expr>, Box<Expr>),
    /// Of a map. A write to a missing key first inserts `default`, and without one only an assignment can add the key.
    Entry {
        map: Box<Expr>,
        key: Box<Expr>,
        default: Option<Box<Expr>>,
    },
    /// A handle's object, or the variable that a lambda has captured by reference.
    Deref(Box<Expr>),
    /// A box's object.
    Open(Box<Expr>),
    /// An object of a class in a tree, seen as a value of that class.
    Whole(Box<Expr>),
    DynamicIndex(Box<Expr>, Box<Expr>),
    DynamicField(Box<Expr>, String),
    /// What a `var` place holds, which is known to have this expression's type.
    Narrow(Box<Expr>),
    /// A box, a handle's object or a `var`, as an object of this expression's type. It raises if that holds another.
    Downcast(Box<Expr>),
    /// The object that the innermost [`ExprKind::Build`] is building.
    Unfinished,

    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// The operands are evaluated in order, and then exchanged.
    Reversed(Binary, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// `methods` is the table of the classes that define the operator.
    DynamicBinary {
        operator: BinaryOperator,
        left: Box<Expr>,
        right: Box<Expr>,
        methods: DispatchId,
    },
    DynamicUnary {
        operator: UnaryOperator,
        operand: Box<Expr>,
        methods: DispatchId,
    },

    Assign(Box<Expr>, Box<Expr>),
    Update(Box<Update>),
    /// The last expression, with a local that is set or bound first.
    With(LocalId, Box<Expr>, Box<Expr>),
    /// The span is that of the called name.
    Call(Callee, Vec<Expr>, Span),
    Builtin(Builtin, Vec<Expr>),
    /// An object from its base and its own fields.
    Build {
        base: Option<Box<Expr>>,
        fields: Vec<Expr>,
    },
    /// A box, a handle or a function value around a new object.
    Allocate(Box<Expr>),
    /// An instance of a lambda's class. Each capture is a local, taken by value or by reference.
    Lambda(Vec<(LocalId, Passing)>),
    /// A value with the same bits, such as a box or handle as one of its base.
    Retype(Box<Expr>),
    /// A `var` that holds the value.
    Wrap(Box<Expr>),
    /// A conversion that is checked at run time.
    Convert(Box<Expr>),
    Parallel(Box<Parallel>),
}

/// A compound assignment: the target's indexes, then the operand, then `action` with `place` bound to the target.
#[derive(Clone)]
pub struct Update {
    pub target: Expr,
    pub operand: Option<(LocalId, Expr)>,
    pub place: LocalId,
    pub action: Expr,
    /// The expression's value is the target's from before the action.
    pub gives_old: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Function(FuncId),
    Dispatch(DispatchId),
    Host(HostId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// `file, offset` of a top-level statement.
    IsPending,
    /// `global`, by its number: whether its declaration is to run now.
    IsDue,
    /// `type, table`: whether the table of that number has a function for the type.
    Responds,
    Length,
    /// `index, first, length, name`: the index, if it lies in that row of the named array. Raises otherwise.
    InRow,
    /// `value, otherwise`: an int, or another if working it out raises.
    Attempt,
    Fill,
    Push,
    Insert,
    Pop,
    Remove,
    Truncate,
    Reserve,
    Clear,
    Contains,
    Erase,
    /// `map, cursor`: the first entry from the cursor on, and an entry's key and value. The entry must be there.
    NextEntry,
    EntryKey,
    EntryValue,
    Append,
    Swap,
    /// Moves out of a place that nothing will read again.
    Take,
    Equal,
    Order,
    EightBytes,
    /// A handle's word, a `var`'s type or an optional's flag: 0 if it is null.
    Identity,
    /// The type of what a `var` holds, seen through boxes and handles.
    HeldType,
    /// The same for a `const var&`, if that keeps its value. Where it may see later writes instead, because it is an
    /// alias or holds a handle, this is some other type.
    SteadyType,
    /// A handle as one of a derived class, or null.
    Downcast,
    /// `type, class`: whether the first id is of the object type with the second, or of one that derives from that.
    Derives,
    /// Whether a type is a handle's.
    IsHandle,
    /// The handle to an object. If `new` has not made that, the second argument says to raise, or to give null.
    OwnHandle,
    Downgrade,
    Lock,
    Expired,
    Truth,
    Yielded,
    Done,
    Fail,
}

impl Builtin {
    /// How many of its first arguments it writes.
    pub fn written(self) -> usize {
        use Builtin::*;
        match self {
            Swap => 2,
            Push | Insert | Pop | Remove | Truncate | Reserve | Clear | Erase | Append | Take => 1,
            _ => 0,
        }
    }
}

#[derive(Clone)]
pub enum Stmt {
    Expr(Expr),
    Let(LocalId, Expr),
    Define(GlobalId, Expr),
    /// A constructor's first act: an [`ExprKind::Build`] of `this`, or a call of the constructor that it delegates to.
    Construct(Expr),
    Block(Vec<Stmt>),
    If(Vec<(Expr, Vec<Stmt>)>, Vec<Stmt>),
    Loop(Box<Loop>),
    Each(Box<Each>),
    /// Each case has its labels, and `default` says which case that is.
    Switch {
        subject: Expr,
        cases: Vec<(Vec<i64>, Vec<Stmt>)>,
        default: Option<usize>,
    },
    Break(Span),
    Continue(Span),
    /// In a parallel body, this ends the element. A transform's body gives its result with it.
    Return(Option<Expr>, Span),
    Yield(Option<Expr>, Span),
    Throw(Expr, Span),
    Try {
        body: Vec<Stmt>,
        caught: LocalId,
        handler: Vec<Stmt>,
    },
}

impl Stmt {
    pub fn returning(value: Expr) -> Self {
        let span = value.span;
        Self::Return(Some(value), span)
    }
}

#[derive(Clone)]
pub struct Loop {
    pub condition: Option<Expr>,
    pub tests_first: bool,
    pub body: Vec<Stmt>,
    pub steps: Vec<Expr>,
    /// A C `for`'s own variables, of which each round has its own.
    pub counters: Vec<LocalId>,
    pub span: Span,
}

/// A loop over an array, a string or a map, with `element` and `key` bound to each entry in turn.
#[derive(Clone)]
pub struct Each {
    pub range: Expr,
    pub element: LocalId,
    pub key: Option<LocalId>,
    /// The element is each part of an array in turn, as in [`Walk::Parts`].
    pub cut: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone)]
pub struct Parallel {
    pub name: String,
    pub form: Form,
    pub space: Space,
    pub body: Vec<Stmt>,
    /// The locals from this one on are the body's own.
    pub first_local: LocalId,
    /// These two are filled in by `ownership`, after checking.
    pub outputs: Vec<Output>,
    /// The ints that are worked out once, on entry, each with the body's local for it.
    pub on_entry: Vec<(LocalId, Expr)>,
}

/// An array of which each element owns a share, as [`crate::region::Output`] describes.
#[derive(Clone)]
pub struct Output {
    pub array: Expr,
    /// The body's way to the array, for the accesses that stay in the share.
    pub local: LocalId,
    pub variable: LocalId,
    pub order: Option<Expr>,
    pub shape: Shape,
    /// Where its stride, start and length stand among the ints of the entry.
    pub layout: Option<usize>,
    pub windows: Vec<Window>,
}

/// Slots of an output that every element reads, through a local of their own.
#[derive(Clone)]
pub struct Window {
    pub local: LocalId,
    /// Where its start and length stand among the ints of the entry.
    pub bounds: usize,
}

#[derive(Clone)]
pub enum Form {
    For,
    /// The weights of the transform that comes next, whose refusal goes before them.
    Weights,
    Transform,
    Reduce {
        accumulator: LocalId,
        init: Expr,
    },
}

#[derive(Clone)]
pub enum Space {
    Counted { variable: LocalId, bounds: Box<[Expr; 3]>, is_upward: bool, is_inclusive: bool, subtracts: bool },
    Arrays(Vec<Range>),
}

#[derive(Clone)]
pub struct Range {
    pub array: Expr,
    pub walk: Walk,
    /// The reference that is bound to each element.
    pub element: LocalId,
    /// The variable that the script declared: `element`, or a copy of it.
    pub variable: LocalId,
}

/// What the elements of a parallel statement's range are.
#[derive(Clone)]
pub enum Walk {
    Elements,
    /// Parts of the array, lent in place. They are cut by an int, which is their length, or by an array of offsets.
    Parts(Expr),
    /// The values of a map, with this local bound to each key.
    Entries(LocalId),
    /// The ints of `range(from, to, step)`. The array holds those three.
    Ints,
}

impl Checked {
    /// The class and the captures of the lambda whose body a function is.
    pub fn lambda_of(&self, function: &Function) -> Option<(ClassId, &Lambda)> {
        let class = self.types.class_of(function.locals[*function.parameters.first()?].ty)?;
        Some((class, self.lambdas.get(&class)?))
    }

    /// Whether a place lies in a `const` field. That does not reach through a handle.
    pub fn has_const_field(&self, place: &Expr) -> bool {
        let is_const_field = |step: &Expr| match &step.kind {
            ExprKind::Field(object, index) => {
                self.types.class_of(object.ty).is_some_and(|class| self.types.classes[class].fields[*index].is_const)
            }
            _ => false,
        };
        place.path().take_while(|step| !matches!(step.kind, ExprKind::Deref(_))).any(is_const_field)
    }

    pub fn returns_reference(&self, callee: Callee) -> bool {
        match callee {
            Callee::Function(function) => self.functions[function].returns_reference,
            Callee::Dispatch(table) => self.dispatches[table].returns_reference,
            Callee::Host(_) => false,
        }
    }

    /// The script's functions that a call can reach.
    pub fn targets(&self, callee: Callee) -> impl Iterator<Item = FuncId> {
        let (direct, listed) = match callee {
            Callee::Function(function) => (Some(function), &[][..]),
            Callee::Dispatch(table) => (None, &self.dispatches[table].targets[..]),
            Callee::Host(_) => (None, &[][..]),
        };
        direct.into_iter().chain(listed.iter().map(|target| target.1))
    }

    /// What any of those does with one of its parameters.
    pub fn parameter_use(&self, callee: Callee, index: usize) -> ParameterUse {
        match callee {
            Callee::Function(function) => {
                let function = &self.functions[function];
                let Local { is_written, is_returned, .. } = function.locals[function.parameters[index]];
                ParameterUse { is_written, is_returned }
            }
            Callee::Dispatch(table) => self.dispatches[table].uses.get(index).copied().unwrap_or_default(),
            Callee::Host(_) => ParameterUse::default(),
        }
    }

    /// Sums up the targets of each table, so that no call has to go through them all.
    pub fn gather_parameter_uses(&mut self) {
        for table in self.dispatches.iter_mut() {
            table.uses = vec![ParameterUse::default(); table.parameters.len()];
            for function in table.targets.iter().map(|target| &self.functions[target.1]) {
                for (any, &parameter) in table.uses.iter_mut().zip(&function.parameters) {
                    any.is_written |= function.locals[parameter].is_written;
                    any.is_returned |= function.locals[parameter].is_returned;
                }
            }
        }
    }

    /// Whether the expression names a place, which may lie in a temporary.
    pub fn is_place(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Unfinished => true,
            ExprKind::Call(callee, ..) => self.returns_reference(callee),
            _ => expr.parent().is_some(),
        }
    }

    /// Whether the place's own type is only known at run time.
    pub fn is_wide(&self, expr: &Expr, locals: &Table<LocalId, Local>) -> bool {
        match expr.kind {
            ExprKind::Local(local) => locals[local].is_wide,
            ExprKind::Whole(_) | ExprKind::DynamicIndex(..) | ExprKind::DynamicField(..) => true,
            ExprKind::Call(callee, ..) => self.returns_reference(callee) && self.types.binds_wide(expr.ty),
            _ => false,
        }
    }
}

impl Expr {
    pub fn new(kind: ExprKind, ty: TypeId, span: Span) -> Self {
        Self { kind, ty, span }
    }

    pub fn constant(word: u64, ty: TypeId, span: Span) -> Self {
        Self::new(ExprKind::Constant(word), ty, span)
    }

    pub fn text(text: impl Into<Vec<u8>>, span: Span) -> Self {
        Self::new(ExprKind::Text(text.into()), TypeId::STRING, span)
    }

    pub fn builtin(builtin: Builtin, arguments: Vec<Expr>, ty: TypeId, span: Span) -> Self {
        Self::new(ExprKind::Builtin(builtin, arguments), ty, span)
    }

    pub fn conditional(condition: Expr, then: Expr, otherwise: Expr, span: Span) -> Self {
        let ty = then.ty;
        Self::new(ExprKind::Conditional(Box::new(condition), Box::new(then), Box::new(otherwise)), ty, span)
    }

    /// An object that has no base.
    pub fn build(fields: Vec<Expr>, ty: TypeId, span: Span) -> Self {
        Self::new(ExprKind::Build { base: None, fields }, ty, span)
    }

    /// It does nothing, and gives nothing.
    pub fn nothing(span: Span) -> Self {
        Self::constant(0, TypeId::VOID, span)
    }

    /// A node of the given type around this one.
    #[must_use]
    pub fn wrap(self, kind: impl FnOnce(Box<Expr>) -> ExprKind, ty: TypeId) -> Self {
        let span = self.span;
        Self::new(kind(Box::new(self)), ty, span)
    }

    pub fn as_constant(&self) -> Option<u64> {
        match self.kind {
            ExprKind::Constant(word) => Some(word),
            _ => None,
        }
    }

    /// If this is a step into another place or value, that one.
    pub fn parent(&self) -> Option<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Field(base, _) | Element(base, _) | Entry { map: base, .. } | Deref(base) | Open(base) => Some(base),
            Whole(base) | DynamicIndex(base, _) | DynamicField(base, _) | Narrow(base) | Downcast(base) => Some(base),
            _ => None,
        }
    }

    /// The same, with the index or the key of the step.
    pub fn parent_mut(&mut self) -> Option<(&mut Expr, Option<&mut Expr>)> {
        use ExprKind::*;
        match &mut self.kind {
            Element(base, key) | Entry { map: base, key, .. } | DynamicIndex(base, key) => Some((base, Some(key))),
            Field(base, _)
            | Deref(base)
            | Open(base)
            | Whole(base)
            | DynamicField(base, _)
            | Narrow(base)
            | Downcast(base) => Some((base, None)),
            _ => None,
        }
    }

    /// This place, the one that it lies in, and so on to the root.
    pub fn path(&self) -> impl Iterator<Item = &Expr> {
        std::iter::successors(Some(self), |expr| expr.parent())
    }

    pub fn root(&self) -> &Expr {
        self.path().last().unwrap_or(self)
    }

    pub fn root_mut(&mut self) -> &mut Expr {
        let mut place = self;
        while place.parent().is_some() {
            place = place.parent_mut().expect("it has a parent").0;
        }
        place
    }

    /// The root, or the last handle's object on the way: what a write to this place changes.
    pub fn owner(&self) -> &Expr {
        self.path().find(|step| matches!(step.kind, ExprKind::Deref(_))).unwrap_or_else(|| self.root())
    }
}

impl Types {
    /// Whether a `T&` parameter or result of this type can stand for a place of another type.
    pub fn binds_wide(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Var | Type::Boxed(_))
    }
}
