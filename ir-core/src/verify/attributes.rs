//! Where each attribute may stand, on which types, and with which others.

use super::checker::{Check, Checker};
use crate::AttrKind::{self, *};
use crate::{
    Attr, AttrSet, AttrSetData, Constant, FunctionType, MemoryEffects, MemoryLocation, Signature, SignatureData, Type,
};

/// Where a set of attributes stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Function,
    Result,
    Parameter,
}

fn may_stand(kind: AttrKind, position: Position) -> bool {
    match kind {
        AlignStack => true,
        NoFree | Preallocated => position != Position::Result,
        Align
        | Dereferenceable
        | DereferenceableOrNull
        | InReg
        | NoAlias
        | NoExt
        | NoUndef
        | NonNull
        | NoFpClass
        | Range
        | SignExt
        | ZeroExt => position != Position::Function,
        AllocAlign | AllocPtr | ByRef | ByVal | Captures | DeadOnReturn | DeadOnUnwind | ElementType | ImmArg
        | InAlloca | Initializes | Nest | ReadNone | ReadOnly | Returned | StructRet | SwiftAsync | SwiftError
        | SwiftSelf | Writable | WriteOnly => position == Position::Parameter,
        _ => position == Position::Function,
    }
}

/// A set may hold at most one attribute of each row.
const EXCLUSIVE: &[&[AttrKind]] = &[
    &[ByVal, InAlloca, Preallocated, StructRet, Nest, ByRef],
    &[ByVal, InAlloca, Preallocated, InReg, Nest, ByRef],
    &[ReadNone, ReadOnly, WriteOnly],
    &[ReadNone, ReadOnly, Writable],
    &[InAlloca, ReadOnly],
    &[StructRet, Returned],
    &[ZeroExt, SignExt, NoExt],
    &[NoInline, AlwaysInline],
    &[OptNone, OptSize, OptDebug],
    &[OptNone, MinSize, OptDebug],
    &[SanitizeRealtime, SanitizeRealtimeBlocking],
];

/// At most one parameter may have each of these.
const ON_ONE_PARAMETER: [AttrKind; 6] = [Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError];

/// String attributes with the values that they may have.
const STRING_VALUES: &[(&[&str], &[&str])] = &[
    (&["frame-pointer"], &["all", "non-leaf", "non-leaf-no-reserve", "none", "reserved"]),
    (&["sign-return-address"], &["none", "all", "non-leaf"]),
    (&["sign-return-address-key"], &["a_key", "b_key"]),
    (&["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"], &["", "true", "false"]),
    (
        &[
            "less-precise-fpmad",
            "no-infs-fp-math",
            "no-nans-fp-math",
            "no-signed-zeros-fp-math",
            "no-jump-tables",
            "no-inline-line-tables",
            "profile-sample-accurate",
            "use-sample-profile",
        ],
        &["", "true", "false"],
    ),
];

