//! `ir-verify`: checks any number of modules, and is silent when they are valid.

fn main() {
    ir_cli::tool::main(ir_cli::verify::run)
}
