//! What the text of a name, a string or a decimal number stands for.

use std::borrow::Cow;
use std::fmt;

/// What follows a sigil, or comes before a label's colon.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl<'a> Name<'a> {
    /// Decodes a name that has lost its sigil or colon, or says what is wrong with it.
    #[inline]
    pub fn decode(text: &'a [u8]) -> Result<Self, &'static str> {
        match text {
            [b'"', inside @ .., b'"'] => Self::decode_quoted(inside),
            _ if text.iter().all(u8::is_ascii_digit) => {
                let number: Option<u32> = decimal(text).and_then(|number| number.try_into().ok());
                number.map(Self::Number).ok_or("the number in a name must fit in 32 bits")
            }
            _ => Ok(Self::Text(Cow::Borrowed(text))),
        }
    }

    fn decode_quoted(inside: &'a [u8]) -> Result<Self, &'static str> {
        let bytes: Cow<'a, [u8]> = unescape(inside);
        if bytes.contains(&0) { Err("a name can't contain a zero byte") } else { Ok(Self::Text(bytes)) }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(bytes) => String::from_utf8_lossy(bytes).fmt(formatter),
        }
    }
}

/// The value of one or more decimal digits, unless there is something else among them or it is too large.
#[inline]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0, |value: u64, byte| {
        let digit: u8 = Some(byte.wrapping_sub(b'0')).filter(|&digit| digit < 10)?;
        value.checked_mul(10)?.checked_add(digit.into())
    })
}

/// Replaces `\\` and `\0A`. As in LLVM, any other backslash stands for itself.
pub fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let mut bytes: Vec<u8> = Vec::with_capacity(text.len());
    let nibble = |digit: u8| (digit & 0xf) + 9 * (digit >> 6);
    loop {
        let (byte, rest): (u8, &[u8]) = match text {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (nibble(*high) << 4 | nibble(*low), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
        text = rest;
    }
}
