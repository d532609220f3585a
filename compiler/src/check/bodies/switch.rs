//! `switch`. Whatever its subject is, it comes down to a choice by an int.

use hashbrown::HashMap;

use super::frame::Enclosing;
use super::patterns::is_in_local;
use crate::arith::Binary;
use crate::check::declarations::lookup::Wanted;
use crate::check::{Checker, counted, unknown};
use crate::diagnostic::Code;
use crate::resolve::Symbol;
use crate::source::Span;
use crate::syntax::ast::{self, CaseLabel, Name};
use crate::syntax::spelling::listed;
use crate::typed::{Builtin, Expr, ExprKind, Stmt};
use crate::types::{ClassId, Passing, Payload, Type, TypeId};

struct Label<'a> {
    /// A constant. For a member of an enum with payloads, that is its tag.
    value: Expr,
    /// The number of the case that it leads to.
    case: usize,
    /// The names that it gives to the payload. If the label has a mistake, nothing is known of their parts.
    names: Vec<(&'a Name, Option<Payload>)>,
}

impl<'a> Checker<'a> {
    pub fn switch(&mut self, subject: &'a ast::Expr, cases: &'a [ast::Case]) -> Stmt {
        let mut subject = self.value(subject);
        let (labels, mut default) = self.labels(&mut subject, cases);
        let has_payloads = self.out.types.members(subject.ty).is_some();
        let is_plain = matches!(
            self.out.types[subject.ty],
            Type::Int | Type::Uint64 | Type::Char | Type::String | Type::Enum(_) | Type::Unknown
        );
        if !has_payloads && !is_plain {
            let message =
                format!("a switch works on an int, a char, a string or an enum, not on {}", self.describe(&subject));
            subject = self.error(Code::InvalidSwitch, subject.span, message);
        }
        self.report_repeated_labels(&labels);
        // No value of an enum is outside its members, so a switch that names them all always takes a case.
        if default.is_none() && self.always_takes_a_case(&subject, &labels) {
            default = cases.len().checked_sub(1);
        }
        let mut before = Vec::new();
        if has_payloads {
            subject = self.held_subject(subject, &mut before);
        }
        let by_case =
            labels.chunk_by(|one, next| one.case == next.case).map(|own| (own[0].case, own)).collect::<HashMap<_, _>>();
        let case = |(index, case): (usize, &'a ast::Case)| {
            let own = by_case.get(&index).copied().unwrap_or_default();
            let numbers = match subject.ty {
                TypeId::STRING => vec![index as i64],
                _ => own.iter().filter_map(|label| label.value.as_constant()).map(u64::cast_signed).collect(),
            };
            (numbers, self.case_body(&subject, own, case))
        };
        let cases = cases.iter().enumerate().map(case).collect();
        let subject = match subject.ty {
            TypeId::STRING => self.with(subject, |_, text| case_number(&text, &labels)),
            _ if has_payloads => self.tag_of(subject),
            _ => subject,
        };
        let switch = Stmt::Switch { subject, cases, default };
        if before.is_empty() { switch } else { Stmt::Block(before.into_iter().chain([switch]).collect()) }
    }

    /// The labels, and the case that has the `default`. A `var` is converted to the type of the first label.
    fn labels(&mut self, subject: &mut Expr, cases: &'a [ast::Case]) -> (Vec<Label<'a>>, Option<usize>) {
        let (mut labels, mut default) = (Vec::new(), None);
        for (case, written) in cases.iter().enumerate() {
            for label in &written.labels {
                match label {
                    CaseLabel::Default(span) if default.replace(case).is_some() => {
                        self.error(Code::InvalidSwitch, *span, "a switch has only one default");
                    }
                    CaseLabel::Default(_) => {}
                    CaseLabel::Value(label) => labels.push(self.label(subject, label, case)),
                }
            }
        }
        (labels, default)
    }

