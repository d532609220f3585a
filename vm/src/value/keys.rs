//! Hashing and comparing the keys of maps.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use abreast_compiler::types::{TypeId, Types};
use hashbrown::DefaultHashBuilder;
use xxhash_rust::xxh3::Xxh3Default;

use super::walk::{Parts, advance};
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
    let (mut open, mut next) = (Vec::<Parts>::new(), Some(key));
    while let Some(place) = next {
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

/// Keys hold no floats, containers of other things or handles, and no script code has a say.
#[inline]
unsafe fn keys_equal(types: &Types, key: Place, other: Address) -> bool {
    let are_equal = |one: Place, other: Place| match one.ty {
        TypeId::STRING => one.address.block().bytes() == other.address.block().bytes(),
        ty => !types.is_scalar(ty) || one.scalar(types) == other.scalar(types),
    };
    let Some(mut fields) = Parts::of(types, key).map(|parts| vec![parts]) else {
        return are_equal(key, other.typed(key.ty));
    };
    while let Some(field) = advance(types, &mut fields) {
        if !are_equal(field, other.offset(field.address.to_word() - key.address.to_word()).typed(field.ty)) {
            return false;
        }
        fields.extend(Parts::of(types, field));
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
