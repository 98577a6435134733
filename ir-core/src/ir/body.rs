//! A function's body: its blocks and instructions.
//!
//! Instructions are rows of one table, and the first rows are the parameters. A block lists the instructions that it
//! runs, and the layout lists the blocks, entry first. A row or block that is not listed is garbage. Nothing here knows
//! an instruction's users or its block: see [`crate::analysis`]. To replace and remove, see [`crate::edit`].

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut, Range};

use bytemuck::{cast_slice, cast_slice_mut};
use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use crate::{
    Block, Constant, Context, DebugRecord, Flags, Inst, InstData, Name, Notes, Offset, Op, OpcodeSet, Symbol, Type,
    Value, ValueKind,
};

const USUAL_OPERANDS: usize = 3;

/// The instructions of a block. Most blocks are short enough to need no allocation.
pub type InstList = SmallVec<[Inst; 10]>;

/// A basic block.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Phis first, the terminator last.
    pub insts: InstList,
    pub name: Name,
    pub offset: Offset,
    /// What `blockaddress` constants call this block, if there are any. Such a block keeps its identity.
    pub address_label: Option<Symbol>,
}

/// The code of a defined function. Index it with an [`Inst`] or a [`Block`].
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The blocks in printing order, entry first.
    pub layout: Vec<Block>,
    blocks: PrimaryMap<Block, BlockData>,
    insts: PrimaryMap<Inst, InstData>,
    notes: Vec<Notes>,
    /// Each instruction's operands, followed by its targets.
    pool: Vec<u32>,
    /// Each name's length in four bytes, then its bytes. A [`Name`] is the position between the two.
    names: Vec<u8>,
    /// The records before each instruction. Only as long as needed, so empty without debug info.
    records: Vec<Vec<DebugRecord>>,
    /// With debug info, what some instructions were before they were removed, until the next sweep.
    former: crate::HashMap<Inst, InstData>,
    param_count: u32,
    opcodes: OpcodeSet,
}

/// Parameters and blocks.
impl Body {
    /// A body with parameters of these types and no blocks.
    pub fn new(params: &[Type]) -> Self {
        Self::with_capacity(params, 0)
    }

    /// As [`Self::new`], with room for about `insts` instructions.
    pub fn with_capacity(params: &[Type], insts: usize) -> Self {
        let mut body = Self { param_count: params.len() as u32, ..Self::default() };
        body.reserve(params.len() + insts);
        for &ty in params {
            body.create(Op::Param, ty, Flags::NONE, &[], &[]);
        }
        body
    }

    /// Makes room for about `insts` more instructions.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.notes.reserve(insts);
        self.pool.reserve(2 * insts);
    }

    /// Makes room for `blocks` more blocks.
    pub fn reserve_blocks(&mut self, blocks: usize) {
        self.blocks.reserve(blocks);
        self.layout.reserve(blocks);
    }

    pub fn param(&self, index: usize) -> Inst {
        debug_assert!(index < self.param_count as usize);
        Inst::new(index)
    }

    pub fn params(&self) -> impl ExactSizeIterator<Item = Inst> + DoubleEndedIterator + use<> {
        (0..self.param_count).map(Inst::from_u32)
    }

    /// A new empty block that is not yet in the layout.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// A new empty block at the end of the layout.
    pub fn append_block(&mut self) -> Block {
        let block: Block = self.create_block();
        self.layout.push(block);
        block
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// The size of a side table for blocks. Counts garbage too.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Each block's place in the layout, by its index.
    pub fn layout_positions(&self) -> Vec<u32> {
        let mut positions: Vec<u32> = vec![0; self.block_count()];
        self.layout.iter().zip(0..).for_each(|(block, position)| positions[block.index()] = position);
        positions
    }

    /// The last instruction of a block, which must have one.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        *self[block].insts.last().expect("a block ends in a terminator")
    }

    /// The targets of a block's terminator, one for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.targets(self.terminator(block))
    }

    /// Each edge, as the index of its target and its source, in the order of the layout.
    pub fn edges(&self) -> Vec<(usize, Block)> {
        let mut edges: Vec<(usize, Block)> = Vec::with_capacity(2 * self.layout.len());
        self.layout.iter().for_each(|&from| edges.extend(self.successors(from).iter().map(|to| (to.index(), from))));
        edges
    }

    /// The phis at the start of a block, and any removed instructions among them.
    #[inline]
    pub fn phi_prefix(&self, block: Block) -> &[Inst] {
        let insts: &[Inst] = &self[block].insts;
        &insts[..insts.iter().take_while(|&&inst| matches!(self[inst].op, Op::Phi | Op::Removed)).count()]
    }

    /// The phis of a block.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.phi_prefix(block).iter().copied().filter(|&inst| !self.is_removed(inst))
    }

    /// Every instruction in the layout, in order.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = Inst> {
        self.layout.iter().flat_map(|&block| self[block].insts.iter().copied())
    }
}

