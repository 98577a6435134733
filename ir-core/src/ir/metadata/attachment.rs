//! Metadata attached to instructions and globals, as interned lists.

use smallvec::SmallVec;

use crate::{Context, Md, Symbol};

keywords! {
    /// The attachment names that LLVM knows, in the order it prints them.
    pub enum KnownAttachment {
        Dbg = 0 "dbg",
        Tbaa = 1 "tbaa",
        Prof = 2 "prof",
        Fpmath = 3 "fpmath",
        Range = 4 "range",
        TbaaStruct = 5 "tbaa.struct",
        InvariantLoad = 6 "invariant.load",
        AliasScope = 7 "alias.scope",
        NoAlias = 8 "noalias",
        Nontemporal = 9 "nontemporal",
        MemParallelLoopAccess = 10 "llvm.mem.parallel_loop_access",
        NonNull = 11 "nonnull",
        Dereferenceable = 12 "dereferenceable",
        DereferenceableOrNull = 13 "dereferenceable_or_null",
        MakeImplicit = 14 "make.implicit",
        Unpredictable = 15 "unpredictable",
        InvariantGroup = 16 "invariant.group",
        Align = 17 "align",
        Loop = 18 "llvm.loop",
        Type = 19 "type",
        SectionPrefix = 20 "section_prefix",
        AbsoluteSymbol = 21 "absolute_symbol",
        Associated = 22 "associated",
        Callees = 23 "callees",
        IrrLoop = 24 "irr_loop",
        AccessGroup = 25 "llvm.access.group",
        Callback = 26 "callback",
        PreserveAccessIndex = 27 "llvm.preserve.access.index",
        VcallVisibility = 28 "vcall_visibility",
        NoUndef = 29 "noundef",
        Annotation = 30 "annotation",
        Nosanitize = 31 "nosanitize",
        FuncSanitize = 32 "func_sanitize",
        Exclude = 33 "exclude",
        Memprof = 34 "memprof",
        Callsite = 35 "callsite",
        KcfiType = 36 "kcfi_type",
        Pcsections = 37 "pcsections",
        AssignId = 38 "DIAssignID",
        CoroOutsideFrame = 39 "coro.outside.frame",
        Mmra = 40 "mmra",
        NoaliasAddrspace = 41 "noalias.addrspace",
        CalleeType = 42 "callee_type",
        Nofree = 43 "nofree",
        Captures = 44 "captures",
        AllocToken = 45 "alloc_token",
        ImplicitRef = 46 "implicit.ref",
    }
}

/// The name of an attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttachmentKind {
    Known(KnownAttachment),
    Custom(Symbol),
}

/// `!kind !node`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    pub kind: AttachmentKind,
    pub node: Md,
}

/// An interned list of attachments: the known kinds in table order, then the others as they were given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attachments(u32);

impl Attachments {
    pub const NONE: Self = Self(0);

    /// A key for dense side tables. Nothing may be ordered by it.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Context {
    /// Interns a list. A global may have several attachments of one kind, so none is dropped.
    pub fn attachments(&self, list: &[Attachment]) -> Attachments {
        if list.is_empty() {
            return Attachments::NONE;
        }
        let rank = |attachment: &Attachment| match attachment.kind {
            AttachmentKind::Known(kind) => kind as usize,
            AttachmentKind::Custom(_) => usize::MAX,
        };
        if list.is_sorted_by_key(rank) {
            return Attachments(self.attachments.intern_slice(list) + 1);
        }
        let mut sorted: SmallVec<[Attachment; 4]> = list.into();
        sorted.sort_by_key(rank);
        self.attachments(&sorted)
    }

    /// The members of a list.
    #[inline]
    pub fn attachment_list(&self, attachments: Attachments) -> &[Attachment] {
        attachments.0.checked_sub(1).map_or(&[], |index| self.attachments.get(index))
    }

    /// The first node of this kind in a list.
    #[inline]
    pub fn attachment(&self, attachments: Attachments, kind: KnownAttachment) -> Option<Md> {
        let list: &[Attachment] = self.attachment_list(attachments);
        list.iter().find(|attachment| attachment.kind == AttachmentKind::Known(kind)).map(|attachment| attachment.node)
    }

    /// The members of a list that `keep` accepts.
    pub fn attachments_filtered(&self, attachments: Attachments, keep: impl Fn(&Attachment) -> bool) -> Attachments {
        let kept: SmallVec<[Attachment; 4]> = self.attachment_list(attachments).iter().copied().filter(keep).collect();
        self.attachments(&kept)
    }
}
