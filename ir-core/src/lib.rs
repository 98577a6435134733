//! LLVM IR in memory, with its analyses, constant folder, verifier and printer.