/// Instructions.
impl Body {
    /// A new instruction that is not yet in a block.
    #[inline]
    pub fn create(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value], targets: &[Block]) -> Inst {
        let mut data = InstData::new(op, ty, flags);
        data.place(self.pool.len(), operands.len(), targets.len());
        // Element by element, because the lists are too short to repay a call to `memcpy`.
        self.pool.extend(operands.iter().map(|&operand| bytemuck::cast::<Value, u32>(operand)));
        self.pool.extend(targets.iter().map(|&target| bytemuck::cast::<Block, u32>(target)));
        self.opcodes.insert(op.opcode());
        self.notes.push(Notes::default());
        self.insts.push(data)
    }

    /// The size of a side table for instructions. Counts parameters and garbage too.
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The number of instructions that the blocks list. Takes time in proportion to the blocks.
    pub fn live_inst_count(&self) -> usize {
        self.layout.iter().map(|&block| self[block].insts.len()).sum()
    }

    /// Fills `counts` with how often the listed instructions use each instruction.
    pub fn count_uses(&self, counts: &mut Vec<u32>) {
        let spare: usize = self.inst_count();
        counts.clear();
        counts.resize(spare + 1, 0);
        self.insts().for_each(|user| self.for_each_operand(user, |used| counts[used.index_or(spare)] += 1));
        counts.pop();
    }

    /// The opcodes that the body may hold. It may hold fewer.
    pub fn opcodes(&self) -> OpcodeSet {
        self.opcodes
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        cast_slice(&self.pool[self[inst].operand_range()])
    }

    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        cast_slice_mut(&mut self.pool[self.insts[inst].operand_range()])
    }

    /// Visits the operands of an instruction, and `null` in place of those that it lacks of the first few. Most
    /// instructions then need no loop, whose end could not be predicted.
    #[inline(always)]
    pub fn for_each_operand(&self, inst: Inst, mut visit: impl FnMut(Value)) {
        let operands: Range<usize> = self[inst].operand_range();
        let from_first: &[Value] = cast_slice(&self.pool[operands.start..]);
        let mut visited: usize = 0;
        if let Some(first) = from_first.first_chunk::<USUAL_OPERANDS>() {
            for &value in first {
                visit(select_unpredictable(visited < operands.len(), value, Constant::NULL.into()));
                visited += 1;
            }
        }
        (visited..operands.len()).for_each(|index| visit(from_first[index]));
    }

    /// Whether an operand passes a test that has no branches and that `null` fails.
    #[inline(always)]
    pub fn has_operand(&self, inst: Inst, test: impl Fn(Value) -> bool) -> bool {
        let mut is_found: bool = false;
        self.for_each_operand(inst, |operand| is_found |= test(operand));
        is_found
    }

    /// Whether an instruction may have one of these constants as an operand. Much quicker than to look at each.
    pub fn may_use_any(&self, constants: &[Constant]) -> bool {
        constants.iter().any(|&constant| self.pool.contains(&bytemuck::cast::<Value, u32>(constant.into())))
    }

    /// Every operand and target, garbage included. A target passes for a constant, and must be left as it is.
    pub(crate) fn pool_mut(&mut self) -> &mut [Value] {
        cast_slice_mut(&mut self.pool)
    }

    /// Drops the removed instructions from a block.
    #[inline]
    pub(crate) fn unlist_removed(&mut self, block: Block) {
        let listed: &mut [Inst] = &mut self.blocks[block].insts;
        let mut kept: usize = 0;
        for index in 0..listed.len() {
            listed[kept] = listed[index];
            kept += usize::from(!matches!(self.insts[listed[kept]].op, Op::Removed));
        }
        self.blocks[block].insts.truncate(kept);
    }

    /// A terminator's successors, or a phi's incoming blocks.
    #[inline]
    pub fn targets(&self, inst: Inst) -> &[Block] {
        cast_slice(&self.pool[self[inst].target_range()])
    }

    #[inline]
    pub fn targets_mut(&mut self, inst: Inst) -> &mut [Block] {
        cast_slice_mut(&mut self.pool[self.insts[inst].target_range()])
    }

    /// The operands of a phi or a switch, each with its block.
    #[inline]
    pub fn pairs(&self, inst: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + DoubleEndedIterator {
        self.operands(inst).iter().copied().zip(self.targets(inst).iter().copied())
    }

    /// Gives an instruction other operands and targets, in place if they fit.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value], targets: &[Block]) {
        let data: &mut InstData = &mut self.insts[inst];
        let mut start: usize = data.operand_range().start;
        if start + operands.len() + targets.len() > data.target_range().end {
            start = self.pool.len();
            self.pool.resize(start + operands.len() + targets.len(), 0);
        }
        data.place(start, operands.len(), targets.len());
        self.operands_mut(inst).copy_from_slice(operands);
        self.targets_mut(inst).copy_from_slice(targets);
    }

    /// Makes an instruction another one of the same type, keeping its id, its place and its notes.
    pub fn rewrite(&mut self, inst: Inst, op: Op, flags: Flags, operands: &[Value], targets: &[Block]) {
        self.set_op(inst, op);
        self.set_flags(inst, flags);
        self.set_operands(inst, operands, targets);
    }

    #[inline]
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        self.opcodes.insert(op.opcode());
        self.insts[inst].op = op;
    }

    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.insts[inst].flags = flags;
    }

    pub fn set_type(&mut self, inst: Inst, ty: Type) {
        self.insts[inst].ty = ty;
    }

    /// Marks an instruction as removed, without operands. It stays in its block until the next [`Self::sweep`].
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        if self.has_records() && matches!(self[inst].op, Op::Add | Op::Sub | Op::GetElementPtr(_)) {
            self.former.insert(inst, self[inst]);
        }
        self.insts[inst] = InstData::new(Op::Removed, self[inst].ty, Flags::NONE);
    }

    #[inline]
    pub fn is_removed(&self, inst: Inst) -> bool {
        matches!(self[inst].op, Op::Removed)
    }

    #[inline]
    pub fn value_type(&self, context: &Context, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => self[inst].ty,
            ValueKind::Constant(constant) => context.constant_type(constant),
        }
    }

    /// The callee of a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn callee(&self, inst: Inst) -> Option<Value> {
        self[inst].op.signature().and_then(|_| self.operands(inst).last().copied())
    }

    /// The arguments of a `call`, `invoke` or `callbr`; nothing for any other instruction.
    #[inline]
    pub fn arguments(&self, context: &Context, inst: Inst) -> &[Value] {
        let Some(signature) = self[inst].op.signature() else { return &[] };
        let operands: &[Value] = self.operands(inst);
        &operands[..operands.len() - 1 - context.signature_data(signature).bundle_operand_count()]
    }
}

