//! The nodes that attachments name: ranges, alias scopes, type-based alias tags, and what globals have attached.

use num_bigint::BigInt;

use crate::verify::checker::{Check, Checker};
use crate::{
    AttachmentKind, Constant, Function, Global, GlobalData, KnownAttachment as Kind, Md, Node, NodeKind, Type,
};

/// How far a chain of `!tbaa` types is followed before it is taken for a cycle.
const DEEPEST_ACCESS_TYPE: usize = 1000;

impl Checker<'_> {
    /// Checks what is attached to a global.
    pub fn global_attachments(&self, global: Global) -> Check {
        let data: &GlobalData = &self.module[global];
        let mut previous: Option<AttachmentKind> = None;
        for attachment in self.context.attachment_list(data.attachments) {
            let Some(node) = self.context.as_node(attachment.node) else { fail!("an attachment must be a node") };
            let is_repeat: bool = previous.replace(attachment.kind) == Some(attachment.kind);
            let AttachmentKind::Known(kind) = attachment.kind else { continue };
            match (kind, data.as_function()) {
                (Kind::Dbg | Kind::Prof | Kind::KcfiType, Some(function)) => {
                    ensure!(!is_repeat, "a function can have only one `!{}`", kind.spelling());
                    self.function_attachment(function, kind, node)?;
                }
                (Kind::Dbg, None) => {
                    let fits: bool = node.kind == NodeKind::GlobalVariableExpression || data.as_variable().is_none();
                    ensure!(fits, "a variable's `!dbg` must be a `DIGlobalVariableExpression`");
                }
                (Kind::Associated, _) => self.associated(global, node)?,
                (Kind::AbsoluteSymbol, _) => {
                    let ty: Type = Type::int(self.context.data_layout().pointer_bits(data.address_space));
                    let is_anywhere: bool = *node.fields == [Md::constant(self.context.int(ty, -1)); 2];
                    if !is_anywhere {
                        self.range_list(attachment.node, ty)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn function_attachment(&self, function: &Function, kind: Kind, node: &Node) -> Check {
        if kind == Kind::Dbg {
            ensure!(node.kind == NodeKind::Subprogram, "a function's `!dbg` must be a `DISubprogram`");
            ensure!(node.distinct == function.defined, "a function's `!dbg` is `distinct` exactly when it has a body");
        } else if kind == Kind::Prof {
            ensure!(function.defined, "a declaration can't have a `!prof`");
            let [name, count, ..] = *node.fields else { fail!("a function's `!prof` needs a name and a count") };
            let is_count: bool = match self.context.md_bytes(name) {
                Some(b"function_entry_count" | b"synthetic_function_entry_count") => count.as_constant().is_some(),
                name => name == Some(b"unknown"),
            };
            ensure!(is_count, "a function's `!prof` must be `!{{!\"function_entry_count\", i64 N}}`");
        }
        Ok(())
    }

    fn associated(&self, global: Global, node: &Node) -> Check {
        let context = self.context;
        let is_other =
            |other: Constant| context.constant_type(other).is_ptr() && context.as_global(other) != Some(global);
        // It is null once the other global has been deleted.
        let fits: bool =
            matches!(*node.fields, [other] if other.is_null() || other.as_constant().is_some_and(is_other));
        ensure!(fits, "`!associated` must hold one other global");
        Ok(())
    }

    /// Checks a list of half-open ranges of the integer type `ty`, which may wrap around.
    pub fn range_list(&self, node: Md, ty: Type) -> Check {
        let (pairs, rest) = self.context.md_fields(node).as_chunks::<2>();
        ensure!(!pairs.is_empty() && rest.is_empty(), "a list of ranges must hold one or more pairs of integers");
        for pair in pairs {
            let [Some(start), Some(end)] = pair.map(Md::as_constant) else {
                fail!("the bound of a range must be an integer")
            };
            self.range_bounds((start, end), ty)?;
            ensure!(start != end, "a range can't end where it starts");
        }
        if pairs.len() > 1 {
            // Going up from the first bound and around, the others must come in order, and all before one full turn.
            let bounds: Vec<BigInt> =
                pairs.as_flattened().iter().filter_map(|md| self.context.as_big_signed(md.as_constant()?)).collect();
            let turn: BigInt = BigInt::from(1) << self.context.scalar_bits(ty);
            let distances = bounds.iter().map(|bound| (bound - &bounds[0] + &turn) % &turn);
            let ascends: bool =
                bounds.iter().step_by(2).is_sorted() && distances.is_sorted_by(|before, after| before < after);
            ensure!(ascends, "ranges must be in ascending order, and neither overlap nor touch");
        }
        Ok(())
    }

    /// Checks the list of an `!alias.scope` or a `!noalias`.
    #[inline]
    pub fn scope_list(&mut self, list: Md) -> Check {
        let (context, index) = (self.context, list.node_index().unwrap_or(0));
        if self.valid.scope_lists.contains(index) {
            return Ok(());
        }
        let is_identity = |md: Md, first: Md| first == md || first.as_string().is_some();
        let is_title = |rest: &[Md]| rest.len() <= 1 && rest.iter().all(|title| title.as_string().is_some());
        for &scope in context.md_fields(list) {
            let &[first, domain, ref rest @ ..] = context.md_fields(scope) else {
                fail!("an alias scope needs an identity and a domain")
            };
            ensure!(
                is_identity(scope, first) && is_title(rest),
                "an alias scope holds itself or a string, a domain, and perhaps a name"
            );
            let domain_fields: Option<(&Md, &[Md])> = context.md_fields(domain).split_first();
            let is_domain: bool =
                domain_fields.is_some_and(|(&first, rest)| is_identity(domain, first) && is_title(rest));
            ensure!(is_domain, "an alias domain holds itself or a string, and perhaps a name");
        }
        self.valid.scope_lists.insert(index);
        Ok(())
    }

    /// Whether a node is a name and a parent, and so on up to a root. In the newer form it begins with its parent, and
    /// may be an aggregate.
    fn is_access_type(&self, ty: Md) -> bool {
        let parent = |&ty: &Md| match *self.context.md_fields(ty) {
            [name, parent] | [name, parent, _] if name.as_string().is_some() => parent.node_index().map(|_| parent),
            [parent, size, _, ..] if size.as_constant().is_some() => parent.node_index().map(|_| parent),
            _ => None,
        };
        let last: Option<Md> = std::iter::successors(parent(&ty), parent).take(DEEPEST_ACCESS_TYPE).last();
        last.is_some_and(|root| parent(&root).is_none())
    }

    /// The field of a `!tbaa` type that holds an offset, and the offset within it. A scalar's only field is its parent.
    fn field_at(&self, (ty, offset): (Md, u64)) -> Option<(Md, u64)> {
        let start = |field: &[Md; 2]| self.context.md_unsigned(field[1]).unwrap_or(u64::MAX);
        match *self.context.md_fields(ty) {
            [_, parent] => Some((parent, offset)),
            [_, ref fields @ ..] => {
                let fields: &[[Md; 2]] = fields.as_chunks().0;
                let field: &[Md; 2] = fields[..fields.partition_point(|field| start(field) <= offset)].last()?;
                Some((field[0], offset.checked_sub(start(field))?))
            }
            [] => None,
        }
    }

    /// Checks the node of a `!tbaa`: a base type, an access type, an offset, and perhaps a size and a flag.
    #[inline]
    pub fn access_tag(&mut self, tag: Md) -> Check {
        let (context, index) = (self.context, tag.node_index().unwrap_or(0));
        if self.valid.access_tags.contains(index) {
            return Ok(());
        }
        let is_number = |md: &Md| md.as_constant().is_some_and(|number| self.is_plain_int(number));
        match *context.md_fields(tag) {
            // The oldest form is just the name of a scalar type and its parent.
            [name, ..] if name.as_string().is_some() => {}
            [base, access, ref numbers @ ..] if (1..=3).contains(&numbers.len()) => {
                ensure!(
                    base.node_index().is_some() && access.node_index().is_some(),
                    "a `!tbaa` tag must begin with two types"
                );
                ensure!(
                    self.is_access_type(access),
                    "the access type of a `!tbaa` tag must be a scalar type below a root, by at most {DEEPEST_ACCESS_TYPE} steps"
                );
                ensure!(numbers.iter().all(is_number), "the offset, size and flag of a `!tbaa` tag must be integers");
                let has_old_form: bool = context.md_fields(base).first().is_some_and(|name| name.as_string().is_some());
                let path =
                    std::iter::successors(context.md_unsigned(numbers[0]).map(|offset| (base, offset)), |&step| {
                        self.field_at(step)
                    });
                let is_reached = || path.take(DEEPEST_ACCESS_TYPE).any(|step| step == (access, 0));
                ensure!(
                    !has_old_form || is_reached(),
                    "the base type of a `!tbaa` tag has no access type at its offset"
                );
            }
            _ => fail!("a `!tbaa` tag holds a base type, an access type and an offset"),
        }
        self.valid.access_tags.insert(index);
        Ok(())
    }
}
