//! Works out the expressions of conditions and watches, on the values of a script that is standing still.
//!
//! They are the part of the language that only looks: names, fields, elements, operators, and the methods `size`, `empty`
//! and `contains`. No script code runs and nothing is written, so a debugging run does just what a plain run does.

use std::cmp::Ordering;
use std::fmt;

use abreast_compiler::arith::Binary;
use abreast_compiler::syntax::ast::{BinaryOperator, Expr, ExprKind, Path, UnaryOperator};
use abreast_vm::host::debug::Moment;

use super::values::Value;

pub enum Problem {
    /// The program has a variable of this name, but it has no value here.
    OutOfScope(String),
    Other(String),
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfScope(name) => write!(f, "'{name}' has no value here"),
            Self::Other(message) => f.write_str(message),
        }
    }
}

type Outcome<'m> = Result<Value<'m>, Problem>;

fn fail<T>(message: impl Into<String>) -> Result<T, Problem> {
    Err(Problem::Other(message.into()))
}

pub struct Evaluator<'e, 'm> {
    moment: &'e Moment<'m>,
    /// The call whose variables are in scope.
    call: Option<usize>,
}

impl<'e, 'm> Evaluator<'e, 'm> {
    pub fn new(moment: &'e Moment<'m>, call: Option<usize>) -> Self {
        Self { moment, call }
    }

    pub fn truth(&self, expr: &Expr) -> Result<bool, Problem> {
        match self.value(expr)? {
            Value::Bool(holds) => Ok(holds),
            Value::Null => Ok(false),
            value if value.object().is_some() => Ok(true),
            value => fail(format!("a condition must be a bool or a handle, and this is {}", value.type_name())),
        }
    }

