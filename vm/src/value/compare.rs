//! Equality: structural on values, identity on handles, and by `operator==` for a class that has one.

use abreast_compiler::types::{Type, TypeId, Types};
use smallvec::SmallVec;

use super::cell::identity;
use super::walk::{Parts, STEP_WEIGHT};
use super::{Outcome, Place, Runner, Typed, Values, held_by, same_bytes, text};
use crate::memory::{Address, Block};

/// A number's value, exactly.
#[derive(Clone, Copy)]
pub enum Number {
    /// An int or a `uint64`.
    Int(i128),
    Float(f64),
}

impl Number {
    pub unsafe fn of(types: &Types, place: Place) -> Option<Self> {
        match types[place.ty.as_read()] {
            Type::Int | Type::Char | Type::Enum(_) => Some(Self::Int(place.scalar(types).cast_signed().into())),
            Type::Uint64 => Some(Self::Int(place.scalar(types).into())),
            Type::Float | Type::Float32 => Some(Self::Float(f64::from_bits(place.scalar(types)))),
            _ => None,
        }
    }

    pub fn as_float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }
}

/// What is left to compare of two values.
enum Pair {
    InOrder(Parts, Parts),
    /// Two maps are equal whatever the order of their entries.
    ByKey(Parts, Block, TypeId),
}

type Open = SmallVec<[Pair; 4]>;

impl Pair {
    unsafe fn in_order(types: &Types, one: Place, other: Place) -> Option<Self> {
        Some(Self::InOrder(Parts::visible(types, one)?, Parts::visible(types, other)?))
    }
}

