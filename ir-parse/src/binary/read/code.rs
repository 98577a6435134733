//! Reads bodies, against the lists of their group.

use ir_core::{
    Assignment, Block, Body, Context, DebugRecord, EntityRef, Global, Inst, InstData, Md, Module, Offset, RecordKind,
    RecordOperand, Type, Value,
};

use super::tables::{Tables, checked_name};
use crate::binary::wire::{
    Cursor, DANGLING, Damage, Decoded, OUT_OF_RANGE, Shape, UNKNOWN_CODE, lookup, narrow, record_code,
};
use crate::numbered_label;

/// What the numbers in a group's code stand for.
pub struct Lists {
    shapes: Vec<Shape>,
    constants: Vec<Value>,
    metadata: Vec<Md>,
}

impl Tables {
    pub fn lists(&self, context: &Context, mut cursor: Cursor<'_>) -> Decoded<Lists> {
        let mut base: u64 = 0;
        let lists = Lists {
            shapes: cursor.list(|cursor| self.shape(context, cursor))?,
            constants: cursor.list(|cursor| self.constant(context, cursor).map(Value::from))?,
            metadata: cursor.list(|cursor| self.metadata(context, cursor, &mut base))?,
        };
        cursor.finish().map(|()| lists)
    }

    fn shape(&self, context: &Context, cursor: &mut Cursor<'_>) -> Decoded<Shape> {
        let ((op, flags), ty, attachments) =
            (self.operation(context, cursor)?, self.ty(cursor)?, self.attachments(cursor)?);
        let (operands, targets): (u32, u32) = (cursor.small()?, cursor.small()?);
        let fits: bool = targets == operands || targets as usize <= InstData::MAX_UNPAIRED_TARGETS;
        if fits { Ok(Shape { op, ty, flags, attachments, operands, targets }) } else { Err(OUT_OF_RANGE) }
    }
}

pub struct BodyReader<'a> {
    module: &'a Module,
    lists: &'a Lists,
    /// How many parameters and instructions the current body has.
    value_count: u64,
    /// How much of the list of metadata has been used so far.
    used_metadata: u64,
    operands: Vec<Value>,
    targets: Vec<Block>,
}

impl<'a> BodyReader<'a> {
    pub fn new(module: &'a Module, lists: &'a Lists) -> Self {
        Self { module, lists, value_count: 0, used_metadata: 0, operands: Vec::new(), targets: Vec::new() }
    }

    pub fn body(&mut self, function: Global, mut cursor: Cursor<'_>) -> Decoded<Body> {
        let params: &[Type] = self.module.context.function_parts(self.module[function].value_type).params;
        let (inst_count, block_count): (usize, usize) = (cursor.count()?, cursor.count()?);
        self.value_count = narrow::<usize, i32>(params.len() + inst_count)? as u64;
        let mut body = Body::with_capacity(params, inst_count);
        body.reserve_blocks(block_count);
        for _ in 0..block_count {
            let (block, first): (Block, usize) = (body.append_block(), body.inst_count());
            for _ in 0..cursor.count()? {
                self.instruction(&mut body, block, block_count, &mut cursor)?;
            }
            body[block].insts = (first..body.inst_count()).map(Inst::new).collect();
        }
        if body.inst_count() as u64 != self.value_count {
            return Err(Damage(&"a body has another number of instructions than it says"));
        }
        self.side_tables(&mut body, &mut cursor)?;
        cursor.finish().map(|()| body)
    }

    #[inline(always)]
    fn instruction(&mut self, body: &mut Body, block: Block, block_count: usize, cursor: &mut Cursor<'_>) -> Decoded {
        let shape: &Shape = self.lists.shapes.get(cursor.small::<usize>()?).ok_or(DANGLING)?;
        self.operands.clear();
        for _ in 0..shape.operands {
            self.operands.push(self.value(body.inst_count() as u64, cursor)?);
        }
        self.targets.clear();
        for _ in 0..shape.targets {
            let target: u64 = (block.index() as u64).wrapping_add_signed(cursor.signed()?);
            self.targets.push(if target < block_count as u64 {
                Block::new(target as usize)
            } else {
                return Err(DANGLING);
            });
        }
        let inst: Inst = body.create(shape.op, shape.ty, shape.flags, &self.operands, &self.targets);
        body.notes_mut(inst).attachments = shape.attachments;
        Ok(())
    }

