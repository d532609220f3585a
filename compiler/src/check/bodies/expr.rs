//! Expressions: the dispatch on their kinds, literals and names.

use crate::arith::Binary;
use crate::check::declarations::lookup::Wanted;
use crate::check::{Checker, any_unknown, unknown};
use crate::diagnostic::Code;
use crate::resolve::{Symbol, this_name};
use crate::source::Span;
use crate::stack::with_room;
use crate::syntax::ast::{self, TemplatePart};
use crate::syntax::format::{FormatKind, FormatSpec};
use crate::typed::{Builtin, Expr, ExprKind};
use crate::types::{Type, TypeId};

impl<'a> Checker<'a> {
    /// An expression that may still be an unsettled literal, a narrow int's place, or a call that gives nothing.
    pub fn flexible(&mut self, expr: &'a ast::Expr) -> Expr {
        with_room(|| self.by_kind(expr))
    }

    fn by_kind(&mut self, expr: &'a ast::Expr) -> Expr {
        use ast::ExprKind as Ast;
        let span = expr.span;
        let checked = match &expr.kind {
            _ if let Some(object) = self.first_untested(expr) => self.skipping_chain(object, expr),
            Ast::Int(value) => Expr::constant(*value as u64, TypeId::INT, span),
            Ast::Unsigned(value) => Expr::constant(*value, TypeId::UINT64, span),
            Ast::Float(value) => Expr::constant(value.to_bits(), TypeId::FLOAT, span),
            Ast::Bool(value) => Expr::constant(u64::from(*value), TypeId::BOOL, span),
            Ast::Char(value) => Expr::constant(u64::from(*value), TypeId::CHAR, span),
            Ast::Null => Expr::constant(0, TypeId::NULL, span),
            Ast::String(bytes) => Expr::text(bytes.clone(), span),
            Ast::Template(parts) => self.template(parts, span),
            Ast::This => {
                let this = self.this_value(span);
                self.current_component(this)
            }
            Ast::Path(path) => {
                let named = self.path_value(path);
                self.current_component(named)
            }
            Ast::Array(items) => self.list(items, span),
            Ast::Map(pairs) => self.pairs(pairs, span),
            Ast::Tuple(parts) => self.tuple_literal(parts, span),
            Ast::Unary { operator, operand, .. } => self.unary_expr(*operator, operand, span),
            Ast::Binary { operator, left, right, .. } => self.binary_expr(*operator, left, right, span),
            Ast::Assign { operator: None, target, value, .. } => self.assignment(target, value),
            Ast::Assign { operator: Some(ast::BinaryOperator::Coalesce), target, value, .. } => {
                self.assign_if_null(target, value, false, span)
            }
            Ast::Assign { operator: Some(operator), target, value, .. } => {
                self.compound(*operator, target, value, span)
            }
            Ast::Conditional { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            Ast::Is { value, ty } => self.type_test(value, ty, span),
            Ast::Call { callee, arguments } => self.call_expr(callee, arguments, span),
            Ast::Index { object, index, .. } => {
                let (object, index) = (self.link_object(object), self.flexible(index));
                self.index(object, index, span)
            }
            Ast::Member { object, name, .. } => {
                let object = self.receiver(object);
                self.record_member(object.ty, name);
                self.member_value(object, name)
            }
            Ast::New { class, arguments } => self.new_expr(class, arguments, span),
            Ast::Lambda(lambda) => self.lambda(lambda),
            Ast::Host(_) | Ast::Error => unknown(span),
        };
        Expr { span, ..checked }
    }

    /// An expression that has a value, of its own type.
    pub fn value(&mut self, expr: &'a ast::Expr) -> Expr {
        let expr = self.argument(expr);
        self.settle(expr)
    }

    /// Gives `reach` what stands before a `.` or a `?.`.
    pub fn receiver(&mut self, expr: &'a ast::Expr) -> Expr {
        let mut value = self.link_object(expr);
        // The members of `this` are known even where its type arguments are not.
        if value.ty == TypeId::UNKNOWN && expr.kind == ast::ExprKind::This {
            value = self.this_object(expr.span).unwrap_or(value);
        }
        self.innermost_value(value)
    }

    /// An expression that has a value, and is yet to be converted.
    pub fn argument(&mut self, expr: &'a ast::Expr) -> Expr {
        let expr = self.flexible(expr);
        if expr.ty == TypeId::VOID { self.convert(expr, TypeId::VAR) } else { expr }
    }

    pub fn arguments(&mut self, exprs: &'a [ast::Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.argument(expr)).collect()
    }

    pub fn expr_as(&mut self, expr: &'a ast::Expr, ty: TypeId) -> Expr {
        // Each arm goes to the destination by itself, so neither has to suit the other.
        if let ast::ExprKind::Conditional { condition, then, otherwise } = &expr.kind
            && (!self.out.types.is_scalar(ty) || ty == TypeId::UINT64)
        {
            let (condition, then) = (self.condition(condition), self.expr_as(then, ty));
            return Expr::conditional(condition, then, with_room(|| self.expr_as(otherwise, ty)), expr.span);
        }
        let expr = self.flexible(expr);
        self.convert(expr, ty)
    }

    pub fn condition(&mut self, expr: &'a ast::Expr) -> Expr {
        let expr = self.value(expr);
        self.truth(expr)
    }

    pub fn truth(&mut self, expr: Expr) -> Expr {
        let span = expr.span;
        match expr.ty {
            TypeId::VAR if self.is_dynamic_get(&expr) => self.has_found(expr),
            TypeId::VAR => Expr::builtin(Builtin::Truth, vec![expr], TypeId::BOOL, span),
            ty if self.out.types.optional_value(ty) == Some(TypeId::BOOL) => self.error_with_hint(
                Code::TypeMismatch,
                span,
                format!("{} is optional<bool>, so as a condition it could mean two things", self.quote(span)),
                "write != null to ask whether it has a value, or ?? false to ask for that value",
            ),
            ty if self.out.types.is_handle(ty) || self.out.types.optional_value(ty).is_some() => {
                self.compare_with_null(Binary::NotEqual, expr)
            }
            _ => self.convert(expr, TypeId::BOOL),
        }
    }

    pub fn compare_with_null(&mut self, comparison: Binary, expr: Expr) -> Expr {
        let span = expr.span;
        let identity = Expr::builtin(Builtin::Identity, vec![expr], TypeId::INT, span);
        self.binary(comparison, identity, Expr::constant(0, TypeId::INT, span), TypeId::BOOL)
    }

    fn conditional(&mut self, condition: &'a ast::Expr, then: &'a ast::Expr, otherwise: &'a ast::Expr) -> Expr {
        let condition = self.condition(condition);
        let (mut then, mut otherwise, span) = (self.flexible(then), self.flexible(otherwise), condition.span);
        if then.ty != TypeId::VOID || otherwise.ty != TypeId::VOID {
            let ty = self.natural_type(&[&then, &otherwise]);
            (then, otherwise) = (self.convert(then, ty), self.convert(otherwise, ty));
        }
        match (condition.as_constant(), self.as_known(&then), self.as_known(&otherwise)) {
            _ if any_unknown([&then, &otherwise]) => unknown(span),
            (Some(test), Some(then), Some(otherwise)) => {
                if test != 0 {
                    then
                } else {
                    otherwise
                }
            }
            _ => Expr::conditional(condition, then, otherwise, span),
        }
    }

    fn list(&mut self, items: &'a [ast::Expr], span: Span) -> Expr {
        let items = self.arguments(items);
        let element = self.natural_type(&items.iter().collect::<Vec<_>>());
        match self.array_of(element, span) {
            TypeId::UNKNOWN => unknown(span),
            ty => Expr::new(ExprKind::List(items), ty, span),
        }
    }

    fn pairs(&mut self, pairs: &'a [(ast::Expr, ast::Expr)], span: Span) -> Expr {
        let items: Vec<_> =
            pairs.iter().flat_map(|(key, value)| [key, value]).map(|item| self.argument(item)).collect();
        let [key, value] =
            [0, 1].map(|side| self.natural_type(&items.iter().skip(side).step_by(2).collect::<Vec<_>>()));
        match self.map_of(key, value, span) {
            TypeId::UNKNOWN => unknown(span),
            ty => Expr::new(ExprKind::Pairs(items), ty, span),
        }
    }

    fn template(&mut self, parts: &'a [TemplatePart], span: Span) -> Expr {
        let mut part = |part: &'a TemplatePart| match part {
            TemplatePart::Text(text) => (Expr::text(text.clone(), span), None),
            TemplatePart::Value(value, spec) => (self.value(value), *spec),
        };
        let parts = parts.iter().map(&mut part).collect();
        self.join(parts, span)
    }

