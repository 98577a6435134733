//! The folder that a run works in: a scratch folder for each test, and links that give the helpers their names.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::helpers;
use crate::tool::{Outcome, fail_on_file, output};

const LINKS_FOLDER: &str = "bin";

/// A fresh folder, which goes away when this is dropped unless it is kept.
pub struct Workspace {
    root: TempDir,
    /// Whether the user named the place, and so wants to see what all tests wrote.
    is_named: bool,
    /// The folder of this program and the tools installed with it.
    tools: PathBuf,
}

impl Workspace {
    /// Makes the folder in `parent`, or among the system's temporary files.
    pub fn create(parent: Option<&Path>) -> Outcome<Workspace> {
        let place: PathBuf = parent.map_or_else(std::env::temp_dir, Path::to_owned);
        Workspace::create_in(&place, parent).map_err(|error| fail_on_file("make a folder in", &place, &error))
    }

    fn create_in(place: &Path, named: Option<&Path>) -> io::Result<Workspace> {
        named.map_or(Ok(()), fs::create_dir_all)?;
        let mut root: TempDir = TempDir::with_prefix_in("ir-lit-", fs::canonicalize(place)?)?;
        root.disable_cleanup(named.is_some());
        let program: PathBuf = std::env::current_exe()?;
        let tools: PathBuf = output::folder_of(&program).to_owned();
        let links: PathBuf = root.path().join(LINKS_FOLDER);
        fs::create_dir(&links)?;
        helpers::NAMES.iter().try_for_each(|name| symlink(&program, links.join(name)))?;
        symlink(tools.join("ir-filecheck"), links.join("FileCheck"))?;
        Ok(Workspace { root, is_named: named.is_some(), tools })
    }

    /// The folders that hold the helpers and the tools, to go first on a test's PATH.
    pub fn search_path(&self) -> [PathBuf; 2] {
        [self.root.path().join(LINKS_FOLDER), self.tools.clone()]
    }

    /// The place for the scratch folder of the test with this index.
    pub fn scratch(&self, index: usize) -> PathBuf {
        self.root.path().join((index + 1).to_string())
    }

    /// Removes the scratch folder of a test that went well.
    pub fn release(&self, scratch: &Path) {
        if !self.is_named {
            // What can't be removed now is only left lying.
            fs::remove_dir_all(scratch).ok();
        }
    }

    /// Leaves the folder in place, so that the commands of a failed test can be run again.
    pub fn keep(mut self) {
        self.root.disable_cleanup(true);
    }
}
