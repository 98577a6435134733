//! `ir-diff`: shows how two modules differ in meaning.

fn main() {
    ir_cli::tool::main(ir_cli::diff::run)
}
