//! `switch`: jump tables for dense cases, bit tests for few targets, and a binary search between those.

use ir_core::{Block, HashMap, Inst, Op, Type};

use super::Selector;
use super::build::size_of;
use super::operand::Extension;
use crate::assembler::{Label, Reach};
use crate::distinct;
use crate::mir::x86::{self, Condition, Encoding};
use crate::mir::{Address, Kind, Reg, Size};

/// Up to this many clusters are tested one after the other.
const MAX_CHAIN: usize = 3;
/// A table may have this many entries for each cluster.
const ENTRIES_PER_CLUSTER: u64 = 10;
const MAX_BIT_TEST_TARGETS: usize = 3;

/// Consecutive cases with one target.
#[derive(Clone, Copy)]
struct Cluster {
    low: i64,
    high: i64,
    target: Block,
    probability: f32,
}

/// What every step of one switch needs. Values are compared as signed, so narrow ones are zero-extended first.
#[derive(Clone, Copy)]
struct Switch {
    value: Reg,
    size: Size,
    is_zero_extended: bool,
    default: Block,
    /// The chance of the default, which is spread evenly over the clusters.
    default_per_cluster: f32,
    /// No value reaches the default.
    is_exhaustive: bool,
    allows_tables: bool,
}

impl Switch {
    /// The chance of getting as far as these clusters.
    fn reach(&self, clusters: &[Cluster]) -> f32 {
        clusters.iter().map(|cluster| cluster.probability + self.default_per_cluster).sum()
    }
}

/// The distance from the lowest case to the highest.
fn extent(clusters: &[Cluster]) -> u64 {
    clusters[clusters.len() - 1].high.abs_diff(clusters[0].low)
}

fn is_dense(clusters: &[Cluster]) -> bool {
    clusters.len() > MAX_CHAIN && extent(clusters) < ENTRIES_PER_CLUSTER * clusters.len() as u64
}

