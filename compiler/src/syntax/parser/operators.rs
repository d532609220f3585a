//! Operators: their tokens, their precedence, and the folding of a flat run of them into a tree.
//!
//! The grammar reads `a + b * c` as a list, without recursion. The tree is built here, where its height is checked as
//! it grows: one that is too high could not even be dropped safely.

use super::combinators::State;
use super::lookahead::Lookahead;
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{BinaryOperator, Expr, ExprKind, Name, Path, Type, UnaryOperator};
use crate::syntax::limits::MAX_EXPRESSION_DEPTH;
use crate::syntax::roles::Role;
use crate::syntax::token::TokenKind;

pub enum Infix {
    Binary(BinaryOperator),
    Assign(Option<BinaryOperator>),
    /// `? then :`, and the height of `then`.
    Conditional(Box<Expr>, usize),
    /// `is T`. Its right operand only stands in for the type.
    Is(Path),
}

pub enum Suffix {
    Call(Vec<Expr>),
    Index { index: Box<Expr>, skips_null: bool },
    Member { name: Name, type_arguments: Option<Vec<Type>>, skips_null: bool },
    Step(UnaryOperator),
}

/// An expression and the height of its tree.
pub struct Measured {
    pub expr: Expr,
    height: usize,
}

/// `is T` as an operator and its right operand.
pub fn type_test(ty: Path, span: Span) -> ((Infix, Span), Measured) {
    let stand_in = Measured { expr: Expr { kind: ExprKind::Error, span: ty.span }, height: 1 };
    ((Infix::Is(ty), span), stand_in)
}

/// The start and height of each finished expression that is not yet part of a larger one, in source order. It tells an
/// operand how high its arguments, elements or lambda body are, without a walk over them.
#[derive(Default)]
pub struct Heights(Vec<(u32, usize)>);

impl Heights {
    /// Removes the expressions that lie in `span`, which has just been read, and gives the greatest height.
    pub fn take_within(&mut self, span: Span) -> usize {
        std::iter::from_fn(|| self.0.pop_if(|(start, _)| *start >= span.start))
            .map(|(_, height)| height)
            .max()
            .unwrap_or(0)
    }
}

pub fn prefix_at(ahead: &Lookahead, at: usize) -> Option<UnaryOperator> {
    Some(match ahead.kind(at) {
        TokenKind::Minus if !ahead.starts_negative_number(at) => UnaryOperator::Negate,
        TokenKind::Plus => UnaryOperator::Plus,
        TokenKind::Bang => UnaryOperator::Not,
        TokenKind::Tilde => UnaryOperator::BitNot,
        TokenKind::Star => UnaryOperator::Dereference,
        TokenKind::PlusPlus => UnaryOperator::PreIncrement,
        TokenKind::MinusMinus => UnaryOperator::PreDecrement,
        _ => return None,
    })
}

/// The binary or assignment operator at `at`, and how many tokens it takes.
pub fn infix_at(ahead: &Lookahead, at: usize) -> Option<(Infix, usize)> {
    use BinaryOperator::*;
    use Infix::{Assign, Binary};
    let infix = match ahead.kind(at) {
        TokenKind::JoinedGreater if ahead.kind(at + 1) == TokenKind::GreaterEqual => {
            return Some((Assign(Some(ShiftRight)), 2));
        }
        TokenKind::JoinedGreater => return Some((Binary(ShiftRight), 2)),
        TokenKind::Plus => Binary(Add),
        TokenKind::Minus => Binary(Subtract),
        TokenKind::Star => Binary(Multiply),
        TokenKind::Slash => Binary(Divide),
        TokenKind::Percent => Binary(Remainder),
        TokenKind::LessLess => Binary(ShiftLeft),
        TokenKind::Ampersand => Binary(BitAnd),
        TokenKind::Pipe => Binary(BitOr),
        TokenKind::Caret => Binary(BitXor),
        TokenKind::EqualEqual => Binary(Equal),
        TokenKind::BangEqual => Binary(NotEqual),
        TokenKind::Less => Binary(Less),
        TokenKind::LessEqual => Binary(LessEqual),
        TokenKind::Greater => Binary(Greater),
        TokenKind::GreaterEqual => Binary(GreaterEqual),
        TokenKind::AmpersandAmpersand => Binary(And),
        TokenKind::PipePipe => Binary(Or),
        TokenKind::QuestionQuestion => Binary(Coalesce),
        TokenKind::Equal => Assign(None),
        TokenKind::QuestionQuestionEqual => Assign(Some(Coalesce)),
        TokenKind::PlusEqual => Assign(Some(Add)),
        TokenKind::MinusEqual => Assign(Some(Subtract)),
        TokenKind::StarEqual => Assign(Some(Multiply)),
        TokenKind::SlashEqual => Assign(Some(Divide)),
        TokenKind::PercentEqual => Assign(Some(Remainder)),
        TokenKind::LessLessEqual => Assign(Some(ShiftLeft)),
        TokenKind::AmpersandEqual => Assign(Some(BitAnd)),
        TokenKind::PipeEqual => Assign(Some(BitOr)),
        TokenKind::CaretEqual => Assign(Some(BitXor)),
        _ => return None,
    };
    Some((infix, 1))
}

