//! Generates the code of one function.

use std::time::Duration;

use ir_core::{Diagnostic, Global, Module};

use crate::Options;
use crate::assembler::Assembler;
use crate::target::Target;

/// One thread's scratch.
#[derive(Default)]
pub struct Codegen {}

impl Codegen {
    pub fn compile(
        &mut self,
        module: &Module,
        _: &Target,
        _: &Options,
        function: Global,
        _: &mut Assembler,
    ) -> Result<(), Diagnostic> {
        Err(Diagnostic::unsupported("functions are not supported").at(module[function].offset))
    }

    pub fn take_dump(&mut self) -> String {
        String::new()
    }

    pub fn take_timings(&mut self) -> Vec<(&'static str, Duration)> {
        Vec::new()
    }
}
