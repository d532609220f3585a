//! Hashing and comparing the keys of maps. Keys hold no floats, maps or handles, and no script code has a say.
//!
//! Generated code works out the same hashes for *flat* keys, which hold no arrays or optionals. So the steps of
//! [`KeyHasher`] are written in `native::translate::maps` too.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use abreast_compiler::types::{Field, Type, TypeId, Types};
use hashbrown::DefaultHashBuilder;
use twox_hash::XxHash3_64;

use super::walk::{OpenParts, Parts, advance};
use super::{Place, Typed};
use crate::memory::{Address, Block};

/// The longest string that is hashed and compared as two words.
pub const SHORT_TEXT: usize = Block::LEAST_ROOM as usize;

/// Arrays that share their blocks can make a key far larger than memory. No map takes one with more parts than this,
/// which bounds the time that one search takes.
pub const MOST_KEY_PARTS: u64 = 1 << 24;
const BYTES_IN_A_PART: u64 = 64;

/// No order that a script can see depends on a hash, so the seeds may differ from run to run.
static LONG_TEXTS: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);
static START: LazyLock<KeyHasher> =
    LazyLock::new(|| KeyHasher { state: LONG_TEXTS.hash_one(1), text_factor: LONG_TEXTS.hash_one(2) });

/// Takes in a key's scalars and strings in order. Each step multiplies two words, and folds the product's halves together.
#[derive(Clone, Copy)]
pub struct KeyHasher {
    pub state: u64,
    pub text_factor: u64,
}

impl Default for KeyHasher {
    #[inline(always)]
    fn default() -> Self {
        *START
    }
}

impl KeyHasher {
    /// 2^64 over the golden ratio.
    pub const WORD_FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;

    #[inline(always)]
    fn mix(&mut self, word: u64, factor: u64) {
        let product = u128::from(self.state ^ word) * u128::from(factor);
        self.state = (product >> 64) as u64 ^ product as u64;
    }

    #[inline(always)]
    fn add_word(&mut self, word: u64) {
        self.mix(word, Self::WORD_FACTOR);
    }

    #[inline(always)]
    pub fn add_text(&mut self, text: &[u8]) {
        if text.len() > SHORT_TEXT {
            return self.add_word(LONG_TEXTS.hash_one(text));
        }
        let [first, second] = short_words(text);
        self.mix(first, self.text_factor.wrapping_add(text.len() as u64) ^ second);
    }

    #[inline(always)]
    unsafe fn add(&mut self, types: &Types, key: Place, size: &mut u64) {
        match key.ty {
            TypeId::STRING => {
                *size += key.address.block().length() / BYTES_IN_A_PART;
                self.add_text(key.address.block().bytes());
            }
            TypeId::INT => self.add_word(key.address.read()),
            _ => self.add_other(types, key, size),
        }
    }

    /// Instances lie only a few hundred deep in each other. Arrays may go on without end, so they are walked.
    unsafe fn add_other(&mut self, types: &Types, key: Place, size: &mut u64) {
        if let Some(fields) = flat_fields(types, key.ty) {
            for field in fields {
                self.add(types, key.address.offset(field.offset.into()).typed(field.ty), size);
            }
        } else {
            for_each_leaf(types, key, size, |leaf| match leaf {
                Leaf::Text(text) => self.add_text(text),
                Leaf::Word(word) => self.add_word(word),
            });
        }
    }

    /// Never 0.
    #[inline(always)]
    pub fn finish(self) -> u64 {
        self.state | 1
    }
}

/// The bytes of a short string as two words, the first byte lowest, with zeros after them.
#[inline(always)]
pub fn short_words(text: &[u8]) -> [u64; 2] {
    let length = text.len();
    if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        let second = u64::from_le_bytes(*last).unbounded_shr(8 * (SHORT_TEXT - length) as u32);
        [u64::from_le_bytes(*first), second]
    } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        [u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4)), 0]
    } else if length > 0 {
        let byte = |at: usize| u64::from(text[at]) << (8 * at);
        [byte(0) | byte(length / 2) | byte(length - 1), 0]
    } else {
        [0, 0]
    }
}

