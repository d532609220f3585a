//! Statements and blocks.

use chumsky::prelude::{Parser, choice, recursive};

use super::combinators::{
    Grammar, Rule, at, before, branch, expected, name, optional, optional_after, repeat, repeat_to_end, semicolon,
    token, when,
};
use super::expr::{arguments, expression};
use super::function::function;
use super::habits::{refuse_habits, refuse_misplaced};
use super::lambda::local_function;
use super::lookahead::Lookahead;
use super::ty::Types;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{
    Binding, Block, Case, CaseLabel, CountedLoop, Declaration, Declarator, Expr, ExprKind, IfArm, Initializer, Pattern,
    RangeLoop, Stmt, StmtKind, TypeKind, Using,
};
use crate::syntax::token::TokenKind;

/// The rules that lie inside each other, and that items are built from.
pub struct Rules<'t> {
    pub types: Types<'t>,
    pub expr: Rule<'t, Expr>,
    pub statement: Rule<'t, Stmt>,
    pub block: Rule<'t, Block>,
}

impl<'t> Rules<'t> {
    pub fn new() -> Self {
        let types = Types::new();
        // Inside `recursive` the rule refers to itself weakly, so it is freed; the rules given out need a strong one.
        let statement = recursive(|statement| Self::around(types.clone(), statement.boxed()).any_statement());
        Self::around(types, statement.boxed())
    }

    fn around(types: Types<'t>, statement: Rule<'t, Stmt>) -> Self {
        let block = repeat_to_end(statement.clone().or_skip(failed))
            .inside(TokenKind::LeftBrace)
            .node(|statements, span| Block { statements, span });
        Self { expr: expression(&types, block.clone()), types, statement, block }
    }

