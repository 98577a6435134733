//! The names of the numbers in debug info: DWARF's constants, and LLVM's own enumerations and flags.

use std::sync::OnceLock;

use crate::HashMap;

pub const TAG_STRING_TYPE: u64 = 0x12;
pub const TAG_BASE_TYPE: u64 = 0x24;
pub const TAG_TEMPLATE_VALUE_PARAMETER: u64 = 0x30;
pub const MACINFO_START_FILE: u64 = 3;

pub const OP_DEREF: u64 = 0x06;
pub const OP_CONSTU: u64 = 0x10;
pub const OP_CONSTS: u64 = 0x11;
pub const OP_MINUS: u64 = 0x1c;
pub const OP_PLUS_UCONST: u64 = 0x23;
pub const OP_STACK_VALUE: u64 = 0x9f;
pub const OP_FRAGMENT: u64 = 0x1000;
pub const OP_CONVERT: u64 = 0x1001;
pub const OP_ENTRY_VALUE: u64 = 0x1003;
pub const OP_ARG: u64 = 0x1005;

/// The two bits of `spFlags` that older text writes as `virtuality`.
pub const SP_FLAG_VIRTUALITY: u64 = 3;
pub const SP_FLAG_LOCAL_TO_UNIT: u64 = 1 << 2;
pub const SP_FLAG_DEFINITION: u64 = 1 << 3;
pub const SP_FLAG_OPTIMIZED: u64 = 1 << 4;

/// A family of named numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    Tag,
    Encoding,
    Language,
    LanguageName,
    Convention,
    Virtuality,
    Macinfo,
    Operation,
    EnumKind,
    Emission,
    NameTable,
    Checksum,
    FixedPoint,
}

/// Names for consecutive numbers, and the first of those numbers.
type Run = (u64, &'static str);

#[derive(Default)]
struct Index {
    by_number: HashMap<u64, Box<str>>,
    by_name: HashMap<Box<str>, u64>,
}

impl Vocabulary {
    /// The name of a number, with its prefix.
    pub fn name(self, number: u64) -> Option<&'static str> {
        self.index().by_number.get(&number).map(|name| &**name)
    }

    /// The number that has this name.
    pub fn number(self, name: &str) -> Option<u64> {
        self.index().by_name.get(name).copied()
    }

    /// Every name, in no particular order.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.index().by_name.keys().map(|name| &**name)
    }

    /// The largest number that a field may hold.
    pub fn max(self) -> u64 {
        match self {
            Self::Tag | Self::Language | Self::LanguageName => 0xffff,
            Self::Encoding | Self::Convention | Self::Macinfo => 0xff,
            Self::Operation => u64::MAX,
            Self::EnumKind => 1,
            Self::Virtuality | Self::FixedPoint => 2,
            Self::Emission | Self::NameTable | Self::Checksum => 3,
        }
    }

    fn index(self) -> &'static Index {
        const COUNT: usize = Vocabulary::FixedPoint as usize + 1;
        static INDICES: [OnceLock<Index>; COUNT] = [const { OnceLock::new() }; COUNT];
        INDICES[self as usize].get_or_init(|| {
            let (prefix, runs) = self.runs();
            let mut index = Index::default();
            let mut add = |number: u64, name: String| {
                index.by_name.insert(name.as_str().into(), number);
                index.by_number.insert(number, name.into());
            };
            for &(first, words) in runs {
                (first..).zip(words.split_whitespace()).for_each(|(number, word)| add(number, [prefix, word].concat()));
            }
            if self == Self::Operation {
                for (first, stem) in [(0x30, "lit"), (0x50, "reg"), (0x70, "breg")] {
                    (0..32).for_each(|step: u64| add(first + step, format!("{prefix}{stem}{step}")));
                }
            }
            index
        })
    }

    fn runs(self) -> (&'static str, &'static [Run]) {
        match self {
            Self::Tag => ("DW_TAG_", TAGS),
            Self::Encoding => ("DW_ATE_", ENCODINGS),
            Self::Language => ("DW_LANG_", LANGUAGES),
            Self::LanguageName => ("DW_LNAME_", LANGUAGE_NAMES),
            Self::Convention => ("DW_CC_", CONVENTIONS),
            Self::Virtuality => ("DW_VIRTUALITY_", &[(0, "none virtual pure_virtual")]),
            Self::Macinfo => ("DW_MACINFO_", &[(1, "define undef start_file end_file"), (0xff, "vendor_ext")]),
            Self::Operation => ("DW_OP_", OPERATIONS),
            Self::EnumKind => ("DW_APPLE_ENUM_KIND_", &[(0, "Closed Open")]),
            Self::Emission => ("", &[(0, "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly")]),
            Self::NameTable => ("", &[(0, "Default GNU None Apple")]),
            Self::Checksum => ("CSK_", &[(1, "MD5 SHA1 SHA256")]),
            Self::FixedPoint => ("", &[(0, "Binary Decimal Rational")]),
        }
    }
}