impl<R: Runner> Values<'_, R> {
    pub unsafe fn equal(&mut self, one: Place, other: Place) -> Outcome<bool> {
        if let Some(are_equal) = texts_or_null_equal(self.types, one, other) {
            return Ok(are_equal);
        }
        self.with_walk_lease(self.shapes.has_equals_methods, |values, lease| values.equal_within(lease, one, other))
    }

    unsafe fn equal_within(&mut self, lease: u64, one: Place, other: Place) -> Outcome<bool> {
        let (types, mut open, mut next) = (self.types, Open::new(), Some((one, other)));
        while let Some((one, other)) = next {
            self.runner.spend(STEP_WEIGHT)?;
            if lease != 0 {
                self.keep_entered(lease, one);
                self.keep_entered(lease, other);
            }
            if !self.equal_outside(one, other, &mut open)? {
                return Ok(false);
            }
            next = None;
            while next.is_none()
                && let Some(pair) = open.last_mut()
            {
                if !matches!(pair, Pair::InOrder(Parts::Fields { .. }, _)) {
                    self.runner.take_steps(1)?;
                }
                next = match pair {
                    Pair::InOrder(ones, others) => ones.next(types).zip(others.next(types)),
                    Pair::ByKey(entries, map, ty) => match entries.next(types).zip(entries.next(types)) {
                        Some((key, value)) => match self.lookup(*map, *ty, key.address) {
                            Some(found) => Some((value, found)),
                            None => return Ok(false),
                        },
                        None => None,
                    },
                };
                if next.is_none() {
                    open.pop();
                }
            }
        }
        Ok(true)
    }

    /// Values of only scalars and strings need no walk, and nor do arrays of them.
    #[inline]
    unsafe fn equal_if_plain(&mut self, one: Place, other: Address) -> Outcome<Option<bool>> {
        const STRETCH: u64 = 1024;
        let (types, shapes) = (self.types, self.shapes);
        let Type::Array(element) = types[one.ty] else {
            let leaves = shapes.plain_leaves(types, one.ty);
            return leaves.map(|leaves| self.leaves_equal(leaves, one.address, other)).transpose();
        };
        let Some(leaves) = shapes.plain_leaves(types, element) else { return Ok(None) };
        let (ones, others, stride) = (one.address.block(), other.block(), shapes[one.ty].stride);
        if ones.length() != others.length() {
            return Ok(Some(false));
        }
        for start in (0..ones.length()).step_by(STRETCH as usize) {
            let end = ones.length().min(start + STRETCH);
            self.runner.spend((end - start) * u64::from(stride))?;
            for at in start..end {
                if !self.leaves_equal(leaves, ones.element(at, stride), others.element(at, stride))? {
                    return self.runner.take_steps(at + 1 - start).map(|()| Some(false));
                }
            }
            self.runner.take_steps(end - start)?;
        }
        Ok(Some(true))
    }

    #[inline(always)]
    unsafe fn leaves_equal(&mut self, leaves: &[(u32, TypeId)], one: Address, other: Address) -> Outcome<bool> {
        for &(offset, ty) in leaves {
            let (a, b) = (one.offset(offset.into()).typed(ty), other.offset(offset.into()).typed(ty));
            let are_equal = match ty {
                TypeId::INT => a.address.read::<u64>() == b.address.read::<u64>(),
                TypeId::STRING => {
                    self.runner.spend(a.address.block().length().min(b.address.block().length()))?;
                    same_bytes(a.address.block().bytes(), b.address.block().bytes())
                }
                _ if ty.is_float() => f64::from_bits(a.scalar(self.types)) == f64::from_bits(b.scalar(self.types)),
                _ => a.scalar(self.types) == b.scalar(self.types),
            };
            if !are_equal {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Compares what two values are apart from their parts, and opens those.
    unsafe fn equal_outside(&mut self, one: Place, other: Place, open: &mut Open) -> Outcome<bool> {
        let types = self.types;
        let (a, b) = (held_by(types, one), held_by(types, other));
        if a.ty == b.ty
            && let Some(are_equal) = self.equal_if_plain(a, b.address)?
        {
            return Ok(are_equal);
        }
        let are_enums = matches!((&types[a.ty], &types[b.ty]), (Type::Enum(_), Type::Enum(_)));
        Ok(match (Number::of(types, a).zip(Number::of(types, b)), &types[a.ty], &types[b.ty]) {
            _ if are_enums && a.ty != b.ty => false,
            (Some((Number::Int(x), Number::Int(y))), ..) => x == y,
            (Some((x, y)), ..) => x.as_float() == y.as_float(),
            (_, Type::Null, Type::Null) => true,
            (_, Type::Null, _) if types.is_block(b.ty) => b.address.block().is_null(),
            (_, _, Type::Null) if types.is_block(a.ty) => a.address.block().is_null(),
            (_, Type::Bool, Type::Bool) => a.scalar(types) == b.scalar(types),
            (_, Type::String, Type::String) => {
                self.runner.spend(a.address.block().length().min(b.address.block().length()))?;
                a.address.block().bytes() == b.address.block().bytes()
            }
            (_, Type::String, Type::Char) => a.address.block().bytes() == [b.address.read::<u8>()],
            (_, Type::Char, Type::String) => b.address.block().bytes() == [a.address.read::<u8>()],
            (_, Type::Function(_), Type::Function(_)) => is_same_function(types, a.address.block(), b.address.block()),
            (_, &Type::Shared(cell), _) if a.ty == b.ty && Some(cell) == types.cell => {
                let [one, other] = [a, b].map(|handle| Some(handle.address.block()).filter(|cell| !cell.is_null()));
                one.map(|cell| identity(cell.payload())) == other.map(|cell| identity(cell.payload()))
            }
            (_, Type::Shared(_) | Type::Coroutine(_), Type::Shared(_) | Type::Coroutine(_))
            | (_, Type::Weak(_), Type::Weak(_)) => a.address.block() == b.address.block(),
            (_, Type::Address | Type::WideAddress, _) => a.address.read::<u64>() == b.address.read::<u64>(),
            (_, Type::Array(_), Type::Array(_)) if a.address.block().length() == b.address.block().length() => {
                open.extend(Pair::in_order(types, a, b));
                true
            }
            (_, Type::Map(..), Type::Map(..)) if a.address.block().length() == b.address.block().length() => {
                open.extend(Parts::of(types, a).map(|entries| Pair::ByKey(entries, b.address.block(), b.ty)));
                a.address.block().length() == 0 || self.shapes[a.ty].map.key == self.shapes[b.ty].map.key
            }
            (_, Type::Object(_), Type::Object(_)) if a.ty != b.ty => {
                let length = |tuple: Place| types.is_tuple(tuple.ty).then(|| types.parts(tuple.ty).len());
                open.extend(Pair::in_order(types, a, b));
                length(a).is_some() && length(a) == length(b)
            }
            (_, &Type::Object(class), _) if a.ty == b.ty => {
                let class = &types.classes[class];
                if let Some(method) = class.hooks.equals {
                    // The method takes values of the class, which for one in a tree are the boxes.
                    let mut boxes = [a, b].map(|object| Block::around(object.address).to_word());
                    let (first, is_boxed) = (Address::of(&mut boxes), class.value != class.object);
                    let operands = if is_boxed { [first, first.offset(8)] } else { [a.address, b.address] };
                    return self.runner.call_method(method, &operands.map(Address::to_word)).map(|word| word != 0);
                }
                open.extend(Pair::in_order(types, a, b));
                let member = |value: Place| value.member(types).map(std::ptr::from_ref);
                member(a) == member(b)
                    && (0..u64::from(class.opaque_size))
                        .all(|at| a.address.offset(at).read::<u8>() == b.address.offset(at).read::<u8>())
            }
            _ => false,
        })
    }
}

/// What `var`s are most often compared with needs no walk: null, or a string that is not long.
#[inline]
unsafe fn texts_or_null_equal(types: &Types, one: Place, other: Place) -> Option<bool> {
    let (one, other) = (held_by(types, one), held_by(types, other));
    match (one.ty, other.ty) {
        (TypeId::NULL, ty) | (ty, TypeId::NULL) if !types.is_block(ty) || types.is_sequence(ty) => {
            Some(ty == TypeId::NULL)
        }
        (TypeId::STRING, TypeId::STRING) if one.address.block().length() <= text::MOST_BYTES => {
            Some(same_bytes(one.address.block().bytes(), other.address.block().bytes()))
        }
        _ => None,
    }
}

/// Two values of one named function are equal, however they came to be.
unsafe fn is_same_function(types: &Types, one: Block, other: Block) -> bool {
    let captures_nothing =
        || types.class_of(one.object_type()).is_some_and(|class| types.classes[class].fields.is_empty());
    one == other
        || (!one.is_null() && !other.is_null() && one.object_type() == other.object_type() && captures_nothing())
}
