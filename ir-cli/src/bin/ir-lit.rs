//! `ir-lit`: runs the RUN lines of test files. Under the name of one of its helpers, such as `not`, it is that helper.

fn main() {
    ir_cli::lit::helpers::run_if_named();
    ir_cli::tool::main(ir_cli::lit::run)
}
