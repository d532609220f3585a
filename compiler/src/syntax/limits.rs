//! The bounds on a program's text. They are what lets later stages recurse over a tree without checking their stack.

/// The size of one file, in bytes.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// The tokens of all a program's files together: about 400,000 lines. Loading takes some hundreds of bytes for each, so a
/// larger program is refused before it can take all the memory that its host has.
pub const MAX_TOKENS: usize = 4_000_000;

/// How deeply brackets, bodies, type arguments and lambdas may lie inside each other, and how long a chain of imports
/// may be.
pub const MAX_NESTING: usize = 200;

/// The height of an expression's tree, the expressions in its lambdas included. A flat chain such as `1 + 1 + ...` or
/// `a.b.c` is as high as it is long.
pub const MAX_EXPRESSION_DEPTH: usize = 1_000;

/// How many syntax errors are reported for one file. Past this it is hardly a script at all.
pub const MAX_ERRORS: usize = 100;

/// How many `using`s one block may have. Elsewhere it bounds the `using namespace`s of a scope, and its `using`s of one name.
pub const MAX_USINGS: usize = 200;