    /// An operand of the instruction that has the number `user`.
    #[inline(always)]
    fn value(&self, user: u64, cursor: &mut Cursor<'_>) -> Decoded<Value> {
        let number: u64 = match cursor.number()? {
            0 => user.saturating_add(cursor.number()?),
            code if code & 1 == 1 => return lookup(&self.lists.constants, code >> 1),
            code => user.wrapping_sub(code >> 1),
        };
        if number < self.value_count { Ok(Inst::from_u32(number as u32).into()) } else { Err(DANGLING) }
    }

    #[inline]
    fn metadata(&mut self, cursor: &mut Cursor<'_>) -> Decoded<Md> {
        let Some(distance) = cursor.number()?.checked_sub(1) else { return Ok(Md::NULL) };
        let md: Md = lookup(&self.lists.metadata, self.used_metadata.wrapping_sub(distance))?;
        self.used_metadata += u64::from(distance == 0);
        Ok(md)
    }

    fn side_tables(&mut self, body: &mut Body, cursor: &mut Cursor<'_>) -> Decoded {
        let [has_names, has_locations] = cursor.flags()?;
        if has_names {
            for inst in (0..body.inst_count()).map(Inst::new) {
                body.notes_mut(inst).name = body.add_name(&[checked_name(cursor.bytes()?)?]);
            }
            for block in (0..body.block_count()).map(Block::new) {
                body[block].name = body.add_name(&[checked_name(cursor.bytes()?)?]);
            }
        }
        self.used_metadata = cursor.number()?;
        if has_locations {
            for inst in (body.params().len()..body.inst_count()).map(Inst::new) {
                body.notes_mut(inst).location = self.metadata(cursor)?;
            }
        }
        let mut holder: u64 = 0;
        for _ in 0..cursor.count()? {
            holder = holder.saturating_add(cursor.number()?);
            if !(body.params().len() as u64..self.value_count).contains(&holder) {
                return Err(DANGLING);
            }
            body.records_mut(Inst::new(holder as usize)).push(self.record(holder, cursor)?);
        }
        for _ in 0..cursor.count()? {
            let block: Block = cursor.entry(&body.layout)?;
            body[block].address_label = Some(numbered_label(&self.module.context, block.as_u32()));
        }
        Ok(())
    }

    fn record(&mut self, holder: u64, cursor: &mut Cursor<'_>) -> Decoded<DebugRecord> {
        let (has_assignment, kind): (u8, u64) = cursor.tagged()?;
        let mut record = DebugRecord {
            kind: RecordKind::from_wire(narrow(kind)?).ok_or(UNKNOWN_CODE)?,
            operand: self.record_operand(holder, cursor)?,
            variable: self.metadata(cursor)?,
            expression: self.metadata(cursor)?,
            location: self.metadata(cursor)?,
            assignment: None,
            offset: Offset::NONE,
        };
        if has_assignment != 0 {
            let (id, address) = (self.metadata(cursor)?, self.record_operand(holder, cursor)?);
            record.assignment = Some(Box::new(Assignment { id, address, address_expression: self.metadata(cursor)? }));
        }
        Ok(record)
    }

    fn record_operand(&mut self, holder: u64, cursor: &mut Cursor<'_>) -> Decoded<RecordOperand> {
        match cursor.number()? {
            record_code::VALUE => self.value(holder, cursor).map(RecordOperand::Value),
            record_code::LIST => cursor.list(|cursor| self.value(holder, cursor)).map(RecordOperand::List),
            record_code::METADATA => self.metadata(cursor).map(RecordOperand::Metadata),
            _ => Err(UNKNOWN_CODE),
        }
    }
}
