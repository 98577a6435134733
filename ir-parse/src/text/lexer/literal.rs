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
    #[inline(always)]
    pub fn decode(text: &'a [u8]) -> Result<Self, &'static str> {
        match text {
            [b'"', inside @ .., b'"'] => decode_quoted(inside).map(Self::Text),
            [b'0'..=b'9', ..] => match decimal(text).map(u32::try_from) {
                Some(Ok(number)) => Ok(Self::Number(number)),
                _ if text.iter().all(u8::is_ascii_digit) => Err("the number in a name must fit in 32 bits"),
                _ => Ok(Self::Text(Cow::Borrowed(text))),
            },
            _ => Ok(Self::Text(Cow::Borrowed(text))),
        }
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

fn decode_quoted(inside: &[u8]) -> Result<Cow<'_, [u8]>, &'static str> {
    if memchr::memchr2(b'\\', 0, inside).is_none() {
        return Ok(Cow::Borrowed(inside));
    }
    Some(unescape(inside)).filter(|bytes| !bytes.contains(&0)).ok_or("a name can't contain a zero byte")
}

/// The value of one or more decimal digits, unless there is something else among them or it is too large.
#[inline(always)]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    /// So many digits can't overflow.
    const FEW: usize = 19;
    if !(1..=FEW).contains(&digits.len()) {
        return str::from_utf8(digits).ok().filter(|text| !text.starts_with('+'))?.parse().ok();
    }
    digits.iter().try_fold(0, |value: u64, byte| {
        let digit: u8 = byte.wrapping_sub(b'0');
        (digit < 10).then(|| value * 10 + u64::from(digit))
    })
}

/// Whether `text` is `word`. Most other words differ at one end, which is quicker to see than to call `memcmp`.
#[inline(always)]
pub fn spells(text: &[u8], word: &str) -> bool {
    let word: &[u8] = word.as_bytes();
    text.len() == word.len() && text.first() == word.first() && text.last() == word.last() && text.iter().eq(word)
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
