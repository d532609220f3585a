//! The functions that generated code calls directly, with their operands in registers.
//!
//! A *routine* does the common case of one instruction, and needs nothing of the machine but its allocator. It never
//! raises, and never takes long. Where it would, it changes nothing and *declines*, and the machine does all of the
//! instruction instead.

use crate::memory::Allocator;

/// It ignores the operands that it does not have.
pub type Routine = unsafe extern "C" fn(&mut Allocator, u64, u64, u64) -> u64;

/// What a routine gives to decline. If that is its true result, the machine will find the same.
pub const DECLINED: u64 = 1 << 63;
