//! A quick slice of the hunts that need no LLVM.

use test_suite::fuzz::programs::{self, Reference};
use test_suite::fuzz::rules;

#[test]
fn random_programs_keep_their_checksums() {
    programs::hunt(0..200, Reference::Unoptimized).assert_clean(200);
}

#[test]
fn random_functions_only_become_more_defined() {
    rules::hunt(0..24_000).assert_clean(23_000);
}

#[test]
fn all_pairs_of_boolean_instructions_only_become_more_defined() {
    rules::exhaust(1).assert_clean(50_000);
}
