//! Puts the operands of inline assembly into its text: `$0`, `${1:k}`, `$$`, and `$(AT&T$|Intel$)`.

use std::io::Write;

use iced_x86::Register;

use super::lexer::ADDRESS_MARK;
use super::{Fault, printable};
use crate::Syntax;
use crate::object::Referent;

/// What an operand of inline assembly has been given.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// Named in the size of the operand's type.
    Register(Register),
    Number(i64),
    /// An address that is known at link time, as an immediate.
    Address(Referent, i64),
    /// The memory that is so many bytes past where a register points.
    Memory(Register, i64),
    /// The memory at an address that can be reached from `rip`.
    NearMemory(Referent, i64),
    /// A place that a `callbr` may jump to.
    Target(Referent),
    /// An output in the flags, which the text can't name.
    Condition,
}

/// A text with its operands in place.
#[derive(Default)]
pub struct Expanded {
    pub text: Vec<u8>,
    /// What each marked number in the text stands for.
    pub addresses: Vec<Referent>,
}

/// `unique` is a number that no other piece of assembly in the module has.
pub fn expand(template: &[u8], syntax: Syntax, arguments: &[Argument], unique: u64) -> Result<Expanded, Fault> {
    let mut result = Expanded::default();
    // Inside `$(...$)`, the number of the alternative.
    let mut alternative: Option<usize> = None;
    let mut rest: &[u8] = template;
    while !rest.is_empty() {
        let is_wanted: bool = alternative.is_none_or(|number| number == usize::from(syntax == Syntax::Intel));
        let (length, piece): (usize, Piece<'_>) = next_piece(rest)?;
        match (piece, &mut alternative) {
            (Piece::Open, None) => alternative = Some(0),
            (Piece::Next, Some(number)) => *number += 1,
            (Piece::Close, Some(_)) => alternative = None,
            (Piece::Open, Some(_)) => return Err("alternatives for the dialects can't be nested".to_owned()),
            _ if !is_wanted => {}
            (Piece::Next, None) => result.text.push(b'|'),
            (Piece::Close, None) => result.text.push(b'}'),
            (Piece::Byte(byte), _) => result.text.push(byte),
            (Piece::Operand(b"", b"uid"), _) => result.put(format_args!("{unique}")),
            (Piece::Operand(b"", b"comment"), _) => result.text.push(b'#'),
            (Piece::Operand(b"", b"private"), _) => result.text.extend(b".L"),
            (Piece::Operand(number, modifier), _) => {
                let argument = printable(number).parse().ok().and_then(|index: usize| arguments.get(index));
                let written: Option<()> =
                    argument.and_then(|&argument| result.put_argument(argument, modifier, syntax));
                written.ok_or_else(|| format!("`{}` does not fit the operands", printable(&rest[..length])))?;
            }
        }
        rest = &rest[length..];
    }
    Ok(result)
}

enum Piece<'a> {
    Byte(u8),
    Open,
    Next,
    Close,
    /// The number and the modifier.
    Operand(&'a [u8], &'a [u8]),
}

fn next_piece(text: &[u8]) -> Result<(usize, Piece<'_>), Fault> {
    Ok(match text {
        [b'$', b'$', ..] => (2, Piece::Byte(b'$')),
        [b'$', b'(', ..] => (2, Piece::Open),
        [b'$', b'|', ..] => (2, Piece::Next),
        [b'$', b')', ..] => (2, Piece::Close),
        [b'$', b'{', rest @ ..] => {
            let inner: &[u8] = &rest[..rest.iter().position(|&byte| byte == b'}').ok_or("a `${` is not closed")?];
            let mut parts = inner.splitn(2, |&byte| byte == b':');
            (inner.len() + 3, Piece::Operand(parts.next().unwrap_or_default(), parts.next().unwrap_or_default()))
        }
        [b'$', rest @ ..] => {
            let digits: usize = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            (1 + digits, Piece::Operand(&rest[..digits], b""))
        }
        _ => (1, Piece::Byte(text[0])),
    })
}

impl Expanded {
    fn put(&mut self, text: std::fmt::Arguments<'_>) {
        self.text.write_fmt(text).expect("a vector has room");
    }

