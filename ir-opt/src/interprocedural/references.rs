//! Which globals each global mentions, in its body or its initializer. Metadata does not count.

use ir_core::{Body, Constant, ConstantKind, Context, EntityRef, Global, HashSet, Module, Value, parallel};

#[derive(Clone, Copy)]
struct Reference {
    target: Global,
    /// It is the callee of a call that has its type.
    is_call: bool,
}

/// How often a global is mentioned.
#[derive(Clone, Copy, Default)]
pub(crate) struct UseCounts {
    pub calls: u32,
    /// Uses of its address. One global's uses through a shared constant count once.
    pub others: u32,
}

/// Every mention of a global by a global, in the order of the text.
pub(crate) struct References {
    lists: Vec<Vec<Reference>>,
}

impl References {
    pub fn new(module: &Module) -> Self {
        let mut references = Self::none(module);
        references.add(module, module.globals());
        references
    }

    /// As if no global mentioned any.
    pub fn none(module: &Module) -> Self {
        Self { lists: vec![Vec::new(); module.global_count()] }
    }

    /// Looks through some globals.
    pub fn add(&mut self, module: &Module, globals: &[Global]) {
        let weight = |&global: &Global| 1 + module.weight(global) / 2;
        let collect = |collector: &mut Collector, global: Global| collector.collect(module, global);
        for (global, list) in
            globals.iter().zip(parallel::map(globals.iter().copied(), weight, Collector::default, collect))
        {
            self.lists[global.index()] = list;
        }
    }

    /// Everything that `global` mentions, with repeats.
    pub fn targets(&self, global: Global) -> impl Iterator<Item = Global> + Clone {
        self.lists[global.index()].iter().map(|reference| reference.target)
    }

    /// The callee of each direct call in `function`.
    pub fn callees(&self, function: Global) -> impl Iterator<Item = Global> + Clone {
        self.lists[function.index()].iter().filter(|reference| reference.is_call).map(|reference| reference.target)
    }

    /// The uses of each global, by its index.
    pub fn use_counts(&self) -> Vec<UseCounts> {
        let mut counts: Vec<UseCounts> = vec![UseCounts::default(); self.lists.len()];
        for reference in self.lists.iter().flatten() {
            let UseCounts { calls, others } = &mut counts[reference.target.index()];
            *if reference.is_call { calls } else { others } += 1;
        }
        counts
    }
}

#[derive(Default)]
struct Collector {
    found: Vec<Reference>,
    finder: GlobalFinder,
}

impl Collector {
    fn collect(&mut self, module: &Module, global: Global) -> Vec<Reference> {
        self.found.clear();
        self.finder.forget();
        module[global].constants().for_each(|constant| self.visit(&module.context, constant));
        let body: &Body = &module.body(global);
        body.insts().filter(|&inst| body.has_operand(inst, Value::is_global_or_interned)).for_each(|inst| {
            let callee: Option<Global> = module.direct_callee(body, inst);
            let operands = body.operands(inst);
            for operand in &operands[..operands.len() - usize::from(callee.is_some())] {
                if let Some(constant) = operand.as_constant().filter(|_| operand.is_global_or_interned()) {
                    self.visit(&module.context, constant);
                }
            }
            self.found.extend(callee.map(|target| Reference { target, is_call: true }));
        });
        self.found.clone()
    }

    #[inline]
    fn visit(&mut self, context: &Context, constant: Constant) {
        self.finder.visit(context, constant, |target| self.found.push(Reference { target, is_call: false }));
    }
}

/// Finds the globals inside constants.
#[derive(Default)]
pub(super) struct GlobalFinder {
    pending: Vec<Constant>,
    /// Constants share their parts, so a walk without this could take exponential time.
    visited: HashSet<Constant>,
}

impl GlobalFinder {
    /// Makes the next visits look into every constant again.
    pub fn forget(&mut self) {
        self.visited = HashSet::default();
    }

    /// Calls `found` for each global in `root`, except within compound constants that it has seen before.
    #[inline]
    pub fn visit(&mut self, context: &Context, root: Constant, mut found: impl FnMut(Global)) {
        let mut next: Option<Constant> = Some(root);
        while let Some(constant) = next {
            match context.constant_kind(constant) {
                ConstantKind::Global(global)
                | ConstantKind::BlockAddress(global, _)
                | ConstantKind::DsoLocalEquivalent(global)
                | ConstantKind::NoCfi(global) => found(global),
                ConstantKind::Aggregate(_)
                | ConstantKind::Splat(_)
                | ConstantKind::Expr(_)
                | ConstantKind::PtrAuth(_)
                    if self.visited.insert(constant) =>
                {
                    self.pending.extend(context.constant_operands(constant).iter().rev());
                }
                _ => {}
            }
            next = self.pending.pop();
        }
    }
}
