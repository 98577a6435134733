//! Writes a tool's result to standard output, a device or a file.
//!
//! A regular file is written beside its place and then renamed, so it is either whole or as it was. The draft has no
//! name until it is whole, so a tool that is killed leaves nothing. A reader that closes its pipe has seen all that it
//! wants, which is no error.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, linkat};
use tempfile::TempPath;

use super::{Exit, Outcome, Report, fail_on_file};

/// Small chunks are gathered up to this size; larger ones go out as they are.
const BUFFER_BYTES: usize = 64 * 1024;
/// The kernel's own limit on a chain of symbolic links.
const MOST_LINKS: usize = 40;

/// What output is written to.
pub type Writer<'a> = BufWriter<&'a File>;

/// Writes the chunks, one after the other, to a file or (for `None`) to standard output.
pub fn write(path: Option<&Path>, chunks: &[impl AsRef<[u8]>]) -> Outcome {
    write_with(path, |out| write_chunks(out, chunks))
}

/// As [`write`], with what `produce` writes.
pub fn write_with(path: Option<&Path>, produce: impl Fn(&mut Writer<'_>) -> io::Result<()>) -> Outcome {
    finish(path, Destination::open(path).and_then(|destination| destination.write(produce)))
}

/// As [`write`], but a terminal as the destination is an error.
pub fn write_binary(path: Option<&Path>, chunks: &[impl AsRef<[u8]>]) -> Outcome {
    match Destination::open(path) {
        Ok(Destination::Stream(stream)) if stream.is_terminal() => {
            let report = Report::error("refusing to write binary data to a terminal");
            Err(report.note("name a file with `-o`, or pipe the output to another command").fail(Exit::Usage))
        }
        opened => finish(path, opened.and_then(|destination| destination.write(|out| write_chunks(out, chunks)))),
    }
}

/// Writes to standard error. A failure is ignored, as there is nowhere left to report it.
pub fn write_standard_error(bytes: impl AsRef<[u8]>) {
    io::stderr().write_all(bytes.as_ref()).ok();
}

/// Whether text on this stream should be coloured: on a terminal, unless `NO_COLOR` or `TERM=dumb` says otherwise.
pub fn wants_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// A colour of terminal text, with its ANSI code.
#[derive(Clone, Copy, Debug)]
pub enum Color {
    /// For failures and removed lines.
    Red = 31,
    /// For successes and added lines.
    Green = 32,
    /// For headings.
    Cyan = 36,
}

impl Color {
    /// The text in this colour, or as it is if colour is not wanted.
    pub fn paint_if(self, is_wanted: bool, text: &str) -> String {
        if is_wanted { format!("\x1B[{}m{text}\x1B[0m", self as u8) } else { text.to_owned() }
    }
}

fn finish(path: Option<&Path>, written: io::Result<()>) -> Outcome {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(fail_on_file("write", path.unwrap_or(Path::new("<stdout>")), &error))
        }
        _ => Ok(()),
    }
}

enum Destination {
    /// A pipe, a device, or a file that the shell has opened: written in place.
    Stream(File),
    /// A regular file, which may not exist yet. The path is no symbolic link.
    Replaced(PathBuf),
}

impl Destination {
    fn open(path: Option<&Path>) -> io::Result<Destination> {
        let Some(path) = path else {
            // `Stdout` itself would search every chunk for its last line ending.
            return Ok(Destination::Stream(io::stdout().as_fd().try_clone_to_owned()?.into()));
        };
        // Opening changes nothing, and fails for a folder or a file that is protected from writing.
        let existing: Option<File> = match OpenOptions::new().append(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Destination::Stream(file)),
            Ok(file) => Some(file),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        match (follow_links(path), existing) {
            (Some(target), _) => Ok(Destination::Replaced(target)),
            (None, Some(file)) => Ok(Destination::Stream(file)),
            (None, None) => Err(ErrorKind::NotFound.into()),
        }
    }

    fn write(self, produce: impl Fn(&mut Writer<'_>) -> io::Result<()>) -> io::Result<()> {
        match self {
            Destination::Stream(stream) => fill(&stream, produce),
            Destination::Replaced(path) => draft(&path, produce)?.persist(&path).map_err(|failure| failure.error),
        }
    }
}

/// Writes the whole of a file that is to replace `path`, beside it and with its permissions.
fn draft(path: &Path, produce: impl Fn(&mut Writer<'_>) -> io::Result<()>) -> io::Result<TempPath> {
    let complete = |file: &File| {
        fs::metadata(path).map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        fill(file, &produce)
    };
    let (folder, mut names) = (folder_of(path), tempfile::Builder::new());
    names.prefix(".ir-tools-");
    if let Ok(unnamed) = OpenOptions::new().write(true).custom_flags(libc::O_TMPFILE).open(folder) {
        complete(&unnamed)?;
        let descriptor = format!("/proc/self/fd/{}", unnamed.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        if let Ok(linked) = names.make_in(folder, link) {
            return Ok(linked.into_temp_path());
        }
    }
    // Some file systems, such as NFS, have no files without a name.
    let named = names.make_in(folder, |name: &Path| File::create_new(name))?;
    complete(named.as_file()).map(|()| named.into_temp_path())
}

/// Makes a write beyond `ulimit -f` fail as one to a full disk does, where it would end the process with a signal.
pub(super) fn survive_file_size_limit() {
    // The programs that we start would inherit `SIG_IGN`, but not a handler.
    extern "C" fn ignore(_signal: libc::c_int) {}
    #[expect(unsafe_code, reason = "the standard library can't handle signals")]
    // SAFETY: a handler that does nothing may run at any time.
    unsafe {
        libc::signal(libc::SIGXFSZ, ignore as *const () as libc::sighandler_t);
    }
}

/// The file at the end of a chain of symbolic links, or `None` if it leads to an open descriptor, as `/dev/stdout`
/// does.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path: PathBuf = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        let folder: PathBuf = fs::canonicalize(folder_of(&path)).ok().filter(|folder| !folder.starts_with("/proc"))?;
        path = folder.join(target);
    }
    Some(path)
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn fill(file: &File, produce: impl Fn(&mut Writer<'_>) -> io::Result<()>) -> io::Result<()> {
    let mut writer: Writer<'_> = BufWriter::with_capacity(BUFFER_BYTES, file);
    produce(&mut writer)?;
    writer.flush()
}

fn write_chunks(out: &mut Writer<'_>, chunks: &[impl AsRef<[u8]>]) -> io::Result<()> {
    chunks.iter().try_for_each(|chunk| out.write_all(chunk.as_ref()))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_permissions_and_the_link_to_it() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "the old content").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("file", &link).unwrap();

        assert_eq!(write(Some(&link), &["new ", "content"]), Ok(()));

        assert_eq!(fs::read_to_string(&file).unwrap(), "new content");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_dangling_link_gets_its_target() {
        let folder = tempfile::tempdir().unwrap();
        symlink("file", folder.path().join("link")).unwrap();
        assert_eq!(write(Some(&folder.path().join("link")), &["text"]), Ok(()));
        assert_eq!(fs::read_to_string(folder.path().join("file")).unwrap(), "text");
    }
}