    /// Fails if the modifier has no meaning for the argument.
    fn put_argument(&mut self, argument: Argument, modifier: &[u8], syntax: Syntax) -> Option<()> {
        let is_att: bool = syntax == Syntax::Att;
        let name = |register: Register| format!("{}{register:?}", if is_att { "%" } else { "" }).to_ascii_lowercase();
        let is_size: bool = matches!(modifier, b"" | b"b" | b"h" | b"w" | b"k" | b"q");
        match (argument, modifier) {
            (Argument::Register(register), b"a") => {
                return self.put_argument(Argument::Memory(register, 0), b"", syntax);
            }
            (Argument::Register(register), b"A") => {
                self.put(format_args!("{}{}", if is_att { "*" } else { "" }, name(register)))
            }
            (Argument::Register(register), b"V") => {
                self.put(format_args!("{}", name(register).trim_start_matches('%')))
            }
            (Argument::Register(register), _) => self.put(format_args!("{}", name(resized(register, modifier)?))),

            (Argument::Number(number), b"n") => self.put(format_args!("{}", number.wrapping_neg())),
            (Argument::Number(number), b"c" | b"P" | b"p" | b"a") => self.put(format_args!("{number}")),
            (Argument::Number(number), _) if is_size => {
                self.put(format_args!("{}{number}", if is_att { "$" } else { "" }))
            }

            (Argument::Address(referent, addend), b"a") => {
                return self.put_argument(Argument::NearMemory(referent, addend), b"", syntax);
            }
            (Argument::Address(referent, addend), b"c" | b"P" | b"p" | b"l") => {
                self.put_address("", referent, addend, "")
            }
            (Argument::Address(referent, addend), _) if is_size => {
                self.put_address(if is_att { "$" } else { "offset " }, referent, addend, "")
            }
            (Argument::Target(referent), b"" | b"l" | b"c" | b"P") => self.put_address("", referent, 0, ""),
            (Argument::NearMemory(referent, addend), b"P" | b"p") => self.put_address("", referent, addend, ""),

            (Argument::Memory(base, offset), b"H") => {
                return self.put_argument(Argument::Memory(base, offset + 8), b"", syntax);
            }
            (Argument::NearMemory(referent, addend), b"H") => {
                return self.put_argument(Argument::NearMemory(referent, addend.wrapping_add(8)), b"", syntax);
            }
            (Argument::Memory(base, offset), _) if is_size || matches!(modifier, b"P" | b"a") => match offset {
                _ if !is_att => self.put(format_args!("[{}{offset:+}]", name(base))),
                0 => self.put(format_args!("({})", name(base))),
                _ => self.put(format_args!("{offset}({})", name(base))),
            },
            (Argument::NearMemory(referent, addend), _) if is_size || modifier == b"a" => {
                let (before, after) = if is_att { ("", "(%rip)") } else { ("[rip + ", "]") };
                self.put_address(before, referent, addend, after);
            }
            _ => return None,
        }
        Some(())
    }

    fn put_address(&mut self, before: &str, referent: Referent, addend: i64, after: &str) {
        let (mark, index) = (char::from(ADDRESS_MARK), self.addresses.len());
        self.addresses.push(referent);
        self.put(format_args!("{before}{mark}{index}{mark}"));
        if addend != 0 {
            self.put(format_args!("{addend:+}"));
        }
        self.put(format_args!("{after}"));
    }
}

/// The register of the size that a modifier names.
fn resized(register: Register, modifier: &[u8]) -> Option<Register> {
    let number = register.full_register().number() as u32;
    Some(match modifier {
        b"" | b"P" => register,
        b"b" if register.is_gpr() => sized_register(register, 1)?,
        b"w" if register.is_gpr() => sized_register(register, 2)?,
        b"k" if register.is_gpr() => sized_register(register, 4)?,
        b"q" if register.is_gpr() => sized_register(register, 8)?,
        b"h" if register.is_gpr() && number < 4 => Register::AH + number,
        b"x" if register.is_vector_register() => sized_register(register, 16)?,
        b"t" if register.is_vector_register() => sized_register(register, 32)?,
        b"g" if register.is_vector_register() => sized_register(register, 64)?,
        _ => return None,
    })
}

/// The low `bytes` of a general or vector register, if they have a name.
pub fn sized_register(register: Register, bytes: usize) -> Option<Register> {
    let number = register.full_register().number() as u32;
    let first: Register = match bytes {
        1 if number < 4 => Register::AL,
        1 => Register::AH,
        2 => Register::AX,
        4 => Register::EAX,
        8 => Register::RAX,
        16 => Register::XMM0,
        32 => Register::YMM0,
        64 => Register::ZMM0,
        _ => return None,
    };
    (first.is_gpr() == register.is_gpr()).then(|| first + number)
}
