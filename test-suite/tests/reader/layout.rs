//! However a text is laid out, it gives the same module.

use std::fmt::Write;

use crate::{SAMPLE, errors, reprinted};

/// The sample without its comments, with `respace` applied to each stretch outside quotes.
fn respaced(mut respace: impl FnMut(&str) -> String) -> String {
    let code: String = SAMPLE.lines().map(|line| format!("{}\n", line.split(';').next().unwrap())).collect();
    let stretches = code.split('"').enumerate();
    stretches.map(|(index, part)| if index % 2 == 0 { respace(part) } else { format!("\"{part}\"") }).collect()
}

#[test]
fn the_printed_form_reads_as_itself() {
    assert_eq!(reprinted(SAMPLE), SAMPLE);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    assert_eq!(reprinted(&SAMPLE.replace('\n', "\r\n")), SAMPLE);
    assert_eq!(reprinted(&SAMPLE.replace('\n', "\r")), SAMPLE);
    assert_eq!(reprinted(&format!("\u{feff}{}", SAMPLE.trim_end())), SAMPLE);
}

#[test]
fn one_line_or_one_word_a_line_changes_nothing() {
    assert_eq!(reprinted(&respaced(|code| code.replace('\n', " "))), SAMPLE);
    assert_eq!(reprinted(&respaced(|code| code.replace(' ', "\n"))), SAMPLE);
    assert_eq!(reprinted(&respaced(|code| code.replace(", ", ",").replace(" = ", "="))), SAMPLE);
}

#[test]
fn random_blanks_and_comments_change_nothing() {
    let blanks = [" ", " ", "  ", "\t", "\n", "\r\n", " ; \"@x = {\n", "/*\n}\ndefine */"];
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let odds = 1 + seed as u32 % 40;
        let mut blank = |letter: char| match letter {
            ' ' | '\n' if random.u32(..odds) == 0 => random.choice(blanks).unwrap().to_owned(),
            _ => letter.to_string(),
        };
        let text = respaced(|code| code.chars().map(&mut blank).collect());
        assert_eq!(reprinted(&text), SAMPLE, "{text}");
    }
}

#[test]
fn lines_inside_a_string_are_not_entities() {
    let printed = reprinted("@text = global [28 x i8] c\"\n@other = global i8 0\n}\n!0 =\"");
    assert!(printed.contains("c\"\\0A@other = global i8 0\\0A}\\0A!0 =\""), "{printed}");
}

#[test]
fn functions_between_long_runs_of_metadata_are_found() {
    let mut text = String::from("!all = !{!0}\n");
    for number in 0..20_000 {
        writeln!(text, "!{number} = !{{!{}, i32 {number}}}", (number + 1) % 20_000).unwrap();
        if number % 5_000 == 17 {
            writeln!(text, "define void @f{number}() {{\n  ret void\n}}").unwrap();
        }
    }
    let printed = reprinted(&text);
    assert_eq!((printed.matches("define").count(), printed.matches(" = !{").count()), (4, 20_001));
}

#[test]
fn a_text_that_is_cut_anywhere_is_refused_with_a_place() {
    let (first_use, last) = (SAMPLE.find("!dbg !").unwrap(), SAMPLE.trim_end().len());
    for length in first_use..last {
        let offset = errors(&SAMPLE[..length])[0].offset;
        assert!(offset.is_some_and(|offset| offset as usize <= length), "cut at {length}");
    }
}

#[test]
fn a_text_that_lacks_any_one_word_is_read_or_refused_with_a_place() {
    let words: Vec<&str> = SAMPLE.split_inclusive([' ', '\n', '(', ',']).collect();
    for missing in 0..words.len() {
        let text = [&words[..missing], &words[missing + 1..]].concat().concat();
        let found =
            ir_parse::parse(text.as_bytes()).map_or_else(|found| found, |read| ir_core::verify::module(&read.module));
        assert!(found.iter().all(|error| error.offset.is_some()), "{found:?}\n{text}");
    }
}
