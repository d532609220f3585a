//! Walks over the typed tree, in the order of evaluation.

use super::{Builtin, Expr, ExprKind, Form, Range, Space, Stmt, Walk};

#[derive(Clone, Copy)]
pub enum Node<'t> {
    Expr(&'t Expr),
    Stmt(&'t Stmt),
}

/// Calls `visit` with every node of the statements, each before those inside it.
pub fn walk<'t>(statements: &'t [Stmt], visit: &mut impl FnMut(Node<'t>)) {
    statements.iter().for_each(|statement| Node::Stmt(statement).walk(visit));
}

impl<'t> Node<'t> {
    pub fn walk(self, visit: &mut impl FnMut(Node<'t>)) {
        visit(self);
        self.children(&mut |child| child.walk(visit));
    }

    pub fn children(self, visit: &mut dyn FnMut(Node<'t>)) {
        if let Self::Expr(Expr { kind: ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Global(_), .. }) = self {
            return;
        }
        crate::stack::with_room(|| match self {
            Self::Expr(expr) => expr_children(expr, visit),
            Self::Stmt(statement) => statement_children(statement, visit),
        });
    }
}

fn expr_children<'t>(expr: &'t Expr, visit: &mut dyn FnMut(Node<'t>)) {
    use ExprKind::*;
    let mut each = |expr: &'t Expr| visit(Node::Expr(expr));
    match &expr.kind {
        Constant(_) | Text(_) | Local(_) | Global(_) | Unfinished | Lambda(_) => {}
        List(items) | Pairs(items) | Call(_, items, _) | Builtin(_, items) => items.iter().for_each(each),
        Join(parts) => parts.iter().for_each(|part| each(&part.0)),
        Field(a, _) | Deref(a) | Open(a) | Whole(a) | DynamicField(a, _) | Narrow(a) | Unary(_, a) => each(a),
        Downcast(a) | Allocate(a) | Retype(a) | Wrap(a) | Convert(a) | DynamicUnary { operand: a, .. } => each(a),
        Element(a, b) | DynamicIndex(a, b) | Binary(_, a, b) | Reversed(_, a, b) | Assign(a, b) | With(_, a, b) => {
            [&**a, b].into_iter().for_each(each);
        }
        DynamicBinary { left, right, .. } => [&**left, right].into_iter().for_each(each),
        Entry { map, key, default } => [&**map, key].into_iter().chain(default.as_deref()).for_each(each),
        Conditional(a, b, c) => [&**a, b, c].into_iter().for_each(each),
        Update(update) => {
            let operand = update.operand.iter().map(|operand| &operand.1);
            [&update.target].into_iter().chain(operand).chain([&update.action]).for_each(each);
        }
        Build { base, fields } => base.as_deref().into_iter().chain(fields).for_each(each),
        Parallel(parallel) => {
            match &parallel.space {
                Space::Counted { bounds, .. } => bounds.iter().for_each(&mut each),
                Space::Arrays(ranges) => {
                    for range in ranges {
                        each(&range.array);
                        if let Walk::Parts(cut) = &range.walk {
                            each(cut);
                        }
                    }
                }
            }
            if let Form::Reduce { init, .. } = &parallel.form {
                each(init);
            }
            parallel
                .outputs
                .iter()
                .flat_map(|output| [&output.array].into_iter().chain(&output.order))
                .for_each(&mut each);
            parallel.on_entry.iter().for_each(|(_, value)| each(value));
            parallel.body.iter().for_each(|statement| visit(Node::Stmt(statement)));
        }
    }
}

fn statement_children<'t>(statement: &'t Stmt, visit: &mut dyn FnMut(Node<'t>)) {
    let mut each = |expr: Option<&'t Expr>, statements: &'t [Stmt]| {
        expr.map(Node::Expr).into_iter().chain(statements.iter().map(Node::Stmt)).for_each(&mut *visit);
    };
    match statement {
        Stmt::Break(_) | Stmt::Continue(_) => {}
        Stmt::Expr(expr) | Stmt::Let(_, expr) | Stmt::Define(_, expr) => each(Some(expr), &[]),
        Stmt::Construct(expr) | Stmt::Throw(expr, _) => each(Some(expr), &[]),
        Stmt::Return(expr, _) | Stmt::Yield(expr, _) => each(expr.as_ref(), &[]),
        Stmt::Block(statements) => each(None, statements),
        Stmt::If(arms, otherwise) => {
            arms.iter().for_each(|(condition, body)| each(Some(condition), body));
            each(None, otherwise);
        }
        Stmt::Loop(repeat) => {
            each(repeat.condition.as_ref(), &repeat.body);
            repeat.steps.iter().for_each(|step| each(Some(step), &[]));
        }
        Stmt::Each(over) => {
            each(Some(&over.range), &[]);
            each(over.cut.as_ref(), &over.body);
        }
        Stmt::Switch { subject, cases, .. } => {
            each(Some(subject), &[]);
            cases.iter().for_each(|case| each(None, &case.1));
        }
        Stmt::Try { body, handler, .. } => {
            each(None, body);
            each(None, handler);
        }
    }
}

/// Calls `change` with every expression of the statements, each after those inside it.
pub fn change_expressions(statements: &mut [Stmt], change: &mut dyn FnMut(&mut Expr)) {
    for statement in statements {
        let (exprs, blocks): (Vec<&mut Expr>, Vec<&mut Vec<Stmt>>) = match statement {
            Stmt::Break(_) | Stmt::Continue(_) => continue,
            Stmt::Expr(expr) | Stmt::Let(_, expr) | Stmt::Define(_, expr) => (vec![expr], Vec::new()),
            Stmt::Construct(expr) | Stmt::Throw(expr, _) => (vec![expr], Vec::new()),
            Stmt::Return(expr, _) | Stmt::Yield(expr, _) => (expr.iter_mut().collect(), Vec::new()),
            Stmt::Block(body) => (Vec::new(), vec![body]),
            Stmt::If(arms, otherwise) => {
                let (conditions, mut bodies): (_, Vec<_>) = arms.iter_mut().map(|arm| (&mut arm.0, &mut arm.1)).unzip();
                bodies.push(otherwise);
                (conditions, bodies)
            }
            Stmt::Loop(repeat) => {
                (repeat.condition.iter_mut().chain(&mut repeat.steps).collect(), vec![&mut repeat.body])
            }
            Stmt::Each(over) => ([&mut over.range].into_iter().chain(&mut over.cut).collect(), vec![&mut over.body]),
            Stmt::Switch { subject, cases, .. } => (vec![subject], cases.iter_mut().map(|case| &mut case.1).collect()),
            Stmt::Try { body, handler, .. } => (Vec::new(), vec![body, handler]),
        };
        for expr in exprs {
            change_expression(expr, change);
        }
        for block in blocks {
            crate::stack::with_room(|| change_expressions(block, change));
        }
    }
}

fn change_expression(expr: &mut Expr, change: &mut dyn FnMut(&mut Expr)) {
    use ExprKind::*;
    let children: Vec<&mut Expr> = match &mut expr.kind {
        Constant(_) | Text(_) | Local(_) | Global(_) | Unfinished | Lambda(_) => Vec::new(),
        List(items) | Pairs(items) | Call(_, items, _) | Builtin(_, items) => items.iter_mut().collect(),
        Join(parts) => parts.iter_mut().map(|part| &mut part.0).collect(),
        Field(a, _) | Deref(a) | Open(a) | Whole(a) | DynamicField(a, _) | Narrow(a) | Unary(_, a) => vec![&mut **a],
        Downcast(a) | Allocate(a) | Retype(a) | Wrap(a) | Convert(a) | DynamicUnary { operand: a, .. } => {
            vec![&mut **a]
        }
        Element(a, b) | DynamicIndex(a, b) | Binary(_, a, b) | Reversed(_, a, b) | Assign(a, b) | With(_, a, b) => {
            vec![&mut **a, &mut **b]
        }
        DynamicBinary { left, right, .. } => vec![&mut **left, &mut **right],
        Entry { map, key, default } => [&mut **map, &mut **key].into_iter().chain(default.as_deref_mut()).collect(),
        Conditional(a, b, c) => vec![&mut **a, &mut **b, &mut **c],
        Update(update) => {
            let operand = update.operand.iter_mut().map(|operand| &mut operand.1);
            [&mut update.target, &mut update.action].into_iter().chain(operand).collect()
        }
        Build { base, fields } => base.as_deref_mut().into_iter().chain(fields).collect(),
        Parallel(parallel) => {
            change_expressions(&mut parallel.body, change);
            let mut header: Vec<_> = match &mut parallel.space {
                Space::Counted { bounds, .. } => bounds.iter_mut().collect(),
                Space::Arrays(ranges) => ranges
                    .iter_mut()
                    .flat_map(|Range { array, walk, .. }| {
                        [array].into_iter().chain(if let Walk::Parts(cut) = walk { Some(cut) } else { None })
                    })
                    .collect(),
            };
            if let Form::Reduce { init, .. } = &mut parallel.form {
                header.push(init);
            }
            header
        }
    };
    for child in children {
        crate::stack::with_room(|| change_expression(child, change));
    }
    change(expr);
}

/// Whether control can leave the statements by running off their end.
pub fn falls_through(statements: &[Stmt]) -> bool {
    statements.iter().all(|statement| match statement {
        Stmt::Return(..) | Stmt::Throw(..) | Stmt::Break(_) | Stmt::Continue(_) => false,
        Stmt::Expr(Expr { kind: ExprKind::Builtin(Builtin::Fail, _), .. }) => false,
        Stmt::Block(body) => falls_through(body),
        Stmt::If(arms, otherwise) => arms.iter().any(|arm| falls_through(&arm.1)) || falls_through(otherwise),
        Stmt::Try { body, handler, .. } => falls_through(body) || falls_through(handler),
        Stmt::Switch { cases, default, .. } => {
            default.is_none() || cases.iter().any(|case| falls_through(&case.1) || jumps(&case.1, Jump::Break))
        }
        Stmt::Loop(repeat) => {
            let can_end = repeat.condition.as_ref().is_some_and(|test| test.as_constant() != Some(1));
            let is_tested = repeat.tests_first || falls_through(&repeat.body) || jumps(&repeat.body, Jump::Continue);
            (can_end && is_tested) || jumps(&repeat.body, Jump::Break)
        }
        _ => true,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break,
    Continue,
}

/// Whether the statements hold a `break` or `continue` that belongs to the construct around them.
fn jumps(statements: &[Stmt], jump: Jump) -> bool {
    statements.iter().any(|statement| match statement {
        Stmt::Break(_) => jump == Jump::Break,
        Stmt::Continue(_) => jump == Jump::Continue,
        Stmt::Block(body) => jumps(body, jump),
        Stmt::If(arms, otherwise) => arms.iter().any(|arm| jumps(&arm.1, jump)) || jumps(otherwise, jump),
        Stmt::Try { body, handler, .. } => jumps(body, jump) || jumps(handler, jump),
        Stmt::Switch { cases, .. } => jump == Jump::Continue && cases.iter().any(|case| jumps(&case.1, jump)),
        _ => false,
    })
}
