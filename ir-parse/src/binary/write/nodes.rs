//! Writes metadata nodes, each after the nodes in it, so that a reader can intern them in one pass.
//!
//! A distinct node is reserved when it is first met and filled later, and so is a node that is met again while it is
//! being written. That breaks every cycle. Linear time, and no recursion.

use std::collections::VecDeque;

use ir_core::{FieldType, HashMap, Md, MdKind, Node, NodeKind};

use super::{Section, Table, Writer};
use crate::binary::wire::{metadata_tag, node_tag, zigzag};

/// What many nodes share: their kind, whether they are distinct, and a bit for each named field that is not null.
type Form = (NodeKind, bool, u64);

#[derive(Default)]
pub struct Nodes {
    forms: HashMap<Form, u32>,
    /// The distinct nodes that are reserved but not yet filled.
    waiting: VecDeque<Md>,
    /// The nodes that are being written, outermost first, each with how many of its fields are done.
    path: Vec<(Md, usize)>,
    /// For each node, whether it has been on the path.
    entered: Vec<bool>,
}

impl Writer<'_> {
    /// Writes a reference to metadata; for a node, as its distance from `base`, which then becomes its number.
    pub fn metadata(&mut self, md: Md, base: &mut u32) {
        self.meet(md);
        loop {
            self.finish_path();
            let Some(distinct) = self.nodes.waiting.pop_front() else { return self.reference(md, base) };
            self.nodes.path.push((distinct, 0));
        }
    }

    fn node_table(&mut self) -> &mut Table {
        &mut self.tables[Section::Nodes as usize]
    }

    /// Reserves a node that has no number yet, or puts it on the path.
    #[inline]
    fn meet(&mut self, md: Md) {
        let Some(index) = md.node_index().filter(|&index| self.node_table().number(index).is_none()) else { return };
        let Some(node) = self.context.as_node(md) else { return };
        if self.nodes.entered.len() <= index {
            self.nodes.entered.resize(self.context.node_count(), false);
        }
        if node.distinct || std::mem::replace(&mut self.nodes.entered[index], true) {
            self.append_to(Section::Nodes, |writer| writer.out.tagged(node_tag::RESERVE, 0u8));
            self.node_table().add(index);
            self.nodes.waiting.extend(node.distinct.then_some(md));
        } else {
            self.nodes.path.push((md, 0));
        }
    }

    fn finish_path(&mut self) {
        while let Some(&mut (md, ref mut done)) = self.nodes.path.last_mut() {
            let fields: &[Md] = self.context.md_fields(md);
            match fields[*done..].iter().position(|field| field.node_index().is_some()) {
                Some(skipped) => {
                    *done += skipped + 1;
                    let next: Md = fields[*done - 1];
                    self.meet(next);
                }
                None => {
                    self.nodes.path.pop();
                    if let Some((node, index)) = self.context.as_node(md).zip(md.node_index()) {
                        self.append_to(Section::Nodes, |writer| writer.node(node, index));
                    }
                }
            }
        }
    }

    fn node(&mut self, node: &Node, index: usize) {
        let form: u32 = self.form(node);
        let base: u32 = self.node_table().count;
        match self.node_table().number(index) {
            Some(reserved) => {
                self.out.tagged(node_tag::FILL, form);
                self.out.number(base - reserved);
            }
            None => {
                self.out.tagged(node_tag::NEW, form);
                self.node_table().add(index);
            }
        }
        let number = |writer: &mut Self, md: Md| writer.out.number(writer.context.md_unsigned(md).unwrap_or(0));
        match node.kind {
            NodeKind::Tuple => self.list(&node.fields, |writer, member| writer.reference(member, &mut base.clone())),
            NodeKind::Expression => self.list(&node.fields, number),
            kind => {
                for (spec, &md) in kind.fields().iter().zip(&node.fields).filter(|(_, md)| !md.is_null()) {
                    match spec.ty {
                        FieldType::Unsigned(_) | FieldType::Bool | FieldType::Named(_) | FieldType::Flags(_) => {
                            number(self, md)
                        }
                        _ => self.reference(md, &mut base.clone()),
                    }
                }
            }
        }
    }

    /// The number of a node's form, which is written first if it is new.
    fn form(&mut self, node: &Node) -> u32 {
        let present = || node.kind.fields().iter().zip(&node.fields).enumerate().filter(|(_, (_, md))| !md.is_null());
        let form: Form = (node.kind, node.distinct, present().map(|(position, _)| 1 << position).sum());
        let next = self.nodes.forms.len() as u32;
        *self.nodes.forms.entry(form).or_insert_with(|| {
            self.out.tagged(node_tag::FORM, node.kind.wire());
            self.out.flags([node.distinct]);
            self.out.count(present().count());
            present().for_each(|(_, (spec, _))| self.out.number(spec.field.wire()));
            next
        })
    }

    /// As [`Self::metadata`], for a node that has its number already.
    #[inline]
    fn reference(&mut self, md: Md, base: &mut u32) {
        if let Some(number) = md.node_index().and_then(|index| self.node_table().number(index)) {
            let distance: i64 = i64::from(number) - i64::from(std::mem::replace(base, number));
            return self.out.tagged(metadata_tag::NODE, zigzag(distance) + 1);
        }
        match self.context.md_kind(md) {
            MdKind::String(symbol) => {
                let number: u32 = self.string_number(symbol);
                self.out.tagged(metadata_tag::STRING, number);
            }
            MdKind::Number(number) => self.out.tagged(metadata_tag::NUMBER, number),
            MdKind::Constant(constant) if !self.module.mentions_deleted(constant) => {
                self.out.tagged(metadata_tag::CONSTANT, 0u8);
                self.constant(constant);
            }
            _ => self.out.tagged(metadata_tag::NODE, 0u8),
        }
    }
}
