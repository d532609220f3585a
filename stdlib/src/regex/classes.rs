//! Tries a pattern's character classes one by one, before the whole pattern is compiled.
//!
//! Compiling cannot be interrupted, and a few bytes such as `\W` or `(?i)\p{Any}` take kilobytes or milliseconds. The
//! trial looks at the script's limits after each class, so the compiling that follows takes no more than was allowed.

use abreast_vm::host::{Call, Fallible};
use regex_syntax::ast::{self, Ast, ClassSetItem, Flag, Visitor};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{Class, HirKind};

/// A pattern this short has too few classes to matter.
const SHORT: usize = 64;

/// Fails if the classes come to more than `most_bytes`. A mistake in the pattern is left for the compiler to report.
pub fn try_each(call: &Call<'_>, pattern: &str, most_bytes: usize) -> Fallible {
    if pattern.len() <= SHORT {
        return Ok(());
    }
    let Ok(tree) = ast::parse::Parser::new().parse(pattern) else { return Ok(()) };
    ast::visit(&tree, Trial { call, pattern, may_ignore_case: false, bytes: 0, most_bytes })
}

struct Trial<'t> {
    call: &'t Call<'t>,
    pattern: &'t str,
    may_ignore_case: bool,
    bytes: usize,
    most_bytes: usize,
}

impl Trial<'_> {
    /// Gives the bytes of its ranges.
    fn translate(&self, class: &Ast) -> Fallible<usize> {
        let mut translator = TranslatorBuilder::new().utf8(false).case_insensitive(self.may_ignore_case).build();
        let translated = translator.translate(self.pattern, class);
        self.call.poll()?;
        Ok(match translated.as_ref().map(|it| it.kind()) {
            Ok(HirKind::Class(Class::Unicode(class))) => size_of_val(class.ranges()),
            _ => 0,
        })
    }
}

impl Visitor for Trial<'_> {
    type Output = ();
    type Err = Box<dyn std::error::Error>;

    fn finish(self) -> Fallible {
        Ok(())
    }

    fn visit_pre(&mut self, tree: &Ast) -> Fallible {
        let flags = match tree {
            Ast::Flags(set) => Some(&set.flags),
            Ast::Group(group) => group.flags(),
            _ => None,
        };
        self.may_ignore_case |= flags.is_some_and(|flags| flags.flag_state(Flag::CaseInsensitive) == Some(true));
        Ok(())
    }

    fn visit_post(&mut self, tree: &Ast) -> Fallible {
        if matches!(tree, Ast::ClassUnicode(_) | Ast::ClassPerl(_) | Ast::ClassBracketed(_)) {
            self.bytes += self.translate(tree)?;
            if self.bytes > self.most_bytes {
                return Err(format!("regex: the pattern's classes take more than {} bytes", self.most_bytes).into());
            }
            self.call.expect_bytes(self.bytes as u64)?;
        }
        Ok(())
    }

    fn visit_class_set_item_post(&mut self, item: &ClassSetItem) -> Fallible {
        let class = match item {
            ClassSetItem::Unicode(class) => Ast::class_unicode(class.clone()),
            ClassSetItem::Perl(class) => Ast::class_perl(class.clone()),
            ClassSetItem::Bracketed(class) => Ast::class_bracketed((**class).clone()),
            _ => return Ok(()),
        };
        self.translate(&class).map(drop)
    }
}
