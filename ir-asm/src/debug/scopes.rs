//! Which stretches of a function's code belong to which inlined call.

use ir_core::{Context, Field, HashMap, HashSet, Md, NodeKind};
use smallvec::{SmallVec, smallvec};

use super::Row;
use crate::object::{Label, Unit};

/// Calls that are inlined deeper count as part of their caller. Code that leaves and enters a call costs a range at
/// every level.
const MAX_INLINED_DEPTH: u32 = 256;

/// The `DISubprogram` around each scope that has been asked about.
#[derive(Default)]
pub struct Subprograms(HashMap<Md, Md>);

impl Subprograms {
    fn around(&mut self, context: &Context, scope: Md) -> Md {
        let mut path: SmallVec<[Md; 8]> = SmallVec::new();
        let mut current: Md = scope;
        while matches!(context.node_kind(current), Some(NodeKind::LexicalBlock | NodeKind::LexicalBlockFile)) {
            // The entry is made at once, so that even a cycle of scopes ends.
            if let Err(known) = self.0.try_insert(current, Md::NULL) {
                current = *known.entry.get();
                break;
            }
            path.push(current);
            current = context.field(current, Field::Scope);
        }
        self.0.extend(path.into_iter().map(|block| (block, current)));
        current
    }
}

/// The function itself, or one inlined call in it.
pub struct Instance {
    pub subprogram: Md,
    /// The `DILocation` of the call.
    pub call: Md,
    pub ranges: SmallVec<[(Label, Label); 1]>,
    pub children: Vec<usize>,
    parent: usize,
    depth: u32,
}

/// All that is said about one function.
pub struct Scopes {
    /// The function comes first.
    pub instances: Vec<Instance>,
    /// Each row covers at least one byte.
    pub rows: Vec<(Label, Row)>,
    /// The `DIFile`s that are mentioned, in order of first use.
    pub files: Vec<Md>,
    by_call: HashMap<(Md, Md), usize>,
}

impl Scopes {
    pub fn new(context: &Context, unit: &Unit, subprogram: Md, subprograms: &mut Subprograms) -> Self {
        let ranges = smallvec![(Label::ENTRY, Label::END)];
        let function = Instance { subprogram, call: Md::NULL, ranges, children: Vec::new(), parent: 0, depth: 0 };
        let rows: Vec<(Label, Row)> = vec![(Label::ENTRY, Row::of_entry(context, subprogram))];
        let mut scopes = Self { instances: vec![function], rows, files: Vec::new(), by_call: HashMap::default() };
        let ends = unit.locations.iter().skip(1).map(|&(label, _)| label).chain([Label::END]);
        let mut current: usize = 0;
        for (&(label, location), end) in unit.locations.iter().zip(ends) {
            if unit.offset_of(label) < unit.offset_of(end) {
                scopes.rows.push((label, Row::of_location(context, location)));
                let next: usize = scopes.instance_of(context, location, subprograms);
                scopes.switch(current, next, label);
                current = next;
            }
        }
        scopes.switch(current, 0, Label::END);
        scopes.list_files(context);
        scopes
    }

    fn instance_of(&mut self, context: &Context, location: Md, subprograms: &mut Subprograms) -> usize {
        let mut new: SmallVec<[(Md, Md); 8]> = SmallVec::new();
        let (mut inner, mut instance): (Md, usize) = (location, 0);
        while let call = context.field(inner, Field::InlinedAt)
            && !call.is_null()
        {
            let key: (Md, Md) = (subprograms.around(context, context.field(inner, Field::Scope)), call);
            // As above, the entry stops a cycle.
            if let Err(known) = self.by_call.try_insert(key, 0) {
                instance = *known.entry.get();
                break;
            }
            new.push(key);
            inner = call;
        }
        for (subprogram, call) in new.into_iter().rev() {
            let (parent, depth) = (instance, self.instances[instance].depth + 1);
            if depth > MAX_INLINED_DEPTH {
                self.by_call.insert((subprogram, call), parent);
                continue;
            }
            instance = self.instances.len();
            self.instances[parent].children.push(instance);
            self.instances.push(Instance {
                subprogram,
                call,
                ranges: SmallVec::new(),
                children: Vec::new(),
                parent,
                depth,
            });
            self.by_call.insert((subprogram, call), instance);
        }
        instance
    }

    /// Ends the ranges of the calls that the code leaves at `label`, and begins those of the calls that it enters.
    fn switch(&mut self, mut from: usize, mut to: usize, label: Label) {
        while from != to {
            if self.instances[from].depth >= self.instances[to].depth {
                let left: &mut Instance = &mut self.instances[from];
                left.ranges.last_mut().expect("the instance has been entered").1 = label;
                from = left.parent;
            } else {
                let entered: &mut Instance = &mut self.instances[to];
                entered.ranges.push((label, label));
                to = entered.parent;
            }
        }
    }

    fn list_files(&mut self, context: &Context) {
        let of_instances = self.instances.iter().flat_map(|instance| {
            let of_call: Option<Md> = (!instance.call.is_null()).then(|| Row::of_location(context, instance.call).file);
            of_call.into_iter().chain([context.field(instance.subprogram, Field::File)])
        });
        let mut seen: HashSet<Md> = HashSet::default();
        self.files =
            self.rows.iter().map(|(_, row)| row.file).chain(of_instances).filter(|&file| seen.insert(file)).collect();
    }
}
