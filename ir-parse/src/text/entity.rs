//! What reading one piece of the text gives.

use ir_core::{AttrSet, Block, Body, Comdat, Diagnostic, Global, GlobalData, NamedMetadata, Offset, Symbol, Type};

use super::lexer::Span;
use super::link::Batch;

/// What a piece defines.
pub enum Entity {
    /// All that it says is in the context already.
    Nothing,
    Setting(Setting, Symbol, Offset),
    /// A second name for a type that is not a struct.
    TypeAlias(Type),
    Comdat(Comdat),
    Group(u32, AttrSet),
    Nodes(Box<Batch>),
    NamedMetadata(NamedMetadata),
    Global(Box<Definition>),
}

/// A line that sets a property of the module to a string.
#[derive(Clone, Copy)]
pub enum Setting {
    SourceFilename,
    Triple,
    DataLayout,
    Asm,
}

/// A global, with its body if it has one.
pub struct Definition {
    pub data: GlobalData,
    pub body: Option<Body>,
    /// The blocks that the text has given numbers, in rising order.
    pub block_numbers: Vec<(u32, Block)>,
}

/// What can only be judged or reported once every global has been read.
pub enum Deferred {
    Warning(Box<Diagnostic>),
    /// A global's address was written as a pointer outside address space 0.
    AddressUse {
        global: Global,
        ty: Type,
        at: u32,
    },
    /// An intrinsic was used other than as a callee.
    IntrinsicAddress(Global),
    /// An intrinsic that has no declaration was called with this function type.
    Undeclared {
        global: Global,
        ty: Type,
        at: u32,
    },
    BlockAddress {
        function: Global,
        block: Span,
    },
}