    pub fn value(&self, expr: &Expr) -> Outcome<'m> {
        // An expression may be deeper than the stack of the script's thread has room for.
        stacker::maybe_grow(64 << 10, 1 << 20, || match &expr.kind {
            ExprKind::Null => Ok(Value::Null),
            ExprKind::Bool(bool) => Ok(Value::Bool(*bool)),
            ExprKind::Char(byte) => Ok(Value::Char(*byte)),
            ExprKind::Int(int) => Ok(Value::Int(*int)),
            ExprKind::Float(float) => Ok(Value::Float(*float)),
            ExprKind::String(bytes) => Ok(Value::String(bytes.clone().into())),
            ExprKind::This => self.variable("this"),
            ExprKind::Path(path) => self.path(path),
            ExprKind::Member { object, name, skips_null, .. } => match self.value(object)? {
                Value::Null if *skips_null => Ok(Value::Null),
                object => field(&object, &name.text),
            },
            ExprKind::Index { object, index, skips_null } => match self.value(object)? {
                Value::Null if *skips_null => Ok(Value::Null),
                object => element(&object, &self.value(index)?),
            },
            ExprKind::Call { callee, arguments } => self.method(callee, arguments),
            ExprKind::Unary { operator, operand, .. } => self.unary(*operator, operand),
            ExprKind::Binary { operator, left, right, .. } => self.binary(*operator, left, right),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.value(if self.truth(condition)? { then } else { otherwise })
            }
            _ => unsupported(),
        })
    }

    fn path(&self, path: &Path) -> Outcome<'m> {
        let names: Vec<&str> = path.segments.iter().map(|segment| segment.name.text.as_str()).collect();
        match names[..] {
            [.., enumeration, member] if self.moment.has_member(enumeration, member) => {
                Ok(Value::Member(member.to_owned()))
            }
            _ => self.variable(&names.join("::")),
        }
    }

    /// A local, a field of `this` or a global, in that order. A global may leave out its namespace.
    fn variable(&self, name: &str) -> Outcome<'m> {
        let locals = self.call.map(|call| self.moment.locals(call)).unwrap_or_default();
        let local =
            |name: &str| locals.iter().rfind(|local| local.name == name).map(|local| local.value.map(Value::of));
        let own_field = || local("this")??.field(name);
        let global = |is_meant: &dyn Fn(&str) -> bool| {
            self.moment.globals().find(|global| is_meant(global.name))?.value.map(Value::of)
        };
        let is_inside_namespace = |full: &str| full.strip_suffix(name).is_some_and(|outer| outer.ends_with("::"));
        let in_own_namespace = || {
            let function = &self.moment.callee(self.call?).name;
            let mut namespaces = function.rmatch_indices("::").map(|(at, separator)| &function[..at + separator.len()]);
            namespaces.find_map(|namespace| global(&|full| full.strip_suffix(name) == Some(namespace)))
        };
        let found = match local(name) {
            Some(value) => value,
            None => own_field()
                .or_else(in_own_namespace)
                .or_else(|| global(&|full| full == name))
                .or_else(|| global(&is_inside_namespace)),
        };
        match found {
            Some(value) => Ok(value),
            None if self.moment.is_declared(name) => Err(Problem::OutOfScope(name.to_owned())),
            None => fail(format!("unknown name '{name}'")),
        }
    }

    fn method(&self, callee: &Expr, arguments: &[Expr]) -> Outcome<'m> {
        let ExprKind::Member { object, name, .. } = &callee.kind else { return unsupported() };
        let object = self.value(object)?;
        let size = || if let Value::String(bytes) = &object { Some(bytes.len()) } else { object.size() };
        let result = match (name.text.as_str(), arguments) {
            ("size", []) => size().map(|size| Value::Int(size as i64)),
            ("empty", []) => size().map(|size| Value::Bool(size == 0)),
            ("contains", [sought]) => contains(&object, &self.value(sought)?).map(Value::Bool),
            _ => None,
        };
        result.map_or_else(unsupported, Ok)
    }

    fn unary(&self, operator: UnaryOperator, operand: &Expr) -> Outcome<'m> {
        if operator == UnaryOperator::Not {
            return Ok(Value::Bool(!self.truth(operand)?));
        }
        match (operator, self.value(operand)?) {
            (UnaryOperator::Negate, number) => arithmetic(BinaryOperator::Multiply, &number, &Value::Int(-1)),
            (UnaryOperator::BitNot, Value::Int(int)) => Ok(Value::Int(!int)),
            (UnaryOperator::Dereference, Value::Null) => fail("this is null"),
            (UnaryOperator::Dereference, value) => Ok(value.object().map_or(value, |(_, object)| object)),
            _ => unsupported(),
        }
    }

    fn binary(&self, operator: BinaryOperator, left: &Expr, right: &Expr) -> Outcome<'m> {
        use BinaryOperator::*;
        let ordered = |holds: fn(Ordering) -> bool| {
            let (left, right) = self.operands(left, right)?;
            Ok(Value::Bool(order(&left, &right)?.is_some_and(holds)))
        };
        match operator {
            And => Ok(Value::Bool(self.truth(left)? && self.truth(right)?)),
            Or => Ok(Value::Bool(self.truth(left)? || self.truth(right)?)),
            Coalesce => match self.value(left)? {
                Value::Null => self.value(right),
                value => Ok(value),
            },
            Equal | NotEqual => {
                let (left, right) = self.operands(left, right)?;
                Ok(Value::Bool(is_equal(&left, &right)? == (operator == Equal)))
            }
            Less => ordered(Ordering::is_lt),
            LessEqual => ordered(Ordering::is_le),
            Greater => ordered(Ordering::is_gt),
            GreaterEqual => ordered(Ordering::is_ge),
            _ => self.operands(left, right).and_then(|(left, right)| arithmetic(operator, &left, &right)),
        }
    }

    /// A float literal beside a `float32` is one too.
    fn operands(&self, left: &Expr, right: &Expr) -> Result<(Value<'m>, Value<'m>), Problem> {
        let is_literal = |expr: &Expr| match &expr.kind {
            ExprKind::Unary { operand, .. } => matches!(operand.kind, ExprKind::Float(_)),
            kind => matches!(kind, ExprKind::Float(_)),
        };
        Ok(match (self.value(left)?, self.value(right)?) {
            (Value::Float(literal), other @ Value::Float32(_)) if is_literal(left) => {
                (Value::Float32(literal as f32), other)
            }
            (other @ Value::Float32(_), Value::Float(literal)) if is_literal(right) => {
                (other, Value::Float32(literal as f32))
            }
            both => both,
        })
    }
}

fn unsupported<'m>() -> Outcome<'m> {
    fail("the debugger can work out only names, fields, elements, operators, size(), empty() and contains()")
}

fn field<'m>(object: &Value<'m>, name: &str) -> Outcome<'m> {
    object.field(name).map_or_else(|| fail(format!("{} has no field '{name}'", object.type_name())), Ok)
}

fn element<'m>(container: &Value<'m>, index: &Value<'m>) -> Outcome<'m> {
    let position = if let Value::Int(int) = index { usize::try_from(*int).ok() } else { None };
    let found = match (container, container.entries()) {
        (_, Some(mut entries)) => {
            entries.find(|(key, _)| matches!(is_equal(key, index), Ok(true))).map(|(_, value)| value)
        }
        (Value::String(bytes), _) => position.and_then(|position| bytes.get(position)).map(|&byte| Value::Char(byte)),
        _ => position.and_then(|position| container.elements(position)?.next()),
    };
    found.map_or_else(|| fail(format!("this {} has no element [{}]", container.type_name(), index.summary())), Ok)
}

