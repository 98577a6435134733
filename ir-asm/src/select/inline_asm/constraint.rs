//! The constraints of inline assembly: which places each operand may have, and what the text clobbers.

use iced_x86::Register;

use crate::inline_asm::{condition_named, register_named};
use crate::mir::x86::Condition;
use crate::mir::{Bank, Reg, RegSet};

/// Every integer register but the stack pointer and the frame pointer.
pub(super) const GENERAL: RegSet = RegSet::from_mask(Bank::Int, 0b1111_1111_1100_1111);
const LEGACY: RegSet = RegSet::from_mask(Bank::Int, 0b1100_1111);
/// Those that have a high byte.
const FIRST_FOUR: RegSet = RegSet::from_mask(Bank::Int, 0b1111);
const VECTOR: RegSet = RegSet::from_mask(Bank::Xmm, u16::MAX);

/// What an operand is to the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Output,
    Input,
    /// A target of `callbr`.
    Label,
}

/// One operand's constraint.
#[derive(Clone, Copy, Debug)]
pub(super) struct Constraint<'a> {
    pub text: &'a [u8],
    pub direction: Direction,
    /// The call's argument is a pointer to the operand.
    pub is_indirect: bool,
    /// An output that is written before the inputs have been read.
    pub is_early: bool,
    pub registers: RegSet,
    /// A register that the allocator does not know: a mask, or one past the first sixteen vector registers.
    pub untracked: Option<Register>,
    /// Any of the mask registers from `k1` on will do.
    pub allows_mask: bool,
    /// For the x87 stack, the depth if it is fixed.
    pub stack: Option<Option<u32>>,
    pub allows_memory: bool,
    /// The value is an address, which the text writes as a memory operand.
    pub is_address: bool,
    /// The letters that ask for an immediate.
    immediates: [u8; 4],
    /// The output whose place this input shares.
    pub tie: Option<usize>,
    pub condition: Option<Condition>,
}

/// All the constraints of one call.
#[derive(Debug, Default)]
pub(super) struct Constraints<'a> {
    pub operands: Vec<Constraint<'a>>,
    pub clobbers: RegSet,
    /// A bit for each depth of the x87 stack that the text pops.
    pub popped: u8,
    /// A bit for each mask register that the text changes.
    pub clobbered_masks: u8,
}

impl<'a> Constraints<'a> {
    /// How many sets of alternatives there are to choose from.
    pub fn alternative_count(text: &[u8]) -> usize {
        let counts = text.split(|&byte| byte == b',').map(|constraint| constraint.split(|&byte| byte == b'|').count());
        counts.max().unwrap_or(1)
    }

    /// Takes this alternative of each constraint that has several.
    pub fn parse(text: &'a [u8], alternative: usize) -> Self {
        let mut all = Self::default();
        for constraint in text.split(|&byte| byte == b',').filter(|constraint| !constraint.is_empty()) {
            match constraint {
                // Other names are of state that we keep nothing in, such as the flags.
                [b'~', b'{', name @ .., b'}'] => match register_named(name) {
                    Some(register) if register.is_st() => all.popped |= 1 << register.number(),
                    Some(register) if register.is_k() => all.clobbered_masks |= 1 << register.number(),
                    Some(register) => all.clobbers |= physical(register).map_or(RegSet::EMPTY, RegSet::from),
                    None => {}
                },
                [b'~', ..] => {}
                _ => all.operands.push(Constraint::parse(constraint, alternative)),
            }
        }
        all
    }
}

impl<'a> Constraint<'a> {
    fn parse(text: &'a [u8], alternative: usize) -> Self {
        let (marks, codes) = text.split_at(text.iter().take_while(|byte| b"=!*&%".contains(byte)).count());
        let mut constraint = Self {
            text,
            direction: match marks.first() {
                Some(b'=') => Direction::Output,
                Some(b'!') => Direction::Label,
                _ => Direction::Input,
            },
            is_indirect: marks.contains(&b'*'),
            is_early: marks.contains(&b'&'),
            registers: RegSet::EMPTY,
            untracked: None,
            allows_mask: false,
            stack: None,
            allows_memory: false,
            is_address: false,
            immediates: [0; 4],
            tie: None,
            condition: None,
        };
        let mut rest: &[u8] = codes.split(|&byte| byte == b'|').take(alternative + 1).last().unwrap_or_default();
        while !rest.is_empty() {
            let length: usize = match rest {
                [b'{', ..] => rest.iter().position(|&byte| byte == b'}').map_or(rest.len(), |end| end + 1),
                [b'^', ..] => rest.len().min(3),
                _ => rest.iter().take_while(|byte| byte.is_ascii_digit()).count().max(1),
            };
            constraint.allow(&rest[..length]);
            rest = &rest[length..];
        }
        constraint
    }

