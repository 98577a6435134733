//! `ir-opt`: runs optimization passes on a module.

fn main() {
    ir_cli::tool::main(ir_cli::opt::run)
}