impl Checker<'_> {
    /// Checks the type and the attributes of a function or a call, apart from those of variadic arguments.
    #[inline]
    pub fn signature(&mut self, signature: Signature) -> Check {
        if !self.valid.signatures.contains(signature.index()) {
            self.signature_data(self.context.signature_data(signature))?;
            self.valid.signatures.insert(signature.index());
        }
        Ok(())
    }

    fn signature_data(&mut self, signature: &SignatureData) -> Check {
        self.ty(signature.ty)?;
        let function: FunctionType<'_> = self.context.function_parts(signature.ty);
        self.attribute_set(signature.function_attrs, Position::Function, Type::VOID)?;
        self.function_attributes(self.context.attrs(signature.function_attrs), function)?;
        self.attribute_set(signature.result_attrs, Position::Result, function.result)?;
        for (index, (&set, &ty)) in signature.param_attrs.iter().zip(function.params).enumerate() {
            self.attribute_set(set, Position::Parameter, ty)?;
            self.parameter_in_function(signature, function, index)?;
        }
        let sets = || signature.param_attrs.iter().map(|&set| self.context.attrs(set));
        for kind in ON_ONE_PARAMETER {
            ensure!(sets().filter(|set| set.has(kind)).count() <= 1, "only one parameter may be `{}`", kind.spelling());
        }
        Ok(())
    }

    fn parameter_in_function(&self, signature: &SignatureData, function: FunctionType<'_>, index: usize) -> Check {
        let attrs: &AttrSetData = self.context.attrs(signature.param(index));
        ensure!(!attrs.has(StructRet) || index < 2, "`sret` must be on the first or the second parameter");
        ensure!(!attrs.has(InAlloca) || index + 1 == function.params.len(), "`inalloca` must be on the last parameter");
        if attrs.has(Returned) {
            let (param, result): (Type, Type) = (function.params[index], function.result);
            let is_same_vector: bool =
                param.is_vector() && result.is_vector() && self.context.size_of(param) == self.context.size_of(result);
            if !is_same_vector {
                self.expect_type("the `returned` parameter", param, result)?;
            }
        }
        if attrs.has(Writable) {
            let effects: MemoryEffects = self.context.attrs(signature.function_attrs).memory();
            let may_write: bool = MemoryEffects::everywhere(effects.get(MemoryLocation::Argument)).may_write();
            ensure!(may_write, "a parameter is `writable`, but `memory` forbids writing through arguments");
        }
        Ok(())
    }

    /// Checks one set, which is on a value of type `ty` unless it is on a function.
    pub fn attribute_set(&mut self, set: AttrSet, position: Position, ty: Type) -> Check {
        if set == AttrSet::EMPTY {
            return Ok(());
        }
        let attrs: &AttrSetData = self.context.attrs(set);
        for attr in attrs.iter() {
            let Some(kind) = attr.kind() else { continue };
            let place: &str = ["a function", "a result", "a parameter"][position as usize];
            ensure!(may_stand(kind, position), "`{}` is not an attribute of {place}", kind.spelling());
            let fits: bool = position == Position::Function || self.fits_type(kind, ty);
            ensure!(fits, "`{}` does not apply to type {}", kind.spelling(), self.show(ty));
            self.attribute_argument(attr, ty)?;
        }
        for row in EXCLUSIVE {
            let mut present = row.iter().filter(|&&kind| attrs.has(kind));
            if let (Some(first), Some(second)) = (present.next(), present.next()) {
                fail!("`{}` and `{}` can't be used together", first.spelling(), second.spelling());
            }
        }
        let is_alone: bool = attrs.iter().all(|attr| matches!(attr.kind(), Some(ImmArg | Range)));
        ensure!(!attrs.has(ImmArg) || is_alone, "`immarg` can't be used with any attribute but `range`");
        Ok(())
    }

    fn fits_type(&self, kind: AttrKind, ty: Type) -> bool {
        match kind {
            AllocAlign | SignExt | ZeroExt => ty.is_int(),
            Range => self.context.scalar_type(ty).is_int(),
            Align => self.context.scalar_type(ty).is_ptr(),
            NoFpClass => self.holds_floats(ty),
            NoUndef => ty != Type::VOID,
            AllocPtr
            | ByRef
            | ByVal
            | Captures
            | DeadOnReturn
            | DeadOnUnwind
            | Dereferenceable
            | DereferenceableOrNull
            | ElementType
            | InAlloca
            | Initializes
            | Nest
            | NoAlias
            | NonNull
            | Preallocated
            | ReadNone
            | ReadOnly
            | StructRet
            | SwiftError
            | Writable => ty.is_ptr(),
            _ => true,
        }
    }

    fn attribute_argument(&mut self, attr: &Attr, ty: Type) -> Check {
        let name: &str = attr.kind().map_or("", AttrKind::spelling);
        match *attr {
            Attr::Type(ElementType, inner) => self.ty(inner)?,
            Attr::Type(kind, inner) => {
                self.ty(inner)?;
                ensure!(self.is_sized(inner), "the type of `{name}`, {}, has no size", self.show(inner));
                let is_small: bool = kind == StructRet || self.context.size_of(inner).is_none_or(|size| size < 1 << 32);
                ensure!(is_small, "the type of `{name}` is 4 GiB or larger");
            }
            Attr::Int(kind, number) => ensure!(is_in_domain(kind, number), "the argument of `{name}` is not valid"),
            Attr::Ranges(Range, ref ranges) => {
                let &[(start, end)] = &**ranges else { fail!("`range` takes one range") };
                self.range_bounds((start, end), self.context.scalar_type(ty))?;
                ensure!(
                    start != end || self.context.is_zero(start),
                    "only the empty range, `0, 0`, may end where it starts"
                );
            }
            Attr::Ranges(_, ref ranges) => {
                ranges.iter().try_for_each(|&range| self.range_bounds(range, Type::I64))?;
                let bounds =
                    ranges.iter().flat_map(|&(start, end)| [start, end]).map(|bound| self.context.as_signed(bound));
                let ascends: bool = !ranges.is_empty() && bounds.is_sorted_by(|before, after| before < after);
                ensure!(ascends, "the ranges of `{name}` must be in order, and neither empty nor touching");
            }
            Attr::Flag(_) | Attr::String(..) => {}
        }
        Ok(())
    }

    /// Checks that both ends of a range are plain integers of type `ty`.
    pub fn range_bounds(&self, (start, end): (Constant, Constant), ty: Type) -> Check {
        [start, end].into_iter().try_for_each(|bound| {
            ensure!(self.is_plain_int(bound), "the bound of a range must be a plain integer");
            self.expect_type("the bound of a range", self.context.constant_type(bound), ty)
        })
    }

    /// Whether a constant is an integer that is written as a number.
    pub fn is_plain_int(&self, constant: Constant) -> bool {
        matches!(self.context.constant_kind(constant), crate::ConstantKind::Int(_) | crate::ConstantKind::WideInt(_))
    }

    fn function_attributes(&self, attrs: &AttrSetData, function: FunctionType<'_>) -> Check {
        ensure!(!attrs.has(OptNone) || attrs.has(NoInline), "`optnone` needs `noinline` too");
        if let Some(packed) = attrs.int(AllocSize) {
            for index in [Some((packed >> 32) as u32), Some(packed as u32).filter(|&count| count != u32::MAX)]
                .into_iter()
                .flatten()
            {
                let is_int: bool = function.params.get(index as usize).is_some_and(|param| param.is_int());
                ensure!(is_int, "`allocsize` names parameter {index}, which must exist and be an integer");
            }
        }
        for attr in attrs.iter() {
            if let Attr::String(key, value) = *attr {
                let text = |symbol| str::from_utf8(self.context.bytes(symbol)).unwrap_or("?");
                string_attribute(text(key), text(value))?;
            }
        }
        Ok(())
    }
}

