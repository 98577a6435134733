//! `ir-asm`: compiles a module to an x86-64 object or to assembly text.

fn main() {
    ir_cli::tool::main(ir_cli::asm::compile)
}
