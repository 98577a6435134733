//! The tests that need clang, LLVM or gdb. `make test-llvm` runs them.

mod c_abi;
mod fuzz;
mod real_builds;
mod real_code;