/// Side tables.
impl Body {
    #[inline]
    pub fn notes(&self, inst: Inst) -> &Notes {
        &self.notes[inst.index()]
    }

    #[inline]
    pub fn notes_mut(&mut self, inst: Inst) -> &mut Notes {
        &mut self.notes[inst.index()]
    }

    /// Stores the name that is `parts` joined. An empty name is [`Name::NONE`].
    pub fn add_name(&mut self, parts: &[&[u8]]) -> Name {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        if length == 0 {
            return Name::NONE;
        }
        self.names.extend_from_slice(&(length as u32).to_le_bytes());
        let name = Name(self.names.len() as u32);
        parts.iter().for_each(|part| self.names.extend_from_slice(part));
        name
    }

    /// The bytes of a name; empty for [`Name::NONE`].
    #[inline]
    pub fn name_bytes(&self, name: Name) -> &[u8] {
        let (before, after) = self.names.split_at(name.0 as usize);
        before.last_chunk().map_or(&[], |&length| &after[..u32::from_le_bytes(length) as usize])
    }

    /// Takes over the names of `other`, so that its [`Name`]s are valid here. This body must have none yet.
    pub(crate) fn take_names_of(&mut self, other: &mut Body) {
        self.names = std::mem::take(&mut other.names);
    }

    /// Whether any value or block may have a name.
    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }

    /// Whether any instruction may have debug records.
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.records.is_empty()
    }

    /// The debug records that stand before an instruction.
    #[inline]
    pub fn records(&self, inst: Inst) -> &[DebugRecord] {
        self.records.get(inst.index()).map_or(&[], Vec::as_slice)
    }

    /// The debug records that stand before an instruction, for changing or adding to.
    pub fn records_mut(&mut self, inst: Inst) -> &mut Vec<DebugRecord> {
        if self.records.len() <= inst.index() {
            self.records.resize_with(self.insts.len(), Vec::new);
        }
        &mut self.records[inst.index()]
    }

    /// Takes away the debug records that stand before an instruction.
    pub fn take_records(&mut self, inst: Inst) -> Vec<DebugRecord> {
        self.records.get_mut(inst.index()).map(std::mem::take).unwrap_or_default()
    }

    /// Every debug record, garbage included, for rewriting.
    pub fn all_records_mut(&mut self) -> impl Iterator<Item = &mut DebugRecord> {
        self.records.iter_mut().flatten()
    }

    /// The operation and operands that a removed instruction had, if debug records may be put in terms of them.
    pub(crate) fn former_form(&self, inst: Inst) -> Option<(Op, &[Value])> {
        let data: &InstData = self.is_removed(inst).then(|| self.former.get(&inst))??;
        Some((data.op, cast_slice(&self.pool[data.operand_range()])))
    }

    pub(crate) fn forget_former_forms(&mut self) {
        self.former = crate::HashMap::default();
    }

    /// Drops every debug record.
    pub fn clear_records(&mut self) {
        self.records = Vec::new();
    }
}

impl Index<Inst> for Body {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl Index<Block> for Body {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Body {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
