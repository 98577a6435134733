//! Reads a file or standard input into memory, and finds lines and columns in it.
//!
//! The bytes are copied, not mapped: a mapped file that shrinks kills the process, and the output may be the input.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;

use ir_core::parallel;

use super::{Exit, Outcome, Report, fail, fail_on_file};

/// Source offsets have 32 bits.
const MOST_BYTES: u64 = u32::MAX as u64 - 1;
/// Threads read a larger file in parts of this size, which is that of a huge page.
const PART_BYTES: usize = 2 << 20;
const CHANGED: &str = "it changed while it was read";
const STANDARD_INPUT_NAME: &str = "<stdin>";
/// How LLVM bitcode begins, bare and in its wrapper.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The whole of one input, with the name that messages give it.
#[derive(Debug)]
pub struct Input {
    name: String,
    bytes: Vec<u8>,
    /// Built for the first message that needs it.
    line_starts: OnceLock<Vec<usize>>,
}

impl Input {
    /// Reads a module's bytes, in either of our forms. `None` and `-` mean standard input.
    pub fn read_ir(path: Option<&Path>) -> Outcome<Input> {
        let input = Input::read(path)?;
        if input.bytes.is_empty() && named_file(path).is_none() {
            let note = "if this is a pipeline, the command before has probably failed";
            return Err(Report::error("standard input is empty").note(note).fail(Exit::Invalid));
        }
        if BITCODE_MAGIC.iter().any(|magic| input.bytes.starts_with(magic)) {
            let message = "this is LLVM bitcode, which ir-tools does not read: turn it into text with llvm-dis";
            let note = "clang writes text when given `-S -emit-llvm`, and opt when given `-S`";
            return Err(Report::error(message).in_file(&input).note(note).fail(Exit::Unsupported));
        }
        Ok(input)
    }

    /// Reads any bytes. `None` and `-` mean standard input.
    pub fn read(path: Option<&Path>) -> Outcome<Input> {
        let (name, file): (&Path, io::Result<File>) = match named_file(path) {
            Some(path) => (path, File::open(path)),
            None => (Path::new(STANDARD_INPUT_NAME), io::stdin().as_fd().try_clone_to_owned().map(File::from)),
        };
        match file.and_then(|file| read_within_limit(&file, file.metadata()?.len())) {
            Ok(Some(bytes)) => Ok(Input::new(name.to_string_lossy(), bytes)),
            Ok(None) => Err(fail(Exit::Unsupported, format!("'{}' is over the limit of 4 GiB", name.display()))),
            Err(error) => Err(fail_on_file("read", name, &error)),
        }
    }

    /// An input that is in memory already.
    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Input {
        Input { name: name.into(), bytes, line_starts: OnceLock::new() }
    }

    /// The path as the user gave it, or `<stdin>`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The content less a leading byte-order mark.
    pub fn text(&self) -> &[u8] {
        self.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.bytes)
    }

    /// The line that holds the byte at `offset`, counted from 1.
    pub fn line_number(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset).max(1)
    }

    /// The column of the byte at `offset`, in characters and counted from 1.
    pub fn column_number(&self, offset: usize) -> usize {
        let start: usize = self.line_range(self.line_number(offset)).start;
        let before: &[u8] = &self.bytes[start..offset.clamp(start, self.bytes.len())];
        String::from_utf8_lossy(before).chars().count() + 1
    }

    /// Where the line with this number lies, less its line ending.
    pub fn line_range(&self, number: usize) -> Range<usize> {
        let starts: &[usize] = self.line_starts();
        let start: usize = starts[number - 1];
        let end: usize = starts.get(number).map_or(self.bytes.len(), |next| next - 1);
        start..end - usize::from(self.bytes[start..end].ends_with(b"\r"))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let first: usize = self.bytes.len() - self.text().len();
            [first].into_iter().chain(memchr::memchr_iter(b'\n', &self.bytes).map(|end| end + 1)).collect()
        })
    }
}

fn named_file(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| *path != Path::new("-"))
}

/// Reads to the end of a file that had `length` bytes when it was opened, or gives `None` for more than
/// [`MOST_BYTES`]. A pipe has no length.
fn read_within_limit(file: &File, length: u64) -> io::Result<Option<Vec<u8>>> {
    if length > MOST_BYTES {
        return Ok(None);
    }
    let mut bytes: Vec<u8> =
        if length > PART_BYTES as u64 { read_in_parts(file, length)? } else { Vec::with_capacity(length as usize) };
    file.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    // The first part of a module is often a valid module, so nothing else would notice.
    if bytes.len() as u64 != length && file.metadata()?.len() != length {
        return Err(io::Error::other(CHANGED));
    }
    Ok((bytes.len() as u64 <= MOST_BYTES).then_some(bytes))
}

/// Reads a regular file up to `end` on all threads, and moves its position there.
fn read_in_parts(mut file: &File, end: u64) -> io::Result<Vec<u8>> {
    let start: u64 = file.stream_position()?;
    let mut bytes: Vec<u8> =
        bytemuck::try_zeroed_vec(end.saturating_sub(start) as usize).map_err(|()| io::ErrorKind::OutOfMemory)?;
    let parts = bytes.chunks_mut(PART_BYTES).zip((start..).step_by(PART_BYTES));
    let read = |(): &mut (), (part, offset): (&mut [u8], u64)| file.read_exact_at(part, offset);
    let explain =
        |error: io::Error| if error.kind() == io::ErrorKind::UnexpectedEof { io::Error::other(CHANGED) } else { error };
    parallel::map(parts, |_| PART_BYTES, || (), read).into_iter().collect::<io::Result<()>>().map_err(explain)?;
    file.seek(SeekFrom::Current(bytes.len() as i64)).map(|_| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_or_grows_after_it_is_opened_is_an_error() {
        for (length, new_length) in [(100, 10), (100, 200), (5 << 20, 3 << 20), (5 << 20, 6 << 20)] {
            let file = tempfile::tempfile().unwrap();
            file.set_len(new_length).unwrap();
            assert_eq!(read_within_limit(&file, length).unwrap_err().to_string(), "it changed while it was read");
        }
    }
}
