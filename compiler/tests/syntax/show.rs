//! Prints trees with every operation in parentheses, so that a test can state a whole shape in one line.

use abreast_compiler::syntax::ast::*;

fn list<T>(elements: &[T], show: impl Fn(&T) -> String) -> String {
    elements.iter().map(show).collect::<Vec<_>>().join(", ")
}

fn type_arguments(arguments: &Option<Vec<Type>>) -> String {
    arguments.as_ref().map_or(String::new(), |arguments| format!("<{}>", list(arguments, ty)))
}

pub fn path(path: &Path) -> String {
    let segments =
        path.segments.iter().map(|part| format!("{}{}", part.name.text, type_arguments(&part.type_arguments)));
    segments.collect::<Vec<_>>().join("::")
}

pub fn ty(shown: &Type) -> String {
    let core = match &shown.kind {
        TypeKind::Auto => "auto".into(),
        TypeKind::Path(name) => path(name),
        TypeKind::Signature { result, parameters } => format!("{}({})", ty(result), list(parameters, ty)),
    };
    format!("{}{core}{}", if shown.is_const { "const " } else { "" }, if shown.is_reference { "&" } else { "" })
}

pub fn expr(shown: &Expr) -> String {
    match &shown.kind {
        ExprKind::Int(int) => int.to_string(),
        ExprKind::Path(name) => path(name),
        ExprKind::Array(elements) => format!("[{}]", list(elements, expr)),
        ExprKind::Tuple(parts) => format!("({})", list(parts, expr)),
        ExprKind::Map(entries) => format!("{{{}}}", list(entries, |(key, value)| expr(key) + ": " + &expr(value))),
        ExprKind::Unary { operator, operand, .. } => format!("({operator:?} {})", expr(operand)),
        ExprKind::Binary { operator, left, right, .. } => {
            format!("({} {} {})", expr(left), operator.symbol(), expr(right))
        }
        ExprKind::Assign { operator, target, value, .. } => {
            format!("({} {}= {})", expr(target), operator.map_or("", BinaryOperator::symbol), expr(value))
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            format!("({} ? {} : {})", expr(condition), expr(then), expr(otherwise))
        }
        ExprKind::Call { callee, arguments } => format!("{}({})", expr(callee), list(arguments, expr)),
        ExprKind::Index { object, index, skips_null } => {
            format!("{}{}[{}]", expr(object), if *skips_null { "?" } else { "" }, expr(index))
        }
        ExprKind::Member { object, name, type_arguments: arguments, skips_null } => {
            format!("{}{}.{}{}", expr(object), if *skips_null { "?" } else { "" }, name.text, type_arguments(arguments))
        }
        ExprKind::New { class, arguments } => format!("(new {}({}))", path(class), list(arguments, expr)),
        ExprKind::Template(parts) => format!("`{}`", list(parts, template_part)),
        ExprKind::Lambda(shown) => lambda(shown),
        other => format!("{other:?}"),
    }
}

fn template_part(part: &TemplatePart) -> String {
    match part {
        TemplatePart::Text(text) => format!("{:?}", String::from_utf8_lossy(text)),
        TemplatePart::Value(value, None) => expr(value),
        TemplatePart::Value(value, Some(spec)) => format!("{} in {} {:?}", expr(value), spec.width, spec.fill),
    }
}

pub fn parameters(parameters: &[Parameter]) -> String {
    list(parameters, |parameter| {
        let written_type = parameter.ty.as_ref().map_or(String::new(), |written| ty(written) + " ");
        let default = parameter.default.as_ref().map_or(String::new(), |default| format!(" = {}", expr(default)));
        format!("{written_type}{}{default}", parameter.name.text)
    })
}

fn lambda(lambda: &Lambda) -> String {
    let mode = |mode| if mode == CaptureMode::Value { "=" } else { "&" };
    let captures = list(&lambda.captures, |capture| format!("{}{}", mode(capture.mode), capture.name.text));
    let result = lambda.result.as_ref().map_or(String::new(), |result| format!(" -> {}", ty(result)));
    let body = match &lambda.body.statements[..] {
        [Stmt { kind: StmtKind::Return(Some(value)), .. }] if lambda.has_expression_body => expr(value),
        statements => format!("{{{}}}", statements.len()),
    };
    format!(
        "{}[{captures}]({}){result} {body}",
        lambda.default_capture.map_or("", mode),
        parameters(&lambda.parameters)
    )
}
