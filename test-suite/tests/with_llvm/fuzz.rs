//! A slice of the hunts that compare with LLVM, or take their input from it.

use test_suite::fuzz::programs::{self, Reference};
use test_suite::fuzz::{csmith, stress};

#[test]
fn random_programs_agree_with_llc() {
    programs::hunt(200..600, Reference::Llvm).assert_clean(390);
}

#[test]
fn stress_functions_are_optimized_and_compiled() {
    stress::hunt(0..300).assert_clean(300);
}

#[test]
fn csmith_programs_agree_with_llvm() {
    csmith::hunt(0..10).assert_clean(6);
}
