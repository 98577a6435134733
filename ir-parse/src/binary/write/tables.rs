//! References to strings, types, constants, attributes and signatures, and the entries that they lead to.

use ir_core::{
    Access, AttachmentKind, Attachments, Attr, AttrSet, Constant, ConstantKind, EntityRef, Flags, Op, Ordering,
    Signature, SignatureData, StructName, Symbol, SyncScope, Type, TypeKind, sign_extend,
};

use super::{Section, Writer};
use crate::binary::wire::{constant_code, constant_tag, struct_code, type_code, type_tag};

impl Writer<'_> {
    pub fn string_number(&mut self, symbol: Symbol) -> u32 {
        self.entry(Section::Strings, symbol.index(), |writer| writer.out.bytes(writer.context.bytes(symbol)))
    }

    pub fn string(&mut self, symbol: Symbol) {
        let number: u32 = self.string_number(symbol);
        self.out.number(number);
    }

    pub fn optional_string(&mut self, symbol: Option<Symbol>) {
        let number: Option<u32> = symbol.map(|symbol| self.string_number(symbol));
        self.out.optional(number);
    }

    pub fn ty(&mut self, ty: Type) {
        let (tag, number): (u8, u32) = match ty.table_index() {
            Some(index) => (type_tag::TABLE, self.entry(Section::Types, index, |writer| writer.type_entry(ty))),
            None => match self.context.type_kind(ty) {
                TypeKind::Int(bits) => (type_tag::INT, bits),
                TypeKind::Ptr(address_space) => (type_tag::POINTER, address_space),
                TypeKind::Primitive(primitive) => (type_tag::KEYWORD, 2 * primitive.wire()),
                TypeKind::Float(kind) => (type_tag::KEYWORD, 2 * kind.wire() + 1),
                _ => unreachable!("every other type is in the table"),
            },
        };
        self.out.tagged(tag, number);
    }

    fn type_entry(&mut self, ty: Type) {
        match self.context.type_kind(ty) {
            TypeKind::Vector { element, length, scalable } => {
                self.out.number(if scalable { type_code::SCALABLE_VECTOR } else { type_code::VECTOR });
                self.ty(element);
                self.out.number(length);
            }
            TypeKind::Array { element, length } => {
                self.out.number(type_code::ARRAY);
                self.ty(element);
                self.out.number(length);
            }
            TypeKind::Function(function) => {
                self.out.number(type_code::FUNCTION);
                self.ty(function.result);
                self.list(function.params, Self::ty);
                self.out.flags([function.variadic]);
            }
            TypeKind::Target { name, types, ints } => {
                self.out.number(type_code::TARGET);
                self.string(name);
                self.list(types, Self::ty);
                self.list(ints, |writer, int| writer.out.number(int));
            }
            TypeKind::Struct { fields, packed } => {
                self.struct_name(ty);
                self.out.number(if packed { struct_code::PACKED } else { struct_code::PLAIN });
                self.list(fields, Self::ty);
            }
            _ => {
                self.struct_name(ty);
                self.out.number(struct_code::OPAQUE);
            }
        }
    }

    fn struct_name(&mut self, ty: Type) {
        match self.context.struct_name(ty) {
            None => self.out.number(type_code::STRUCT),
            Some(StructName::Numbered(_)) => self.out.number(type_code::NUMBERED_STRUCT),
            Some(StructName::Named(name)) => {
                self.out.number(type_code::NAMED_STRUCT);
                self.string(name);
            }
        }
    }

    pub fn constant(&mut self, constant: Constant) {
        let ty: Type = self.context.constant_type(constant);
        match self.context.constant_kind(constant) {
            ConstantKind::Global(global) if ty == Type::PTR => {
                self.out.tagged(constant_tag::GLOBAL, self.global_numbers[global.index()]);
            }
            ConstantKind::Int(value) => {
                let bits: u32 = self.context.scalar_bits(ty);
                self.out.tagged(constant_tag::INT, bits - 1);
                self.out.signed(sign_extend(value, bits));
            }
            ConstantKind::Metadata(md) => {
                self.out.tagged(constant_tag::METADATA, 0u8);
                self.metadata(md, &mut 0);
            }
            ConstantKind::BlockAddress(function, label) if !self.block_numbers.contains_key(&(function, label)) => {
                self.constant(self.context.deleted_block_address(ty));
            }
            kind => {
                // Of the constants that remain, only `ptr null` has no index.
                let key: usize = constant.table_index().map_or(0, |index| index + 1);
                let number: u32 = self.entry(Section::Constants, key, |writer| writer.constant_entry(ty, kind));
                self.out.tagged(constant_tag::TABLE, number);
            }
        }
    }

    fn constant_entry(&mut self, ty: Type, kind: ConstantKind<'_>) {
        self.out.number(constant_code_of(kind));
        self.ty(ty);
        match kind {
            ConstantKind::WideInt(words) => self.list(words, |writer, word| writer.out.signed(word as i64)),
            ConstantKind::Float(bits) => {
                // The low bits of most floats are zero, and swapped they take no room.
                self.out.number((bits as u64).swap_bytes());
                self.out.number((bits >> 64) as u64);
            }
            ConstantKind::Global(global) | ConstantKind::DsoLocalEquivalent(global) | ConstantKind::NoCfi(global) => {
                self.global_reference(global);
            }
            ConstantKind::Bytes(bytes) => self.out.bytes(bytes),
            ConstantKind::Aggregate(members) | ConstantKind::PtrAuth(members) => self.list(members, Self::constant),
            ConstantKind::Splat(element) => self.constant(element),
            ConstantKind::Expr(expr) => {
                self.operation(expr.op, expr.flags);
                self.list(&expr.operands, Self::constant);
                self.out.flags([expr.in_range.is_some()]);
                expr.in_range.into_iter().flat_map(<[i64; 2]>::from).for_each(|bound| self.out.signed(bound));
            }
            ConstantKind::BlockAddress(function, label) => {
                self.global_reference(function);
                self.out.number(self.block_numbers[&(function, label)]);
            }
            ConstantKind::InlineAsm(asm) => {
                self.string(asm.text);
                self.string(asm.constraints);
                self.out.flags([asm.side_effect, asm.align_stack, asm.intel_dialect, asm.unwind]);
            }
            ConstantKind::Zero
            | ConstantKind::Undef
            | ConstantKind::Poison
            | ConstantKind::Int(_)
            | ConstantKind::Metadata(_) => {}
        }
    }

    /// An opcode, its flags if it may have any, and its details.
    pub fn operation(&mut self, op: Op, flags: Flags) {
        self.out.number(op.opcode().wire());
        if !op.opcode().allowed_flags().is_empty() {
            self.out.number(flags.bits());
        }
        match op {
            Op::Invoke(signature) | Op::CallBr(signature) => self.signature(signature),
            Op::Call(signature, tail) => {
                self.signature(signature);
                self.out.number(tail.wire());
            }
            Op::CatchSwitch(detail) | Op::LandingPad(detail) => self.out.flags([detail]),
            Op::Alloca(allocated, allocation) => {
                self.ty(allocated);
                self.out.number(allocation.align.log2());
                self.out.flags([allocation.inalloca, allocation.swifterror]);
            }
            Op::Load(access) | Op::Store(access) => self.access(access),
            Op::Fence(ordering, scope) => self.ordering(ordering, scope),
            Op::CmpXchg(exchange) => {
                self.access(exchange.access);
                self.out.number(exchange.failure.wire());
                self.out.flags([exchange.weak]);
            }
            Op::AtomicRmw(operation, access) => {
                self.out.number(operation.wire());
                self.access(access);
            }
            Op::GetElementPtr(source) => self.ty(source),
            Op::ICmp(predicate) => self.out.number(predicate.wire()),
            Op::FCmp(predicate) => self.out.number(predicate.wire()),
            _ => assert!(op.opcode().without_details().is_some(), "the details of {op:?} have no encoding"),
        }
    }

    fn access(&mut self, access: Access) {
        let is_atomic: bool = access.ordering != Ordering::NotAtomic;
        self.out.tagged(u8::from(access.volatile) | u8::from(is_atomic) << 1, access.align.log2());
        if is_atomic {
            self.ordering(access.ordering, access.scope);
        }
    }

    fn ordering(&mut self, ordering: Ordering, scope: SyncScope) {
        self.out.number(ordering.wire());
        self.optional_string(self.context.sync_scope_name(scope));
    }

    pub fn attr_set(&mut self, set: AttrSet) {
        let write = |writer: &mut Self| {
            let attrs = writer.context.attrs(set).iter();
            writer.out.count(attrs.len());
            attrs.for_each(|attr| writer.attribute(attr));
        };
        let number: Option<u32> = (set != AttrSet::EMPTY).then(|| self.entry(Section::AttrSets, set.index(), write));
        self.out.optional(number);
    }

    fn attribute(&mut self, attr: &Attr) {
        self.out.optional(attr.kind().map(|kind| kind.wire()));
        match *attr {
            Attr::Flag(_) => {}
            Attr::Type(_, ty) => self.ty(ty),
            Attr::Int(_, number) => self.out.number(number),
            Attr::Ranges(_, ref ranges) => self.list(ranges, |writer, (start, end)| {
                writer.constant(start);
                writer.constant(end);
            }),
            Attr::String(key, value) => {
                self.string(key);
                self.string(value);
            }
        }
    }

    pub fn signature(&mut self, signature: Signature) {
        let number: u32 = self.entry(Section::Signatures, signature.index(), |writer| {
            let data: &SignatureData = writer.context.signature_data(signature);
            writer.ty(data.ty);
            writer.out.number(data.convention.0);
            writer.attr_set(data.function_attrs);
            writer.attr_set(data.result_attrs);
            writer.list(&data.param_attrs, Self::attr_set);
            writer.list(&data.bundles, |writer, bundle| {
                writer.string(bundle.tag);
                writer.out.number(bundle.operand_count);
            });
        });
        self.out.number(number);
    }

    pub fn attachments(&mut self, attachments: Attachments) {
        let write = |writer: &mut Self| {
            writer.list(writer.context.attachment_list(attachments), |writer, attachment| {
                match attachment.kind {
                    AttachmentKind::Known(kind) => writer.out.optional(Some(kind.wire())),
                    AttachmentKind::Custom(name) => {
                        writer.out.optional(None);
                        writer.string(name);
                    }
                }
                writer.metadata(attachment.node, &mut 0);
            });
        };
        let is_some: bool = attachments != Attachments::NONE;
        let number: Option<u32> = is_some.then(|| self.entry(Section::Attachments, attachments.index(), write));
        self.out.optional(number);
    }
}

