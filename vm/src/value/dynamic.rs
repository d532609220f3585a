//! What typed code leaves to run time about a `var`: its elements, its fields, its truth and its rarer operators.

use std::cmp::Ordering;

use abreast_compiler::arith::{Binary, Fault, Unary};
use abreast_compiler::ir::Access;
use abreast_compiler::ir::BYTES_IN_A_STEP;
use abreast_compiler::syntax::ast::BinaryOperator;
use abreast_compiler::types::{Class, ClassKind, Field, PartName, Structure, Type, TypeId, Types};

use super::compare::Number;
use super::{Outcome, Place, Runner, Typed, Values, held_by, object_of, word_of, wrap_scalar};
use crate::memory::{Address, Block};

fn visible_class(types: &Types, ty: TypeId) -> Option<&Class> {
    Some(&types.classes[types.class_of(ty)?]).filter(|class| class.kind != ClassKind::Lambda)
}

/// The field of an instance that a script means by a name, whether or not it may use it.
pub fn field_named<'t>(types: &'t Types, ty: TypeId, name: &[u8]) -> Option<&'t Field> {
    let class = visible_class(types, ty).filter(|_| types.members(ty).is_none())?;
    class.fields.iter().find(|field| field.name.as_bytes() == name)
}

impl<R: Runner> Values<'_, R> {
    /// What a place holds, seen through a `var`, an optional, a box and a handle.
    pub unsafe fn unwrap(&mut self, place: Place, lease: u64, access: Access) -> Outcome<Place> {
        let inner = if place.ty == TypeId::VAR { word_of(place.address) } else { place };
        match self.types[inner.ty] {
            Type::Object(_) if self.types.optional_value(inner.ty).is_some() => {
                let value = self.open_optional(inner, lease, access)?;
                self.unwrap(value, lease, access)
            }
            Type::Object(_) if place.ty != TypeId::VAR => Ok(inner),
            Type::Object(_) | Type::Boxed(_) => Ok(object_of(self.pin(lease, inner, access)?)),
            Type::Shared(_) if inner.address.block().is_null() => Err(self.null_use()),
            Type::Shared(_) => {
                self.runner.check_may_follow(inner.address.block(), access == Access::Write)?;
                Ok(object_of(self.pin(lease, inner, access)?))
            }
            _ => Ok(inner),
        }
    }

    pub unsafe fn dynamic_index(&mut self, place: Place, key: Address, lease: u64, access: Access) -> Outcome<Place> {
        if access == Access::Write && place.ty == TypeId::VAR {
            self.take_key_type(place.address, word_of(key).ty);
        }
        let (container, key) = (self.unwrap(place, lease, access)?, key.typed(TypeId::VAR));
        match (&self.types[container.ty], self.types.element_of(container.ty)) {
            (&Type::Map(key_type, value), _) => self.with_converted(key, key_type, |values, key| {
                if access == Access::Write
                    && values.lookup(container.address.block(), container.ty, key).is_none()
                    && values.has_plain_default(value)
                {
                    let room = values.add_entry(container, key)?;
                    room.blank(values.types);
                    if lease == 0 {
                        return Ok(room);
                    }
                }
                let block = values.pin(lease, container, access)?;
                values.find(block, container.ty, key)
            }),
            (_, Some(_)) => {
                let index = self.with_converted(key, TypeId::INT, |_, index| Ok(index.read::<u64>()))?;
                self.open_element(container, index, lease, access)
            }
            _ if matches!(self.types.structure(container.ty), Structure::Tuple | Structure::Deque) => {
                let index = self.with_converted(key, TypeId::INT, |_, index| Ok(index.read::<u64>()))?;
                self.indexed_part(container, index, lease, access)
            }
            _ => Err(self.fail(format!("{} cannot be indexed", self.types.name(container.ty)))),
        }
    }

    /// The `{}` in a `var` is a map from strings, until its first key turns out to be of another type.
    unsafe fn take_key_type(&mut self, var: Address, key: TypeId) {
        let held = word_of(var);
        if matches!(key, TypeId::STRING | TypeId::CHAR) || self.types[held.ty] != Type::Map(TypeId::STRING, TypeId::VAR)
        {
            return;
        }
        let block = held.address.block();
        if block.length() == 0
            && block.pins() == 0
            && let Some(map) = self.types.find(&Type::Map(key, TypeId::VAR))
        {
            var.write(u64::from(map.0));
            held.address.set_block(Block::empty());
            self.release(block, held.ty);
        }
    }

    /// Whether a type's default can be made without running script code.
    fn has_plain_default(&self, ty: TypeId) -> bool {
        match self.types.structure(ty) {
            Structure::Optional(_) => true,
            Structure::Tuple => self.types.parts(ty).into_iter().all(|part| self.has_plain_default(part)),
            _ => self.types.class_of(ty).is_none(),
        }
    }

    pub unsafe fn dynamic_field(&mut self, place: Place, name: &[u8], lease: u64, access: Access) -> Outcome<Place> {
        let (types, object) = (self.types, self.unwrap(place, lease, access)?);
        let found = match field_named(types, object.ty, name) {
            None if let Some(part) = PartName::parse(&String::from_utf8_lossy(name)) => {
                self.check_pattern(object, part)?;
                let Some(class) = visible_class(types, object.ty) else {
                    return self.open_element(object, part.position as u64, lease, access);
                };
                class.fields.get(part.position)
            }
            named => named,
        };
        if let Some(field) = found.filter(|field| field.is_public && !(field.is_const && access == Access::Write)) {
            return Ok(object.address.offset(field.offset.into()).typed(field.ty));
        }
        let owner = types.name(object.ty);
        Err(self.fail(match found {
            Some(field) if field.is_public => format!("field '{}' of {owner} is const", field.name),
            Some(field) => format!("field '{}' of {owner} is not public", field.name),
            None => format!("{owner} has no field '{}'", String::from_utf8_lossy(name)),
        }))
    }

    pub unsafe fn truth(&mut self, var: Address) -> Outcome<bool> {
        let held = word_of(var);
        match held.ty {
            TypeId::NULL => Ok(false),
            TypeId::BOOL => Ok(held.scalar(self.types) != 0),
            ty if self.types.is_handle(ty)
                || self.types.class_of(ty).is_some_and(|class| self.types.classes[class].kind == ClassKind::Lambda) =>
            {
                Ok(true)
            }
            ty => Err(self.fail(format!(
                "a condition must be a bool, a handle or null, but this var holds {}",
                self.types.name(ty)
            ))),
        }
    }

    pub unsafe fn operate_on_one(&mut self, result: Address, symbol: &[u8], operand: Address) -> Outcome {
        let held = word_of(operand);
        let (operation, ty) = match (Number::of(self.types, held), symbol) {
            (Some(Number::Int(int)), b"-" | b"~") if held.ty == TypeId::UINT64 => {
                wrap_scalar(result, held.ty, if symbol == b"-" { -int } else { !int } as u64);
                return Ok(());
            }
            (Some(Number::Int(_)), b"-") => (Unary::Negate, TypeId::INT),
            (Some(Number::Int(_)), b"~") => (Unary::Complement, TypeId::INT),
            (Some(Number::Float(_)), b"-") => (Unary::FloatNegate, held.ty),
            _ => {
                return Err(self.fail(format!(
                    "'{}' cannot be applied to {}",
                    symbol.escape_ascii(),
                    self.types.name(held.ty)
                )));
            }
        };
        let word = operation.apply(held.scalar(self.types)).map_err(|fault| self.fault(fault))?;
        wrap_scalar(result, ty, word);
        Ok(())
    }

    pub unsafe fn operate(&mut self, result: Address, symbol: &[u8], operands: [Address; 2]) -> Outcome {
        let (types, [left, right]) = (self.types, operands.map(|var| word_of(var)));
        // Comparing the slices would call `memcmp` for each.
        let operator = BinaryOperator::ON_VALUES.into_iter().find(|it| it.symbol().as_bytes().iter().eq(symbol));
        for text in [left, right].into_iter().filter(|operand| operand.ty == TypeId::STRING) {
            self.runner.take_steps(text.address.block().length() / BYTES_IN_A_STEP)?;
        }
        if operator == Some(BinaryOperator::Add) && (left.ty == TypeId::STRING || right.ty == TypeId::STRING) {
            let string = word_of(result).address;
            string.set_block(Block::empty());
            result.write(u64::from(TypeId::STRING.0));
            let joined = operands
                .into_iter()
                .try_for_each(|operand| self.append(string, held_by(types, operand.typed(TypeId::VAR))));
            return joined.inspect_err(|_| self.release(string.block(), TypeId::STRING));
        }
        if let (Some(Number::Int(a)), Some(Number::Int(b)), Some(operator)) =
            (Number::of(types, left), Number::of(types, right), operator)
            && [left.ty, right.ty].contains(&TypeId::UINT64)
        {
            let (ty, word) = on_unsigned(operator, a, b).map_err(|fault| self.fault(fault))?;
            wrap_scalar(result, ty, word);
            return Ok(());
        }
        let order = match (left.ty, right.ty) {
            (TypeId::STRING, TypeId::STRING) => Some(left.address.block().bytes().cmp(right.address.block().bytes())),
            (TypeId::BOOL, TypeId::BOOL) => Some(left.scalar(types).cmp(&right.scalar(types))),
            _ => None,
        };
        let ty = [TypeId::FLOAT, TypeId::FLOAT32]
            .into_iter()
            .find(|&ty| left.ty == ty || right.ty == ty)
            .unwrap_or(TypeId::INT);
        let word = |number: Number| match (number, ty) {
            (Number::Int(int), TypeId::INT) => int as u64,
            (Number::Int(int), TypeId::FLOAT32) => f64::from(int as f32).to_bits(),
            _ => number.as_float().to_bits(),
        };
        let instruction = operator.and_then(|operator| Binary::of(operator, ty.is_float()));
        let words = match (Number::of(types, left).zip(Number::of(types, right)), order) {
            (Some((a, b)), _) => Some([word(a), word(b)]),
            (_, Some(order)) if instruction.is_some_and(|found| found.0.is_comparison()) => {
                Some([order as i64 as u64, Ordering::Equal as u64])
            }
            _ => None,
        };
        let Some(((operation, is_reversed), [a, b])) = instruction.zip(words) else {
            return Err(self.fail(format!(
                "'{}' cannot be applied to {} and {}",
                symbol.escape_ascii(),
                types.name(left.ty),
                types.name(right.ty)
            )));
        };
        let word = if is_reversed { operation.apply(b, a) } else { operation.apply(a, b) }
            .map_err(|fault| self.fault(fault))?;
        wrap_scalar(result, if operation.is_comparison() { TypeId::BOOL } else { ty }, word);
        Ok(())
    }
}

