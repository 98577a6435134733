//! What the caller can choose about a compilation.

/// The form of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileType {
    /// A relocatable ELF object.
    #[default]
    Object,
    /// Text for the GNU assembler.
    Assembly,
    /// Nothing: the module is compiled for its errors, dumps and timings.
    Null,
}

/// What the object may be linked into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RelocationModel {
    /// Anything, a shared library included, unless the module's "PIE Level" flag promises a program.
    #[default]
    Pic,
    /// A program that is loaded at a fixed address.
    Static,
}

/// Which functions keep `rbp` as a frame pointer even if they could do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FramePointer {
    None,
    NonLeaf,
    All,
}

/// The dialect of assembly text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Att,
    Intel,
}

/// The settings of one compilation. The default is an optimized, position-independent object.
#[derive(Clone, Debug)]
pub struct Options {
    /// From 0 to 3.
    pub level: u8,
    pub filetype: FileType,
    pub syntax: Syntax,
    pub relocation_model: RelocationModel,
    /// Replaces the module's target triple.
    pub triple: Option<String>,
    /// The processor of the functions that have no "target-cpu".
    pub cpu: Option<String>,
    /// Features such as `+avx2,-bmi`, applied after a function's "target-features".
    pub features: String,
    /// For the functions that have no "frame-pointer".
    pub frame_pointer: Option<FramePointer>,
    /// Gives each function a section of its own.
    pub function_sections: bool,
    /// Gives each variable a section of its own.
    pub data_sections: bool,
    /// Proves each register allocation.
    pub verify_machine_code: bool,
    pub print_after_isel: bool,
    pub print_after_regalloc: bool,
    pub time_passes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            level: 2,
            filetype: FileType::default(),
            syntax: Syntax::default(),
            relocation_model: RelocationModel::default(),
            triple: None,
            cpu: None,
            features: String::new(),
            frame_pointer: None,
            function_sections: false,
            data_sections: false,
            verify_machine_code: false,
            print_after_isel: false,
            print_after_regalloc: false,
            time_passes: false,
        }
    }
}
