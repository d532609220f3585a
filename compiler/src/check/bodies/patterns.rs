//! Patterns, as in `auto [a, b] = e`: they take apart a tuple, the fields of an instance, or an array of their own size.
//!
//! Each name is an ordinary local or global, which is declared from its own part.

use crate::arith::Binary;
use crate::check::calls::builtins::take;
use crate::check::{Checker, counted, unknown};
use crate::diagnostic::Code;
use crate::resolve::passing_of;
use crate::source::Span;
use crate::syntax::ast::{self, Name, Pattern};
use crate::typed::{Builtin, Expr, ExprKind, LocalId, Stmt};
use crate::types::{ClassKind, PartName, Passing, Structure, Type, TypeId};

/// What a pattern asks of a value.
#[derive(Default)]
struct Parts<'a> {
    /// These raise if an array has another size, the outermost first.
    checks: Vec<Expr>,
    named: Vec<(&'a Name, Expr)>,
}

impl<'a> Checker<'a> {
    /// Declares a name for a value, or the names of a pattern for its parts. `ty` is that of each, or `None` for `auto`.
    pub fn declare_pattern(
        &mut self,
        written: &ast::Type,
        ty: Option<TypeId>,
        pattern: &'a Pattern,
        value: Expr,
        out: &mut Vec<Stmt>,
    ) {
        let named = match pattern {
            Pattern::Name(name) => vec![(name, value)],
            _ if is_in_local(&value) => self.parts_in_place(pattern, value, out),
            _ if passing_of(written) == Passing::Value => self.copied_parts(pattern, value, out),
            _ => {
                let whole = self.declare_unnamed(written, pattern.span(), value, out);
                self.parts_in_place(pattern, whole, out)
            }
        };
        out.extend(named.into_iter().map(|(name, part)| self.declare(written, ty, name, part).1));
    }

    /// Declares the names of a function's parameters, which are in `locals`. Of several `_`, the first is the one named.
    pub fn name_parameters(&mut self, written: &'a [ast::Parameter], locals: &[LocalId], out: &mut Vec<Stmt>) {
        let mut has_placeholder = false;
        for (parameter, &local) in written.iter().zip(locals) {
            let (name, span) = (&parameter.name, parameter.span);
            if let Some(pattern) = &parameter.pattern {
                let auto = ast::Type { kind: ast::TypeKind::Auto, is_const: false, is_reference: false, span };
                let whole = self.frame.read(local, name.span);
                self.declare_pattern(parameter.ty.as_ref().unwrap_or(&auto), None, pattern, whole, out);
            } else if !(has_placeholder && name.is_placeholder()) {
                has_placeholder |= name.is_placeholder();
                self.name_local(local, name);
            }
        }
    }

    fn parts_in_place(&mut self, pattern: &'a Pattern, whole: Expr, out: &mut Vec<Stmt>) -> Vec<(&'a Name, Expr)> {
        let mut parts = Parts::default();
        self.take_apart(pattern, whole, &mut parts);
        out.extend(parts.checks.into_iter().map(Stmt::Expr));
        parts.named
    }

