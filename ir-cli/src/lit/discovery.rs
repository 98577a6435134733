//! Finds the tests under the given paths, and picks those that the filters and the shard ask for.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::Arguments;
use super::config::{Config, Configs};
use crate::tool::{Exit, Outcome, Report, fail, fail_on_file, output};

/// One test file.
pub struct Test {
    /// Its path, starting as the user gave it.
    pub name: String,
    /// Its absolute path.
    pub path: PathBuf,
    pub config: Arc<Config>,
}

#[derive(Default)]
struct Search {
    configs: Configs,
    /// The tests and folders met so far, as paths can overlap and links can form a loop.
    seen: HashSet<PathBuf>,
    tests: Vec<Test>,
}

/// The tests to run, sorted by name.
pub fn select(arguments: &Arguments) -> Outcome<Vec<Test>> {
    let mut search = Search::default();
    arguments.paths.iter().try_for_each(|path| search.add_named(path))?;
    let mut tests: Vec<Test> = search.tests;
    tests.sort_by(|left, right| left.name.cmp(&right.name));
    let found: usize = tests.len();
    tests.retain(|test| arguments.filter.as_ref().is_none_or(|filter| filter.is_match(&test.name)));
    tests.retain(|test| !arguments.filter_out.as_ref().is_some_and(|filter| filter.is_match(&test.name)));
    if tests.is_empty() {
        return Err(fail(Exit::Invalid, format!("the filters leave none of the {found} tests")));
    }
    match arguments.run_shard.zip(arguments.num_shards) {
        Some((shard, count)) if shard > count => {
            Err(fail(Exit::Usage, format!("there is no shard {shard} of {count}")))
        }
        Some((shard, count)) => Ok(tests.into_iter().skip(shard.get() - 1).step_by(count.get()).collect()),
        None => Ok(tests),
    }
}

impl Search {
    /// Adds a file whatever its suffix, or the tests of a folder, of which there must be some.
    fn add_named(&mut self, path: &Path) -> Outcome {
        let absolute: PathBuf = canonical(path)?;
        if !absolute.is_dir() {
            let folder: PathBuf = canonical(output::folder_of(path))?;
            return self.add_test(path, &folder);
        }
        self.add_folder(path)?;
        if self.tests.iter().any(|test| test.path.starts_with(&absolute) || Path::new(&test.name).starts_with(path)) {
            return Ok(());
        }
        let note: String = format!("the names of tests end in {}", self.configs.of(&absolute)?.suffixes.join(" or "));
        Err(Report::error(format!("no tests found in '{}'", path.display())).note(note).fail(Exit::Invalid))
    }

    fn add_folder(&mut self, folder: &Path) -> Outcome {
        let absolute: PathBuf = canonical(folder)?;
        if !self.seen.insert(absolute.clone()) {
            return Ok(());
        }
        let config: Arc<Config> = self.configs.of(&absolute)?;
        for path in sorted_entries(folder).map_err(|error| fail_on_file("read", folder, &error))? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with('.') || config.excludes.iter().any(|excluded| *excluded == name) {
                continue;
            }
            if path.is_dir() {
                self.add_folder(&path)?;
            } else if config.suffixes.iter().any(|suffix| name.ends_with(suffix)) {
                self.add_test(&path, &absolute)?;
            }
        }
        Ok(())
    }

    fn add_test(&mut self, file: &Path, absolute_folder: &Path) -> Outcome {
        let path: PathBuf = absolute_folder.join(file.file_name().unwrap_or_default());
        if self.seen.insert(path.clone()) {
            let name: String = file.strip_prefix(".").unwrap_or(file).to_string_lossy().into_owned();
            self.tests.push(Test { name, path, config: self.configs.of(absolute_folder)? });
        }
        Ok(())
    }
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.sort();
    Ok(paths)
}

fn canonical(path: &Path) -> Outcome<PathBuf> {
    fs::canonicalize(path).map_err(|error| fail_on_file("read", path, &error))
}
