//! A function's entry in `.gcc_except_table`, from which the personality routine learns where each call unwinds to.
//!
//! ```text
//! header       where the types end, and how long the call sites are
//! call sites   start, length, landing pad, first action; a call that is not listed ends the program
//! actions      chains of selector values: a type to catch (> 0), a filter (< 0), or a cleanup (0)
//! types        backwards, so that type n is n entries before the end
//! filters      lists of types, each ending in 0
//! ```

use std::ops::Range;

use ir_core::{Constant, Context, EntityRef, HashMap, Module};
use smallvec::SmallVec;

use super::stream::Position;
use crate::object::frame::INDIRECT_POINTER;
use crate::object::{Content, Label, Line, Reach, Reference, Unit, push_signed, push_unsigned, symbol_offset};

/// One `invoke`.
#[derive(Debug)]
struct CallSite {
    start: Label,
    end: Label,
    pad: Label,
    clauses: Range<usize>,
    cleanup: bool,
}

/// A row of the call-site table.
struct Row {
    start: Label,
    end: Label,
    /// The landing pad and the first action.
    handling: Option<(Label, u64)>,
}

/// What one function has said about exceptions.
#[derive(Debug, Default)]
pub struct Exceptions {
    sites: Vec<CallSite>,
    clauses: Vec<Constant>,
    types: Vec<Constant>,
    type_ids: HashMap<Constant, i32>,
    /// The offset of each call instruction, as in a [`Position`].
    calls: Vec<u32>,
    actions: Vec<u8>,
    filters: Vec<u8>,
}

impl Exceptions {
    pub fn clear(&mut self) {
        self.sites.clear();
        self.clauses.clear();
        self.types.clear();
        self.type_ids.clear();
        self.calls.clear();
        self.actions.clear();
        self.filters.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    #[inline]
    pub fn note_call(&mut self, offset: u32) {
        self.calls.push(offset);
    }

    pub fn add_site(&mut self, start: Label, end: Label, pad: Label, clauses: &[Constant], cleanup: bool) {
        let first: usize = self.clauses.len();
        self.clauses.extend_from_slice(clauses);
        self.sites.push(CallSite { start, end, pad, clauses: first..self.clauses.len(), cleanup });
    }

    pub fn type_id(&mut self, type_info: Constant) -> i32 {
        *self.type_ids.entry(type_info).or_insert_with(|| {
            self.types.push(type_info);
            self.types.len() as i32
        })
    }

    /// Appends the table to `table`, unless a type is neither a global nor null.
    pub fn write(&mut self, module: &Module, labels: &[Position], unit: &mut Unit, table: &mut Content) -> Option<()> {
        let mut sites: Content = table.blank();
        for Row { start, end, handling } in self.rows(&module.context, labels) {
            unit.write_distance(&mut sites, Label::ENTRY, start);
            unit.write_distance(&mut sites, start, end);
            let (pad, action) = handling.unwrap_or((Label::ENTRY, 0));
            unit.write_distance(&mut sites, Label::ENTRY, pad);
            sites.unsigned(action);
        }
        let mut body: Content = table.blank();
        body.number(1, gimli::DW_EH_PE_uleb128.0.into());
        append_with_length(unit, &mut body, sites);
        self.actions.iter().for_each(|&byte| body.number(1, byte.into()));
        for &type_info in self.types.iter().rev() {
            match symbol_offset(module, type_info)? {
                (Some(referent), 0) => body.address(4, Reference::new(referent, Reach::Got).into()),
                (None, 0) => body.number(4, 0),
                _ => return None,
            }
        }

        table.number(1, gimli::DW_EH_PE_omit.0.into());
        if self.actions.is_empty() {
            table.number(1, gimli::DW_EH_PE_omit.0.into());
            table.append(body);
        } else {
            table.number(1, INDIRECT_POINTER.into());
            append_with_length(unit, table, body);
            self.filters.iter().for_each(|&byte| table.number(1, byte.into()));
        }
        Some(())
    }

    /// The call sites in order, with rows between them that let the other calls unwind.
    fn rows(&mut self, context: &Context, labels: &[Position]) -> Vec<Row> {
        let offset = |label: Label| labels[label.index()].offset;
        let (mut sites, clauses) = (std::mem::take(&mut self.sites), std::mem::take(&mut self.clauses));
        sites.sort_by_key(|site| offset(site.start));
        let mut chains: HashMap<(&[Constant], bool), u64> = HashMap::default();
        let mut rows: Vec<Row> = Vec::with_capacity(2 * sites.len());
        let mut covered: Label = Label::ENTRY;
        for site in &sites {
            let clauses: &[Constant] = &clauses[site.clauses.clone()];
            let action: u64 = match clauses {
                [] => 0,
                _ => *chains.entry((clauses, site.cleanup)).or_insert_with(|| self.add_chain(context, clauses, site)),
            };
            if self.has_call(offset(covered)..offset(site.start)) {
                rows.push(Row { start: covered, end: site.start, handling: None });
            }
            match rows.last_mut() {
                Some(row) if row.handling == Some((site.pad, action)) => row.end = site.end,
                _ => rows.push(Row { start: site.start, end: site.end, handling: Some((site.pad, action)) }),
            }
            covered = site.end;
        }
        if self.has_call(offset(covered)..u32::MAX) {
            rows.push(Row { start: covered, end: Label::END, handling: None });
        }
        rows
    }

    fn has_call(&self, offsets: Range<u32>) -> bool {
        self.calls.get(self.calls.partition_point(|&call| call < offsets.start)).is_some_and(|&call| call < offsets.end)
    }

    /// Adds the actions of a landing pad, and returns the number that names the first.
    fn add_chain(&mut self, context: &Context, clauses: &[Constant], site: &CallSite) -> u64 {
        let mut selectors: SmallVec<[i32; 8]> = clauses.iter().map(|&clause| self.selector(context, clause)).collect();
        selectors.extend(site.cleanup.then_some(0));
        let first = self.actions.len() as u64 + 1;
        for (index, &selector) in selectors.iter().enumerate() {
            push_signed(&mut self.actions, selector.into());
            // The distance from this byte to the next action, or 0 after the last.
            self.actions.push((index + 1 < selectors.len()).into());
        }
        first
    }

    fn selector(&mut self, context: &Context, clause: Constant) -> i32 {
        let Some(count) = context.member_count(context.constant_type(clause)) else { return self.type_id(clause) };
        let selector: i32 = -1 - self.filters.len() as i32;
        for type_info in (0..count).filter_map(|index| context.constant_member(clause, index)) {
            let id: i32 = self.type_id(type_info);
            push_unsigned(&mut self.filters, id as u64);
        }
        self.filters.push(0);
        selector
    }
}

/// Appends the length of `inner` in LEB128, and then `inner`.
fn append_with_length(unit: &mut Unit, outer: &mut Content, mut inner: Content) {
    // Only the text needs these labels, so it does not matter where the unit takes them to be.
    let (start, end) = (unit.label_end_of(&mut Content::default()), unit.label_end_of(&mut inner));
    outer.distance(start, end, inner.size());
    outer.list(|| Line::Label(start));
    outer.append(inner);
}
