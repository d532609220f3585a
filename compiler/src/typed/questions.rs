//! Questions about one expression of the typed tree, which several stages ask.

use super::visit::Node;
use super::{Expr, ExprKind};
use crate::types::TypeId;

/// Whether two expressions that are the same for every element are spelled alike.
pub fn is_same(one: &Expr, other: &Expr) -> bool {
    use ExprKind::*;
    match (&one.kind, &other.kind) {
        (Constant(a), Constant(b)) => a == b,
        (Text(a), Text(b)) => a == b,
        (Global(a), Global(b)) => a == b,
        (Local(a), Local(b)) => a == b,
        (Field(a, x), Field(b, y)) => x == y && is_same(a, b),
        (DynamicField(a, x), DynamicField(b, y)) => x == y && is_same(a, b),
        (Unary(x, a), Unary(y, b)) => x == y && is_same(a, b),
        (Binary(x, a, i), Binary(y, b, j)) => x == y && is_same(a, b) && is_same(i, j),
        (Deref(a), Deref(b)) | (Open(a), Open(b)) | (Wrap(a), Wrap(b)) | (Convert(a), Convert(b)) => is_same(a, b),
        (Element(a, i), Element(b, j)) | (DynamicIndex(a, i), DynamicIndex(b, j)) => is_same(a, b) && is_same(i, j),
        (Entry { map: a, key: i, .. }, Entry { map: b, key: j, .. }) => is_same(a, b) && is_same(i, j),
        (Builtin(x, a), Builtin(y, b)) => x == y && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        _ => false,
    }
}

/// Whether an expression is a constant, or a literal of constants.
pub fn is_plain_data(expr: &Expr) -> bool {
    let mut is_plain = expr.ty != TypeId::UNKNOWN;
    Node::Expr(expr).walk(&mut |node| {
        use ExprKind::*;
        is_plain &= matches!(node, Node::Expr(Expr { kind: Constant(_) | Text(_) | List(_) | Pairs(_), ty, .. }) if *ty != TypeId::UNKNOWN);
    });
    is_plain
}

/// Whether binding a `T&` to the place may add a key to a map.
pub fn inserts(place: &Expr) -> bool {
    place
        .path()
        .take_while(|step| !matches!(step.kind, ExprKind::Deref(_)))
        .any(|step| matches!(step.kind, ExprKind::Entry { .. }))
}
