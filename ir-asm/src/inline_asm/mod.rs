//! Reads assembly text, both inline and at the level of the module.

mod words;

pub(crate) use words::{
    BINDINGS, SECTION_FLAGS, SECTION_TYPES, SYMBOL_TYPES, VISIBILITIES, is_reserved_in_intel_syntax,
};
