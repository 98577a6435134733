//! Variations of the functions in the RUN-line tests of the rules. A rule's own test is thus enough to have it checked
//! with other flags, constants, predicates and widths, on both sides of each of its conditions.

use std::fs;

use fastrand::Rng;

use super::enumerate::{BINARY, EXTREMES, WRAPPING};
use super::random::{FAST_MATH, STEP_FLAGS, related_number};
use super::refinement::can_judge;
use super::syntax::{FLAGS, Function, definitions, tokens};
use crate::fuzz::{FLOAT_PREDICATES, INT_PREDICATES, pick, sign_extend};
use crate::project_root;

/// The folders under `test-suite/lit` whose functions are varied.
const FOLDERS: [&str; 8] =
    ["instcombine", "instcombine/Inputs", "instsimplify", "early-cse", "gvn", "sccp", "simplifycfg", "jump-threading"];
/// Other widths for `i8`, `i16`, `i32` and `i64`, in the same order so that casts stay valid.
const WIDTH_MAPS: [[u32; 4]; 4] = [[2, 3, 4, 5], [3, 4, 8, 16], [4, 8, 16, 32], [16, 32, 64, 128]];
/// What ties a function to its widths.
const SIZED_WORDS: [&str; 7] = ["bitcast", "bswap", "fpclass", "getelementptr", "<", "switch", "value"];
/// What marks a line whose numbers can't be just any.
const FIXED_NUMBER_WORDS: [&str; 5] = ["value", "shufflevector", "{", "phi", "fpclass"];

/// The words of each line of a function.
pub type Lines = Vec<Vec<String>>;

/// The functions that the evaluator can run, each named `@f`.
pub fn originals() -> Vec<Lines> {
    let entries =
        FOLDERS.iter().flat_map(|name| fs::read_dir(project_root().join("test-suite/lit").join(name)).expect(name));
    let mut files: Vec<String> = entries.filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok()).collect();
    files.sort();
    let functions = files.iter().flat_map(|file| definitions(file)).filter(|text| can_judge(text));
    functions
        .map(|text| text.lines().map(|line| tokens(line).into_iter().filter_map(standalone).collect()).collect())
        .map(named)
        .collect()
}

/// A word that needs nothing from the rest of its file. Intrinsics lose the types in their names.
fn standalone(word: &str) -> Option<String> {
    let is_type =
        |part: &&str| part.starts_with(['i', 'f', 'v', 'p']) && part.ends_with(|last: char| last.is_ascii_digit());
    match word {
        _ if word.starts_with("@llvm.") => {
            Some(word.split('.').filter(|part| !is_type(part)).collect::<Vec<&str>>().join("."))
        }
        _ if word.starts_with('@') => Some("@use".into()),
        _ => (!word.starts_with('#')).then(|| word.into()),
    }
}

fn named(mut lines: Lines) -> Lines {
    lines[0].iter_mut().filter(|word| *word == "@use").for_each(|word| *word = "@f".into());
    lines
}

/// One of `originals` with a few changes.
pub fn variation(rng: &mut Rng, originals: &[Lines]) -> String {
    let mut lines: Lines = pick(rng, originals);
    if rng.bool() {
        change_widths(rng, &mut lines);
    }
    let numbers: Vec<i128> = lines.iter().flatten().filter_map(|word| word.parse().ok()).chain([0]).collect();
    for _ in 0..rng.u32(..5) {
        let line: usize = rng.usize(1..lines.len());
        change_line(rng, &mut lines[line], &numbers);
    }
    let text: String =
        lines.iter().map(|words| words.join(" ").replace("@f (", "@f(").replace(" :", ":") + "\n").collect();
    debug_assert!(Function::read(&text).is_some(), "{text}");
    text
}

fn width_of(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}

