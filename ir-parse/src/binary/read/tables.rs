//! Reads the tables of strings, types, constants, attributes and signatures, and references into them.

use ir_core::{
    Access, Align, Allocation, Attachment, AttachmentKind, Attachments, Attr, AttrKind, AttrSet, AttrShape, Bundle,
    Constant, ConstantExpr, ConstantKind, Context, Convention, EntityRef, Exchange, Flags, FloatKind, FloatPredicate,
    Global, InlineAsm, IntPredicate, KnownAttachment, Md, Op, Opcode, Ordering, Primitive, RmwOp, Signature,
    SignatureData, StructName, Symbol, SyncScope, TailKind, Type,
};
use smallvec::SmallVec;

use crate::binary::wire::{
    Cursor, DANGLING, Damage, Decoded, OUT_OF_RANGE, UNKNOWN_CODE, constant_code, constant_tag, lookup, narrow,
    struct_code, type_code, type_tag,
};
use crate::limits::{MAX_NESTING, MAX_VECTOR_LENGTH};
use crate::numbered_label;

const MISTYPED: Damage = Damage(&"a constant does not fit its type");

/// What each number in the file stands for.
#[derive(Default)]
pub struct Tables {
    pub global_count: usize,
    pub strings: Vec<Symbol>,
    types: Vec<Type>,
    constants: Vec<Constant>,
    pub nodes: Vec<Md>,
    attr_sets: Vec<AttrSet>,
    pub signatures: Vec<Signature>,
    attachments: Vec<Attachments>,
}

/// How deep and how large each type or constant is when written out. Shared parts let a few bytes describe a huge one.
struct Bulk {
    /// By dense index.
    measures: Vec<(u32, u64)>,
    largest: u64,
}

impl Bulk {
    fn new(file_length: usize) -> Self {
        Self { measures: Vec::new(), largest: (1 << 26) + 64 * file_length as u64 }
    }

    /// Measures `whole`, whose parts have been measured if they have an index. Returns its size for adjusting.
    fn add(&mut self, whole: usize, parts: impl Iterator<Item = Option<usize>>) -> Decoded<&mut u64> {
        let measures = parts.map(|part| part.and_then(|part| self.measures.get(part).copied()).unwrap_or((0, 1)));
        let (depth, size) = measures
            .fold((1, 1), |(depth, size): (u32, u64), part| (depth.max(part.0 + 1), size.saturating_add(part.1)));
        // In the text, brackets may nest to the limit around a named type that does so too.
        if depth > 2 * MAX_NESTING + 2 || size > self.largest {
            return Err(Damage(&"a type or a constant is too deep or too large"));
        }
        self.measures.resize(self.measures.len().max(whole + 1), (0, 1));
        self.measures[whole] = (depth, size);
        Ok(&mut self.measures[whole].1)
    }
}

/// Calls `read` until the next table of `cursor` is used up.
fn each_entry<'a>(cursor: &mut Cursor<'a>, mut read: impl FnMut(&mut Cursor<'a>) -> Decoded) -> Decoded {
    let mut table = Cursor(cursor.bytes()?);
    while !table.0.is_empty() {
        read(&mut table)?;
    }
    Ok(())
}