fn constant_code_of(kind: ConstantKind<'_>) -> u64 {
    match kind {
        ConstantKind::Zero => constant_code::ZERO,
        ConstantKind::Undef => constant_code::UNDEF,
        ConstantKind::Poison => constant_code::POISON,
        ConstantKind::WideInt(_) => constant_code::WIDE_INT,
        ConstantKind::Float(_) => constant_code::FLOAT,
        ConstantKind::Global(_) => constant_code::GLOBAL,
        ConstantKind::Bytes(_) => constant_code::BYTES,
        ConstantKind::Aggregate(_) => constant_code::AGGREGATE,
        ConstantKind::Splat(_) => constant_code::SPLAT,
        ConstantKind::Expr(_) => constant_code::EXPRESSION,
        ConstantKind::BlockAddress(..) => constant_code::BLOCK_ADDRESS,
        ConstantKind::DsoLocalEquivalent(_) => constant_code::DSO_LOCAL_EQUIVALENT,
        ConstantKind::NoCfi(_) => constant_code::NO_CFI,
        ConstantKind::PtrAuth(_) => constant_code::PTR_AUTH,
        ConstantKind::InlineAsm(_) => constant_code::INLINE_ASM,
        ConstantKind::Int(_) | ConstantKind::Metadata(_) => unreachable!("these are written in place"),
    }
}
