//! Syntax in, typed tree out: names, types, overloads, conversions and generics.
//!
//! Declarations are entered first and worked out on demand, so anything may be used before it is declared. Each use of
//! a generic is checked as if written by hand. After a mistake, checking goes on with the unknown type, about which
//! nothing more is said.
//!
//! Some functions are checked only to see whether they can exist, such as a method for each type that a `var` might
//! hold. So a mistake belongs to its function, and is reported only if the script really reaches that function.
//! No diagnostic is ever taken back, and whatever uses a cached function or class records that it needs it.

mod bodies;
mod calls;
mod copies;
mod declarations;
mod dropped;
mod escapes;
mod finish;
mod identity;
mod implications;
mod unused;
mod warnings;
mod writes;

use hashbrown::{HashMap, HashSet};

use self::bodies::frame::Frame;
use self::bodies::lambdas::Callable;
use self::calls::tables::Tables;
use self::declarations::classes::{ClassState, Template, TemplateId};
use self::declarations::declare::{Variable, VariableId};
use self::declarations::functions::{Declared, DeclaredId, Instance};
use self::declarations::names::{Scope, ScopeId};
use self::dropped::DroppedCall;
use crate::diagnostic::Diagnostic;
use crate::id::Table;
use crate::interface::Interface;
use crate::ir::FuncId;
use crate::source::{Sources, Span};
use crate::syntax::Unit;
use crate::typed::{Checked, Expr};
use crate::types::{ClassId, TypeId};

/// Checks a whole program. The tree is of use only if none of the diagnostics is an error.
pub fn check(unit: &Unit, interface: &Interface, sources: &Sources) -> (Checked, Vec<Diagnostic>) {
    let mut checker = Checker {
        interface,
        sources,
        out: Checked::default(),
        diagnostics: Vec::new(),
        scopes: Table::default(),
        variables: Table::default(),
        templates: Table::default(),
        classes: Table::default(),
        class_instances: HashMap::new(),
        base_names: HashSet::new(),
        declared: Table::default(),
        instances: Table::default(),
        function_instances: HashMap::new(),
        generic_instances: 0,
        callables: HashMap::new(),
        map_keys: Vec::new(),
        identities: Vec::new(),
        steps_in_place: Vec::new(),
        inexact_divisions: HashSet::new(),
        copying_casts: HashSet::new(),
        dropped_calls: Vec::new(),
        tables: Tables::default(),
        frame: Frame::default(),
        nesting: 0,
        is_converting: false,
        is_checking_unused: false,
    };
    checker.declare_program(unit);
    checker.note_host_values();
    checker.check_top_level(&unit.items);
    checker.finish()
}

struct Checker<'a> {
    interface: &'a Interface,
    sources: &'a Sources,
    out: Checked,
    /// Each with the function that it was found in. Those of declarations belong to the top level.
    diagnostics: Vec<(FuncId, Diagnostic)>,
    scopes: Table<ScopeId, Scope>,
    variables: Table<VariableId, Variable<'a>>,
    templates: Table<TemplateId, Template<'a>>,
    classes: Table<ClassId, ClassState<'a>>,
    class_instances: HashMap<(TemplateId, Vec<TypeId>), ClassId>,
    /// The names that some class derives from.
    base_names: HashSet<&'a str>,
    declared: Table<DeclaredId, Declared<'a>>,
    instances: Table<FuncId, Instance>,
    function_instances: HashMap<(DeclaredId, Vec<TypeId>), FuncId>,
    generic_instances: usize,
    callables: HashMap<ClassId, Callable>,
    /// The key types of maps, which are judged once every class is complete.
    map_keys: Vec<(TypeId, Span, FuncId)>,
    /// Each reduction's constant `init`, the function that holds it, and the class of its `combine`.
    identities: Vec<(FuncId, Expr, ClassId)>,
    /// The steps of folds that take a `T&` and give a value too: who uses each and where, its function and that parameter.
    steps_in_place: Vec<(FuncId, Span, FuncId, usize)>,
    /// The divisions of constant ints that dropped a fraction.
    inexact_divisions: HashSet<Span>,
    /// The casts that make a copy of a place.
    copying_casts: HashSet<Span>,
    dropped_calls: Vec<DroppedCall>,
    tables: Tables,
    /// The function whose body is being checked.
    frame: Frame,
    /// How many bodies wait for the one being checked.
    nesting: usize,
    /// A converting constructor's argument is being matched, which may not use another.
    is_converting: bool,
    /// The program is complete, and the code that it does not need is being checked.
    is_checking_unused: bool,
}

impl Checker<'_> {
    /// Records a diagnostic, and gives an expression to go on with.
    fn report(&mut self, diagnostic: Diagnostic) -> Expr {
        let span = diagnostic.span;
        self.diagnostics.push((self.frame.id, diagnostic));
        unknown(span)
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Expr {
        self.report(Diagnostic::error(span, message))
    }

    fn error_with_hint(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Expr {
        self.report(Diagnostic::error(span, message).hint(hint))
    }

    /// Works out part of a declaration. Its mistakes belong to `owner`, whoever happens to ask first.
    fn on_behalf_of<T>(&mut self, owner: FuncId, check: impl FnOnce(&mut Self) -> T) -> T {
        let asker = std::mem::replace(&mut self.frame.id, owner);
        let result = check(self);
        self.frame.id = asker;
        result
    }

    fn type_name(&self, ty: TypeId) -> String {
        self.out.types.name(ty)
    }

    /// A short quotation of the source, for messages.
    fn quote(&self, span: Span) -> String {
        const LONGEST: usize = 40;
        let text = self.sources.text(span);
        let line: String = text.chars().take_while(|&character| character != '\n').take(LONGEST).collect();
        if line.len() < text.len() { format!("'{line}...'") } else { format!("'{line}'") }
    }
}

fn unknown(span: Span) -> Expr {
    Expr::constant(0, TypeId::UNKNOWN, span)
}

fn any_unknown<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> bool {
    exprs.into_iter().any(|expr| expr.ty == TypeId::UNKNOWN)
}

/// `count` and the noun, in the right number.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