    fn label(&mut self, subject: &mut Expr, written: &'a ast::Expr, case: usize) -> Label<'a> {
        let span = written.span;
        let (path, names) = match (&written.kind, written.as_member_pattern()) {
            (ast::ExprKind::Path(path), _) => (Some(path), None),
            (_, pattern) => pattern.unzip(),
        };
        let find = |checker: &mut Self| checker.resolve_path(checker.frame.scope, path?, Wanted::Anything);
        let (value, payload) = match self.trial(find).0 {
            Some(Symbol::Member(class, tag)) => {
                find(self);
                self.member_label(subject, (class, tag), names.as_ref().map(Vec::len), span)
            }
            // The member is unknown, or it depends on a type parameter.
            None if names.is_some() => {
                find(self);
                (unknown(span), Vec::new())
            }
            _ => return Label { value: self.constant_label(subject, written), case, names: Vec::new() },
        };
        let mut payload = payload.into_iter();
        let mut names: Vec<_> = names.into_iter().flatten().map(|name| (name, payload.next())).collect();
        names.retain(|(name, _)| !name.is_placeholder());
        for (name, part) in &names {
            self.warn_if_read_as_test(name, part.as_ref());
        }
        Label { value, case, names }
    }

    /// In `case Input::press(up)`, `up` is a new name, even if it is also a constant or a member of the part's enum.
    fn warn_if_read_as_test(&mut self, name: &Name, part: Option<&Payload>) {
        let is_member = part.is_some_and(|part| match self.out.types[part.ty] {
            Type::Enum(id) => self.out.types.enums[id].members.iter().any(|member| member.0 == name.text),
            _ => self.out.types.members(part.ty).is_some_and(|all| all.iter().any(|member| member.name == name.text)),
        });
        let is_constant = match self.frame.find(&name.text) {
            Some(local) => self.frame.constants.contains_key(&local),
            None => matches!(self.lookup(self.frame.scope, &name.text, Wanted::Anything).map(|entry| entry.symbol),
                Some(Symbol::Variable(id)) if self.names.variables[id].ty.is_const),
        };
        if is_member || is_constant {
            let message = format!("'{name}' names a part of the payload here, so this case takes any value of that");
            let hint = "give the part another name, and test it in the body";
            self.report(Code::InvalidSwitch.warning(name.span, message).hint(hint));
        }
    }

    /// `count` is the number of names in its parentheses, if it has those.
    fn member_label(
        &mut self,
        subject: &mut Expr,
        (class, tag): (ClassId, usize),
        count: Option<usize>,
        span: Span,
    ) -> (Expr, Vec<Payload>) {
        let (member, ty) = (self.members_of(class)[tag].clone(), self.out.types.classes[class].object);
        if subject.ty == TypeId::VAR {
            *subject = self.convert(subject.clone(), ty);
        }
        let message = match count {
            _ if subject.ty == TypeId::UNKNOWN => return (unknown(span), Vec::new()),
            _ if subject.ty != ty => {
                format!("this label is {}, but the switch is on {}", self.type_name(ty), self.describe(subject))
            }
            Some(count) if count != member.payload.len() => {
                format!("the payload of '{}' has {}, not {count}", member.name, counted(member.payload.len(), "part"))
            }
            _ => return (Expr::constant(tag as u64, TypeId::INT, span), member.payload),
        };
        (self.error(Code::InvalidSwitch, span, message), Vec::new())
    }

    fn constant_label(&mut self, subject: &mut Expr, written: &'a ast::Expr) -> Expr {
        let value = self.value(written);
        if subject.ty == TypeId::VAR {
            *subject = self.convert(subject.clone(), value.ty);
        }
        let label = match (&value.kind, subject.ty) {
            (&ExprKind::Constant(byte), TypeId::STRING) if value.ty == TypeId::CHAR => {
                Expr::text([byte as u8], value.span)
            }
            (_, ty) => self.convert(value, ty),
        };
        let hint = match self.out.types.members(label.ty) {
            Some(_) => "name each part of the payload, or write _, and test the parts in the body",
            None => "write a literal, an enum member or a const",
        };
        self.as_known(&label).unwrap_or_else(|| match label.ty {
            TypeId::UNKNOWN => unknown(label.span),
            _ => self.error_with_hint(Code::NotConstant, label.span, "a label must be a constant", hint),
        })
    }

    fn report_repeated_labels(&mut self, labels: &[Label<'_>]) {
        let mut seen = HashMap::new();
        for label in labels.iter().map(|label| &label.value).filter(|label| label.ty != TypeId::UNKNOWN) {
            let text = if let ExprKind::Text(text) = &label.kind { text.as_slice() } else { &[] };
            if let Some(first) = seen.insert((label.as_constant(), text), label.span) {
                self.report(Code::InvalidSwitch.error(label.span, "this label stands twice").note(first, "first here"));
            }
        }
    }

    /// For a switch with no `default`. Reports the members of an enum that it misses.
    fn always_takes_a_case(&mut self, subject: &Expr, labels: &[Label<'_>]) -> bool {
        let members: Vec<(String, i64)> = match self.out.types[subject.ty] {
            Type::Enum(id) => self.out.types.enums[id].members.clone(),
            Type::Object(class) => self.members_of(class).iter().map(|member| member.name.clone()).zip(0..).collect(),
            _ => return subject.ty == TypeId::UNKNOWN,
        };
        let named: hashbrown::HashSet<_> = labels.iter().filter_map(|label| label.value.as_constant()).collect();
        let missed: Vec<_> = members.iter().filter(|member| !named.contains(&member.1.cast_unsigned())).collect();
        if missed.is_empty() || labels.iter().any(|label| label.value.ty == TypeId::UNKNOWN) {
            return true;
        }
        const HINT: &str = "add a case for each, or a default";
        let missed = listed(missed.iter().map(|member| format!("'{}'", member.0)));
        let message = format!("this switch on {} misses {missed}", self.describe(subject));
        let is_plain = self.out.types.is_scalar(subject.ty);
        if is_plain {
            self.warn(Code::MissedMember, subject.span, &message, HINT);
        } else {
            self.error_with_hint(Code::MissedMember, subject.span, message, HINT);
        }
        !is_plain
    }

    /// The subject as a place that each case can copy its payload from.
    fn held_subject(&mut self, subject: Expr, before: &mut Vec<Stmt>) -> Expr {
        if is_in_local(&subject) {
            return subject;
        }
        let (span, is_place) = (subject.span, self.out.is_place(&subject));
        let id = self.frame.hidden(subject.ty, if is_place { Passing::ConstReference } else { Passing::Value }, span);
        let local = &mut self.frame.locals[id];
        (local.name, local.stands_for_copy) = (self.sources.text(span).to_owned(), is_place);
        before.push(Stmt::Let(id, subject));
        self.frame.read(id, span)
    }

    fn case_body(&mut self, subject: &Expr, labels: &[Label<'a>], case: &'a ast::Case) -> Vec<Stmt> {
        self.inside(Enclosing::Switch, |checker| {
            let mut body = Vec::new();
            for (at, label) in labels.iter().enumerate() {
                let is_new = |name: &Name| labels[..at].iter().all(|earlier| earlier.part_named(name).is_none());
                for (name, _) in label.names.iter().filter(|(name, _)| is_new(name)) {
                    let value = checker.bound_part(subject, name, labels, case);
                    let local = checker.frame.hidden(value.ty, Passing::Value, name.span);
                    checker.name_local(local, name);
                    for (again, _) in labels[at + 1..].iter().filter_map(|later| later.part_named(name)) {
                        checker.record_local(again, local);
                    }
                    body.push(Stmt::Let(local, value));
                }
            }
            body.extend(checker.block(&case.body));
            body
        })
    }

    /// What a name stands for. Labels that share a body must all bind it, to parts of one type.
    fn bound_part(&mut self, subject: &Expr, name: &Name, labels: &[Label<'a>], case: &ast::Case) -> Expr {
        let span = name.span;
        let parts: Vec<_> = labels.iter().filter_map(|label| Some((label, &label.part_named(name)?.1))).collect();
        if parts.len() < case.labels.len() {
            let message = format!("'{name}' is not bound by every label of this case");
            return self.error_with_hint(
                Code::InvalidSwitch,
                span,
                message,
                "write _, or give this label a body of its own",
            );
        }
        let mut value: Option<Expr> = None;
        for (label, part) in parts {
            let (Some(part), false) = (part, subject.ty == TypeId::UNKNOWN) else { return unknown(span) };
            let own = self.payload(Expr { span, ..subject.clone() }, part.field, part.ty);
            let own = self.settle(own);
            value = Some(match value {
                None => own,
                Some(other) if other.ty != own.ty => {
                    let (one, another) = (self.describe(&other), self.describe(&own));
                    let message = format!("'{name}' is {one} for one label of this case, and {another} for another");
                    return self.error(Code::InvalidSwitch, span, message);
                }
                Some(other) => {
                    let tag = self.tag_of(subject.clone());
                    Expr::conditional(
                        self.binary(Binary::Equal, tag, label.value.clone(), TypeId::BOOL),
                        own,
                        other,
                        span,
                    )
                }
            });
        }
        value.unwrap_or_else(|| unknown(span))
    }
}

impl<'a> Label<'a> {
    fn part_named(&self, name: &Name) -> Option<&(&'a Name, Option<Payload>)> {
        self.names.iter().find(|(own, _)| own.text == name.text)
    }
}

/// The number of the case whose label equals the text, or -1. Halving the labels keeps the tree shallow.
fn case_number(text: &Expr, labels: &[Label<'_>]) -> Expr {
    let span = text.span;
    let number = |number: i64| Expr::constant(number as u64, TypeId::INT, span);
    match labels {
        [] => number(-1),
        [label] => {
            let is_equal = Expr::builtin(Builtin::Equal, vec![text.clone(), label.value.clone()], TypeId::BOOL, span);
            Expr::conditional(is_equal, number(label.case as i64), number(-1), span)
        }
        _ => {
            let (first, second) = labels.split_at(labels.len() / 2);
            let [first, second] = [first, second].map(|half| Box::new(case_number(text, half)));
            Expr::new(ExprKind::Binary(Binary::Max, first, second), TypeId::INT, span)
        }
    }
}
