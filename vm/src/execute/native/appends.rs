//! The routines that append to a string.

#![expect(unsafe_op_in_unsafe_fn, reason = "each has the value layer's contract for its operands")]

use abreast_compiler::syntax::format::FormatSpec;

use crate::execute::DECLINED;
use crate::memory::{Address, Allocator, Block};
use crate::value::compare::Number;
use crate::value::format::common_number_text;
use crate::value::text;

fn outcome(is_done: bool) -> u64 {
    if is_done { 0 } else { DECLINED }
}

/// `address, block`
pub unsafe extern "C" fn text(allocator: &mut Allocator, string: u64, more: u64, _: u64) -> u64 {
    outcome(text::append_block(allocator, Address::from_word(string), Block::from_word(more)))
}

/// `address, int`
pub unsafe extern "C" fn int(allocator: &mut Allocator, string: u64, int: u64, _: u64) -> u64 {
    outcome(text::append(allocator, Address::from_word(string), itoa::Buffer::new().format(int as i64).as_bytes()))
}

/// `address, char`
pub unsafe extern "C" fn char(allocator: &mut Allocator, string: u64, byte: u64, _: u64) -> u64 {
    outcome(text::append(allocator, Address::from_word(string), &[byte as u8]))
}

/// `address, address of a var`
pub unsafe extern "C" fn var(allocator: &mut Allocator, string: u64, var: u64, _: u64) -> u64 {
    outcome(text::append_var(allocator, Address::from_word(string), Address::from_word(var)))
}

/// `address, int, address of a spec`
pub unsafe extern "C" fn formatted_int(allocator: &mut Allocator, string: u64, int: u64, spec: u64) -> u64 {
    formatted(allocator, string, Number::Int((int as i64).into()), spec)
}

/// `address, float, address of a spec`
pub unsafe extern "C" fn formatted_float(allocator: &mut Allocator, string: u64, bits: u64, spec: u64) -> u64 {
    formatted(allocator, string, Number::Float(f64::from_bits(bits)), spec)
}

/// It takes a common spec, if that needs no padding but zeros.
#[inline(always)]
unsafe fn formatted(allocator: &mut Allocator, string: u64, number: Number, spec: u64) -> u64 {
    let (spec, mut room) = (&*std::ptr::with_exposed_provenance::<FormatSpec>(spec as usize), [0; _]);
    let digits = common_number_text(number, spec, &mut room).filter(|digits| digits.len() >= spec.width.into());
    outcome(digits.is_some_and(|digits| text::append(allocator, Address::from_word(string), digits)))
}
