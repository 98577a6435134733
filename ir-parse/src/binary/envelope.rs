//! The header that every version of the format shares: magic number, version, length and checksum.

use std::cmp::Ordering;

use ir_core::Diagnostic;

/// The version that is written, and the newest that is read.
pub const VERSION: u32 = 1;

/// No text begins with these bytes.
const SIGNATURE: &[u8; 4] = b"\x89IRB";
/// Changed by anything that takes the file for text.
const LINE_ENDS: &[u8; 4] = b"\r\n\x1a\n";

/// Whether `bytes` are the binary form, or what is left of it.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE) || (!bytes.is_empty() && SIGNATURE.starts_with(bytes))
}

/// The header for a payload that is these chunks joined.
pub fn header(payload: &[Vec<u8>]) -> Vec<u8> {
    let mut checksum = crc32fast::Hasher::new();
    payload.iter().for_each(|chunk| checksum.update(chunk));
    let length: u64 = payload.iter().map(|chunk| chunk.len() as u64).sum();
    [SIGNATURE, LINE_ENDS, &VERSION.to_le_bytes(), &length.to_le_bytes()[..], &checksum.finalize().to_le_bytes()]
        .concat()
}

/// The payload of a file whose header is right.
pub fn payload(mut bytes: &[u8]) -> Result<&[u8], Diagnostic> {
    if take(&mut bytes)? != *SIGNATURE {
        return Err(Diagnostic::error("this is not a binary module"));
    }
    if take(&mut bytes)? != *LINE_ENDS {
        let note = "its line ends have been converted, as if it were text";
        return Err(Diagnostic::error("the binary module is damaged").with_note(note));
    }
    match u32::from_le_bytes(take(&mut bytes)?) {
        1..=VERSION => {}
        0 => return Err(Diagnostic::error("the binary module is damaged: its format version is 0")),
        newer => {
            let message =
                format!("the binary module has format version {newer}, but this tool reads only up to {VERSION}");
            return Err(Diagnostic::unsupported(message).with_note("turn it into text with the ir-parse that wrote it"));
        }
    }
    let (length, checksum) = (u64::from_le_bytes(take(&mut bytes)?), u32::from_le_bytes(take(&mut bytes)?));
    let found = bytes.len() as u64;
    let problem: String = match found.cmp(&length) {
        Ordering::Less => format!("is truncated: its last {} bytes are missing", length - found),
        Ordering::Greater => format!("is followed by {} more bytes; a file can hold only one module", found - length),
        Ordering::Equal if crc32fast::hash(bytes) != checksum => "is damaged: its checksum does not match".into(),
        Ordering::Equal => return Ok(bytes),
    };
    Err(Diagnostic::error(format!("the binary module {problem}")))
}

fn take<const LENGTH: usize>(bytes: &mut &[u8]) -> Result<[u8; LENGTH], Diagnostic> {
    let truncated = || Diagnostic::error("the binary module is truncated: it ends within its header");
    let (&first, rest) = bytes.split_first_chunk().ok_or_else(truncated)?;
    *bytes = rest;
    Ok(first)
}