#[derive(Clone, Copy)]
pub struct HashedKey {
    pub hash: u64,
    /// About how many parts the key has. It is 0 for most flat keys.
    size: u64,
}

impl HashedKey {
    /// The hash of such a key takes in only its start.
    #[inline(always)]
    pub fn is_too_large(self) -> bool {
        self.size > MOST_KEY_PARTS
    }

    /// How many bytes' worth of time it takes to go through the key.
    #[inline(always)]
    pub fn bytes(self) -> u64 {
        self.size * BYTES_IN_A_PART
    }
}

#[inline(always)]
pub unsafe fn hash_key(types: &Types, key: Place) -> HashedKey {
    let (mut hasher, mut size) = (KeyHasher::default(), 0);
    hasher.add(types, key, &mut size);
    HashedKey { hash: hasher.finish(), size }
}

/// A slower hash that is the same in every process and on every machine.
pub unsafe fn hash_key_portably(types: &Types, key: Place) -> HashedKey {
    let (mut hasher, mut size) = (XxHash3_64::new(), 0);
    for_each_leaf(types, key, &mut size, |leaf| match leaf {
        Leaf::Text(text) => hasher.write(text),
        Leaf::Word(word) => hasher.write_u64(word),
    });
    HashedKey { hash: hasher.finish() | 1, size }
}

enum Leaf<'k> {
    Text(&'k [u8]),
    /// A scalar, or an array's length. Without the lengths, `[[1], [2]]` and `[[1, 2], []]` would always collide.
    Word(u64),
}

/// Shows each leaf of a key and adds up its size, until that is too large.
#[inline]
unsafe fn for_each_leaf(types: &Types, key: Place, size: &mut u64, mut each: impl FnMut(Leaf<'_>)) {
    let (mut open, mut next) = (OpenParts::new(), Some(key));
    while let Some(place) = next.filter(|_| *size <= MOST_KEY_PARTS).map(|place| place.through_optionals(types)) {
        *size += 1;
        if place.ty == TypeId::STRING {
            *size += place.address.block().length() / BYTES_IN_A_PART;
            each(Leaf::Text(place.address.block().bytes()));
        } else if types.is_scalar(place.ty) {
            each(Leaf::Word(place.scalar(types)));
        } else {
            if let Type::Array(_) = types[place.ty] {
                each(Leaf::Word(place.address.block().length()));
            }
            open.extend(Parts::of(types, place));
        }
        next = advance(types, &mut open);
    }
}

/// The fields of an instance that is no optional.
fn flat_fields(types: &Types, ty: TypeId) -> Option<&[Field]> {
    let Type::Object(class) = types[ty] else { return None };
    types.optional_value(ty).is_none().then_some(&types.classes[class].fields)
}

#[cfg(feature = "native")]
pub fn is_flat_key(types: &Types, ty: TypeId) -> bool {
    match flat_fields(types, ty) {
        Some(fields) => fields.iter().all(|field| is_flat_key(types, field.ty)),
        None => ty == TypeId::STRING || types.is_scalar(ty),
    }
}

#[inline(always)]
pub unsafe fn is_key(types: &Types, found: Place, key: Address) -> bool {
    match found.ty {
        TypeId::STRING => {
            found.address.block() == key.block() || same_bytes(found.address.block().bytes(), key.block().bytes())
        }
        TypeId::INT => found.address.read::<u64>() == key.read::<u64>(),
        _ => is_other_key(types, found, key),
    }
}

unsafe fn is_other_key(types: &Types, found: Place, key: Address) -> bool {
    if let Some(fields) = flat_fields(types, found.ty) {
        return fields.iter().all(|field| {
            let offset = field.offset.into();
            is_key(types, found.address.offset(offset).typed(field.ty), key.offset(offset))
        });
    }
    let (mut open, mut other_open) = (OpenParts::new(), OpenParts::new());
    let mut next = Some((found, key.typed(found.ty)));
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

/// Most strings are short, and comparing those as words is quicker than a call.
#[inline(always)]
pub fn same_bytes(one: &[u8], other: &[u8]) -> bool {
    one.len() == other.len()
        && if one.len() <= SHORT_TEXT { short_words(one) == short_words(other) } else { one == other }
}
