//! Reads LLVM IR text, and reads and writes the binary form.