/// Changes every width. A constant keeps its distance from the width or from the limits, if it is close to them.
fn change_widths(rng: &mut Rng, lines: &mut Lines) {
    let position = |bits: u32| [8, 16, 32, 64].iter().position(|&usual| usual == bits);
    let is_tied = |word: &String| {
        SIZED_WORDS.iter().any(|sized| word.contains(sized))
            || width_of(word).is_some_and(|bits| bits > 1 && position(bits).is_none())
    };
    if lines.iter().flatten().any(is_tied) {
        return;
    }
    let map: [u32; 4] = pick(rng, &WIDTH_MAPS);
    for words in lines.iter_mut() {
        let mut widths: (u32, u32) = (1, 1);
        for word in words {
            if let Some(old) = width_of(word) {
                widths = (old, position(old).map_or(old, |index| map[index]));
                *word = format!("i{}", widths.1);
            } else if let Ok(number) = word.parse::<i128>() {
                *word = rescaled(number, widths).to_string();
            }
        }
    }
}

fn rescaled(number: i128, (old, new): (u32, u32)) -> i128 {
    let landmarks = |bits: u32| [i128::from(bits), 1 << (bits - 1), -1 << (bits - 1)];
    let near = landmarks(old)
        .into_iter()
        .zip(landmarks(new))
        .find(|(mark, _)| number > 3 && (0..3).contains(&(mark - number)) || number == *mark);
    sign_extend(near.map_or(number, |(from, to)| to.wrapping_add(number - from)), new)
}

fn change_line(rng: &mut Rng, words: &mut Vec<String>, numbers: &[i128]) {
    if words.get(1).is_none_or(|word| word != "=") {
        return;
    }
    let is_binary = |word: &str| BINARY.iter().any(|(opcode, _)| *opcode == word);
    let last: usize = words.len() - 1;
    match rng.u32(..8) {
        0 if is_binary(&words[2]) => {
            words[2] = pick(rng, &BINARY).0.into();
            change_flags(rng, words);
        }
        1 if (is_binary(&words[2]) || words[2].ends_with("cmp"))
            && words[last - 1] == ","
            && !words[last - 2].ends_with([')', '>']) =>
        {
            words.swap(last, last - 2)
        }
        0..=2 => swap_relative(rng, words),
        3 | 4 => change_flags(rng, words),
        _ => change_number(rng, words, numbers),
    }
}

fn change_flags(rng: &mut Rng, words: &mut Vec<String>) {
    let choices: &[&str] = match words[2].as_str() {
        "trunc" => WRAPPING,
        "zext" | "uitofp" => &["", "nneg"],
        "icmp" => &["", "samesign"],
        "getelementptr" => STEP_FLAGS,
        "fadd" | "fsub" | "fmul" | "fdiv" | "fneg" | "fcmp" => FAST_MATH,
        opcode if let Some((_, flags)) = BINARY.iter().find(|(binary, _)| *binary == opcode) => flags,
        _ => return,
    };
    words.retain(|word| !FLAGS.contains(&word.as_str()));
    words.splice(3..3, pick(rng, choices).split_whitespace().map(String::from));
}

/// Replaces a predicate, an extension or an intrinsic with another of its family.
fn swap_relative(rng: &mut Rng, words: &mut Vec<String>) {
    let predicates: &[&str] = if words[2] == "fcmp" { &FLOAT_PREDICATES } else { &INT_PREDICATES };
    for family in [predicates, &["zext", "sext"], &EXTREMES, &["scmp", "ucmp"], &["fshl", "fshr"]] {
        for word in words.iter_mut() {
            let name: &str = word.trim_start_matches("@llvm.");
            if family.contains(&name) {
                *word = word.replace(name, pick(rng, family));
            }
        }
    }
    words.retain(|word| word != "nneg");
}

fn change_number(rng: &mut Rng, words: &mut [String], numbers: &[i128]) {
    let fixes_numbers = |word: &String| FIXED_NUMBER_WORDS.iter().any(|fixed| word.ends_with(fixed));
    let is_number =
        |index: &usize| words[*index].parse::<i128>().is_ok() && words.get(index + 1).is_none_or(|next| next != "x");
    let Some(index) = rng.choice((0..words.len()).filter(is_number).collect::<Vec<usize>>()) else { return };
    if let Some(bits) =
        words[..index].iter().rev().find_map(|word| width_of(word)).filter(|_| !words.iter().any(fixes_numbers))
    {
        words[index] = related_number(rng, numbers, bits).to_string();
    }
}
