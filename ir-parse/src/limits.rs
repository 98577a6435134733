//! How large and how deep the input may be. Beyond a limit it is refused as unsupported.

/// The size of a text, since offsets into it have 32 bits.
pub const MAX_TEXT_BYTES: usize = u32::MAX as usize - 1;
/// How deeply brackets may nest, and named types inside one another. Layout and printing recurse that deeply.
pub const MAX_NESTING: u32 = 512;
/// How many types a type that is not a struct may take in through names for other such types.
pub const MAX_ALIAS_PARTS: u32 = 4096;
/// The number of elements in a vector type.
pub const MAX_VECTOR_LENGTH: u32 = 1 << 20;
/// The length of an integer literal, whose conversion takes quadratic time.
pub const MAX_INTEGER_DIGITS: usize = 100_000;
