//! `ir-parse`: reads a module in either form, and writes it in either form.

fn main() {
    ir_cli::tool::main(ir_cli::parse::run)
}
