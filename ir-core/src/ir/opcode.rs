//! The table of opcodes, which the parser, printer, verifier, passes and binary form all read.

use crate::{
    Access, Allocation, Exchange, Flags, FloatPredicate, IntPredicate, Ordering, RmwOp, Signature, SyncScope, TailKind,
    Type,
};

bitflags::bitflags! {
    /// What may be true of an instruction, going by its opcode alone.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u16 {
        const TERMINATOR = 1 << 0;
        const COMMUTATIVE = 1 << 1;
        const ASSOCIATIVE = 1 << 2;
        const READS = 1 << 3;
        const WRITES = 1 << 4;
        /// Some operand values make it undefined, so it can't be speculated without looking at them.
        const MAY_TRAP = 1 << 5;
        /// Two operands and a result, all of one type.
        const BINARY = 1 << 6;
        const CAST = 1 << 7;
        /// The result depends on the operands alone, and nothing else happens: equal ones can be merged.
        const PURE = 1 << 8;
        /// Begins an exception handler.
        const PAD = 1 << 9;
    }
}

macro_rules! opcodes {
    ($($(#[$meta:meta])* $name:ident $(($($detail:ty),*))? = $wire:literal $spelling:literal $flags:ident [$($property:ident)*],)*) => {
        /// An opcode with the details that are not operands. Each variant says what its operands are, and after a
        /// semicolon, its target blocks.
        #[derive(Clone, Copy, Debug, Eq, Hash)]
        #[expect(clippy::derived_hash_with_manual_eq, reason = "it is the derived equality, made cheap to inline")]
        pub enum Op { $($(#[$meta])* $name $(($($detail),*))?,)* }

        keywords! {
            /// An [`Op`] without its details.
            pub enum Opcode { $($name = $wire $spelling,)* }
        }

        impl Op {
            #[inline]
            pub const fn opcode(self) -> Opcode {
                match self { $(Self::$name { .. } => Opcode::$name,)* }
            }
        }

        impl PartialEq for Op {
            /// A comparison with an opcode that has no details comes down to one of bytes.
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.opcode() == other.opcode() && (other.opcode().without_details().is_some() || self.has_details_of(*other))
            }
        }

        impl Op {
            fn has_details_of(self, other: Self) -> bool {
                $($(opcodes!(@compare self other $name $($detail),*);)?)*
                false
            }
        }

        impl Opcode {
            /// The operation, if this opcode has no details.
            #[inline]
            pub const fn without_details(self) -> Option<Op> {
                match self { $(Self::$name => opcodes!(@bare $name $($($detail)*)?),)* }
            }

            /// The flags that an instruction may have. Fast-math flags also need a floating-point type.
            pub const fn allowed_flags(self) -> Flags {
                match self { $(Self::$name => Flags::$flags,)* }
            }

            #[inline]
            pub const fn properties(self) -> Properties {
                match self { $(Self::$name => Properties::empty()$(.union(Properties::$property))*,)* }
            }
        }
    };
    (@compare $left:ident $right:ident $name:ident $only:ty) => {
        if let (Op::$name(own), Op::$name(other)) = ($left, $right) { return own == other }
    };
    (@compare $left:ident $right:ident $name:ident $first:ty, $second:ty) => {
        if let (Op::$name(a, b), Op::$name(c, d)) = ($left, $right) { return (a, b) == (c, d) }
    };
    (@bare $name:ident) => { Some(Op::$name) };
    (@bare $name:ident $($detail:ty)+) => { None };
}

opcodes! {
    /// A parameter of the function. It is in no block.
    Param = 0 "<parameter>" NONE [],
    /// What is left of a removed instruction until the next sweep drops it from its block.
    Removed = 1 "<removed>" NONE [],

    /// The result, if any.
    Ret = 2 "ret" NONE [TERMINATOR],
    /// Nothing; the target. Or the condition; the targets for true and for false.
    Br = 3 "br" NONE [TERMINATOR],
    /// The value, then each case's constant; the default target, then each case's target.
    Switch = 4 "switch" NONE [TERMINATOR],
    /// The address; the possible targets.
    IndirectBr = 5 "indirectbr" NONE [TERMINATOR],
    /// As for `Call`; the normal target and the unwind target.
    Invoke(Signature) = 6 "invoke" NONE [TERMINATOR READS WRITES MAY_TRAP],
    /// As for `Call`; the default target, then the indirect ones.
    CallBr(Signature) = 7 "callbr" NONE [TERMINATOR READS WRITES MAY_TRAP],
    /// The exception.
    Resume = 8 "resume" NONE [TERMINATOR],
    Unreachable = 9 "unreachable" NONE [TERMINATOR],
    /// The parent pad; the handlers, then the unwind target if the detail is true.
    CatchSwitch(bool) = 10 "catchswitch" NONE [TERMINATOR PAD],
    /// The pad; the target.
    CatchRet = 11 "catchret" NONE [TERMINATOR READS WRITES],
    /// The pad; the unwind target, if any.
    CleanupRet = 12 "cleanupret" NONE [TERMINATOR],

    FNeg = 13 "fneg" FAST [PURE],
    Add = 14 "add" NO_WRAP [PURE BINARY COMMUTATIVE ASSOCIATIVE],
    Sub = 15 "sub" NO_WRAP [PURE BINARY],
    Mul = 16 "mul" NO_WRAP [PURE BINARY COMMUTATIVE ASSOCIATIVE],
    UDiv = 17 "udiv" EXACT [PURE BINARY MAY_TRAP],
    SDiv = 18 "sdiv" EXACT [PURE BINARY MAY_TRAP],
    URem = 19 "urem" NONE [PURE BINARY MAY_TRAP],
    SRem = 20 "srem" NONE [PURE BINARY MAY_TRAP],
    Shl = 21 "shl" NO_WRAP [PURE BINARY],
    LShr = 22 "lshr" EXACT [PURE BINARY],
    AShr = 23 "ashr" EXACT [PURE BINARY],
    And = 24 "and" NONE [PURE BINARY COMMUTATIVE ASSOCIATIVE],
    Or = 25 "or" DISJOINT [PURE BINARY COMMUTATIVE ASSOCIATIVE],
    Xor = 26 "xor" NONE [PURE BINARY COMMUTATIVE ASSOCIATIVE],
    FAdd = 27 "fadd" FAST [PURE BINARY COMMUTATIVE],
    FSub = 28 "fsub" FAST [PURE BINARY],
    FMul = 29 "fmul" FAST [PURE BINARY COMMUTATIVE],
    FDiv = 30 "fdiv" FAST [PURE BINARY],
    FRem = 31 "frem" FAST [PURE BINARY],

    Trunc = 32 "trunc" NO_WRAP [PURE CAST],
    ZExt = 33 "zext" NNEG [PURE CAST],
    SExt = 34 "sext" NONE [PURE CAST],
    FpTrunc = 35 "fptrunc" FAST [PURE CAST],
    FpExt = 36 "fpext" FAST [PURE CAST],
    FpToUi = 37 "fptoui" NONE [PURE CAST],
    FpToSi = 38 "fptosi" NONE [PURE CAST],
    UiToFp = 39 "uitofp" NNEG [PURE CAST],
    SiToFp = 40 "sitofp" NONE [PURE CAST],
    PtrToInt = 41 "ptrtoint" NONE [PURE CAST],
    PtrToAddr = 42 "ptrtoaddr" NONE [PURE CAST],
    IntToPtr = 43 "inttoptr" NONE [PURE CAST],
    BitCast = 44 "bitcast" NONE [PURE CAST],
    AddrSpaceCast = 45 "addrspacecast" NONE [PURE CAST],

    /// The number of elements of the given type, `i32 1` if the text has none.
    Alloca(Type, Allocation) = 46 "alloca" NONE [],
    /// The address.
    Load(Access) = 47 "load" NONE [READS MAY_TRAP],
    /// The value, then the address.
    Store(Access) = 48 "store" NONE [WRITES MAY_TRAP],
    Fence(Ordering, SyncScope) = 49 "fence" NONE [READS WRITES],
    /// The address, the expected value and the new value.
    CmpXchg(Exchange) = 50 "cmpxchg" NONE [READS WRITES MAY_TRAP],
    /// The address, then the value.
    AtomicRmw(RmwOp, Access) = 51 "atomicrmw" NONE [READS WRITES MAY_TRAP],
    /// The base, then the indices into the given type.
    GetElementPtr(Type) = 52 "getelementptr" GEP [PURE],

    /// The vector and the index.
    ExtractElement = 53 "extractelement" NONE [PURE],
    /// The vector, the element and the index.
    InsertElement = 54 "insertelement" NONE [PURE],
    /// Two vectors and the constant mask.
    ShuffleVector = 55 "shufflevector" NONE [PURE],
    /// The aggregate, then the indices as `i32` constants.
    ExtractValue = 56 "extractvalue" NONE [PURE],
    /// The aggregate, the member, then the indices as `i32` constants.
    InsertValue = 57 "insertvalue" NONE [PURE],

    ICmp(IntPredicate) = 58 "icmp" SAMESIGN [PURE],
    FCmp(FloatPredicate) = 59 "fcmp" FAST [PURE],
    /// The incoming values; their blocks. There is one pair for each edge, so a block may appear twice.
    Phi = 60 "phi" FAST [],
    /// The condition, then the values for true and for false.
    Select = 61 "select" FAST [PURE],
    Freeze = 62 "freeze" NONE [PURE],
    /// The arguments, the operands of the bundles, then the callee. An argument written `metadata i32 %x` is just `%x`.
    Call(Signature, TailKind) = 63 "call" FAST [READS WRITES MAY_TRAP],
    /// The address of the list.
    VaArg = 64 "va_arg" NONE [READS WRITES MAY_TRAP],
    /// The clauses: a filter if of array type, otherwise a catch. The detail is true for `cleanup`.
    LandingPad(bool) = 65 "landingpad" NONE [PAD],
    /// The `catchswitch`, then the arguments.
    CatchPad = 66 "catchpad" NONE [PAD READS WRITES],
    /// The parent pad, then the arguments.
    CleanupPad = 67 "cleanuppad" NONE [PAD],
}

impl Op {
    /// Whether the opcode has any of these properties.
    #[inline]
    pub const fn is(self, properties: Properties) -> bool {
        self.opcode().properties().intersects(properties)
    }

    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is(Properties::TERMINATOR)
    }

    /// The signature of a `call`, `invoke` or `callbr`.
    #[inline]
    pub const fn signature(self) -> Option<Signature> {
        match self {
            Self::Call(signature, _) | Self::Invoke(signature) | Self::CallBr(signature) => Some(signature),
            _ => None,
        }
    }

    /// The same `call`, `invoke` or `callbr` with another signature.
    pub const fn with_signature(self, signature: Signature) -> Self {
        match self {
            Self::Call(_, tail) => Self::Call(signature, tail),
            Self::Invoke(_) => Self::Invoke(signature),
            Self::CallBr(_) => Self::CallBr(signature),
            _ => self,
        }
    }

    /// The manner of a load, a store or an atomic update.
    #[inline]
    pub const fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::AtomicRmw(_, access) => Some(access),
            Self::CmpXchg(exchange) => Some(exchange.access),
            _ => None,
        }
    }
}

/// A set of opcodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpcodeSet(u128);

impl OpcodeSet {
    pub const fn of(opcodes: &[Opcode]) -> Self {
        match opcodes {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    #[inline]
    pub fn insert(&mut self, opcode: Opcode) {
        self.0 |= 1 << opcode as u32;
    }

    #[inline]
    pub const fn contains(self, opcode: Opcode) -> bool {
        self.0 & 1 << opcode as u32 != 0
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