impl Infix {
    pub fn role(&self) -> Role {
        if matches!(self, Self::Assign(_)) { Role::Assignment } else { Role::Infix(self.precedence()) }
    }

    fn precedence(&self) -> u8 {
        use BinaryOperator::*;
        match self {
            Self::Assign(_) | Self::Conditional(..) => 0,
            Self::Binary(Coalesce) => 1,
            Self::Binary(Or) => 2,
            Self::Binary(And) => 3,
            Self::Binary(BitOr) => 4,
            Self::Binary(BitXor) => 5,
            Self::Binary(BitAnd) => 6,
            Self::Binary(Equal | NotEqual) => 7,
            Self::Binary(Less | LessEqual | Greater | GreaterEqual) | Self::Is(_) => 8,
            Self::Binary(ShiftLeft | ShiftRight) => 9,
            Self::Binary(Add | Subtract) => 10,
            Self::Binary(Multiply | Divide | Remainder) => 11,
        }
    }

    /// Whether this operator takes the operand that stands between it and `next`.
    fn binds_before(&self, next: &Self) -> bool {
        let groups_rightward =
            matches!(next, Self::Assign(_) | Self::Conditional(..) | Self::Binary(BinaryOperator::Coalesce));
        matches!(self, Self::Is(_))
            || self.precedence() > next.precedence()
            || (self.precedence() == next.precedence() && !groups_rightward)
    }

    fn apply(self, operator_span: Span, left: Measured, right: Measured) -> Measured {
        let mut height = left.height.max(right.height);
        let span = left.expr.span.to(right.expr.span);
        let (left, right) = (Box::new(left.expr), Box::new(right.expr));
        let kind = match self {
            Self::Binary(operator) => ExprKind::Binary { operator, operator_span, left, right },
            Self::Assign(operator) => ExprKind::Assign { operator, operator_span, target: left, value: right },
            Self::Is(ty) => ExprKind::Is { value: left, ty },
            Self::Conditional(then, then_height) => {
                height = height.max(then_height);
                ExprKind::Conditional { condition: left, then, otherwise: right }
            }
        };
        // Past the limit the height goes on counting but the tree stops growing.
        let kind = if height < MAX_EXPRESSION_DEPTH { kind } else { ExprKind::Error };
        Measured { expr: Expr { kind, span }, height: height + 1 }
    }
}

/// Applies the suffixes, and then the prefixes from the inside out. `span` covers them all.
pub fn fold_operand(
    prefixes: Vec<(UnaryOperator, Span)>,
    mut expr: Expr,
    suffixes: Vec<(Suffix, Span)>,
    span: Span,
    state: &mut State,
) -> Measured {
    let height = state.heights.take_within(span) + prefixes.len() + suffixes.len() + 1;
    if height > MAX_EXPRESSION_DEPTH {
        return Measured { expr: Expr { kind: ExprKind::Error, span }, height };
    }
    for (suffix, suffix_span) in suffixes {
        let (span, object) = (expr.span.to(suffix_span), Box::new(expr));
        let kind = match suffix {
            Suffix::Call(arguments) => ExprKind::Call { callee: object, arguments },
            Suffix::Index { index, skips_null } => ExprKind::Index { object, index, skips_null },
            Suffix::Member { name, type_arguments, skips_null } => {
                ExprKind::Member { object, name, type_arguments, skips_null }
            }
            Suffix::Step(operator) => ExprKind::Unary { operator, operator_span: suffix_span, operand: object },
        };
        expr = Expr { kind, span };
    }
    for (operator, operator_span) in prefixes.into_iter().rev() {
        let span = operator_span.to(expr.span);
        expr = Expr { kind: ExprKind::Unary { operator, operator_span, operand: Box::new(expr) }, span };
    }
    Measured { expr, height }
}

/// Builds the tree of `first` and the operators and operands after it.
pub fn fold_chain(first: Measured, rest: Vec<((Infix, Span), Measured)>, state: &mut State) -> Expr {
    // Left operands whose operators still wait for their right side, the loosest first.
    let mut waiting: Vec<(Measured, Infix, Span)> = Vec::new();
    let mut current = first;
    for ((next, next_span), operand) in rest {
        while let Some((left, operator, span)) = waiting.pop_if(|(_, operator, _)| operator.binds_before(&next)) {
            current = operator.apply(span, left, current);
        }
        waiting.push((current, next, next_span));
        current = operand;
    }
    let Measured { expr, mut height } =
        waiting.into_iter().rfold(current, |right, (left, operator, span)| operator.apply(span, left, right));

    if height > MAX_EXPRESSION_DEPTH {
        let message = format!("this expression is more than {MAX_EXPRESSION_DEPTH} operations deep");
        state.report(Code::LimitExceeded.error(expr.span, message).hint("split it into several statements"));
        height = 1;
    }
    state.heights.0.push((expr.span.start, height));
    expr
}
