//! The ir-tools binaries.