    fn any_statement(&self) -> Rule<'t, Stmt> {
        let value = optional(|ahead, at| ahead.kind(at) != TokenKind::Semicolon, self.expr.clone());
        let yield_from = token(TokenKind::Identifier).ignore_then(self.expr.clone()).map(StmtKind::YieldFrom);
        let jump = choice((
            token(TokenKind::Return).ignore_then(value.clone()).map(StmtKind::Return),
            token(TokenKind::Yield).ignore_then(branch(
                Lookahead::starts_yield_from,
                yield_from,
                value.clone().map(StmtKind::Yield),
            )),
            token(TokenKind::Throw).ignore_then(value).map(StmtKind::Throw),
            token(TokenKind::Break).map(|_| StmtKind::Break),
            token(TokenKind::Continue).map(|_| StmtKind::Continue),
        ));
        let structured = choice((
            self.if_statement(),
            self.for_statement(TokenKind::For, StmtKind::For, StmtKind::RangeFor),
            jump.then_ignore(semicolon()).boxed(),
            self.while_statement(),
            self.for_statement(TokenKind::ParallelFor, StmtKind::ParallelFor, StmtKind::ParallelRangeFor),
            self.switch_statement(),
            self.try_statement(),
            self.block.clone().map(StmtKind::Block).boxed(),
            token(TokenKind::Semicolon).map(|span| StmtKind::Block(Block { statements: Vec::new(), span })).boxed(),
        ));
        let simple =
            refuse_habits().ignore_then(refuse_misplaced()).ignore_then(self.simple()).then_ignore(semicolon());
        let using = self.using().map(|using| StmtKind::Using(Box::new(using)));
        let function = refuse_habits().ignore_then(function(self).checked_node(local_function));
        let simple = branch(Lookahead::starts_function, function, simple);
        branch(starts_structured, structured, branch(Lookahead::starts_using, using, simple))
            .node(|kind, span| Stmt { kind, span })
    }

    /// Any of the three forms, with its `;`.
    pub fn using(&self) -> Rule<'t, Using> {
        let path = self.types.type_path.clone();
        let alias = name("a name").then_ignore(token(TokenKind::Equal)).then(self.types.ty.clone());
        let named = branch(
            |ahead, at| ahead.kind(at + 1) == TokenKind::Equal,
            alias.map(|(name, ty)| Using::Alias(name, ty)),
            path.clone().map(Using::Name),
        );
        let namespace = token(TokenKind::Namespace).ignore_then(path).map(Using::Namespace);
        token(TokenKind::Identifier)
            .ignore_then(branch(at(TokenKind::Namespace), namespace, named))
            .then_ignore(semicolon())
            .boxed()
    }

    /// A declaration or an expression, without its `;`.
    fn simple(&self) -> Rule<'t, StmtKind> {
        let declaration = self.declaration().map(StmtKind::Declaration);
        let unpacking = self.assigned_binding().then(self.expr.clone());
        let other = branch(Lookahead::starts_declaration, declaration, self.expr.clone().map(StmtKind::Expr));
        branch(Lookahead::starts_unpacking, unpacking.map(|(binding, value)| StmtKind::Unpack(binding, value)), other)
    }

    /// A type, and a name or a pattern.
    fn binding(&self) -> Rule<'t, Binding> {
        self.types.ty.clone().then(pattern()).node(|(ty, pattern), span| Binding { ty, pattern, span })
    }

    /// The same, and the `=` after it.
    fn assigned_binding(&self) -> Rule<'t, Box<Binding>> {
        self.binding().map(Box::new).then_ignore(token(TokenKind::Equal)).boxed()
    }

    pub fn declaration(&self) -> Rule<'t, Declaration> {
        let initializer = choice((
            token(TokenKind::Equal).ignore_then(self.expr.clone()).map(Initializer::Value),
            arguments(&self.expr).map(Initializer::Arguments),
        ));
        let has_initializer = |ahead: &Lookahead, at| matches!(ahead.kind(at), TokenKind::Equal | TokenKind::LeftParen);
        let declarator = name("a name")
            .then(optional(has_initializer, initializer))
            .node(|(name, initializer), span| Declarator { name, initializer, span });
        let declaration = self.types.ty.clone().then(declarator.one_or_more());
        declaration.node(|(ty, declarators), span| Declaration { ty, declarators, span })
    }

    /// The body of a branch or loop, with or without braces.
    fn body(&self) -> Rule<'t, Block> {
        let lone =
            self.statement.clone().whole_statement().nested().node(|only, span| Block { statements: vec![only], span });
        branch(at(TokenKind::LeftBrace), self.block.clone(), lone)
    }

    /// `keyword (expression)`
    fn heading(&self, keyword: TokenKind) -> Rule<'t, Expr> {
        token(keyword).ignore_then(self.rest_of_heading().inside(TokenKind::LeftParen)).boxed()
    }

    fn rest_of_heading(&self) -> Rule<'t, Expr> {
        let whole = self.expr.clone().then_ignore(before(TokenKind::RightParen));
        whole.or_skip_rest(|span| Expr { kind: ExprKind::Error, span })
    }

    /// `keyword (expression) body` or `keyword (auto x = expression) body`
    fn guarded_body(&self, keyword: TokenKind) -> Rule<'t, IfArm> {
        let condition =
            optional(Lookahead::starts_bound_condition, self.assigned_binding()).then(self.rest_of_heading());
        token(keyword)
            .ignore_then(condition.inside(TokenKind::LeftParen))
            .then(self.body())
            .map(|((binding, condition), body)| IfArm { binding, condition, body })
            .boxed()
    }

    fn if_statement(&self) -> Rule<'t, StmtKind> {
        let arm = self.guarded_body(TokenKind::If);
        let is_else_if =
            |ahead: &Lookahead, at| ahead.kind(at) == TokenKind::Else && ahead.kind(at + 1) == TokenKind::If;
        arm.clone()
            .then(repeat(is_else_if, token(TokenKind::Else).ignore_then(arm)))
            .then(optional_after(TokenKind::Else, self.body()))
            .map(|((first, further), otherwise)| StmtKind::If {
                arms: std::iter::once(first).chain(further).collect(),
                otherwise,
            })
            .boxed()
    }

    fn while_statement(&self) -> Rule<'t, StmtKind> {
        let heading = self.heading(TokenKind::While);

        let test_last = token(TokenKind::Do).ignore_then(self.body()).then(heading).then_ignore(semicolon());
        self.guarded_body(TokenKind::While)
            .map(|IfArm { binding, condition, body }| StmtKind::While { binding, condition, body })
            .or(test_last.map(|(body, condition)| StmtKind::DoWhile { body, condition }))
            .boxed()
    }

    fn for_statement(
        &self,
        keyword: TokenKind,
        counted: fn(Box<CountedLoop>) -> StmtKind,
        range: fn(Box<RangeLoop>) -> StmtKind,
    ) -> Rule<'t, StmtKind> {
        let range = self.range_loop(keyword).map(range);
        token(keyword)
            .ignore_then(branch(Lookahead::opens_range_header, range, self.counted_loop().map(counted)))
            .boxed()
    }

    fn counted_loop(&self) -> Rule<'t, Box<CountedLoop>> {
        let is_present =
            |ahead: &Lookahead, at| !matches!(ahead.kind(at), TokenKind::Semicolon | TokenKind::RightParen);
        let init = refuse_habits().ignore_then(self.simple()).node(|kind, span| Stmt { kind, span });
        optional(is_present, init)
            .then_ignore(token(TokenKind::Semicolon))
            .then(optional(is_present, self.expr.clone()))
            .then_ignore(token(TokenKind::Semicolon))
            .then(optional(is_present, self.expr.clone().one_or_more()))
            .inside(TokenKind::LeftParen)
            .then(self.body())
            .map(|(((init, condition), steps), body)| {
                Box::new(CountedLoop { init, condition, steps: steps.unwrap_or_default(), body })
            })
            .boxed()
    }

    fn range_loop(&self, keyword: TokenKind) -> Rule<'t, Box<RangeLoop>> {
        let header = refuse_habits()
            .ignore_then(self.binding())
            .one_or_more()
            .then_ignore(token(TokenKind::Colon))
            .then(self.expr.clone().one_or_more())
            .inside(TokenKind::LeftParen)
            .checked_node(move |(bindings, ranges), span, state| {
                if let Some(error) = miscounted(keyword, bindings.len(), ranges.len(), span) {
                    state.report(error);
                    state.skipped.push(span);
                }
                (bindings, ranges)
            });
        header
            .then(self.body())
            .map(|((bindings, ranges), body)| Box::new(RangeLoop { bindings, ranges, body }))
            .boxed()
    }

    fn switch_statement(&self) -> Rule<'t, StmtKind> {
        let starts_label = |ahead: &Lookahead, at| matches!(ahead.kind(at), TokenKind::Case | TokenKind::Default);
        let label = token(TokenKind::Case)
            .ignore_then(self.expr.clone().map(CaseLabel::Value))
            .or(token(TokenKind::Default).map(CaseLabel::Default))
            .then_ignore(token(TokenKind::Colon));
        let continues =
            move |ahead: &Lookahead, at| !starts_label(ahead, at) && ahead.kind(at) != TokenKind::RightBrace;
        let body = repeat(continues, self.statement.clone().or_skip(failed))
            .node(|statements, span| Block { statements, span });
        let case = when(starts_label)
            .or(expected("'case' or 'default'"))
            .ignore_then(repeat(starts_label, label))
            .then(body)
            .node(|(labels, body), span| Case { labels, body, span });
        self.heading(TokenKind::Switch)
            .then(repeat_to_end(case).inside(TokenKind::LeftBrace))
            .map(|(subject, cases)| StmtKind::Switch { subject, cases })
            .boxed()
    }

    fn try_statement(&self) -> Rule<'t, StmtKind> {
        let ty = self.types.ty.clone().checked_node(|ty, span, state| {
            let takes_any = match &ty.kind {
                TypeKind::Path(path) => path.as_name().is_some_and(|name| name.text == "var"),
                kind => *kind == TypeKind::Auto,
            };
            if !takes_any {
                let error =
                    Code::InvalidDeclaration.error(span, "a 'catch' takes every error, so it cannot name a type");
                state.report(error.hint("write 'catch (e)', and test 'e' inside"));
            }
        });
        let named = optional(Lookahead::starts_declaration, ty).then(name("a name for the error, or '...'"));
        let binding = token(TokenKind::Ellipsis).map(|_| None).or(named.map(|(_, name)| Some(name)));
        token(TokenKind::Try)
            .ignore_then(self.block.clone())
            .then_ignore(token(TokenKind::Catch))
            .then(binding.inside(TokenKind::LeftParen))
            .then(self.block.clone())
            .map(|((body, binding), handler)| StmtKind::Try { body, binding, handler })
            .boxed()
    }
}

