//! Conversions that are checked at run time: into a `var`, out of one, and between containers.

use abreast_compiler::arith::{Fault, Unary};
use abreast_compiler::types::{Type, TypeId, VAR_PAYLOAD};

use super::{Outcome, Parts, Place, Runner, Stop, Typed, Values, derives, held_by, word_of, wrap_scalar};
use crate::memory::{Address, Block, Room};

impl<R: Runner> Values<'_, R> {
    /// Constructs a `var` that holds a value, which it takes over even if it raises.
    pub unsafe fn wrap(&mut self, var: Address, value: Place) -> Outcome {
        let (types, word) = (self.types, var.offset(VAR_PAYLOAD.into()));
        match types[value.ty] {
            _ if types.is_scalar(value.ty) => wrap_scalar(var, value.ty, value.scalar(types)),
            Type::Var => var.copy_from(value.address, types.size(value.ty).into()),
            Type::Object(_) => {
                let payload = self.allocate(word, value.ty).inspect_err(|_| self.drop_value(value))?;
                payload.copy_from(value.address, types.size(value.ty).into());
                var.write(u64::from(value.ty.0));
            }
            _ => {
                word.set_block(value.address.block());
                var.write(u64::from(if value.address.block().is_null() { TypeId::NULL } else { value.ty }.0));
            }
        }
        Ok(())
    }

    /// Constructs a copy of a value as another type. The type of an object in a tree stands for the object itself.
    #[inline(never)]
    pub unsafe fn convert(&mut self, result: Place, from: Place) -> Outcome {
        let types = self.types;
        if from.ty == result.ty {
            self.copy_value(result.address, from);
            return Ok(());
        }
        if let Some(ty) = types.optional_value(result.ty) {
            return self.convert_to_optional(result, ty, from);
        }
        let source = held_by(types, from);
        let boxed =
            types.class_of(source.ty).map(|class| types.classes[class].value).filter(|&value| value != source.ty);
        // Only a box that a place holds can be shared. A bare object may be a handle's.
        let block = (source.address != from.address).then(|| Block::around(source.address));
        match (&types[source.ty], &types[result.ty], boxed) {
            (_, Type::Var, Some(boxed)) => {
                self.box_object(result.address.offset(VAR_PAYLOAD.into()).typed(boxed), source, block)?;
                result.address.write(u64::from(boxed.0));
            }
            (_, Type::Var, None) if types.is_scalar(source.ty) => {
                wrap_scalar(result.address, source.ty, source.scalar(types))
            }
            (_, Type::Var, None) => {
                let mut copy = Room::new(types.size(source.ty));
                let copy = copy.address();
                self.copy_value(copy, source);
                self.wrap(result.address, copy.typed(source.ty))?;
            }
            (&Type::Object(class), &Type::Boxed(base), _) if types.derives(class, base) => {
                self.box_object(result, source, block)?
            }
            _ if source.ty == result.ty => self.copy_value(result.address, source),
            _ if types.is_scalar(result.ty) => result.set_scalar(types, self.convert_scalar(source, result.ty)?),
            (Type::Char, Type::String, _) => self.new_string(result.address, &[source.address.read()])?,
            (Type::Null, Type::Shared(_) | Type::Weak(_) | Type::Function(_) | Type::Coroutine(_), _) => {
                result.address.write(0u64)
            }
            (Type::Shared(_), &Type::Shared(base) | &Type::Weak(base), _) | (Type::Weak(_), &Type::Weak(base), _)
                if source.address.block().is_null() || derives(types, source.address.block().object_type(), base) =>
            {
                self.copy_value(result.address, source.address.typed(result.ty));
            }
            (Type::Object(_), Type::Function(_), _) if self.shapes.is_callable_as(source.ty, result.ty) => {
                let payload = self.allocate(result.address, source.ty)?;
                self.copy_value(payload, source);
                self.track(Block::around(payload));
            }
            (Type::Array(_), Type::Array(_), _) | (Type::Map(..), Type::Map(..), _) => {
                result.address.set_block(Block::empty());
                // Each level of this is one level of the result's type, whose depth is limited.
                let outcome = stacker::maybe_grow(64 << 10, 1 << 20, || self.convert_parts(result, source));
                outcome.inspect_err(|_| self.drop_silently(result))?;
            }
            _ => return Err(self.cannot_convert(source.ty, result.ty)),
        }
        Ok(())
    }

    unsafe fn box_object(&mut self, result: Place, object: Place, block: Option<Block>) -> Outcome {
        match block {
            Some(block) => result.address.set_block(self.retain(block, result.ty)),
            None => {
                let payload = self.allocate(result.address, object.ty)?;
                self.copy_value(payload, object);
            }
        }
        Ok(())
    }

    #[cold]
    fn cannot_convert(&mut self, from: TypeId, to: TypeId) -> Stop {
        self.fail(format!("cannot convert {} to {}", self.types.name(from), self.types.name(to)))
    }

    unsafe fn convert_scalar(&mut self, source: Place, to: TypeId) -> Outcome<u64> {
        let from = source.ty.as_read();
        let is_integral = matches!(self.types[from], Type::Int | Type::Char | Type::Enum(_));
        let operation = match (from, to) {
            (_, TypeId::INT) if is_integral => Unary::Reinterpret,
            _ if let Some((range, name)) = to.narrow_range().filter(|_| is_integral) => {
                let int = source.scalar(self.types).cast_signed();
                return if range.contains(&int) {
                    Ok(int.cast_unsigned())
                } else {
                    Err(self.fault(Fault::OutOfRange(int, name)))
                };
            }
            // A literal that goes into a `var` is an int.
            (TypeId::INT, TypeId::UINT64) => {
                let int = source.scalar(self.types).cast_signed();
                return u64::try_from(int).map_err(|_| self.fault(Fault::OutOfRange(int, "uint64")));
            }
            (TypeId::UINT64, TypeId::FLOAT) => return Ok((source.scalar(self.types) as f64).to_bits()),
            (TypeId::UINT64, TypeId::FLOAT32) => return Ok(f64::from(source.scalar(self.types) as f32).to_bits()),
            (TypeId::INT, TypeId::FLOAT) => Unary::IntToFloat,
            (TypeId::INT, TypeId::FLOAT32) => Unary::IntToFloat32,
            (TypeId::FLOAT, TypeId::FLOAT32) => Unary::FloatToFloat32,
            (TypeId::FLOAT32, TypeId::FLOAT) => Unary::Reinterpret,
            _ => return Err(self.cannot_convert(source.ty, to)),
        };
        operation.apply(source.scalar(self.types)).map_err(|fault| self.fault(fault))
    }

    unsafe fn convert_parts(&mut self, result: Place, source: Place) -> Outcome {
        let types = self.types;
        let Some(mut parts) = Parts::of(types, source) else { return Ok(()) };
        if let Type::Array(element) = types[result.ty] {
            let block = self.new_sequence(result, source.address.block().length())?;
            while let Some(part) = parts.next(types) {
                self.convert(block.element(block.length(), types.size(element)).typed(element), part)?;
                block.set_length(block.length() + 1);
            }
        } else if let Type::Map(key_type, value_type) = types[result.ty] {
            while let Some((key, value)) = parts.next(types).zip(parts.next(types)) {
                self.with_converted(key, key_type, |values, key| {
                    let mut room = Room::new(types.size(value_type));
                    let room = room.address();
                    values.convert(room.typed(value_type), value)?;
                    values.enter(result, key, room)
                })?;
            }
        }
        Ok(())
    }

    /// Lends `then` a value as another type.
    pub(super) unsafe fn with_converted<T>(
        &mut self,
        value: Place,
        ty: TypeId,
        then: impl FnOnce(&mut Self, Address) -> Outcome<T>,
    ) -> Outcome<T> {
        let held = held_by(self.types, value);
        if held.ty == ty {
            return then(self, held.address);
        }
        let mut room = Room::new(self.types.size(ty));
        let converted = room.address().typed(ty);
        self.convert(converted, value)?;
        let outcome = then(self, converted.address);
        self.drop_value(converted);
        outcome
    }

    /// Stores what a `var` holds, which it takes over, if the place's own type allows that.
    pub unsafe fn assign(&mut self, place: Place, var: Address) -> Outcome {
        let (types, held) = (self.types, word_of(var));
        let is_object = types.class_of(place.ty).is_some_and(|class| types.classes[class].value != place.ty);
        let value = held_by(types, var.typed(TypeId::VAR));
        let outcome = match types[place.ty] {
            Type::Var => return self.replace(place, var),
            Type::Boxed(_) if derives(types, value.ty, place.ty) => return self.replace(place, held.address),
            _ if types.is_block(place.ty) && held.ty == place.ty => return self.replace(place, held.address),
            // An instance is exchanged with the new one in its box, so that the box drops the old one.
            Type::Object(_) if value.ty == place.ty => {
                self.unshare(held).and_then(|block| self.swap(place, block.payload()))
            }
            _ if is_object => Err(self.fail(format!(
                "cannot store {} in an object of class {}",
                types.name(value.ty),
                types.name(place.ty)
            ))),
            _ => {
                let mut room = Room::new(types.size(place.ty));
                let room = room.address();
                self.convert(room.typed(place.ty), var.typed(TypeId::VAR)).and_then(|()| self.replace(place, room))
            }
        };
        self.drop_value(var.typed(TypeId::VAR));
        outcome
    }
}
