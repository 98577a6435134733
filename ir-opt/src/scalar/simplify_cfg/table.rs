//! Replaces a switch that only picks constants with a load from a table, or with arithmetic.
//!
//! ```text
//!   switch i32 %x, label %other [i32 0, label %a ...]         %in = icmp ult i32 %x, 4
//!   ...                                                 =>    br i1 %in, label %lookup, label %other
//!   %y = phi i32 [7, %a], [3, %b], ...                        ... load i32 from @switch.table.f at %x
//! ```

use ir_core::edit::Forwarding;
use ir_core::{
    Block, Body, Constant, ConstantKind, Context, Flags, Global, GlobalData, GlobalKind, HashMap, Inst,
    KnownAttachment, Linkage, Module, Op, Type, UnnamedAddr, Value, Variable, fold,
};

use super::terminators::is_dead_end;
use super::{EdgeCounts, jump_target};
use crate::facts::range::{IntRange, range_bits};
use crate::pass::Job;
use crate::rewrite::{Emitter, Insertions};

const MIN_CASES: usize = 3;
/// A table has at most this many entries for every two cases.
const MAX_ENTRIES_PER_TWO_CASES: u64 = 5;
const MAX_TABLES_PER_SWITCH: usize = 4;
/// How many tables a function gets. Finding each one's name takes time in proportion to those before it.
const MAX_TABLES_PER_FUNCTION: usize = 256;

/// A switch that can be replaced.
struct Lookup {
    join: Block,
    range: IntRange,
    /// Each phi of the join, with its value for each member of the range.
    columns: Vec<(Inst, Vec<Constant>)>,
}

/// Returns whether it replaced any. It leaves no unreachable blocks, and `edges` stale.
pub(super) fn switches_to_tables(
    job: &mut Job<'_>,
    body: &mut Body,
    edges: &EdgeCounts,
    insertions: &mut Insertions,
    forwarding: &mut Forwarding,
) -> bool {
    let mut new_blocks: Vec<(Block, Block)> = Vec::new();
    for position in 0..body.layout.len() {
        let block: Block = body.layout[position];
        if body[body.terminator(block)].op == Op::Switch
            && new_blocks.len() * MAX_TABLES_PER_SWITCH < MAX_TABLES_PER_FUNCTION
            && !job.module.name(job.function).is_empty()
            && let Some(lookup) = plan(job.module, body, edges, block, forwarding)
        {
            new_blocks.push((block, replace(job, body, insertions, block, &lookup)));
        }
    }
    if new_blocks.is_empty() {
        return false;
    }
    body.place_blocks_after(new_blocks.iter().copied());
    insertions.apply(body);
    body.prune_cfg(job.context);
    job.report.count("switches made lookups", new_blocks.len());
    true
}

fn plan(module: &Module, body: &Body, edges: &EdgeCounts, block: Block, forwarding: &mut Forwarding) -> Option<Lookup> {
    let (context, switch): (&Context, Inst) = (&module.context, body.terminator(block));
    let (default, case_count): (Block, usize) = (body.targets(switch)[0], body.targets(switch).len() - 1);
    // Where an edge of the switch ends up, and from which block it arrives there.
    let follow = |target: Block| match jump_target(body, target) {
        Some(next) if body[target].insts.len() == 1 => (next, target),
        _ => (target, block),
    };
    let join: Block = follow(*body.targets(switch).get(MIN_CASES)?).0;
    let cases = body.pairs(switch).skip(1).map(|(case, to)| Some((context.as_signed(case)?, follow(to))));
    let cases: Vec<(i64, Block)> = cases
        .map(|case| case.filter(|&(_, (end, _))| end == join).map(|(case, (_, from))| (case, from)))
        .collect::<Option<_>>()?;
    let (low, high): (i64, i64) = (cases.iter().map(|case| case.0).min()?, cases.iter().map(|case| case.0).max()?);
    let range =
        IntRange::between(low as u64, high as u64, range_bits(body.value_type(context, body.operands(switch)[0]))?);
    let phi_count: usize = body.phis(join).count();
    let is_dense: bool = high.abs_diff(low) < case_count as u64 * MAX_ENTRIES_PER_TWO_CASES / 2 && !range.is_full();
    if !is_dense
        || !(1..=MAX_TABLES_PER_SWITCH).contains(&phi_count)
        || edges.0[ir_core::EntityRef::index(join)] as usize > 64 * case_count
    {
        return None;
    }
    let column = |phi: Inst| {
        let inputs: HashMap<Block, Value> =
            body.pairs(phi).map(|(value, from)| (from, forwarding.resolve(value))).collect();
        let entry = |from: Block| inputs.get(&from)?.as_constant().filter(|&constant| is_storable(module, constant));
        let filler: Option<Constant> = match follow(default) {
            _ if is_dead_end(body, default) => entry(cases[0].1),
            (end, from) => entry(from).filter(|_| end == join),
        };
        let mut entries: Vec<Option<Constant>> = vec![filler; range.span() as usize + 1];
        cases.iter().for_each(|&(case, from)| entries[case.abs_diff(low) as usize] = entry(from));
        Some((phi, entries.into_iter().collect::<Option<Vec<Constant>>>()?))
    };
    Some(Lookup { join, range, columns: body.phis(join).map(column).collect::<Option<_>>()? })
}

