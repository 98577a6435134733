//! Debug records: `#dbg_value` and its kin. They sit beside the instructions, so no pass ever sees one in a block.

use smallvec::SmallVec;

use crate::{Md, Offset, Value};

keywords! {
    /// What a debug record says.
    pub enum RecordKind {
        Value = 0 "dbg_value",
        Declare = 1 "dbg_declare",
        Assign = 2 "dbg_assign",
        Label = 3 "dbg_label",
        DeclareValue = 4 "dbg_declare_value",
    }
}

/// An operand of a debug record that may mention local values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RecordOperand {
    /// `i32 %x`.
    Value(Value),
    /// `!DIArgList(i32 %x, i32 %y)`.
    List(SmallVec<[Value; 4]>),
    /// Any other metadata, such as `!{}`; [`Md::NULL`] in a `#dbg_label`.
    Metadata(Md),
}

impl RecordOperand {
    /// The values that it mentions.
    pub fn values(&self) -> &[Value] {
        match self {
            Self::Value(value) => std::slice::from_ref(value),
            Self::List(values) => values,
            Self::Metadata(_) => &[],
        }
    }

    fn values_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Value(value) => std::slice::from_mut(value),
            Self::List(values) => values,
            Self::Metadata(_) => &mut [],
        }
    }
}

/// The operands that only `#dbg_assign` has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assignment {
    pub id: Md,
    pub address: RecordOperand,
    pub address_expression: Md,
}

/// One debug record. It stands before the instruction that holds it.
#[derive(Clone, Debug)]
pub struct DebugRecord {
    pub kind: RecordKind,
    pub operand: RecordOperand,
    /// The variable, or the label of a `#dbg_label`.
    pub variable: Md,
    pub expression: Md,
    pub assignment: Option<Box<Assignment>>,
    pub location: Md,
    pub offset: Offset,
}

impl DebugRecord {
    /// Every value that the record mentions.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let address = self.assignment.iter().flat_map(|assignment| assignment.address.values());
        self.operand.values().iter().chain(address).copied()
    }

    /// Every value that the record mentions, for rewriting.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let address = self.assignment.iter_mut().flat_map(|assignment| assignment.address.values_mut());
        self.operand.values_mut().iter_mut().chain(address)
    }
}
