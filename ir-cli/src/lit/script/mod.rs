//! Reads a test's directives: RUN, DEFINE, REDEFINE, REQUIRES, UNSUPPORTED, XFAIL and `END.`.

mod condition;
pub mod quoting;
mod substitution;

use std::path::Path;

use super::discovery::Test;
use substitution::Substitutions;

const KEYWORDS: [(&str, Keyword); 7] = [
    ("RUN:", Keyword::Run),
    ("DEFINE:", Keyword::Define),
    ("REDEFINE:", Keyword::Redefine),
    ("REQUIRES:", Keyword::Requires),
    ("UNSUPPORTED:", Keyword::Unsupported),
    ("XFAIL:", Keyword::ExpectFailure),
    ("END.", Keyword::End),
];

/// What a test asks to have run.
pub struct Script {
    pub commands: Vec<Command>,
    pub expectation: Expectation,
}

/// A RUN line with its continuations, ready for the shell.
pub struct Command {
    pub line: usize,
    pub text: String,
}

/// What should come of a test here.
#[derive(PartialEq, Eq)]
pub enum Expectation {
    Pass,
    Fail,
    /// It is not to be run, for this reason.
    Skip(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    ExpectFailure,
    End,
}

/// A directive with its continuations.
struct Directive {
    keyword: Keyword,
    line: usize,
    text: String,
}

impl Script {
    /// Reads the script of a test that will run in the folder `scratch`. An error names the file and the line.
    pub fn parse(source: &[u8], test: &Test, scratch: &Path) -> Result<Script, String> {
        let locate = |line: usize, message: &str| format!("{}:{line}: error: {message}", test.name);
        let directives = directives(&String::from_utf8_lossy(source))
            .map_err(|line| locate(line, "this ends in `\\`, and no directive of the same kind continues it"))?;
        let mut script = Script { commands: Vec::new(), expectation: Expectation::Pass };
        let mut substitutions = Substitutions::new(test, scratch);
        for directive in &directives {
            script.apply(directive, test, &mut substitutions).map_err(|message| locate(directive.line, &message))?;
        }
        if script.commands.is_empty() {
            return Err(format!("{}: error: the test has no RUN line", test.name));
        }
        Ok(script)
    }

    fn apply(&mut self, directive: &Directive, test: &Test, substitutions: &mut Substitutions) -> Result<(), String> {
        let Directive { keyword, line, text } = directive;
        let holds = || condition::evaluate_list(text, &test.config);
        match keyword {
            Keyword::Run => self.commands.push(Command { line: *line, text: substitutions.expand(text)? }),
            Keyword::Define => substitutions.define(text)?,
            Keyword::Redefine => substitutions.redefine(text)?,
            Keyword::Requires if holds()?.contains(&false) => {
                self.expectation = Expectation::Skip(format!("the test requires {text}"));
            }
            Keyword::Unsupported if holds()?.contains(&true) => {
                self.expectation = Expectation::Skip(format!("the test is unsupported with {text}"));
            }
            Keyword::ExpectFailure if holds()?.contains(&true) && self.expectation == Expectation::Pass => {
                self.expectation = Expectation::Fail;
            }
            Keyword::Requires | Keyword::Unsupported | Keyword::ExpectFailure | Keyword::End => {}
        }
        Ok(())
    }
}

/// The directives up to `END.`, or the line of one whose continuation is missing.
fn directives(source: &str) -> Result<Vec<Directive>, usize> {
    let mut directives: Vec<Directive> = Vec::new();
    // As for LLVM's lit, a lone carriage return ends a line too.
    for (line, content) in (1..).zip(source.lines().flat_map(|line| line.split('\r'))) {
        let Some((keyword, text)) = first_keyword(content) else { continue };
        let text: String = substitution::expand_line_numbers(text.trim(), line);
        match directives.last_mut().filter(|last| last.text.ends_with('\\')) {
            _ if keyword == Keyword::End && text.is_empty() => break,
            _ if keyword == Keyword::End => {}
            Some(open) if open.keyword == keyword => {
                open.text.pop();
                open.text += &format!(" {text}");
            }
            Some(open) => return Err(open.line),
            None => directives.push(Directive { keyword, line, text }),
        }
    }
    directives.last().filter(|last| last.text.ends_with('\\')).map(|open| open.line).map_or(Ok(directives), Err)
}

/// The keyword that comes first in a line, wherever that is, and what follows it.
fn first_keyword(line: &str) -> Option<(Keyword, &str)> {
    line.match_indices(|c: char| c.is_ascii_uppercase()).find_map(|(index, _)| {
        KEYWORDS.iter().find_map(|&(spelling, keyword)| Some((keyword, line[index..].strip_prefix(spelling)?)))
    })
}