impl Selector<'_> {
    pub(super) fn select_switch(&mut self, inst: Inst) {
        let (operand, default) = (self.body.operands(inst)[0], self.body.targets(inst)[0]);
        let clusters: Vec<Cluster> = self.clusters(inst);
        if clusters.is_empty() {
            return self.go_to(default);
        }
        let own_size: Size = size_of(self.type_of(operand));
        let default_probability: f32 = self.input.profile.probability(self.block, 0);
        let tables_refused: Option<&[u8]> =
            self.input.module.function_attrs(self.input.function).string(self.context, "no-jump-tables");
        let switch = Switch {
            value: self.extended(operand, Extension::Zero, own_size),
            size: own_size.at_least_32(),
            is_zero_extended: own_size != Size::B32 || self.is_zero_extended(operand),
            default: self.edge(default, default_probability),
            default_per_cluster: default_probability / clusters.len() as f32,
            is_exhaustive: self.body[self.body[default].insts[0]].op == Op::Unreachable,
            allows_tables: tables_refused != Some(b"true"),
        };
        self.search(&switch, &clusters);
    }

    fn clusters(&mut self, inst: Inst) -> Vec<Cluster> {
        let default: Block = self.body.targets(inst)[0];
        let mut clusters: Vec<Cluster> = Vec::new();
        for (index, (case, target)) in self.body.pairs(inst).enumerate().skip(1).filter(|(_, pair)| pair.1 != default) {
            let is_narrow: bool = size_of(self.type_of(case)) < Size::B32;
            let value: Option<i64> = if is_narrow {
                self.context.as_unsigned(case).map(|case| case as i64)
            } else {
                self.context.as_signed(case)
            };
            let (low, probability) =
                (value.expect("a case is an integer"), self.input.profile.probability(self.block, index));
            clusters.push(Cluster { low, high: low, target: self.edge(target, probability), probability });
        }
        clusters.sort_unstable_by_key(|cluster| cluster.low);
        clusters.dedup_by(|next, cluster| {
            let continues: bool = cluster.target == next.target && cluster.high + 1 == next.low;
            if continues {
                (cluster.high, cluster.probability) = (next.high, cluster.probability + next.probability);
            }
            continues
        });
        clusters
    }

    /// Ends the block by finding the value among `clusters`. Recurses to a depth of about their logarithm.
    fn search(&mut self, switch: &Switch, clusters: &[Cluster]) {
        if let Some(targets) = bit_test_targets(clusters) {
            return self.test_bits(switch, clusters, &targets);
        }
        if switch.allows_tables && is_dense(clusters) {
            return self.jump_through_table(switch, clusters);
        }
        if clusters.len() <= MAX_CHAIN {
            return self.test_in_turn(switch, clusters);
        }
        let halves: [&[Cluster]; 2] = clusters.split_at(pivot(switch, clusters)).into();
        let reaches: [f32; 2] = halves.map(|half| switch.reach(half));
        let blocks: [Block; 2] = reaches.map(|reach| self.new_block(reach));
        self.compare_with(switch.size, switch.value, halves[1][0].low);
        self.branch(Condition::Less, reaches[0] / (reaches[0] + reaches[1]), blocks[0], blocks[1]);
        for (half, block) in halves.into_iter().zip(blocks) {
            self.label(block);
            self.search(switch, half);
        }
    }

    fn test_in_turn(&mut self, switch: &Switch, clusters: &[Cluster]) {
        let mut clusters: Vec<Cluster> = clusters.to_vec();
        clusters.sort_by(|first, second| second.probability.total_cmp(&first.probability));
        let mut reach: f32 = switch.reach(&clusters);
        for (index, cluster) in clusters.iter().enumerate() {
            let is_last: bool = index + 1 == clusters.len();
            if is_last && switch.is_exhaustive {
                return self.jump(cluster.target);
            }
            let condition: Condition = if cluster.low == cluster.high {
                self.compare_with(switch.size, switch.value, cluster.low);
                Condition::Equal
            } else {
                let offset: Reg = self.offset_from(switch, cluster.low);
                self.compare_with(switch.size, offset, cluster.high.wrapping_sub(cluster.low));
                Condition::BelowOrEqual
            };
            let next: Block = if is_last { switch.default } else { self.new_block(reach - cluster.probability) };
            self.branch(condition, cluster.probability / reach, cluster.target, next);
            reach -= cluster.probability;
            if !is_last {
                self.label(next);
            }
        }
    }

    fn test_bits(&mut self, switch: &Switch, clusters: &[Cluster], targets: &[Block]) {
        let fits_unshifted: bool = clusters[0].low >= 0 && clusters[clusters.len() - 1].high < 64;
        let base: i64 = if fits_unshifted { 0 } else { clusters[0].low };
        let offset: Reg = self.checked_offset(switch, clusters, base);
        let mut reach: f32 = switch.reach(clusters);
        for (index, &target) in targets.iter().enumerate() {
            let members = clusters.iter().filter(|cluster| cluster.target == target);
            let probability: f32 = members.clone().map(|cluster| cluster.probability).sum();
            let mask: u64 =
                members.flat_map(|cluster| cluster.low..=cluster.high).fold(0, |mask, case| mask | 1 << (case - base));
            let mask: Reg = self.constant_reg(self.context.int(Type::I64, mask as i64));
            self.effect(Encoding::sized(&x86::BT, Size::B64).reversed().register_only(), offset, mask, 0);
            let is_last: bool = index + 1 == targets.len();
            let next: Block = if is_last { switch.default } else { self.new_block(reach - probability) };
            self.branch(Condition::Below, probability / reach, target, next);
            reach -= probability;
            if !is_last {
                self.label(next);
            }
        }
    }

    fn jump_through_table(&mut self, switch: &Switch, clusters: &[Cluster]) {
        // A few spare entries are cheaper than a subtraction.
        let base: i64 = if (0..=4).contains(&clusters[0].low) { 0 } else { clusters[0].low };
        let mut entries: Vec<Block> = Vec::new();
        for cluster in clusters {
            entries.resize(cluster.low.abs_diff(base) as usize, switch.default);
            entries.resize(cluster.high.abs_diff(base) as usize + 1, cluster.target);
        }
        let targets: Vec<Block> = distinct(entries.iter().copied());
        let labels: Vec<Label> = targets.iter().map(|_| self.assembler.new_label()).collect();
        self.out.table_labels.extend(labels.iter().copied().zip(targets.iter().copied()));
        let labels: HashMap<Block, Label> = targets.iter().copied().zip(labels).collect();
        let table = self.assembler.jump_table(&entries.iter().map(|entry| labels[entry]).collect::<Vec<Label>>());

        let offset: Reg = self.checked_offset(switch, clusters, base);
        let index: Reg = if base != 0 || switch.is_zero_extended { offset } else { self.load_int(Size::B32, offset) };
        let table: Address = self.relocated(table, Reach::Relative);
        let table: Reg = self.lea(Size::B64, table);
        let distance: Reg =
            self.int(x86::sign_extension(Size::B32, Size::B64), Reg::NONE, Address::indexed(table, index, 4), 0);
        let (address, list) = (self.sum(Size::B64, distance, table), self.out.target_lists.push(targets));
        self.push(Kind::JumpIndirect(list), Reg::NONE, Reg::NONE, address.into());
    }

    /// The value less `base`, in a block that is only reached if that is no higher than the last cluster.
    fn checked_offset(&mut self, switch: &Switch, clusters: &[Cluster], base: i64) -> Reg {
        let offset: Reg = self.offset_from(switch, base);
        if !switch.is_exhaustive {
            let reach: f32 = switch.reach(clusters);
            let outside: f32 = switch.default_per_cluster * clusters.len() as f32 / 2.0;
            let inside: Block = self.new_block(reach - outside);
            self.compare_with(switch.size, offset, clusters[clusters.len() - 1].high - base);
            self.branch(Condition::Above, outside / reach, switch.default, inside);
            self.label(inside);
        }
        offset
    }

    fn offset_from(&mut self, switch: &Switch, base: i64) -> Reg {
        match i32::try_from(ir_core::sign_extend(base.wrapping_neg() as u64, switch.size.bits())) {
            Ok(0) => switch.value,
            Ok(negated) => self.sum_immediate(switch.size, switch.value, negated),
            Err(_) => {
                let base: Reg = self.number(base as u64);
                self.alu(&x86::SUB, switch.size, switch.value, base)
            }
        }
    }

    fn compare_with(&mut self, size: Size, value: Reg, constant: i64) {
        match i32::try_from(ir_core::sign_extend(constant as u64, size.bits())) {
            Ok(constant) => self.compare_immediate(size, value, constant),
            Err(_) => {
                let constant: Reg = self.number(constant as u64);
                self.effect(x86::CMP.reg_rm(size), value, constant, 0);
            }
        }
    }
}

/// The targets of `clusters`, if a bit test for each is the best way to tell them apart.
fn bit_test_targets(clusters: &[Cluster]) -> Option<Vec<Block>> {
    let targets: Vec<Block> = (clusters.len() > 2 && extent(clusters) < 64)
        .then(|| distinct(clusters.iter().map(|cluster| cluster.target)))?;
    (targets.len() <= MAX_BIT_TEST_TARGETS && clusters.len() > 2 * targets.len()).then_some(targets)
}

/// Where to cut: at the widest gap if that leaves most of the clusters to one table, or else in the middle.
fn pivot(switch: &Switch, clusters: &[Cluster]) -> usize {
    let gap_before = |&index: &usize| clusters[index].low.abs_diff(clusters[index - 1].high);
    let widest: usize = (1..clusters.len()).max_by_key(gap_before).unwrap_or(1);
    let larger: &[Cluster] = if 2 * widest > clusters.len() { &clusters[..widest] } else { &clusters[widest..] };
    if switch.allows_tables && is_dense(larger) { widest } else { clusters.len() / 2 }
}
