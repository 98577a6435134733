//! Type-based alias analysis: two accesses whose `!tbaa` tags have no path in common touch different memory.
//!
//! A tag is `!{base type, access type, offset}`. A type is `!{name, member, offset, member, offset...}`, where a
//! scalar's one member is its parent. Tags of any other form may alias anything.

use ir_core::{Context, Md};

/// How many steps towards the root of the types are taken.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
struct Tag {
    base: Md,
    access: Md,
    offset: u64,
}

/// Whether accesses with these tags may overlap.
pub(super) fn may_alias(context: &Context, first: Md, second: Md) -> bool {
    let verdict = || {
        let (first, second): (Tag, Tag) = (read_tag(context, first)?, read_tag(context, second)?);
        let common: Md =
            ancestors(context, first.access).find(|&ty| ancestors(context, second.access).any(|other| other == ty))?;
        Some(
            reaches(context, first, second, common)
                .or_else(|| reaches(context, second, first, common))
                .unwrap_or(false),
        )
    };
    verdict().unwrap_or(true)
}

fn read_tag(context: &Context, tag: Md) -> Option<Tag> {
    let &[base, access, offset, ..] = context.md_fields(tag) else { return None };
    context.md_fields(base).first()?.as_string()?;
    Some(Tag { base, access, offset: context.md_unsigned(offset)? })
}

/// A scalar type, its parent, and so on.
fn ancestors(context: &Context, ty: Md) -> impl Iterator<Item = Md> {
    std::iter::successors(Some(ty), |&ty| context.md_fields(ty).get(1).copied()).take(MAX_DEPTH)
}

/// If the path of `outer` leads through the base type of `inner`, whether the two may overlap.
fn reaches(context: &Context, outer: Tag, inner: Tag, common: Md) -> Option<bool> {
    if outer.base == outer.access && outer.access == common {
        return Some(true);
    }
    let (mut ty, mut offset): (Md, u64) = (outer.base, outer.offset);
    for _ in 0..MAX_DEPTH {
        if ty == inner.base {
            return Some(offset == inner.offset || ty == outer.access || inner.base == inner.access);
        }
        let members = context.md_fields(ty).get(1..)?.chunks(2);
        let members =
            members.map(|member| (member[0], member.get(1).and_then(|&start| context.md_unsigned(start)).unwrap_or(0)));
        let (member, start): (Md, u64) = members.take_while(|&(_, start)| start <= offset).last()?;
        (ty, offset) = (member, offset - start);
    }
    Some(true)
}
