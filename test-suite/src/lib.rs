//! End-to-end tests of the ir-tools binaries.