    /// Gathers the named parts of a value in a hidden tuple, and gives what moves each out of that. So the rest of a
    /// temporary ends with the statement, and the tuple keeps nothing alive.
    pub fn copied_parts(&mut self, pattern: &'a Pattern, value: Expr, out: &mut Vec<Stmt>) -> Vec<(&'a Name, Expr)> {
        let (span, mut names) = (pattern.span(), pattern.names());
        names.retain(|name| !name.is_placeholder());
        let is_gathered = matches!(pattern, Pattern::Parts(parts, _)
            if parts.len() == names.len() && parts.iter().all(|part| matches!(part, Pattern::Name(_))))
            && self
                .tuple_parts(value.ty)
                .is_some_and(|parts| parts.len() == names.len() && !parts.iter().any(|ty| ty.is_storage()));
        let gathered =
            if is_gathered { value } else { self.with(value, |checker, whole| checker.gather(pattern, whole)) };
        let types = self.tuple_parts(gathered.ty);
        let local = self.frame.hidden(gathered.ty, Passing::Value, span);
        self.frame.locals[local].name = self.sources.text(span).to_owned();
        out.push(Stmt::Let(local, gathered));
        let Some(types) = types else { return names.into_iter().map(|name| (name, unknown(name.span))).collect() };
        let part = |(index, (name, ty)): (usize, (&'a Name, TypeId))| {
            let place = self.frame.read(local, name.span).wrap(|tuple| ExprKind::Field(tuple, index), ty);
            (name, self.moved(place))
        };
        names.into_iter().zip(types).enumerate().map(part).collect()
    }

    /// The value of a place that nothing will read again.
    pub fn moved(&mut self, place: Expr) -> Expr {
        if self.out.types.is_scalar(place.ty) || !self.has_blank_value(place.ty) {
            self.as_temporary(place)
        } else {
            take(place)
        }
    }

    fn gather(&mut self, pattern: &'a Pattern, whole: Expr) -> Expr {
        let mut parts = Parts::default();
        self.take_apart(pattern, whole, &mut parts);
        let tuple = self.tuple_from(parts.named.into_iter().map(|(_, part)| part).collect(), pattern.span());
        let tuple = self.settle(tuple);
        parts.checks.into_iter().rfold(tuple, |rest, check| self.with(check, |_, _| rest))
    }

    /// `whole` is a place that can be found any number of times.
    fn take_apart(&mut self, pattern: &'a Pattern, whole: Expr, found: &mut Parts<'a>) {
        match pattern {
            Pattern::Name(name) if name.is_placeholder() => {}
            Pattern::Name(name) => found.named.push((name, whole)),
            Pattern::Parts(patterns, span) => {
                let parts = self.parts_of(Expr { span: *span, ..whole }, patterns, &mut found.checks);
                for (index, inner) in patterns.iter().enumerate() {
                    let part = parts.as_ref().map_or(unknown(*span), |parts| parts[index].clone());
                    self.take_apart(inner, part, found);
                }
            }
        }
    }

    /// One place for each of the patterns, unless the value cannot have that many.
    fn parts_of(&mut self, whole: Expr, patterns: &[Pattern], checks: &mut Vec<Expr>) -> Option<Vec<Expr>> {
        let (count, span) = (patterns.len(), whole.span);
        match self.out.types[whole.ty] {
            Type::Unknown => None,
            Type::Var => {
                Some((0..count).map(|position| part_of_var(whole.clone(), PartName { position, count })).collect())
            }
            Type::Array(_) => {
                checks.push(self.size_check(&whole, count));
                let indexes = (0..count).map(|index| Expr::constant(index as u64, TypeId::INT, span));
                Some(indexes.map(|index| self.index(whole.clone(), index, span)).collect())
            }
            _ => self.fields_of(whole, patterns),
        }
    }

    fn size_check(&mut self, array: &Expr, count: usize) -> Expr {
        let span = array.span;
        let size = Expr::builtin(Builtin::Length, vec![array.clone()], TypeId::INT, span);
        let fits =
            self.binary(Binary::Equal, size.clone(), Expr::constant(count as u64, TypeId::INT, span), TypeId::BOOL);
        let complaint = Expr::text(format!("this pattern has {}, but the array has ", counted(count, "part")), span);
        let message = self.join(vec![(complaint, None), (size, None)], span);
        Expr::conditional(
            fits,
            Expr::nothing(span),
            Expr::builtin(Builtin::Fail, vec![message], TypeId::VOID, span),
            span,
        )
    }

    fn fields_of(&mut self, whole: Expr, patterns: &[Pattern]) -> Option<Vec<Expr>> {
        let (span, name) = (whole.span, self.type_name(whole.ty));
        let has_fields = |&class: &crate::types::ClassId| {
            let class = &self.out.types.classes[class];
            class.kind == ClassKind::Script && matches!(class.structure, Structure::Instance | Structure::Tuple)
        };
        let Some(class) = self.class_behind(whole.ty).filter(has_fields) else {
            let hint = match self.out.types.optional_value(whole.ty) {
                Some(_) => "write * before it, or test it with if (auto [a, b] = ...)",
                None => "a pattern takes apart a tuple, an instance or an array",
            };
            self.error_with_hint(Code::TypeMismatch, span, format!("a pattern cannot take apart {name}"), hint);
            return None;
        };
        self.complete(class);
        let count = self.out.types.classes[class].fields.len();
        if count != patterns.len() {
            let message = format!("this pattern has {}, but {name} has {count}", counted(patterns.len(), "part"));
            self.error_with_hint(Code::TypeMismatch, span, message, "write _ for each part that is not wanted");
            return None;
        }
        Some(
            patterns
                .iter()
                .enumerate()
                .map(|(index, pattern)| self.field_for(whole.clone(), class, index, pattern))
                .collect(),
        )
    }

    fn field_for(&mut self, whole: Expr, class: crate::types::ClassId, index: usize, pattern: &Pattern) -> Expr {
        let types = &self.out.types;
        let is_unused = matches!(pattern, Pattern::Name(name) if name.is_placeholder());
        let owner = types.lineage(class).take_while(|&level| index < types.classes[level].fields.len()).last();
        let field = match owner {
            Some(owner) if self.classes[owner].template.is_some() && !is_unused => {
                self.field(whole, owner, index, pattern.span())
            }
            _ => self
                .object_of(whole)
                .wrap(|object| ExprKind::Field(object, index), types.classes[class].fields[index].ty),
        };
        Expr { span: pattern.span(), ..field }
    }

    /// Declares a local that no name leads to, with the `const` and the `&` of a written type. Messages quote `span`
    /// for it. As a reference it ends with its last use.
    pub fn declare_unnamed(&mut self, written: &ast::Type, span: Span, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        let (local, declaration) = self.new_local(written, None, span, value);
        self.frame.locals[local].name = self.sources.text(span).to_owned();
        out.push(declaration);
        self.frame.read(local, span)
    }
}

/// Whether an expression is a local, or a field of one. Finding it again costs nothing and does nothing.
pub fn is_in_local(expr: &Expr) -> bool {
    expr.path().all(|step| matches!(step.kind, ExprKind::Local(_) | ExprKind::Field(..)))
}

pub fn part_of_var(whole: Expr, name: PartName) -> Expr {
    whole.wrap(|whole| ExprKind::DynamicField(whole, name.to_string()), TypeId::VAR)
}
