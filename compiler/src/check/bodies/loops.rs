//! Serial loops.

use super::assign::assign;
use super::frame::Enclosing;
use super::ranges::Walked;
use crate::arith::Binary;
use crate::check::Checker;
use crate::diagnostic::Code;
use crate::interface::LanguageItem;
use crate::resolve::passing_of;
use crate::source::Span;
use crate::syntax::ast::{self, Name, Pattern};
use crate::typed::{Each, Expr, ExprKind, LocalId, Loop, Stmt};
use crate::types::{Passing, Structure, Type, TypeId};

impl<'a> Checker<'a> {
    pub fn while_loop(
        &mut self,
        condition: &'a ast::Expr,
        body: &'a ast::Block,
        tests_first: bool,
        span: Span,
    ) -> Stmt {
        let condition = Some(self.condition(condition));
        let body = self.inside(Enclosing::Loop, |checker| checker.block(body));
        Stmt::Loop(Box::new(Loop { condition, tests_first, body, steps: Vec::new(), counters: Vec::new(), span }))
    }

    pub fn for_loop(&mut self, header: &'a ast::CountedLoop, span: Span) -> Stmt {
        self.inside(Enclosing::Loop, |checker| {
            let mut out = Vec::new();
            header.init.iter().for_each(|init| checker.statement(init, &mut out));
            let counters = out
                .iter()
                .filter_map(|init| if let Stmt::Let(local, _) = init { Some(*local) } else { None })
                .collect();
            let condition = header.condition.as_ref().map(|condition| checker.condition(condition));
            let steps = header.steps.iter().map(|step| checker.effect(step)).collect();
            let body = checker.block(&header.body);
            out.push(Stmt::Loop(Box::new(Loop { condition, tests_first: true, body, steps, counters, span })));
            Stmt::Block(out)
        })
    }

    pub fn range_loop(&mut self, header: &'a ast::RangeLoop, span: Span) -> Stmt {
        let (binding, range) = (&header.bindings[0], self.value(&header.ranges[0]));
        let range = match self.walked(range, Some(binding)) {
            Walked::Ints(bounds) => {
                return self.inside(Enclosing::Loop, |checker| checker.count_each(header, bounds, span));
            }
            Walked::Parts(array, cut) => {
                return self.inside(Enclosing::Loop, |checker| checker.each(header, array, Some(cut)));
            }
            Walked::Whole(range) if self.is_walked_as_it_lies(binding, &range) => {
                return self.inside(Enclosing::Loop, |checker| checker.each_in_container(header, range, span));
            }
            Walked::Whole(range) => self.elements_of(binding, range),
        };
        self.inside(Enclosing::Loop, |checker| match (&checker.out.types[range.ty], &binding.pattern) {
            (Type::Array(_) | Type::String, _) => checker.each(header, range, None),
            (Type::Map(..), Pattern::Parts(parts, _)) if parts.len() == 2 => checker.each(header, range, None),
            (Type::Coroutine(_), _) => checker.resume_each(header, range, span),
            (Type::Var, _) => checker.dynamic_each(header, range, span),
            (ty, _) => {
                let (quoted, is) = (checker.quote(range.span), checker.describe(&range));
                let range = match ty {
                    Type::Unknown => range,
                    Type::Map(..) => checker.error_with_hint(
                        Code::InvalidLoop,
                        binding.span,
                        "a loop over a map has a key and a value",
                        "write auto [key, value]",
                    ),

                    _ => checker.error(
                        Code::InvalidLoop,
                        range.span,
                        format!("a loop cannot walk {quoted}, which is {is}"),
                    ),
                };
                checker.each(header, range, None)
            }
        })
    }

    /// Whether a loop only reads a set or a deque. It then makes no array, so one that leaves early does not pay for all.
    fn is_walked_as_it_lies(&self, binding: &ast::Binding, range: &Expr) -> bool {
        matches!(self.out.types.structure(range.ty), Structure::Set | Structure::Deque)
            && self.range_passing(binding, range) != Passing::Reference
    }

