//! Refuses named types that contain themselves or nest too deeply, before anything recurses into them.

use ir_core::{Context, Type};

use crate::limits::{MAX_ALIAS_PARTS, MAX_NESTING};
use crate::text::lexer::Span;
use crate::text::outline::Piece;
use crate::text::{Fallible, error, unsupported};

const UNVISITED: u32 = 0;
const ON_PATH: u32 = u32::MAX;

/// Checks each of `named`, which is a type and the name that defines it.
pub fn check_nesting(source: &[u8], context: &Context, named: impl Iterator<Item = (Type, Span)>) -> Fallible {
    let mut depths: Vec<u32> = vec![UNVISITED; context.type_count()];
    for (ty, name) in named {
        match depth(context, ty, &mut depths) {
            Ok(depth) if depth <= MAX_NESTING => {}
            Ok(_) => return Err(unsupported(name.start, format!("types may nest at most {MAX_NESTING} deep"))),
            Err(cyclic) => {
                let (name_text, how) =
                    (name.text(source), if cyclic == ty { "itself" } else { "a type that contains itself" });
                let fault = error(name.start, format!("the type `{name_text}` contains {how}"));
                return Err(fault.with_note("a struct refers to another of its kind through a `ptr`").into());
            }
        }
    }
    Ok(())
}

/// Checks `ty`, to which `piece` gives a second name. Such names are printed as what they stand for, so without a limit
/// a few lines that each use the one before twice would print as terabytes.
pub fn check_expansion(context: &Context, ty: Type, piece: &Piece) -> Fallible {
    let mut pending: Vec<Type> = vec![ty];
    for _ in 0..=(piece.span.end - piece.span.start).saturating_add(MAX_ALIAS_PARTS) {
        let Some(next) = pending.pop() else { return Ok(()) };
        pending.extend(context.type_operands(next).filter(|_| context.struct_name(next).is_none()));
    }
    Err(unsupported(
        piece.name.start,
        format!("the names in this type may stand for at most {MAX_ALIAS_PARTS} types in all"),
    ))
}

/// How many types deep `root` is, or a type in it that contains itself. `depths` keeps what is known.
fn depth(context: &Context, root: Type, depths: &mut [u32]) -> Result<u32, Type> {
    // Each type on the path, with the position of its next member and its depth so far.
    let mut path: Vec<(Type, usize, u32)> = Vec::new();
    let mut next: Type = root;
    loop {
        match next.table_index().map(|index| &mut depths[index]) {
            Some(depth @ &mut UNVISITED) => {
                *depth = ON_PATH;
                path.push((next, 0, 1));
            }
            Some(&mut ON_PATH) => return Err(next),
            known => {
                let depth: u32 = known.map_or(0, |depth| *depth);
                let Some((_, position, outer_depth)) = path.last_mut() else { return Ok(depth) };
                (*position, *outer_depth) = (*position + 1, (depth + 1).max(*outer_depth));
            }
        }
        let (ty, position, depth): (Type, usize, u32) = path[path.len() - 1];
        next = context.type_operands(ty).nth(position).unwrap_or_else(|| {
            path.pop();
            ty.table_index().into_iter().for_each(|index| depths[index] = depth);
            ty
        });
    }
}
