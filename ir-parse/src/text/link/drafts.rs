//! Metadata nodes that have been read but not interned, because the nodes that they refer to are not known yet.

use ir_core::{Context, Md, NodeKind};

/// A node that a draft refers to.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// `!7`.
    Numbered(u32),
    /// A node that is written in place, by its position in the same batch.
    Inline(u32),
}

/// A field of a draft that is still to be filled.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub position: u32,
    pub target: Target,
    pub at: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Draft {
    /// Its number and where that is written, unless it is written in place.
    pub name: Option<(u32, u32)>,
    pub kind: NodeKind,
    pub distinct: bool,
    fields_end: u32,
    links_end: u32,
}

/// The drafts of one piece of the text.
#[derive(Clone, Default)]
pub struct Batch {
    pub(super) drafts: Vec<Draft>,
    fields: Vec<Md>,
    pub(super) links: Vec<Link>,
}

impl Batch {
    #[inline]
    pub(super) fn fields(&self, index: usize) -> &[Md] {
        &self.fields[self.starts(index).0..self.drafts[index].fields_end as usize]
    }

    /// Which of the batch's links are those of one draft.
    #[inline]
    pub(super) fn link_range(&self, index: usize) -> std::ops::Range<usize> {
        self.starts(index).1..self.drafts[index].links_end as usize
    }

    /// Where the fields and the links of a draft begin.
    #[inline]
    fn starts(&self, index: usize) -> (usize, usize) {
        let before: Option<&Draft> = index.checked_sub(1).map(|before| &self.drafts[before]);
        before.map_or((0, 0), |before| (before.fields_end as usize, before.links_end as usize))
    }
}

/// A batch that is being written, one node at a time: the nodes inside another are finished before it is begun.
#[derive(Default)]
pub struct Drafts {
    batch: Batch,
    row_start: usize,
}

impl Drafts {
    /// Begins a node whose `count` fields are null.
    #[inline]
    pub fn begin(&mut self, count: usize) {
        self.row_start = self.batch.fields.len();
        self.batch.fields.resize(self.row_start + count, Md::NULL);
    }

    /// The fields of the node that has been begun.
    #[inline]
    pub fn row(&mut self) -> &mut [Md] {
        &mut self.batch.fields[self.row_start..]
    }

    #[inline]
    pub fn link(&mut self, link: Link) {
        self.batch.links.push(link);
    }

    #[inline]
    pub fn finish_numbered(&mut self, number: u32, at: u32, kind: NodeKind, distinct: bool) {
        self.finish(Some((number, at)), kind, distinct);
    }

    /// Interns a node that is written in place, or if it has links, keeps it as a draft.
    pub fn finish_inline(&mut self, context: &Context, kind: NodeKind) -> Result<Md, Target> {
        let index: usize = self.batch.drafts.len();
        if self.batch.links.len() > self.batch.starts(index).1 {
            self.finish(None, kind, false);
            return Err(Target::Inline(index as u32));
        }
        let md: Md = context.node(kind, self.row());
        self.batch.fields.truncate(self.row_start);
        Ok(md)
    }

    #[inline]
    fn finish(&mut self, name: Option<(u32, u32)>, kind: NodeKind, distinct: bool) {
        let (fields_end, links_end) = (self.batch.fields.len() as u32, self.batch.links.len() as u32);
        self.batch.drafts.push(Draft { name, kind, distinct, fields_end, links_end });
    }

    /// A copy of the batch that has no spare room. The room is kept for the next.
    pub fn take(&mut self) -> Batch {
        let batch: Batch = self.batch.clone();
        self.batch.drafts.clear();
        self.batch.fields.clear();
        self.batch.links.clear();
        batch
    }
}
