//! Scopes in, typed tree out: types, overloads, conversions and generics.
//!
//! Declarations are worked out on demand, so anything may be used before it is declared. Each use of a generic is
//! checked as if written by hand. After a mistake, checking goes on with the unknown type, about which nothing more
//! is said. `findings` says whose mistake it is, and whether it is reported.

mod bodies;
mod calls;
mod declarations;
mod findings;
mod finish;
mod inference;
mod record;
mod unused;

use hashbrown::HashMap;

use self::bodies::frame::Frame;
use self::bodies::lambdas::Callable;
use self::calls::overload_index::OverloadCache;
use self::calls::tables::Tables;
use self::declarations::classes::Classes;
use self::declarations::functions::Instances;
use self::declarations::globals::Meanings;
use self::findings::Findings;
use crate::diagnostic::Diagnostic;
use crate::index::Index;
use crate::interface::Interface;
use crate::options::Options;
use crate::resolve::{Names, SCRIPT};
use crate::source::{Sources, Span};
use crate::typed::{Checked, Expr, Purpose};
use crate::types::{ClassId, TypeId};

pub use self::record::Recorder;

pub struct Outcome {
    /// It is fit to lower only if none of the diagnostics is an error.
    pub program: Checked,
    pub diagnostics: Vec<Diagnostic>,
    /// What the recorder has gathered, if there was one.
    pub index: Option<Index>,
}

/// Checks a whole program.
pub fn check<'a>(names: Names<'a>, sources: &'a Sources, options: Options, recorder: Option<Recorder>) -> Outcome {
    let mut checker = Checker {
        interface: names.library.interface(),
        sources,
        options,
        names,
        out: Checked::default(),
        classes: Classes::default(),
        instances: Instances::default(),
        meanings: Meanings::default(),
        callables: HashMap::new(),
        overloads: OverloadCache::default(),
        tables: Tables::default(),
        frame: Frame::default(),
        findings: Findings::default(),
        recorder,
        is_checking_unused: false,
    };
    checker.out.main = checker.new_function("top level".into(), Span::default(), Purpose::Function, Span::default());
    checker.frame = Frame::new(checker.out.main, SCRIPT, None);
    checker.declare_opaque_classes();
    checker.find_bases();
    checker.note_host_values();
    checker.check_top_level();
    checker.finish()
}

struct Checker<'a> {
    interface: &'a Interface,
    sources: &'a Sources,
    options: Options,
    names: Names<'a>,
    out: Checked,
    // What has been worked out about the declarations. None of it depends on who asked first.
    classes: Classes<'a>,
    instances: Instances,
    meanings: Meanings,
    callables: HashMap<ClassId, Callable>,
    overloads: OverloadCache,
    tables: Tables,
    /// The function whose body is being checked.
    frame: Frame,
    findings: Findings,
    recorder: Option<Recorder>,
    /// The program is complete, and the code that it does not need is being checked.
    is_checking_unused: bool,
}

impl Checker<'_> {
    fn type_name(&self, ty: TypeId) -> String {
        self.out.types.name(ty)
    }

    fn quote(&self, span: Span) -> String {
        self.sources.quote(span)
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