/// A name, or `[a, b]`.
pub fn pattern<'t>() -> Rule<'t, Pattern> {
    recursive(|pattern| {
        let parts = pattern.one_or_more().inside(TokenKind::LeftBracket).node(Pattern::Parts);
        branch(at(TokenKind::LeftBracket), parts, name("a name").map(Pattern::Name))
    })
    .boxed()
}

/// What stands in for a statement that did not parse.
pub fn failed(span: Span) -> Stmt {
    Stmt { kind: StmtKind::Error, span }
}

fn starts_structured(ahead: &Lookahead, at: usize) -> bool {
    use TokenKind::*;
    let kind = ahead.kind(at);
    matches!(kind, If | For | ParallelFor | While | Do | Switch | Try | LeftBrace | Semicolon)
        || matches!(kind, Return | Yield | Throw | Break | Continue)
}

fn miscounted(keyword: TokenKind, bindings: usize, ranges: usize, header: Span) -> Option<Diagnostic> {
    if keyword == TokenKind::For && (bindings, ranges) != (1, 1) {
        let error = Code::InvalidDeclaration.error(header, "a 'for' takes one loop variable and one range");
        return Some(error.hint("write 'auto [key, value]' for a map; only 'parallel_for' walks several arrays"));
    }
    (bindings != ranges).then(|| {
        Code::InvalidDeclaration
            .error(header, format!("parallel_for: needs one loop variable for each array, not {bindings} for {ranges}"))
            .hint("write it as in 'parallel_for (auto& x, auto& y : xs, ys)'")
    })
}
