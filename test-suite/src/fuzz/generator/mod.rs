//! Writes a random IR program that has no undefined behaviour, so it has one right checksum.
//!
//! These rules keep it so:
//!
//! - No value that other code can pick up is poison or undef. What might be is computed beside a test of whether it is,
//!   and is then branched around or selected away.
//! - The bits of a NaN are never looked at.
//! - A variable is accessed whole, as its own type. A region is initialized bytes, which any type without padding or
//!   invalid values may access at any place. A `ptr` value points at [`WINDOW`] such bytes that outlive it.
//! - Every loop has a bound, and a function calls only earlier ones, or itself to a bounded depth.
//!
//! Each seed has a few types and its own taste in statements, since features meet more often when there are few.

mod accesses;
mod aggregates;
mod builder;
mod calls;
mod control;
mod digest;
mod floats;
mod functions;
mod hashing;
mod integers;
mod kernels;
mod loops;
mod memory;
mod patterns;
mod values;

use std::collections::HashSet;

use fastrand::Rng;

use super::list;
use super::types::Type;
use builder::Frame;
use calls::Callee;
use memory::{Region, Variable};
use values::Reach;

/// What every module of programs starts with. [`RUNTIME`] defines these functions.
const PRELUDE: &str = include_str!("prelude.ll");
/// The C code that runs the programs of a module, and prints a line for each.
pub const RUNTIME: &str = include_str!("runtime.c");
/// How many bytes can be accessed from any `ptr` value.
const WINDOW: u32 = 48;

/// The functions and variables of one seed. Their names start with `s` and the seed.
pub struct Program {
    seed: u64,
    text: String,
    /// The names of its functions, statements and expressions, each of which can be left out.
    pub parts: Vec<Part>,
}

/// Names a part of a program. It is the seed that the part is made from, so it stays when others go.
pub type Part = u64;

impl Program {
    /// The program of a seed, without the parts in `omitted`.
    pub fn new(seed: u64, omitted: &HashSet<Part>) -> Program {
        let mut rng = Rng::with_seed(seed);
        let (palette, taste) = (Type::palette(&mut rng), control::taste(&mut rng));
        let mut generator = Generator {
            rng,
            seed,
            palette,
            taste,
            omitted,
            parts: Vec::new(),
            open_parts: 0,
            text: String::new(),
            symbols: 0,
            variables: Vec::new(),
            regions: Vec::new(),
            callees: Vec::new(),
            frame: Frame::default(),
            reach: Reach::Frame,
        };
        generator.program();
        Program { seed, text: generator.text, parts: generator.parts }
    }
}

/// A module that holds some programs, and the table through which [`RUNTIME`] finds them.
pub fn module(programs: &[Program]) -> String {
    let texts: String = programs.iter().map(|program| program.text.as_str()).collect();
    let entries: String = programs.iter().map(|program| format!("ptr @s{}, ", program.seed)).collect();
    format!("{PRELUDE}{texts}\n@programs = constant [{} x ptr] [{entries}ptr null]\n", programs.len() + 1)
}

/// The state of writing one program. Each file of this folder adds the methods for one subject.
struct Generator<'a> {
    rng: Rng,
    seed: u64,
    /// The types that values have.
    palette: Vec<Type>,
    /// The kinds of statement, each as often as it is liked.
    taste: Vec<control::Statement>,
    omitted: &'a HashSet<Part>,
    parts: Vec<Part>,
    /// How many parts enclose the current place.
    open_parts: u32,
    /// The finished globals.
    text: String,
    symbols: u32,
    /// The global variables and regions.
    variables: Vec<Variable>,
    regions: Vec<Region>,
    callees: Vec<Callee>,
    /// The function that is being written.
    frame: Frame,
    /// The shortest life that a pointer in the value that is being computed may have.
    reach: Reach,
}

impl Generator<'_> {
    fn program(&mut self) {
        self.define_globals();
        for _ in 0..self.rng.u32(1..6) {
            self.optional(Self::define_function);
        }
        self.define_entry();
    }

    /// Writes a part with random numbers of its own, so that leaving it out changes little else.
    fn optional<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let part: Part = self.rng.u64(..);
        self.part(part, write)
    }

    fn part<T>(&mut self, part: Part, write: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.omitted.contains(&part) {
            return None;
        }
        self.parts.push(part);
        let outer: Rng = std::mem::replace(&mut self.rng, Rng::with_seed(part));
        self.open_parts += 1;
        let result: T = write(self);
        self.open_parts -= 1;
        self.rng = outer;
        Some(result)
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        super::pick(&mut self.rng, choices)
    }

    /// A new name for a global.
    fn symbol(&mut self, kind: &str) -> String {
        self.symbols += 1;
        format!("@s{}.{kind}{}", self.seed, self.symbols)
    }
}