/// Whether the number in an attribute is one that it may hold.
fn is_in_domain(kind: AttrKind, number: u64) -> bool {
    let (high, low): (u64, u64) = (number >> 32, number & u64::from(u32::MAX));
    match kind {
        Align | AlignStack => crate::Align::new(number).is_some(),
        Dereferenceable | DereferenceableOrNull => number > 0,
        // One of alloc, realloc and free; not both uninitialized and zeroed; and nothing more after free.
        AllocKind => {
            number < 64 && (number & 7).is_power_of_two() && number & 24 != 24 && (number & 4 == 0 || number == 4)
        }
        AllocSize => high != low,
        Captures => {
            number < 256
                && [number & 3, number >> 4 & 3].iter().all(|&address| address != 2)
                && [number & 12, number >> 4 & 12].iter().all(|&provenance| provenance != 8)
        }
        Memory => number <= MemoryEffects::ANY.0.into(),
        NoFpClass => (1..=0x3ff).contains(&number),
        UwTable => matches!(number, 1 | 2),
        VScaleRange => high.is_power_of_two() && (low == 0 || (low.is_power_of_two() && low >= high)),
        _ => false,
    }
}

fn string_attribute(key: &str, value: &str) -> Check {
    match key {
        "patchable-function-prefix" | "patchable-function-entry" | "warn-stack-size" => {
            ensure!(value.parse::<u32>().is_ok(), "\"{key}\" must be a number, not \"{value}\"");
        }
        "denormal-fp-math" | "denormal-fp-math-f32" => {
            let is_mode = |mode: &str| matches!(mode, "" | "ieee" | "preserve-sign" | "positive-zero" | "dynamic");
            ensure!(value.splitn(2, ',').all(is_mode), "\"{value}\" is not a value of \"{key}\"");
        }
        "alloc-variant-zeroed" | "patchable-function-entry-section" => {
            ensure!(!value.is_empty(), "\"{key}\" needs a value")
        }
        _ => {
            if let Some((_, values)) = STRING_VALUES.iter().find(|(keys, _)| keys.contains(&key)) {
                ensure!(values.contains(&value), "\"{key}\" can't be \"{value}\"; it may be one of {values:?}");
            }
        }
    }
    Ok(())
}
