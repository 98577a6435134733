//! String and numeric variables: what reading the check file learns of each, and its value while matching.

use foldhash::HashMap;
use num_bigint::BigInt;

use super::syntax::number::Format;

/// A variable's place in [`Variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct VariableId(usize);

/// What is known of one name.
#[derive(Default)]
pub(super) struct Variable<'a> {
    pub name: &'a [u8],
    /// Whether some pattern defines it as a string.
    pub is_string: bool,
    /// Its format, once some pattern mentions it as a number.
    pub format: Option<Format>,
    /// The check file's line that first defines it as a number.
    pub first_line: Option<usize>,
    pub value: Option<Value>,
}

/// The value of a variable.
pub(super) enum Value {
    String(Vec<u8>),
    Number(BigInt),
}

/// Every variable that the check file and the command line mention.
#[derive(Default)]
pub(super) struct Variables<'a> {
    ids: HashMap<&'a [u8], VariableId>,
    all: Vec<Variable<'a>>,
    /// Those that have a value and no leading `$`, so that ending a scope need not visit the rest.
    locals: Vec<VariableId>,
}

impl<'a> Variables<'a> {
    /// The variable of this name, which is made if it is new.
    pub fn named(&mut self, name: &'a [u8]) -> VariableId {
        *self.ids.entry(name).or_insert_with(|| {
            self.all.push(Variable { name, ..Variable::default() });
            VariableId(self.all.len() - 1)
        })
    }

    pub fn get(&self, id: VariableId) -> &Variable<'a> {
        &self.all[id.0]
    }

    pub fn get_mut(&mut self, id: VariableId) -> &mut Variable<'a> {
        &mut self.all[id.0]
    }

    pub fn assign(&mut self, id: VariableId, value: Value) {
        let variable: &mut Variable = &mut self.all[id.0];
        if variable.value.replace(value).is_none() && !variable.name.starts_with(b"$") {
            self.locals.push(id);
        }
    }

    /// Takes the value from every variable without a leading `$`.
    pub fn end_scope(&mut self) {
        for id in self.locals.drain(..) {
            self.all[id.0].value = None;
        }
    }

    /// The message for a use of a variable that has no value.
    pub fn undefined(&self, id: VariableId) -> String {
        format!("undefined variable: {}", String::from_utf8_lossy(self.get(id).name))
    }
}