    /// Adds what one code allows. One that we don't know allows nothing.
    fn allow(&mut self, code: &[u8]) {
        match *code {
            [b'{', b'@', b'c', b'c', ref name @ .., b'}'] => {
                self.condition = condition_named(name).and_then(Condition::of_jump)
            }
            [b'{', ref name @ .., b'}'] => match register_named(name) {
                Some(register) if register.is_st() => self.stack = Some(Some(register.number() as u32)),
                Some(Register::AH | Register::BH | Register::CH | Register::DH) | None => {}
                Some(register) => match physical(register) {
                    Some(reg) => self.registers |= reg.into(),
                    None => self.untracked = Some(register),
                },
            },
            [b'0'..=b'9', ..] => self.tie = String::from_utf8_lossy(code).parse().ok(),
            [b'r' | b'q' | b'l'] => self.registers |= GENERAL,
            [b'R'] => self.registers |= LEGACY,
            [b'Q'] => self.registers |= FIRST_FOUR,
            [b'x' | b'v'] | [b'^', b'Y', b'i' | b't' | b'2'] => self.registers |= VECTOR,
            [b'^', b'Y', b'z'] => self.registers |= Reg::physical(Bank::Xmm, 0).into(),
            [b'k'] | [b'^', b'Y', b'k'] => self.allows_mask = true,
            [b'A'] => self.registers |= Reg::RAX.into(),
            [letter] if let Some(number) = b"acdb..SD".iter().position(|&known| known == letter && known != b'.') => {
                self.registers |= Reg::physical(Bank::Int, number as u32).into();
            }
            [b't'] => self.stack = Some(Some(0)),
            [b'u'] => self.stack = Some(Some(1)),
            [b'f'] => self.stack = Some(None),
            [b'm' | b'o' | b'V'] => self.allows_memory = true,
            [b'p'] => self.is_address = true,
            [b'g'] => b"imr".iter().for_each(|&letter| self.allow(&[letter])),
            [b'X'] => b"imrx".iter().for_each(|&letter| self.allow(&[letter])),
            [b'^', b'W', b's'] => self.allow(b"s"),
            [letter @ (b'i' | b'n' | b's' | b'e' | b'Z' | b'I'..=b'O')] => {
                self.immediates.rotate_right(1);
                self.immediates[0] = letter;
            }
            _ => {}
        }
    }

    /// The immediate for a constant that has these two readings, if the constraint takes it.
    pub fn immediate(&self, signed: i64, unsigned: u64) -> Option<i64> {
        let at_most = |limit: u64| (unsigned <= limit).then_some(unsigned as i64);
        self.immediates.iter().find_map(|letter| match letter {
            b'i' | b'n' => Some(signed),
            b'e' => i32::try_from(signed).is_ok().then_some(signed),
            b'K' => i8::try_from(signed).is_ok().then_some(signed),
            b'L' => matches!(unsigned, 0xff | 0xffff | 0xffff_ffff).then_some(unsigned as i64),
            b'M' => at_most(3),
            b'I' => at_most(31),
            b'J' => at_most(63),
            b'O' => at_most(127),
            b'N' => at_most(255),
            b'Z' => at_most(u32::MAX.into()),
            _ => None,
        })
    }

    /// Whether the address of a symbol may be an immediate.
    pub fn allows_symbol(&self) -> bool {
        self.immediates.iter().any(|letter| matches!(letter, b'i' | b's'))
    }
}

/// The register that this one is a part of, if values are ever kept in it.
fn physical(register: Register) -> Option<Reg> {
    let number = register.full_register().number() as u32;
    let bank: Option<Bank> =
        if register.is_gpr() { Some(Bank::Int) } else { register.is_vector_register().then_some(Bank::Xmm) };
    bank.filter(|_| number < 16).map(|bank| Reg::physical(bank, number))
}
