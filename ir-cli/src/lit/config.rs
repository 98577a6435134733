//! `lit.toml`: the optional settings for the tests in its folder and below. The nearest one counts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;

use crate::tool::{Exit, Input, Outcome, Report};

const FILE_NAME: &str = "lit.toml";
/// What holds wherever these tools run, under the names that LLVM's tests know it by.
const BUILT_IN_FEATURES: [&str; 7] = [
    "true",
    "shell",
    "native",
    "system-linux",
    "x86_64-linux",
    "x86-registered-target",
    "target=x86_64-unknown-linux-gnu",
];

/// The settings for one folder.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// How the names of test files end.
    pub suffixes: Vec<String>,
    /// Names of files and folders that are not searched.
    pub excludes: Vec<String>,
    /// What REQUIRES, UNSUPPORTED, XFAIL and `%if` can ask for.
    features: Vec<String>,
    /// Words of RUN lines, and what they stand for.
    pub substitutions: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
}

/// The settings of the folders seen so far.
#[derive(Default)]
pub struct Configs(HashMap<PathBuf, Arc<Config>>);

impl Default for Config {
    fn default() -> Config {
        Config {
            suffixes: vec![".ll".into(), ".test".into()],
            excludes: vec!["Inputs".into(), "Output".into()],
            features: Vec::new(),
            substitutions: BTreeMap::new(),
            environment: BTreeMap::new(),
        }
    }
}

impl Config {
    /// Every feature that holds.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().map(String::as_str).chain(BUILT_IN_FEATURES)
    }

    fn read(path: &Path) -> Outcome<Config> {
        let input = Input::read(Some(path))?;
        toml::from_slice(input.bytes()).map_err(|error: toml::de::Error| {
            Report::error(error.message()).label(&input, error.span().unwrap_or_default(), "").fail(Exit::Usage)
        })
    }
}

impl Configs {
    /// The settings for a folder, given by its absolute path.
    pub fn of(&mut self, folder: &Path) -> Outcome<Arc<Config>> {
        if let Some(known) = self.0.get(folder) {
            return Ok(Arc::clone(known));
        }
        let file: PathBuf = folder.join(FILE_NAME);
        let config: Arc<Config> = match folder.parent() {
            _ if file.exists() => Arc::new(Config::read(&file)?),
            Some(parent) => self.of(parent)?,
            None => Arc::default(),
        };
        self.0.insert(folder.to_owned(), Arc::clone(&config));
        Ok(config)
    }
}