const TAGS: &[Run] = &[
    (0x00, "null array_type class_type entry_point enumeration_type formal_parameter"),
    (0x08, "imported_declaration"),
    (0x0a, "label lexical_block"),
    (0x0d, "member"),
    (0x0f, "pointer_type reference_type compile_unit string_type structure_type"),
    (0x15, "subroutine_type typedef union_type unspecified_parameters variant common_block common_inclusion"),
    (0x1c, "inheritance inlined_subroutine module ptr_to_member_type set_type subrange_type with_stmt"),
    (0x23, "access_declaration base_type catch_block const_type constant enumerator file_type friend namelist"),
    (0x2c, "namelist_item packed_type subprogram template_type_parameter template_value_parameter thrown_type"),
    (0x32, "try_block variant_part variable volatile_type dwarf_procedure restrict_type interface_type namespace"),
    (0x3a, "imported_module unspecified_type partial_unit imported_unit"),
    (0x3f, "condition shared_type type_unit rvalue_reference_type template_alias coarray_type generic_subrange"),
    (0x46, "dynamic_type atomic_type call_site call_site_parameter skeleton_unit immutable_type"),
    (0x4081, "MIPS_loop"),
    (0x4101, "format_label function_template class_template GNU_BINCL GNU_EINCL GNU_template_template_param"),
    (0x4107, "GNU_template_parameter_pack GNU_formal_parameter_pack GNU_call_site GNU_call_site_parameter"),
    (0x4200, "APPLE_property"),
    (0x4300, "LLVM_ptrauth_type"),
    (0x6000, "LLVM_annotation"),
    (0xb000, "BORLAND_property BORLAND_Delphi_string BORLAND_Delphi_dynamic_array BORLAND_Delphi_set"),
    (0xb004, "BORLAND_Delphi_variant"),
];

const ENCODINGS: &[Run] = &[
    (0x01, "address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float"),
    (0x0a, "packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII"),
];

const LANGUAGES: &[Run] = &[
    (0x01, "C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95"),
    (0x0f, "PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust"),
    (0x1d, "C11 Swift Julia Dylan C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal"),
    (0x2a, "C_plus_plus_17 C_plus_plus_20 C17 Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL"),
    (0x37, "OpenCL_CPP CPP_for_OpenCL SYCL"),
    (0x3d, "Metal"),
    (0x40, "Ruby Move Hylo"),
    (0x8001, "Mips_Assembler"),
    (0x8e57, "GOOGLE_RenderScript"),
    (0xb000, "BORLAND_Delphi"),
];

const LANGUAGE_NAMES: &[Run] = &[
    (0x01, "Ada BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin Modula2 Modula3 ObjC"),
    (0x12, "ObjC_plus_plus OCaml OpenCL_C Pascal PLI Python RenderScript Rust Swift UPC Zig Assembly C_sharp Mojo"),
    (0x20, "GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL Ruby Move Hylo"),
    (0x2c, "Metal"),
];

const CONVENTIONS: &[Run] = &[
    (0x01, "normal program nocall pass_by_reference pass_by_value"),
    (0x40, "GNU_renesas_sh GNU_borland_fastcall_i386"),
    (0xb0, "BORLAND_safecall BORLAND_stdcall BORLAND_pascal BORLAND_msfastcall BORLAND_msreturn BORLAND_thiscall"),
    (0xb6, "BORLAND_fastcall"),
    (0xc0, "LLVM_vectorcall LLVM_Win64 LLVM_X86_64SysV LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc LLVM_SpirFunction"),
    (0xc7, "LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll LLVM_X86RegCall LLVM_M68kRTD"),
    (0xcd, "LLVM_PreserveNone LLVM_RISCVVectorCall LLVM_SwiftTail LLVM_RISCVVLSCall"),
    (0xff, "GDB_IBM_OpenCL"),
];

const OPERATIONS: &[Run] = &[
    (0x03, "addr"),
    (0x06, "deref"),
    (0x08, "const1u const1s const2u const2s const4u const4s const8u const8s constu consts dup drop over pick swap rot"),
    (0x18, "xderef abs and div minus mod mul neg not or plus plus_uconst shl shr shra xor bra eq ge gt le lt ne skip"),
    (0x90, "regx fbreg bregx piece deref_size xderef_size nop push_object_address call2 call4 call_ref"),
    (0x9b, "form_tls_address call_frame_cfa bit_piece implicit_value stack_value implicit_pointer addrx constx"),
    (0xa3, "entry_value const_type regval_type deref_type xderef_type convert reinterpret"),
    (0xe0, "GNU_push_tls_address"),
    (0xf3, "GNU_entry_value"),
    (0xfb, "GNU_addr_index GNU_const_index"),
    (0x1000, "LLVM_fragment LLVM_convert LLVM_tag_offset LLVM_entry_value LLVM_implicit_pointer LLVM_arg"),
    (0x1006, "LLVM_extract_bits_sext LLVM_extract_bits_zext"),
];

