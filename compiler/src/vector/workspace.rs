//! The memory that the machine shares with vector code, as offsets in bytes. It is aligned to 64 bytes.

/// The address of the loop's words: its header's parameters, and then what else it uses of its function.
pub const WORDS: i32 = 0;
/// How many rounds the code may run.
pub const ROUNDS: i32 = 8;
/// How many it has run. It writes that at its start, and after each batch.
pub const DONE: i32 = 16;
/// Where the log of the current batch's stores starts, where it has got to, and where no entry may start any more.
/// An entry is each lane's address, each lane's old cell, and the size of the cell, all as words.
pub const LOG_START: i32 = 24;
pub const LOG_END: i32 = 32;
pub const LOG_LIMIT: i32 = 40;
/// The draw that the running statement took from its first captured generator, and that generator's address, or 0.
pub const STREAM_KEY: i32 = 48;
pub const GENERATOR: i32 = 56;
/// The address of zeros, from which lanes that are not active load.
pub const ZEROS: i32 = 64;
/// The address of the bytes that say which globals are defined.
pub const GLOBAL_FLAGS: i32 = 72;
/// Where lanes that are not active store.
pub const SINK: i32 = 96;
/// From here on, each plan lays out what it needs.
pub const HEADER_SIZE: u32 = 128;

/// How many bytes of zeros there are.
pub const ZEROS_SIZE: u32 = 4096;

/// Where the header of a block keeps its count, and that of a sequence its length and the address of its elements.
pub const BLOCK_COUNT: i32 = 0;
pub const BLOCK_LENGTH: i32 = 16;
pub const BLOCK_DATA: i32 = 24;