    /// Walks a set as the keys of its map, and a deque by position.
    fn each_in_container(&mut self, header: &'a ast::RangeLoop, container: Expr, span: Span) -> Stmt {
        let (binding, mut out, mut body) = (&header.bindings[0], Vec::new(), Vec::new());
        let declared = self.resolve_or_auto(self.frame.scope, &binding.ty);
        let fields = self.stored_types(container.ty);
        if let Type::Map(key, value) = self.out.types[fields[0]] {
            let [key, element] = [key, value].map(|ty| self.frame.hidden(ty, Passing::ConstReference, binding.span));
            let item = self.frame.read(key, container.span);
            self.declare_pattern(&binding.ty, declared, &binding.pattern, item, &mut body);
            body.extend(self.block(&header.body));
            let range = container.wrap(|set| ExprKind::Field(set, 0), fields[0]);
            return Stmt::Each(Box::new(Each { range, element, key: Some(key), cut: None, body }));
        }
        // A reference cannot last across a `yield`.
        let passing = if self.frame.yields.is_some() { Passing::Value } else { Passing::ConstReference };
        let deque = self.hidden_value(container, passing, &mut out);
        let size = self.call_named(&deque, "size");
        let size = self.hidden_value(size, Passing::Value, &mut out);
        let position = self.hidden_value(Expr::constant(0, TypeId::INT, span), Passing::Value, &mut out);
        let item = self.index(deque, position.clone(), binding.span);
        self.declare_pattern(&binding.ty, declared, &binding.pattern, item, &mut body);
        body.extend(self.block(&header.body));
        out.push(self.counting_loop(position, size, body, span));
        Stmt::Block(out)
    }

    /// A container that is a class of the library's gives a loop an array to walk. Any other range stays as it is.
    fn elements_of(&mut self, binding: &ast::Binding, range: Expr) -> Expr {
        let Some(to_read) = self.marked_method(range.ty, LanguageItem::Elements, range.span) else { return range };
        let method = match self.range_passing(binding, &range) {
            Passing::Reference => self.marked_method(range.ty, LanguageItem::ElementsInPlace, range.span),
            _ => Some(to_read),
        };
        let Some(method) = method else {
            let message = format!("a loop cannot write the elements of {}", self.describe(&range));
            return self.error_with_hint(Code::InvalidLoop, binding.span, message, "write const auto&");
        };
        self.method_call(range, &method, &[], Vec::new())
    }

    fn count_each(&mut self, header: &'a ast::RangeLoop, bounds: [Expr; 3], span: Span) -> Stmt {
        let (mut out, mut body) = (Vec::new(), Vec::new());
        let has_unit_step = bounds[2].as_constant() == Some(1);
        let [from, to, step] = bounds.map(|bound| self.hidden_value(bound, Passing::Value, &mut out));
        let (position, end, int) = if has_unit_step {
            (from.clone(), to, from)
        } else {
            let ints = self.call_item(LanguageItem::Counting, &[], vec![from.clone(), to, step.clone()], span);
            let size = self.call_named(&ints, "size");
            let size = self.hidden_value(size, Passing::Value, &mut out);
            let position = self.hidden_value(Expr::constant(0, TypeId::INT, span), Passing::Value, &mut out);
            let distance = self.binary(Binary::Multiply, position.clone(), step, TypeId::INT);
            (position, size, self.binary(Binary::Add, from, distance, TypeId::INT))
        };
        self.bind_int(&header.bindings[0], int, &mut body);
        body.extend(self.block(&header.body));
        out.push(self.counting_loop(position, end, body, span));
        Stmt::Block(out)
    }

    /// Runs a body until a position, which each round adds 1 to, has reached a size.
    pub fn counting_loop(&self, position: Expr, size: Expr, body: Vec<Stmt>, span: Span) -> Stmt {
        let condition = Some(self.binary(Binary::Less, position.clone(), size, TypeId::BOOL));
        let next = self.binary(Binary::Add, position.clone(), Expr::constant(1, TypeId::INT, span), TypeId::INT);
        let steps = vec![assign(position, next)];
        Stmt::Loop(Box::new(Loop { condition, tests_first: true, body, steps, counters: Vec::new(), span }))
    }

    /// How a loop holds its range: a `T&` variable writes the range's place, and any other walks its value.
    pub fn range_passing(&self, binding: &ast::Binding, range: &Expr) -> Passing {
        let is_writable = passing_of(&binding.ty) == Passing::Reference && !self.is_const(range);
        if is_writable { Passing::Reference } else { Passing::ConstReference }
    }