/// How many numbers follow an operation of a `DIExpression`, if it is one that an expression may hold.
fn argument_count(operation: u64) -> Option<usize> {
    match Vocabulary::Operation.name(operation)?.strip_prefix("DW_OP_")? {
        "LLVM_fragment" | "LLVM_convert" | "LLVM_extract_bits_sext" | "LLVM_extract_bits_zext" | "bregx" => Some(2),
        "constu" | "consts" | "deref_size" | "plus_uconst" | "regx" => Some(1),
        "LLVM_tag_offset" | "LLVM_entry_value" | "LLVM_arg" => Some(1),
        "plus"
        | "minus"
        | "mul"
        | "div"
        | "mod"
        | "or"
        | "and"
        | "xor"
        | "shl"
        | "shr"
        | "shra"
        | "not"
        | "neg"
        | "abs"
        | "eq"
        | "ne"
        | "gt"
        | "ge"
        | "lt"
        | "le"
        | "deref"
        | "xderef"
        | "lit0"
        | "dup"
        | "over"
        | "swap"
        | "rot"
        | "push_object_address"
        | "stack_value"
        | "LLVM_implicit_pointer" => Some(0),
        name if name.starts_with("breg") => Some(1),
        name => name.strip_prefix("reg").is_some_and(|number| number.parse::<u8>().is_ok()).then_some(0),
    }
}

/// Splits the numbers of a `DIExpression` into operations, each with its arguments. An unknown or incomplete operation
/// is a last `None`.
pub fn operations(mut numbers: &[u64]) -> impl Iterator<Item = Option<&[u64]>> {
    std::iter::from_fn(move || {
        let split = argument_count(*numbers.first()?).and_then(|count| numbers.split_at_checked(1 + count));
        numbers = split.map_or(&[], |(_, rest)| rest);
        Some(split.map(|(operation, _)| operation))
    })
}

/// A family of named flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagNames {
    /// `DIFlagPrototyped` and its like.
    Node,
    /// `DISPFlagDefinition` and its like.
    Subprogram,
}

impl FlagNames {
    /// Each name with its bits, in printing order. One that has several bits comes before its parts.
    pub const fn table(self) -> &'static [(&'static str, u64)] {
        match self {
            Self::Node => NODE_FLAGS,
            Self::Subprogram => SUBPROGRAM_FLAGS,
        }
    }

    /// The bits that have this name.
    pub fn bits(self, name: &str) -> Option<u64> {
        self.table().iter().find(|&&(spelling, _)| spelling == name).map(|&(_, bits)| bits)
    }
}

const NODE_FLAGS: &[(&str, u64)] = &[
    ("DIFlagPublic", 3),
    ("DIFlagPrivate", 1),
    ("DIFlagProtected", 2),
    ("DIFlagVirtualInheritance", 3 << 16),
    ("DIFlagSingleInheritance", 1 << 16),
    ("DIFlagMultipleInheritance", 2 << 16),
    ("DIFlagIndirectVirtualBase", 1 << 2 | 1 << 5),
    ("DIFlagFwdDecl", 1 << 2),
    ("DIFlagAppleBlock", 1 << 3),
    ("DIFlagReservedBit4", 1 << 4),
    ("DIFlagVirtual", 1 << 5),
    ("DIFlagArtificial", 1 << 6),
    ("DIFlagExplicit", 1 << 7),
    ("DIFlagPrototyped", 1 << 8),
    ("DIFlagObjcClassComplete", 1 << 9),
    ("DIFlagObjectPointer", 1 << 10),
    ("DIFlagVector", 1 << 11),
    ("DIFlagStaticMember", 1 << 12),
    ("DIFlagLValueReference", 1 << 13),
    ("DIFlagRValueReference", 1 << 14),
    ("DIFlagExportSymbols", 1 << 15),
    ("DIFlagIntroducedVirtual", 1 << 18),
    ("DIFlagBitField", 1 << 19),
    ("DIFlagNoReturn", 1 << 20),
    ("DIFlagTypePassByValue", 1 << 22),
    ("DIFlagTypePassByReference", 1 << 23),
    ("DIFlagEnumClass", 1 << 24),
    ("DIFlagThunk", 1 << 25),
    ("DIFlagNonTrivial", 1 << 26),
    ("DIFlagBigEndian", 1 << 27),
    ("DIFlagLittleEndian", 1 << 28),
    ("DIFlagAllCallsDescribed", 1 << 29),
    ("DIFlagZero", 0),
];

const SUBPROGRAM_FLAGS: &[(&str, u64)] = &[
    ("DISPFlagVirtual", 1),
    ("DISPFlagPureVirtual", 2),
    ("DISPFlagLocalToUnit", SP_FLAG_LOCAL_TO_UNIT),
    ("DISPFlagDefinition", SP_FLAG_DEFINITION),
    ("DISPFlagOptimized", SP_FLAG_OPTIMIZED),
    ("DISPFlagPure", 1 << 5),
    ("DISPFlagElemental", 1 << 6),
    ("DISPFlagRecursive", 1 << 7),
    ("DISPFlagMainSubprogram", 1 << 8),
    ("DISPFlagDeleted", 1 << 9),
    ("DISPFlagObjCDirect", 1 << 11),
    ("DISPFlagZero", 0),
];