/// Entries.
impl Tables {
    pub fn read(context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Self> {
        let (mut type_bulk, mut constant_bulk) = (Bulk::new(cursor.0.len()), Bulk::new(cursor.0.len()));
        let mut tables = Self { global_count: cursor.count()?, ..Self::default() };
        each_entry(cursor, |entry| entry.bytes().map(|bytes| tables.strings.push(context.symbol(bytes))))?;
        each_entry(cursor, |entry| {
            let ty: Type = tables.type_entry(context, entry)?;
            let size: &mut u64 =
                type_bulk.add(ty.table_index().unwrap_or(0), context.type_operands(ty).map(Type::table_index))?;
            if context.struct_name(ty).is_some() {
                *size = 1;
            }
            tables.types.push(ty);
            Ok(())
        })?;
        each_entry(cursor, |entry| {
            let constant: Constant = tables.constant_entry(context, entry)?;
            if let Some(index) = constant.table_index() {
                constant_bulk.add(index, context.constant_operands(constant).iter().map(|part| part.table_index()))?;
            }
            tables.constants.push(constant);
            Ok(())
        })?;
        tables.read_nodes(context, Cursor(cursor.bytes()?))?;
        each_entry(cursor, |entry| {
            let attrs: SmallVec<[Attr; 8]> = entry.list(|entry| tables.attribute(context, entry))?;
            tables.attr_sets.push(context.attr_set(&attrs));
            Ok(())
        })?;
        each_entry(cursor, |entry| {
            tables.signature_entry(entry).map(|data| tables.signatures.push(context.signature(&data)))
        })?;
        each_entry(cursor, |entry| {
            let list: SmallVec<[Attachment; 4]> = entry.list(|entry| tables.attachment(context, entry))?;
            tables.attachments.push(context.attachments(&list));
            Ok(())
        })?;
        Ok(tables)
    }

    fn type_entry(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Type> {
        let length = |cursor: &mut Cursor<'_>| at_most(cursor.number()?, MAX_VECTOR_LENGTH);
        Ok(match cursor.number()? {
            type_code::VECTOR => context.vector_type(self.ty(cursor)?, length(cursor)?),
            type_code::SCALABLE_VECTOR => context.scalable_vector_type(self.ty(cursor)?, length(cursor)?),
            type_code::ARRAY => context.array_type(self.ty(cursor)?, cursor.number()?),
            type_code::FUNCTION => {
                context.function_type(self.ty(cursor)?, &self.types(cursor)?, cursor.flags::<1>()?[0])
            }
            type_code::TARGET => {
                let (name, types) = (self.string(cursor)?, self.types(cursor)?);
                context.target_type(name, &types, &cursor.list::<u32, Vec<u32>>(Cursor::small)?)
            }
            type_code::STRUCT => {
                let packed: bool = is_packed(cursor.number()?)?.ok_or(UNKNOWN_CODE)?;
                context.struct_type(&self.types(cursor)?, packed)
            }
            type_code::NAMED_STRUCT => {
                self.identified_struct(context, StructName::Named(self.name(context, cursor)?), cursor)?
            }
            type_code::NUMBERED_STRUCT => {
                self.identified_struct(context, StructName::Numbered(narrow(self.types.len())?), cursor)?
            }
            _ => return Err(UNKNOWN_CODE),
        })
    }

    fn identified_struct(&self, context: &Context, name: StructName, cursor: &mut Cursor<'_>) -> Decoded<Type> {
        let known_types: usize = context.type_count();
        let ty: Type = context.identified_struct(name);
        // A second definition could put a struct inside itself.
        if context.type_count() == known_types {
            return Err(Damage(&"two types have the same name"));
        }
        if let Some(packed) = is_packed(cursor.number()?)? {
            context.set_struct_body(ty, &self.types(cursor)?, packed);
        }
        Ok(ty)
    }

    fn constant_entry(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Constant> {
        let (code, ty): (u64, Type) = (cursor.number()?, self.ty(cursor)?);
        let operand = |cursor: &mut Cursor<'_>| self.plain_constant(context, cursor);
        let kind: ConstantKind<'_> = match code {
            constant_code::ZERO if !ty.is_int() => ConstantKind::Zero,
            constant_code::UNDEF => ConstantKind::Undef,
            constant_code::POISON => ConstantKind::Poison,
            constant_code::WIDE_INT => {
                let words: Vec<u64> = cursor.list(|cursor| Ok(cursor.signed()? as u64))?;
                let fits: bool = ty.int_bits().is_some_and(|bits| bits.div_ceil(64) as usize == words.len());
                return if fits { Ok(context.int_from_words(ty, &words)) } else { Err(MISTYPED) };
            }
            constant_code::FLOAT => {
                ConstantKind::Float(u128::from(cursor.number()?.swap_bytes()) | u128::from(cursor.number()?) << 64)
            }
            constant_code::GLOBAL => ConstantKind::Global(self.global(cursor.number()?)?),
            constant_code::BYTES => ConstantKind::Bytes(cursor.bytes()?),
            constant_code::AGGREGATE if ty.is_aggregate() || ty.is_vector() => {
                let members: Vec<Constant> = cursor.list(operand)?;
                let fits: bool = context.member_count(ty) == Some(members.len() as u64);
                return if fits { Ok(context.aggregate(ty, &members)) } else { Err(MISTYPED) };
            }
            constant_code::SPLAT if ty.is_vector() => ConstantKind::Splat(operand(cursor)?),
            constant_code::EXPRESSION => ConstantKind::Expr(&self.expression(context, cursor)?),
            constant_code::BLOCK_ADDRESS => {
                ConstantKind::BlockAddress(self.global(cursor.number()?)?, numbered_label(context, cursor.small()?))
            }
            constant_code::DSO_LOCAL_EQUIVALENT => ConstantKind::DsoLocalEquivalent(self.global(cursor.number()?)?),
            constant_code::NO_CFI => ConstantKind::NoCfi(self.global(cursor.number()?)?),
            constant_code::PTR_AUTH => ConstantKind::PtrAuth(&cursor.list::<_, Vec<Constant>>(operand)?),
            constant_code::INLINE_ASM => {
                let (text, constraints): (Symbol, Symbol) = (self.string(cursor)?, self.string(cursor)?);
                let [side_effect, align_stack, intel_dialect, unwind] = cursor.flags()?;
                ConstantKind::InlineAsm(&InlineAsm {
                    text,
                    constraints,
                    side_effect,
                    align_stack,
                    intel_dialect,
                    unwind,
                })
            }
            constant_code::ZERO | constant_code::AGGREGATE | constant_code::SPLAT => return Err(MISTYPED),
            _ => return Err(UNKNOWN_CODE),
        };
        Ok(context.constant(ty, kind))
    }

    fn expression(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<ConstantExpr> {
        let (op, flags): (Op, Flags) = self.operation(context, cursor)?;
        let operands: SmallVec<[Constant; 4]> = cursor.list(|cursor| self.plain_constant(context, cursor))?;
        let in_range = if cursor.flags::<1>()?[0] { Some((cursor.signed()?, cursor.signed()?)) } else { None };
        if operands.is_empty() { Err(MISTYPED) } else { Ok(ConstantExpr { op, flags, operands, in_range }) }
    }

    fn attribute(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Attr> {
        let Some(kind) = cursor.optional_keyword(AttrKind::from_wire)? else {
            return Ok(Attr::String(self.string(cursor)?, self.string(cursor)?));
        };
        let range = |cursor: &mut Cursor<'_>| {
            Ok((self.plain_constant(context, cursor)?, self.plain_constant(context, cursor)?))
        };
        Ok(match kind.shape() {
            AttrShape::Flag => Attr::Flag(kind),
            AttrShape::Type => Attr::Type(kind, self.ty(cursor)?),
            AttrShape::Int => Attr::Int(kind, cursor.number()?),
            AttrShape::Ranges => Attr::Ranges(kind, cursor.list(range)?),
        })
    }

    fn signature_entry(&self, cursor: &mut Cursor<'_>) -> Decoded<SignatureData> {
        Ok(SignatureData {
            ty: Some(self.ty(cursor)?)
                .filter(|ty| ty.is_function())
                .ok_or(Damage(&"a signature has no function type"))?,
            convention: Convention(at_most(cursor.number()?, Convention::HIGHEST.into())? as u16),
            function_attrs: self.attr_set(cursor)?,
            result_attrs: self.attr_set(cursor)?,
            param_attrs: cursor.list(|cursor| self.attr_set(cursor))?,
            bundles: cursor.list(|cursor| Ok(Bundle { tag: self.string(cursor)?, operand_count: cursor.small()? }))?,
        })
    }

    fn attachment(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Attachment> {
        let kind: AttachmentKind = match cursor.optional_keyword(KnownAttachment::from_wire)? {
            Some(known) => AttachmentKind::Known(known),
            None => {
                // A later version may know a name that the writer did not.
                let name: Symbol = self.metadata_name(context, cursor)?;
                let known = str::from_utf8(context.bytes(name)).ok().and_then(KnownAttachment::from_spelling);
                known.map_or(AttachmentKind::Custom(name), AttachmentKind::Known)
            }
        };
        Ok(Attachment { kind, node: self.metadata(context, cursor, &mut 0)? })
    }
}

/// References.
impl Tables {
    pub fn string(&self, cursor: &mut Cursor<'_>) -> Decoded<Symbol> {
        cursor.entry(&self.strings)
    }

    /// A string that names a type or a comdat.
    pub fn name(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Symbol> {
        let name: Symbol = self.string(cursor)?;
        checked_name(context.bytes(name)).map(|_| name)
    }

    /// A string that names a list of metadata or a kind of attachment.
    pub fn metadata_name(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Symbol> {
        Some(self.string(cursor)?).filter(|&name| !context.bytes(name).is_empty()).ok_or(Damage(&"a name is empty"))
    }

    pub fn optional_string(&self, cursor: &mut Cursor<'_>) -> Decoded<Option<Symbol>> {
        optional_entry(cursor, &self.strings)
    }

    pub fn attr_set(&self, cursor: &mut Cursor<'_>) -> Decoded<AttrSet> {
        optional_entry(cursor, &self.attr_sets).map(Option::unwrap_or_default)
    }

    pub fn attachments(&self, cursor: &mut Cursor<'_>) -> Decoded<Attachments> {
        optional_entry(cursor, &self.attachments).map(Option::unwrap_or_default)
    }

    pub fn global(&self, number: u64) -> Decoded<Global> {
        if number < self.global_count as u64 { Ok(Global::new(number as usize)) } else { Err(DANGLING) }
    }

    pub fn ty(&self, cursor: &mut Cursor<'_>) -> Decoded<Type> {
        match cursor.tagged()? {
            (type_tag::TABLE, index) => lookup(&self.types, index),
            (type_tag::INT, bits @ 1..) => at_most(bits, Type::MAX_INT_BITS).map(Type::int),
            (type_tag::POINTER, address_space) => at_most(address_space, Type::MAX_ADDRESS_SPACE).map(Type::pointer),
            (type_tag::KEYWORD, code) if code % 2 == 0 => {
                Primitive::from_wire(narrow(code / 2)?).map(Type::primitive).ok_or(UNKNOWN_CODE)
            }
            (type_tag::KEYWORD, code) => FloatKind::from_wire(narrow(code / 2)?).map(Type::float).ok_or(UNKNOWN_CODE),
            _ => Err(OUT_OF_RANGE),
        }
    }

    fn types(&self, cursor: &mut Cursor<'_>) -> Decoded<SmallVec<[Type; 8]>> {
        cursor.list(|cursor| self.ty(cursor))
    }

    /// A constant that is an operand of an instruction, and so may be metadata.
    pub fn constant(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Constant> {
        let mut ahead: Cursor<'_> = *cursor;
        if ahead.tagged()? != (constant_tag::METADATA, 0) {
            return self.plain_constant(context, cursor);
        }
        *cursor = ahead;
        Ok(context.constant(Type::METADATA, ConstantKind::Metadata(self.metadata(context, cursor, &mut 0)?)))
    }

    pub fn plain_constant(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Constant> {
        match cursor.tagged()? {
            (constant_tag::TABLE, index) => lookup(&self.constants, index),
            (constant_tag::GLOBAL, number) => Ok(context.global_address(Type::PTR, self.global(number)?)),
            (constant_tag::INT, bits @ ..64) => Ok(context.int(Type::int(bits as u32 + 1), cursor.signed()?)),
            _ => Err(OUT_OF_RANGE),
        }
    }

    pub fn operation(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<(Op, Flags)> {
        let opcode: Opcode = cursor.keyword(Opcode::from_wire)?;
        let flags: Flags =
            if opcode.allowed_flags().is_empty() { Flags::NONE } else { Flags::from_bits_retain(cursor.small()?) };
        let op: Op = match opcode {
            Opcode::Param | Opcode::Removed => return Err(UNKNOWN_CODE),
            Opcode::Invoke => Op::Invoke(cursor.entry(&self.signatures)?),
            Opcode::CallBr => Op::CallBr(cursor.entry(&self.signatures)?),
            Opcode::Call => Op::Call(cursor.entry(&self.signatures)?, cursor.keyword(TailKind::from_wire)?),
            Opcode::CatchSwitch => Op::CatchSwitch(cursor.flags::<1>()?[0]),
            Opcode::LandingPad => Op::LandingPad(cursor.flags::<1>()?[0]),
            Opcode::Alloca => {
                let (allocated, align, [inalloca, swifterror]) =
                    (self.ty(cursor)?, cursor.keyword(Align::from_log2)?, cursor.flags()?);
                Op::Alloca(allocated, Allocation { align, inalloca, swifterror })
            }
            Opcode::Load => Op::Load(self.access(context, cursor)?),
            Opcode::Store => Op::Store(self.access(context, cursor)?),
            Opcode::Fence => Op::Fence(cursor.keyword(Ordering::from_wire)?, self.scope(context, cursor)?),
            Opcode::CmpXchg => Op::CmpXchg(Exchange {
                access: self.access(context, cursor)?,
                failure: cursor.keyword(Ordering::from_wire)?,
                weak: cursor.flags::<1>()?[0],
            }),
            Opcode::AtomicRmw => Op::AtomicRmw(cursor.keyword(RmwOp::from_wire)?, self.access(context, cursor)?),
            Opcode::GetElementPtr => Op::GetElementPtr(self.ty(cursor)?),
            Opcode::ICmp => Op::ICmp(cursor.keyword(IntPredicate::from_wire)?),
            Opcode::FCmp => Op::FCmp(cursor.keyword(FloatPredicate::from_wire)?),
            _ => opcode.without_details().ok_or(UNKNOWN_CODE)?,
        };
        Ok((op, flags))
    }

    fn access(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Access> {
        let (manner, log2): (u8, u64) = cursor.tagged()?;
        let mut access =
            Access { volatile: manner & 1 != 0, ..Access::plain(Align::from_log2(narrow(log2)?).ok_or(OUT_OF_RANGE)?) };
        if manner & 2 != 0 {
            (access.ordering, access.scope) = (cursor.keyword(Ordering::from_wire)?, self.scope(context, cursor)?);
        }
        Ok(access)
    }

    fn scope(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<SyncScope> {
        context.sync_scope(self.optional_string(cursor)?.map_or(&[], |name| context.bytes(name))).ok_or(OUT_OF_RANGE)
    }
}

/// Refuses a name that the text could not spell.
pub fn checked_name(name: &[u8]) -> Decoded<&[u8]> {
    if name.contains(&0) { Err(Damage(&"a name has a zero byte")) } else { Ok(name) }
}

fn optional_entry<T: Copy>(cursor: &mut Cursor<'_>, table: &[T]) -> Decoded<Option<T>> {
    cursor.optional()?.map(|index| lookup(table, index.into())).transpose()
}

pub fn at_most(number: u64, limit: u32) -> Decoded<u32> {
    if number <= limit.into() { Ok(number as u32) } else { Err(OUT_OF_RANGE) }
}

/// Whether a struct is packed; nothing if it is opaque.
fn is_packed(code: u64) -> Decoded<Option<bool>> {
    match code {
        struct_code::OPAQUE => Ok(None),
        struct_code::PLAIN | struct_code::PACKED => Ok(Some(code == struct_code::PACKED)),
        _ => Err(UNKNOWN_CODE),
    }
}