/// An operator on a `uint64` and another, or an int that is not negative. Gives the type of its result too.
fn on_unsigned(operator: BinaryOperator, left: i128, right: i128) -> Result<(TypeId, u64), Fault> {
    use BinaryOperator::*;
    let unsigned = |int: i128| u64::try_from(int).map_err(|_| Fault::OutOfRange(int as i64, "uint64"));
    let (a, b) = (unsigned(left)?, unsigned(right)?);
    let word = match operator {
        Add => a.wrapping_add(b),
        Subtract => a.wrapping_sub(b),
        Multiply => a.wrapping_mul(b),
        Divide => a.checked_div(b).ok_or(Fault::DivisionByZero)?,
        Remainder => a.checked_rem(b).ok_or(Fault::ModuloByZero)?,
        ShiftLeft => Binary::ShiftLeft.apply(a, b)?,
        ShiftRight => Binary::ShiftRightLogical.apply(a, b)?,
        BitAnd => a & b,
        BitOr => a | b,
        BitXor => a ^ b,
        Less => return Ok((TypeId::BOOL, (a < b).into())),
        LessEqual => return Ok((TypeId::BOOL, (a <= b).into())),
        Greater => return Ok((TypeId::BOOL, (a > b).into())),
        _ => return Ok((TypeId::BOOL, (a >= b).into())),
    };
    Ok((TypeId::UINT64, word))
}
