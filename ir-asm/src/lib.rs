//! Compiles LLVM IR to x86-64 ELF objects and assembly text.