fn contains(container: &Value<'_>, sought: &Value<'_>) -> Option<bool> {
    if let (Value::String(text), Value::String(part)) = (container, sought) {
        return Some(part.is_empty() || text.windows(part.len()).any(|window| window == &part[..]));
    }
    let is_sought = |value: Value<'_>| matches!(is_equal(&value, sought), Ok(true));
    match container.entries() {
        Some(mut entries) => Some(entries.any(|(key, _)| is_sought(key))),
        None => Some(container.elements(0)?.any(is_sought)),
    }
}

/// Two numbers in the type that an operator works in.
enum Numbers {
    Ints(i64, i64),
    Floats(f64, f64),
    Singles(f32, f32),
}

fn numbers(left: &Value<'_>, right: &Value<'_>) -> Option<Numbers> {
    let int = |value: &Value<'_>| match *value {
        Value::Int(int) => Some(int),
        Value::Char(byte) => Some(byte.into()),
        _ => None,
    };
    let float = |value: &Value<'_>| match *value {
        Value::Float(float) => Some(float),
        Value::Float32(float) => Some(float.into()),
        _ => int(value).map(|int| int as f64),
    };
    Some(match (left, right) {
        (Value::Float(_), _) | (_, Value::Float(_)) => Numbers::Floats(float(left)?, float(right)?),
        (Value::Float32(_), _) | (_, Value::Float32(_)) => Numbers::Singles(float(left)? as f32, float(right)? as f32),
        _ => Numbers::Ints(int(left)?, int(right)?),
    })
}

/// Nothing, if one is a NaN.
fn order(left: &Value<'_>, right: &Value<'_>) -> Result<Option<Ordering>, Problem> {
    match (numbers(left, right), left, right) {
        (Some(Numbers::Ints(left, right)), ..) => Ok(left.partial_cmp(&right)),
        (Some(Numbers::Floats(left, right)), ..) => Ok(left.partial_cmp(&right)),
        (Some(Numbers::Singles(left, right)), ..) => Ok(left.partial_cmp(&right)),
        (_, Value::String(left), Value::String(right)) => Ok(left.partial_cmp(right)),
        _ => fail(format!("the debugger cannot compare {} with {}", left.type_name(), right.type_name())),
    }
}

fn is_equal(left: &Value<'_>, right: &Value<'_>) -> Result<bool, Problem> {
    match (left, right) {
        (Value::Null, other) | (other, Value::Null) => Ok(matches!(other, Value::Null)),
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        (Value::Member(left), Value::Member(right)) => Ok(left == right),
        // The other has a payload.
        (Value::Member(_), Value::Compound(_)) | (Value::Compound(_), Value::Member(_)) => Ok(false),
        _ => match left.object().zip(right.object()) {
            Some(((left, _), (right, _))) => Ok(left == right),
            None => Ok(order(left, right)? == Some(Ordering::Equal)),
        },
    }
}

fn arithmetic<'m>(operator: BinaryOperator, left: &Value<'m>, right: &Value<'m>) -> Outcome<'m> {
    let (on_ints, on_floats) = match operator {
        BinaryOperator::Add => (Binary::Add, Some(Binary::FloatAdd)),
        BinaryOperator::Subtract => (Binary::Subtract, Some(Binary::FloatSubtract)),
        BinaryOperator::Multiply => (Binary::Multiply, Some(Binary::FloatMultiply)),
        BinaryOperator::Divide => (Binary::Divide, Some(Binary::FloatDivide)),
        BinaryOperator::Remainder => (Binary::Remainder, None),
        BinaryOperator::ShiftLeft => (Binary::ShiftLeft, None),
        BinaryOperator::ShiftRight => (Binary::ShiftRight, None),
        BinaryOperator::BitAnd => (Binary::And, None),
        BinaryOperator::BitOr => (Binary::Or, None),
        BinaryOperator::BitXor => (Binary::Xor, None),
        _ => return unsupported(),
    };
    let apply = |operation: Binary, left, right| operation.apply(left, right).or_else(|fault| fail(fault.to_string()));
    let float =
        |operation, left: f64, right: f64| apply(operation, left.to_bits(), right.to_bits()).map(f64::from_bits);
    match (numbers(left, right), on_floats) {
        (Some(Numbers::Ints(left, right)), _) => Ok(Value::Int(apply(on_ints, left as u64, right as u64)? as i64)),
        (Some(Numbers::Floats(left, right)), Some(operation)) => Ok(Value::Float(float(operation, left, right)?)),
        // Rounding the result in 64 bits to 32 gives just what these four operations would in 32.
        (Some(Numbers::Singles(left, right)), Some(operation)) => {
            Ok(Value::Float32(float(operation, left.into(), right.into())? as f32))
        }
        _ => fail(format!("'{}' does not take {} and {}", operator.symbol(), left.type_name(), right.type_name())),
    }
}
