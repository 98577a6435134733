//! The conditions of `icmp` and `fcmp`.

keywords! {
    /// The condition of an `icmp`.
    pub enum IntPredicate {
        Eq = 0 "eq",
        Ne = 1 "ne",
        Ugt = 2 "ugt",
        Uge = 3 "uge",
        Ult = 4 "ult",
        Ule = 5 "ule",
        Sgt = 6 "sgt",
        Sge = 7 "sge",
        Slt = 8 "slt",
        Sle = 9 "sle",
    }
}

impl IntPredicate {
    /// The condition that holds exactly when this one does not.
    pub const fn inverse(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Ugt => Self::Ule,
            Self::Uge => Self::Ult,
            Self::Ult => Self::Uge,
            Self::Ule => Self::Ugt,
            Self::Sgt => Self::Sle,
            Self::Sge => Self::Slt,
            Self::Slt => Self::Sge,
            Self::Sle => Self::Sgt,
        }
    }

    /// The same condition with its operands exchanged.
    pub const fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Ugt => Self::Ult,
            Self::Uge => Self::Ule,
            Self::Ult => Self::Ugt,
            Self::Ule => Self::Uge,
            Self::Sgt => Self::Slt,
            Self::Sge => Self::Sle,
            Self::Slt => Self::Sgt,
            Self::Sle => Self::Sge,
        }
    }

    /// The same order, on unsigned numbers.
    pub const fn unsigned(self) -> Self {
        match self {
            Self::Sgt => Self::Ugt,
            Self::Sge => Self::Uge,
            Self::Slt => Self::Ult,
            Self::Sle => Self::Ule,
            _ => self,
        }
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    /// `eq` or `ne`.
    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }
}

keywords! {
    /// The condition of an `fcmp`. Its number is the set of outcomes that satisfy it: equal (1), greater (2), less (4)
    /// and unordered (8).
    pub enum FloatPredicate {
        False = 0 "false",
        Oeq = 1 "oeq",
        Ogt = 2 "ogt",
        Oge = 3 "oge",
        Olt = 4 "olt",
        Ole = 5 "ole",
        One = 6 "one",
        Ord = 7 "ord",
        Uno = 8 "uno",
        Ueq = 9 "ueq",
        Ugt = 10 "ugt",
        Uge = 11 "uge",
        Ult = 12 "ult",
        Ule = 13 "ule",
        Une = 14 "une",
        True = 15 "true",
    }
}

impl FloatPredicate {
    /// The condition that holds exactly when this one does not.
    pub const fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    /// The same condition with its operands exchanged.
    pub const fn swapped(self) -> Self {
        let outcomes = self as usize;
        Self::ALL[outcomes & 9 | (outcomes & 2) << 1 | (outcomes & 4) >> 1]
    }

    /// Whether the condition holds for operands that compare so; `None` is unordered.
    pub const fn holds_for(self, outcome: Option<std::cmp::Ordering>) -> bool {
        let bit: u32 = match outcome {
            Some(std::cmp::Ordering::Equal) => 1,
            Some(std::cmp::Ordering::Greater) => 2,
            Some(std::cmp::Ordering::Less) => 4,
            None => 8,
        };
        self as u32 & bit != 0
    }
}
