//! `ir-filecheck`: checks text against the CHECK lines of a file.

fn main() {
    ir_cli::tool::main_with_words(ir_cli::filecheck::command_line(), ir_cli::filecheck::run)
}
