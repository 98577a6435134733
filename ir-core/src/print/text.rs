//! The smallest pieces of text: numbers, names and strings, and a cache of text that is printed again and again.

const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

#[inline]
pub fn put_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// The lowest `digits` hexadecimal digits of `number`.
pub fn put_hex(out: &mut Vec<u8>, number: u64, digits: u32) {
    out.extend((0..digits).rev().map(|digit| HEX_DIGITS[(number >> (4 * digit)) as usize & 15]));
}

fn put_escape(out: &mut Vec<u8>, byte: u8) {
    out.push(b'\\');
    put_hex(out, byte.into(), 2);
}

/// Whether every byte passes `test`. Without an early exit, the loop is vectorized.
#[inline]
fn all_bytes(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(true, |all, &byte| all & test(byte))
}

/// `"bytes"`, with escapes.
pub fn put_quoted(out: &mut Vec<u8>, bytes: &[u8]) {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\');
    out.push(b'"');
    if all_bytes(bytes, is_plain) {
        out.extend_from_slice(bytes);
    } else {
        for &byte in bytes {
            match byte {
                _ if is_plain(byte) => out.push(byte),
                b'\\' => out.extend_from_slice(br"\\"),
                _ => put_escape(out, byte),
            }
        }
    }
    out.push(b'"');
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'-') | (byte == b'.') | (byte == b'_')
}

/// A name without its sigil, in quotes if it needs them.
pub fn put_name(out: &mut Vec<u8>, name: &[u8]) {
    if name.first().is_some_and(|first| !first.is_ascii_digit()) && all_bytes(name, is_name_byte) {
        out.extend_from_slice(name);
    } else {
        put_quoted(out, name);
    }
}

/// `!name`, which takes escapes without quotes.
pub fn put_metadata_name(out: &mut Vec<u8>, name: &[u8]) {
    out.push(b'!');
    for (position, &byte) in name.iter().enumerate() {
        if (is_name_byte(byte) || byte == b'$') && !(position == 0 && byte.is_ascii_digit()) {
            out.push(byte);
        } else {
            put_escape(out, byte);
        }
    }
}

/// Text up to this long is copied as one fixed block, which needs no call to `memcpy`.
const SHORT: usize = 16;

/// Pieces of text under dense keys.
#[derive(Default)]
pub struct TextCache {
    bytes: Vec<u8>,
    /// Each key's start and length. A length of zero means that there is no text yet.
    spans: Vec<(u32, u32)>,
}

impl TextCache {
    /// Forgets everything, and makes room for `keys` keys.
    pub fn reset(&mut self, keys: usize) {
        self.bytes.clear();
        self.spans.clear();
        self.spans.resize(keys, (0, 0));
    }

    /// Stores what `write` appends.
    #[inline]
    pub fn insert_with(&mut self, key: usize, write: impl FnOnce(&mut Vec<u8>)) {
        if self.spans.len() <= key {
            self.spans.resize(key + 1, (0, 0));
        }
        let start: usize = self.bytes.len();
        write(&mut self.bytes);
        if u32::try_from(self.bytes.len()).is_ok() {
            self.spans[key] = (start as u32, (self.bytes.len() - start) as u32);
        }
    }

    pub fn get(&self, key: usize) -> &[u8] {
        self.spans.get(key).map_or(&[], |&(start, length)| &self.bytes[start as usize..][..length as usize])
    }

    /// Appends the text of `key` to `out`, and returns false if there is none.
    #[inline]
    pub fn copy_to(&self, key: usize, out: &mut Vec<u8>) -> bool {
        let Some(&(start, length @ 1..)) = self.spans.get(key) else { return false };
        let (text, length) = (&self.bytes[start as usize..], length as usize);
        match text.first_chunk::<SHORT>() {
            Some(block) if length <= SHORT => {
                let end: usize = out.len() + length;
                out.extend_from_slice(block);
                out.truncate(end);
            }
            _ => out.extend_from_slice(&text[..length]),
        }
        true
    }
}