    /// A string of display texts.
    pub fn join(&mut self, parts: Vec<(Expr, Option<FormatSpec>)>, span: Span) -> Expr {
        let mut joined: Vec<(Expr, Option<FormatSpec>)> = Vec::new();
        for (part, spec) in parts {
            spec.iter().for_each(|spec| self.check_spec(spec, &part));
            match (part.kind, spec, joined.last_mut()) {
                (ExprKind::Join(inner), None, None) => joined = inner,
                (ExprKind::Join(inner), None, _) => joined.extend(inner),
                (ExprKind::Text(more), None, Some((Expr { kind: ExprKind::Text(text), .. }, None))) => {
                    text.extend(more)
                }
                (kind, ..) => joined.push((Expr { kind, ..part }, spec)),
            }
        }
        match joined.as_slice() {
            [] => Expr::text("", span),
            [(text @ Expr { kind: ExprKind::Text(_), .. }, None)] => Expr { span, ..text.clone() },
            _ => Expr::new(ExprKind::Join(joined), TypeId::STRING, span),
        }
    }

    fn check_spec(&mut self, spec: &FormatSpec, value: &Expr) {
        let mut ty = value.ty;
        while let Some(inner) = self.out.types.optional_value(ty) {
            ty = inner.as_read();
        }
        let is_int = matches!(self.out.types[ty], Type::Int | Type::Uint64 | Type::Char | Type::Enum(_));
        let needs = match spec.kind {
            _ if matches!(ty, TypeId::VAR | TypeId::UNKNOWN) => return,
            Some(FormatKind::Fixed | FormatKind::Exponent) if ty.is_float() || is_int => return,
            Some(FormatKind::Fixed | FormatKind::Exponent) => "a number",
            Some(_) if !is_int => "an int",
            None if (spec.precision.is_some() || spec.plus || spec.zero) && !ty.is_float() && !is_int => "a number",
            _ => return,
        };
        let message = format!("this format needs {needs}, but {} is {}", self.quote(value.span), self.describe(value));
        self.error(Code::InvalidFormat, value.span, message);
    }