    /// The reference to a range's element, and the variable that the script sees. That is the reference itself if it
    /// can be, and otherwise a copy or a conversion that `body` declares.
    pub fn bind_element(
        &mut self,
        binding: &ast::Binding,
        pattern: &'a Pattern,
        range: &Expr,
        is_part: bool,
        body: &mut Vec<Stmt>,
    ) -> (LocalId, LocalId) {
        let passing = self.range_passing(binding, range);
        let ty = if range.ty == TypeId::VAR || is_part {
            range.ty
        } else {
            self.out.types.element_of(range.ty).unwrap_or(TypeId::UNKNOWN)
        };
        let element = self.frame.hidden(ty, passing, pattern.span());
        self.frame.locals[element].is_wide = range.ty == TypeId::VAR && passing == Passing::Reference;
        let declared = self.resolve_or_auto(self.frame.scope, &binding.ty);
        let Pattern::Name(name) = pattern else {
            self.frame.locals[element].name = self.sources.text(pattern.span()).to_owned();
            self.declare_pattern(&binding.ty, declared, pattern, self.frame.read(element, range.span), body);
            return (element, element);
        };
        let wants = passing_of(&binding.ty);
        if wants != Passing::Value && declared.is_none_or(|declared| declared == ty && wants == passing) {
            self.name_local(element, name);
            return (element, element);
        }
        let (variable, declaration) = self.declare(&binding.ty, declared, name, self.frame.read(element, range.span));
        body.push(declaration);
        (element, variable)
    }

    /// The reference to each key, if the range is a map, and the pattern that is left for the element.
    pub fn bind_key(
        &mut self,
        binding: &'a ast::Binding,
        range: &Expr,
        body: &mut Vec<Stmt>,
    ) -> (Option<LocalId>, &'a Pattern) {
        match (&self.out.types[range.ty], &binding.pattern) {
            (&Type::Map(ty, _), Pattern::Parts(parts, _)) if let [key, value] = &parts[..] => {
                let local = self.frame.hidden(ty, Passing::ConstReference, key.span());
                match key {
                    _ if is_second_placeholder(key, value) => {}
                    Pattern::Name(name) if binding.ty.is_reference => self.name_local(local, name),
                    _ => self.declare_pattern(&binding.ty, None, key, self.frame.read(local, key.span()), body),
                }
                (Some(local), value)
            }
            (_, pattern) => (None, pattern),
        }
    }

    fn each(&mut self, header: &'a ast::RangeLoop, range: Expr, cut: Option<Expr>) -> Stmt {
        let (binding, mut body) = (&header.bindings[0], Vec::new());
        let (key, pattern) = self.bind_key(binding, &range, &mut body);
        let (element, _) = self.bind_element(binding, pattern, &range, cut.is_some(), &mut body);
        body.extend(self.block(&header.body));
        Stmt::Each(Box::new(Each { range, element, key, cut, body }))
    }

    pub fn hidden_value(&mut self, value: Expr, passing: Passing, out: &mut Vec<Stmt>) -> Expr {
        let (local, span) = (self.frame.hidden(value.ty, passing, value.span), value.span);
        self.frame.locals[local].is_wide =
            passing == Passing::Reference && self.out.is_wide(&value, &self.frame.locals);
        out.push(Stmt::Let(local, value));
        self.frame.read(local, span)
    }

    pub fn call_named(&mut self, object: &Expr, method: &str) -> Expr {
        self.method_call(object.clone(), &Name { text: method.into(), span: object.span }, &[], Vec::new())
    }

    fn resume_each(&mut self, header: &'a ast::RangeLoop, range: Expr, span: Span) -> Stmt {
        let (mut out, mut body) = (Vec::new(), Vec::new());
        let ast::Binding { ty: written, pattern, .. } = &header.bindings[0];
        let coroutine = self.hidden_value(range, Passing::Value, &mut out);
        let (condition, value) = (Some(self.call_named(&coroutine, "next")), self.call_named(&coroutine, "value"));
        let declared = self.resolve_or_auto(self.frame.scope, written);
        self.declare_pattern(written, declared, pattern, value, &mut body);
        body.extend(self.block(&header.body));
        out.push(Stmt::Loop(Box::new(Loop {
            condition,
            tests_first: true,
            body,
            steps: Vec::new(),
            counters: Vec::new(),
            span,
        })));
        Stmt::Block(out)
    }
}

/// A map's key and its value may each be named `_`, like any other variable. If both are, only the value has the name.
pub fn is_second_placeholder(key: &Pattern, value: &Pattern) -> bool {
    [key, value].iter().all(|pattern| matches!(pattern, Pattern::Name(name) if name.is_placeholder()))
}
