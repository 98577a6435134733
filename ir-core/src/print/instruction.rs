//! Instructions. One with the wrong number of operands is still printed somehow, since the verifier shows it.

use cranelift_entity::EntityRef;

use super::constant::LONGEST_LISTED_SPLAT;
use super::writer::Writer;
use crate::{
    Access, Align, Allocation, Block, Body, ConstantKind, Flags, FunctionType, Inst, InstData, Op, Ordering,
    Properties, Signature, SignatureData, SyncScope, TailKind, Type, Value, ValueKind,
};

const CONTINUATION: &str = "\n          ";

impl Writer<'_> {
    #[inline]
    pub fn value(&mut self, value: Value) {
        match value.kind() {
            ValueKind::Constant(constant) => self.constant_operand(constant),
            ValueKind::Inst(inst) => {
                if !self.locals.values.copy_to(inst.index(), &mut self.out) {
                    self.put("<badref>");
                }
            }
        }
    }

    pub fn typed_value(&mut self, body: &Body, value: Value) {
        self.ty(body.value_type(self.context, value));
        self.put(" ");
        self.value(value);
    }

    fn typed_values(&mut self, body: &Body, values: &[Value]) {
        self.list(values, |writer, &value| writer.typed_value(body, value));
    }

    pub fn block(&mut self, block: Block) {
        if !self.locals.blocks.copy_to(block.index(), &mut self.out) {
            self.put("<badref>");
        }
    }

    fn target(&mut self, block: Block) {
        self.put("label ");
        self.block(block);
    }

    fn target_list(&mut self, blocks: &[Block]) {
        self.put("[");
        self.list(blocks.iter().copied(), Self::target);
        self.put("]");
    }

    /// Each flag after a space.
    #[inline]
    pub fn flags(&mut self, mut flags: Flags) {
        for (keyword, bits) in &Flags::SPELLINGS {
            if flags.is_empty() {
                return;
            }
            if flags.contains(*bits) {
                flags.remove(*bits);
                self.put(" ");
                self.put(keyword);
            }
        }
    }

    /// An instruction without its indentation and attachments.
    pub fn instruction(&mut self, body: &Body, inst: Inst) {
        let InstData { op, ty, flags, .. } = body[inst];
        if ty != Type::VOID {
            self.value(inst.into());
            self.put(" = ");
        }
        if let Op::Call(_, tail) = op {
            self.keyword(tail.spelling());
        }
        self.put(op.opcode().spelling());
        self.flags(flags);
        match op {
            Op::Call(signature, _) => self.call(body, inst, signature),
            Op::Alloca(allocated, allocation) => self.alloca(body, inst, allocated, allocation),
            Op::Load(access) | Op::Store(access) => self.load_or_store(body, inst, access),
            Op::Fence(..) | Op::CmpXchg(_) | Op::AtomicRmw(..) => self.atomic(body, inst),
            Op::LandingPad(_) | Op::CatchPad | Op::CleanupPad => self.pad(body, inst),
            _ if op.is_terminator() => self.terminator(body, inst),
            _ => self.computation(body, inst),
        }
    }

    fn computation(&mut self, body: &Body, inst: Inst) {
        let InstData { op, ty, .. } = body[inst];
        self.put(" ");
        match op {
            Op::GetElementPtr(source) => {
                self.ty(source);
                self.put(", ");
            }
            Op::ICmp(predicate) => self.keyword(predicate.spelling()),
            Op::FCmp(predicate) => self.keyword(predicate.spelling()),
            _ => {}
        }
        match (op, body.operands(inst)) {
            (Op::Phi, _) => self.phi(body, inst),
            (_, &[left, right]) if op.is(Properties::BINARY) || matches!(op, Op::ICmp(_) | Op::FCmp(_)) => {
                self.typed_value(body, left);
                self.put(", ");
                self.value(right);
            }
            (_, &[operand]) if op.is(Properties::CAST) || op == Op::VaArg => {
                self.typed_value(body, operand);
                self.put(if op == Op::VaArg { ", " } else { " to " });
                self.ty(ty);
            }
            (Op::ShuffleVector, &[first, second, mask]) => {
                self.typed_values(body, &[first, second]);
                self.put(", ");
                self.shuffle_mask(body, mask);
            }
            (Op::ExtractValue | Op::InsertValue, operands) => {
                let (values, indices) = operands.split_at(operands.len().min(1 + usize::from(op == Op::InsertValue)));
                self.typed_values(body, values);
                indices.iter().for_each(|&index| self.enclosed(", ", self.context.as_unsigned(index).unwrap_or(0), ""));
            }
            (_, operands) => self.typed_values(body, operands),
        }
    }

    fn phi(&mut self, body: &Body, inst: Inst) {
        self.ty(body[inst].ty);
        self.put(" ");
        self.list(body.pairs(inst), |writer, (value, block)| {
            writer.put("[ ");
            writer.value(value);
            writer.put(", ");
            writer.block(block);
            writer.put(" ]");
        });
    }

    /// A mask lists its elements even when they are equal, and has `poison` for `undef`.
    fn shuffle_mask(&mut self, body: &Body, mask: Value) {
        let context = self.context;
        let ty: Type = body.value_type(context, mask);
        let Some(constant) = mask.as_constant() else { return self.typed_value(body, mask) };
        match (context.constant_kind(constant), context.fixed_vector(ty)) {
            (ConstantKind::Undef, _) => self.typed_constant(context.poison(ty)),
            (
                ConstantKind::Aggregate(_) | ConstantKind::Splat(_),
                Some((element, length @ ..=LONGEST_LISTED_SPLAT)),
            ) => {
                let members = (0..length).filter_map(|index| context.constant_member(constant, index.into()));
                let or_poison =
                    |member| if context.is_undef_or_poison(member) { context.poison(element) } else { member };
                self.ty(ty);
                self.constant_list(" <", members.map(or_poison), ">");
            }
            _ => self.typed_constant(constant),
        }
    }

    fn terminator(&mut self, body: &Body, inst: Inst) {
        let op: Op = body[inst].op;
        match (op, body.operands(inst), body.targets(inst)) {
            (Op::Ret, [], _) => self.put(" void"),
            (Op::Switch, &[value, ..], &[default, ..]) => {
                self.plain_terminator(body, &[value], &[default]);
                self.put(" [");
                for (case, target) in body.pairs(inst).skip(1) {
                    self.put("\n   ");
                    self.plain_terminator(body, &[case], &[target]);
                }
                self.put("\n  ]");
            }
            (Op::IndirectBr, operands, targets) => {
                self.plain_terminator(body, operands, &[]);
                self.put(", ");
                self.target_list(targets);
            }
            (Op::Invoke(signature), _, &[normal, unwind]) => {
                self.call_with_target(body, inst, signature, normal);
                self.unwind_target(Some(unwind));
            }
            (Op::CallBr(signature), _, &[default, ref indirect @ ..]) => {
                self.call_with_target(body, inst, signature, default);
                self.put(" ");
                self.target_list(indirect);
            }
            (Op::CatchSwitch(unwinds), &[parent], mut handlers) => {
                let unwind: Option<&Block> = if unwinds { handlers.split_off_last() } else { None };
                self.pad_operand(" within ", parent);
                self.put(" ");
                self.target_list(handlers);
                self.unwind_target(unwind.copied());
            }
            (Op::CatchRet, &[pad], &[target]) => {
                self.pad_operand(" from ", pad);
                self.put(" to ");
                self.target(target);
            }
            (Op::CleanupRet, &[pad], targets) => {
                self.pad_operand(" from ", pad);
                self.unwind_target(targets.first().copied());
            }
            (_, operands, targets) => self.plain_terminator(body, operands, targets),
        }
    }

    fn plain_terminator(&mut self, body: &Body, operands: &[Value], targets: &[Block]) {
        self.put_if(operands.len() + targets.len() > 0, " ");
        self.typed_values(body, operands);
        self.put_if(!operands.is_empty() && !targets.is_empty(), ", ");
        self.list(targets.iter().copied(), Self::target);
    }

    fn call_with_target(&mut self, body: &Body, inst: Inst, signature: Signature, target: Block) {
        self.call(body, inst, signature);
        self.put(CONTINUATION);
        self.put("to ");
        self.target(target);
    }

    fn unwind_target(&mut self, target: Option<Block>) {
        self.put(" unwind ");
        match target {
            Some(block) => self.target(block),
            None => self.put("to caller"),
        }
    }

    fn pad_operand(&mut self, keyword: &str, pad: Value) {
        self.put(keyword);
        self.value(pad);
    }

    fn pad(&mut self, body: &Body, inst: Inst) {
        if let Op::LandingPad(is_cleanup) = body[inst].op {
            self.put(" ");
            self.ty(body[inst].ty);
            self.put_if(is_cleanup, CONTINUATION);
            self.put_if(is_cleanup, "cleanup");
            for &clause in body.operands(inst) {
                self.put(CONTINUATION);
                self.put(if body.value_type(self.context, clause).is_array() { "filter " } else { "catch " });
                self.typed_value(body, clause);
            }
        } else if let Some((&parent, arguments)) = body.operands(inst).split_first() {
            self.pad_operand(" within ", parent);
            self.put(" [");
            self.typed_values(body, arguments);
            self.put("]");
        }
    }

    fn call(&mut self, body: &Body, inst: Inst, signature: Signature) {
        let signature: &SignatureData = self.context.signature_data(signature);
        let parts: FunctionType<'_> = self.context.function_parts(signature.ty);
        let Some((&callee, operands)) = body.operands(inst).split_last() else { return };
        let (arguments, bundled) = operands.split_at(operands.len().saturating_sub(signature.bundle_operand_count()));
        self.convention(signature.convention);
        self.attributes(signature.result_attrs);
        self.code_address_space(body.value_type(self.context, callee).address_space().unwrap_or(0));
        self.put(" ");
        self.ty(if parts.variadic { signature.ty } else { parts.result });
        self.put(" ");
        self.value(callee);
        self.put("(");
        self.list(arguments.iter().enumerate(), |writer, (index, &argument)| {
            let ty: Type = body.value_type(writer.context, argument);
            writer.put_if(parts.params.get(index) == Some(&Type::METADATA) && ty != Type::METADATA, "metadata ");
            writer.ty(ty);
            writer.attributes(signature.param(index));
            writer.put(" ");
            writer.value(argument);
        });
        // The caller of a variadic `musttail` call is variadic too, and passes on its own extra arguments.
        let forwards: bool = parts.variadic && matches!(body[inst].op, Op::Call(_, TailKind::MustTail));
        self.put_if(forwards && !arguments.is_empty(), ", ");
        self.put_if(forwards, "...");
        self.put(")");
        self.group_reference(signature.function_attrs);
        self.bundles(body, signature, bundled);
    }

    fn bundles(&mut self, body: &Body, signature: &SignatureData, mut operands: &[Value]) {
        self.put_if(!signature.bundles.is_empty(), " [ ");
        self.list(&signature.bundles, |writer, bundle| {
            writer.quoted(bundle.tag);
            writer.put("(");
            writer.typed_values(body, operands.split_off(..bundle.operand_count as usize).unwrap_or_default());
            writer.put(")");
        });
        self.put_if(!signature.bundles.is_empty(), " ]");
    }

    fn alloca(&mut self, body: &Body, inst: Inst, allocated: Type, allocation: Allocation) {
        self.put_if(allocation.inalloca, " inalloca");
        self.put_if(allocation.swifterror, " swifterror");
        self.put(" ");
        self.ty(allocated);
        let one: Value = self.context.int(Type::I32, 1).into();
        for &count in body.operands(inst).iter().filter(|&&count| count != one) {
            self.put(", ");
            self.typed_value(body, count);
        }
        self.alignment(allocation.align);
        if let Some(address_space @ 1..) = body[inst].ty.address_space() {
            self.enclosed(", addrspace(", address_space, ")");
        }
    }

    fn load_or_store(&mut self, body: &Body, inst: Inst, access: Access) {
        self.put_if(access.ordering != Ordering::NotAtomic, " atomic");
        self.put_if(access.volatile, " volatile");
        self.put(" ");
        if let Op::Load(_) = body[inst].op {
            self.ty(body[inst].ty);
            self.put(", ");
        }
        self.typed_values(body, body.operands(inst));
        if access.ordering != Ordering::NotAtomic {
            self.ordering(access.ordering, access.scope);
        }
        self.alignment(access.align);
    }

    fn atomic(&mut self, body: &Body, inst: Inst) {
        let op: Op = body[inst].op;
        if let Op::Fence(ordering, scope) = op {
            self.ordering(ordering, scope);
        }
        let Some(access) = op.access() else { return };
        self.put_if(matches!(op, Op::CmpXchg(exchange) if exchange.weak), " weak");
        self.put_if(access.volatile, " volatile");
        self.put(" ");
        if let Op::AtomicRmw(operation, _) = op {
            self.keyword(operation.spelling());
        }
        self.typed_values(body, body.operands(inst));
        self.ordering(access.ordering, access.scope);
        if let Op::CmpXchg(exchange) = op {
            self.ordering(exchange.failure, SyncScope::SYSTEM);
        }
        self.alignment(access.align);
    }

    fn ordering(&mut self, ordering: Ordering, scope: SyncScope) {
        self.labelled_string(" syncscope(", self.context.sync_scope_name(scope));
        self.put(if scope == SyncScope::SYSTEM { " " } else { ") " });
        self.put(ordering.spelling());
    }

    #[inline]
    fn alignment(&mut self, align: Align) {
        match align.bytes() {
            bytes @ ..10 => {
                self.put(", align ");
                self.out.push(b'0' + bytes as u8);
            }
            bytes => self.enclosed(", align ", bytes, ""),
        }
    }
}
