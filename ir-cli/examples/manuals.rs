//! Writes the man pages and shell completions of every tool under a `share` folder, for `make dist`.
//!
//! This is a program apart, so that the tools carry none of its code.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use ir_cli::{asm, diff, filecheck, lit, opt, parse, verify};

/// Where each shell looks for completions.
const SHELLS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Zsh, "zsh/site-functions"),
    (Shell::Fish, "fish/vendor_completions.d"),
];

fn main() -> io::Result<()> {
    let share: PathBuf = env::args_os().nth(1).ok_or(io::Error::other("usage: manuals FOLDER"))?.into();
    let tools: [Command; 8] = [
        parse::Arguments::command(),
        verify::Arguments::command(),
        opt::Arguments::command(),
        asm::Arguments::command(),
        asm::RunArguments::command(),
        diff::Arguments::command(),
        filecheck::Arguments::command(),
        lit::Arguments::command(),
    ];
    for mut tool in tools {
        let name: String = tool.get_name().to_owned();
        clap_mangen::generate_to(tool.clone(), made(&share, "man/man1")?)?;
        for (shell, place) in SHELLS {
            clap_complete::generate_to(shell, &mut tool, &name, made(&share, place)?)?;
        }
    }
    Ok(())
}

fn made(share: &Path, place: &str) -> io::Result<PathBuf> {
    let folder: PathBuf = share.join(place);
    fs::create_dir_all(&folder).map(|()| folder)
}
