//! Hashing and comparing the keys of maps.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use abreast_compiler::types::{Type, TypeId, Types};
use hashbrown::DefaultHashBuilder;
use xxhash_rust::xxh3::Xxh3Default;

use super::walk::{OpenParts, Parts, advance};
use super::{Place, Typed};
use crate::memory::Address;

/// No order that a script can see depends on a hash, so the seed may differ from run to run.
static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

/// Never 0.
#[inline(always)]
pub unsafe fn hash_key(types: &Types, key: Place) -> u64 {
    let mut hasher = HASHER.build_hasher();
    match key.ty {
        TypeId::STRING => hasher.write(key.address.block().bytes()),
        TypeId::INT => hasher.write_u64(key.address.read()),
        _ => return hash_parts(types, key, hasher),
    }
    hasher.finish() | 1
}

/// A slower hash that is the same in every process and on every machine.
pub unsafe fn hash_key_portably(types: &Types, key: Place) -> u64 {
    hash_parts(types, key, Xxh3Default::new())
}

unsafe fn hash_parts(types: &Types, key: Place, mut hasher: impl Hasher) -> u64 {
    let (mut open, mut next) = (OpenParts::new(), Some(key));
    while let Some(place) = next.map(|place| place.through_optionals(types)) {
        match place.ty {
            TypeId::STRING => hasher.write(place.address.block().bytes()),
            ty if types.is_scalar(ty) => hasher.write_u64(place.scalar(types)),
            _ => open.extend(Parts::of(types, place)),
        }
        next = advance(types, &mut open);
    }
    hasher.finish() | 1
}

#[inline(always)]
pub unsafe fn is_key(types: &Types, found: Place, key: Address) -> bool {
    match found.ty {
        TypeId::STRING => same_bytes(found.address.block().bytes(), key.block().bytes()),
        TypeId::INT => found.address.read::<u64>() == key.read::<u64>(),
        _ => keys_equal(types, found, key),
    }
}

/// Keys hold no floats, maps or handles, and no script code has a say.
#[inline]
unsafe fn keys_equal(types: &Types, key: Place, other: Address) -> bool {
    let (mut open, mut other_open) = (OpenParts::new(), OpenParts::new());
    let mut next = Some((key, other.typed(key.ty)));
    while let Some((one, other)) = next {
        let (one, other) = (one.through_optionals(types), other.through_optionals(types));
        let is_alike = match types[one.ty] {
            _ if one.ty != other.ty => false,
            Type::String => same_bytes(one.address.block().bytes(), other.address.block().bytes()),
            Type::Array(_) => one.address.block().length() == other.address.block().length(),
            Type::Object(_) => true,
            _ => one.scalar(types) == other.scalar(types),
        };
        if !is_alike {
            return false;
        }
        open.extend(Parts::of(types, one));
        other_open.extend(Parts::of(types, other));
        next = advance(types, &mut open).zip(advance(types, &mut other_open));
    }
    true
}

/// Most keys are so short that their two ends cover them, which is quicker than a call.
#[inline(always)]
fn same_bytes(one: &[u8], other: &[u8]) -> bool {
    match one.len() {
        length if length != other.len() => false,
        length @ 1..4 => [0, length / 2, length - 1].iter().all(|&at| one[at] == other[at]),
        length @ 4..=16 => {
            let step = if length > 8 { 4 } else { 0 };
            [0, step, length - 4 - step, length - 4]
                .iter()
                .fold(true, |is_same, &at| is_same & (one[at..at + 4] == other[at..at + 4]))
        }
        _ => one == other,
    }
}