/// Whether a constant can be in the initializer of a table.
fn is_storable(module: &Module, constant: Constant) -> bool {
    let context: &Context = &module.context;
    let is_scalar: bool = context.constant_type(constant).is_scalar();
    match context.constant_kind(fold::split_address(context, constant).0) {
        ConstantKind::Int(_)
        | ConstantKind::Float(_)
        | ConstantKind::Zero
        | ConstantKind::Undef
        | ConstantKind::Poison => is_scalar,
        ConstantKind::Global(global) => module[global].thread_local.is_none() && module[global].dll_storage.is_none(),
        _ => false,
    }
}

/// Rewrites the switch, and returns the block that does the lookup, which is not yet in the layout.
fn replace(job: &Job<'_>, body: &mut Body, insertions: &mut Insertions, block: Block, lookup: &Lookup) -> Block {
    let switch: Inst = body.terminator(block);
    let (selector, default): (Value, Block) = (body.operands(switch)[0], body.targets(switch)[0]);
    let found: Block = body.create_jump_block(lookup.join, switch);
    let mut emitter: Emitter<'_> = insertions.at(job.module, body, switch);
    let index: Value = match lookup.range.start() {
        0 => selector,
        start => emitter.with_number(Op::Add, selector, start.wrapping_neg() as i64),
    };
    if is_dead_end(emitter.body, default) {
        emitter.body.make_jump(job.context, switch, found);
    } else {
        let in_range: Value = emitter.test_range(index, IntRange::between(0, lookup.range.span(), lookup.range.bits()));
        emitter.body.rewrite(switch, Op::Br, Flags::NONE, &[in_range], &[found, default]);
        emitter.body.drop_attachment(job.context, switch, KnownAttachment::Prof);
    }
    emitter.anchor = emitter.body.terminator(found);
    for (phi, entries) in &lookup.columns {
        let value: Value =
            linear(&mut emitter, index, entries).unwrap_or_else(|| load(&mut emitter, job.function, index, entries));
        emitter.body.add_pair(*phi, value, found);
    }
    found
}

/// The entry at `index`, if the entries are evenly spaced.
fn linear(emitter: &mut Emitter<'_>, index: Value, entries: &[Constant]) -> Option<Value> {
    let context: &Context = emitter.context;
    if entries.iter().all(|&entry| entry == entries[0]) {
        return Some(entries[0].into());
    }
    let (ty, first): (Type, i64) = (context.constant_type(entries[0]), context.as_signed(entries[0])?);
    let step: i64 = context.as_signed(entries[1])?.wrapping_sub(first);
    let is_on_line = |(position, &entry): (i64, &Constant)| {
        entry == context.int(ty, first.wrapping_add(step.wrapping_mul(position)))
    };
    (0..).zip(entries).all(is_on_line).then(|| {
        let index: Value = emitter.resize(index, ty);
        let scaled: Value = if step == 1 { index } else { emitter.with_number(Op::Mul, index, step) };
        if first == 0 { scaled } else { emitter.with_number(Op::Add, scaled, first) }
    })
}

fn load(emitter: &mut Emitter<'_>, function: Global, index: Value, entries: &[Constant]) -> Value {
    let (module, context): (&Module, &Context) = (emitter.module, emitter.context);
    let element: Type = context.constant_type(entries[0]);
    let ty: Type = context.array_type(element, entries.len() as u64);
    let initializer: Constant = context.aggregate(ty, entries);
    let make = || GlobalData {
        linkage: Linkage::Private,
        unnamed_addr: Some(UnnamedAddr::Global),
        align: Some(context.align_of(element)),
        ..GlobalData::new(
            None,
            ty,
            GlobalKind::Variable(Variable { initializer: Some(initializer), constant: true, ..Variable::default() }),
        )
    };
    let named = |number: usize| {
        let name: Vec<u8> = [b"switch.table.", module.name(function), format!(".{number}").as_bytes()].concat();
        module.find_or_queue(context.symbol(&name), make)
    };
    let fits = |&table: &Global| {
        fold::constant_initializer(module, table) == Some(initializer) && module[table].linkage == Linkage::Private
    };
    let table: Global = (0..).map(named).find(fits).expect("an unused name gets a new table");
    let index: Value = emitter.resize(index, Type::I64);
    let base: Constant = module.address_of(table);
    let address: Inst =
        emitter.inst(Op::GetElementPtr(element), context.constant_type(base), Flags::GEP, &[base.into(), index]);
    emitter.load(element, address.into(), context.align_of(element)).into()
}
