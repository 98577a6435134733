//! `ir-run`: compiles a module, links it and runs it.

fn main() {
    ir_cli::tool::main(ir_cli::asm::run)
}