    /// The object of the method being checked.
    pub fn this_object(&mut self, span: Span) -> Option<Expr> {
        let this = self.frame.read(self.frame.find(&this_name(span).text)?, span);
        Some(self.object_of(this))
    }

    fn this_value(&mut self, span: Span) -> Expr {
        if self.frame.ready_fields.is_some() {
            return self.error(Code::MissingObject, span, "'this' cannot be used until all its fields are initialized");
        }
        match self.this_object(span) {
            Some(_) if self.frame.class.is_some_and(|class| self.is_open_class(class)) => unknown(span),
            Some(object) => self.whole(object),
            None if self.frame.class.is_some() => self.error_with_hint(
                Code::MissingObject,
                span,
                "there is no 'this' here",
                "a static method has none, and a lambda needs [this]",
            ),
            None => self.error(Code::MissingObject, span, "'this' stands only in a method"),
        }
    }

    pub fn local_value(&mut self, path: &ast::Path) -> Option<Expr> {
        let [ast::Segment { name, type_arguments }] = &path.segments[..] else { return None };
        let local = self.frame.find(&name.text)?;
        if type_arguments.is_some() {
            // A variable hides a function, but not a type: `map<int, int>()` may stand beside a local called `map`.
            if self.lookup(self.frame.scope, &name.text, Wanted::Anything).is_some_and(|entry| entry.symbol.is_type()) {
                return None;
            }
            let message = format!("'{name}' is a variable here, and takes no type arguments");
            let hint = "to call a function of that name, give the variable another";
            return Some(self.error_with_hint(Code::WrongKindOfName, path.span, message, hint));
        }
        self.offer_scope(name, self.frame.scope);
        self.record_local(name, local);
        Some(match self.frame.constants.get(&local) {
            Some(constant) => Expr { span: path.span, ..constant.clone() },
            None => self.frame.read(local, path.span),
        })
    }

    fn path_value(&mut self, path: &ast::Path) -> Expr {
        if let Some(local) = self.local_value(path) {
            return local;
        }
        if let (Some(name), Some(_)) = (path.as_name(), self.out.types.cell)
            && let Some(property) = self.this_object(path.span).and_then(|this| self.property(&this, name))
        {
            return property;
        }
        match self.resolve_path(self.frame.scope, path, Wanted::Anything) {
            Some(symbol) => self.symbol_value(symbol, path.span),
            None => unknown(path.span),
        }
    }

    pub fn symbol_value(&mut self, symbol: Symbol, span: Span) -> Expr {
        let (what, hint) = match symbol {
            Symbol::Variable(id) => return self.variable(id, span),
            Symbol::Constant(word, ty) => return Expr::constant(word, ty, span),
            Symbol::Member(class, tag) => return self.enum_member_value(class, tag, Vec::new(), span),
            Symbol::Field(owner, index) => return self.own_field_value(owner, index, span),
            Symbol::Functions(set) if !self.needs_object(&set) => {
                let set = self.without_float32_form(set);
                return self.named_function(set, span);
            }
            Symbol::Functions(_) | Symbol::Intrinsic(_) | Symbol::ListOfMembers(_) => {
                ("can only be called", "call it, or wrap the call in a lambda")
            }
            Symbol::TopLevelReference => {
                ("is a reference, which only the top level can use, after its declaration", "pass it as an argument")
            }
            Symbol::Namespace(_) => ("is a namespace, not a value", "name one of its members"),
            Symbol::Ambiguous(_) => ("is ambiguous", "write it with its namespace"),
            Symbol::Type(_) | Symbol::Class(_) | Symbol::Enum(_) | Symbol::Alias(_) | Symbol::TypeFormer(_) => {
                ("is a type, not a value", "construct one with (), or name one of its members with '::'")
            }
        };
        self.error_with_hint(Code::WrongKindOfName, span, format!("{} {what}", self.quote(span)), hint)
    }
}
