//! How `ir-lit` finds, runs and reports tests.

use insta::assert_snapshot;
use test_suite::{Folder, Run};

/// A run's output without what changes from one run to the next.
fn steady(run: Run, folder: &Folder) -> String {
    let text = run.to_string().replace(folder.path().canonicalize().unwrap().to_str().unwrap(), "FOLDER");
    let lines = text.lines().filter(|line| !line.starts_with("Testing Time") && !line.starts_with("(cd "));
    lines.map(|line| format!("{line}\n")).collect()
}

fn passes(test: &str) {
    Folder::new().write("a.test", test).shell("ir-lit -v a.test").success();
}

#[test]
fn each_outcome_is_reported() {
    let folder = Folder::new();
    folder
        .write("t/pass.ll", "; RUN: true")
        .write("t/fail.ll", "; RUN: echo fine\n; RUN: echo broken >&2; exit 3\n; RUN: echo unreached")
        .write("t/pipe.ll", "; RUN: false | true")
        .write("t/deep/xfail.test", "XFAIL: *\nRUN: false")
        .write("t/deep/xpass.test", "XFAIL: system-linux\nRUN: true")
        .write("t/requires.ll", "; REQUIRES: shell, asserts\n; RUN: false")
        .write("t/unsupported.ll", "; UNSUPPORTED: !(asserts || b) && target={{x86_64.*}}\n; RUN: false")
        .write("t/no-run.ll", "; CHECK: nothing")
        .write("t/dangling.ll", "; RUN: echo \\")
        .write("t/Inputs/data.ll", "")
        .write("t/notes.txt", "");
    assert_snapshot!(steady(folder.shell("ir-lit -j1 t"), &folder));
    assert_snapshot!("quiet_and_verbose", steady(folder.shell("ir-lit -qvj1 t/pass.ll t/fail.ll"), &folder));
}

#[test]
fn finding_nothing_is_a_failure() {
    let folder = Folder::new();
    folder.write("t/a.ll", "; RUN: true").write("empty/notes.txt", "");
    assert_eq!(folder.shell("ir-lit t empty").code, 1);
    assert_eq!(folder.shell("ir-lit t --filter=nothing").code, 1);
    assert_eq!(folder.shell("ir-lit missing").code, 2);
}

#[test]
fn filters_and_shards_pick_tests() {
    let folder = Folder::new();
    for name in ["a.ll", "b.ll", "c.ll", "d/e.ll"] {
        folder.write(name, "; RUN: true");
    }
    let listed = |flags: &str| folder.shell(&format!("ir-lit --show-tests . d {flags}")).success();
    assert_eq!(listed("--filter='^[a-c]' --filter-out=b"), "a.ll\nc.ll\n");
    assert_eq!(listed("--num-shards=3 --run-shard=1"), "a.ll\nd/e.ll\n");
    assert_eq!(listed("--num-shards=3 --run-shard=3"), "c.ll\n");
    assert_eq!(folder.shell("ir-lit . --num-shards=3 --run-shard=4").code, 2);
}

#[test]
fn substitutions_expand() {
    passes(
        "DEFINE: %{word} = one\r
DEFINE: %{say} = echo %{word} \\\r
DEFINE:   again\r
RUN: test \"$(%{say})\" = 'one again'\r
REDEFINE: %{word} = two\r
RUN: test \"$(%{say})\" = \\\r
RUN:   'two again'\r
RUN: test %s = %S/a.test -a %p = %S -a $(dirname %t) = %T -a %(line) = 8 -a %(line-1) = 7\r
RUN: test $(printf %%s %%%%) = '%%%%'\r
RUN: test %if shell %{ %if !shell %{a%} %else %{b%} %} %else %{ c %} = b\r
RUN: kept=yes\r
RUN: test $kept = yes\r
END.\r
RUN: false",
    );
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    passes("RUN: word=one\rsome prose\rRUN: test $word = one -a %(line) = 3\r");
}

#[test]
fn an_awkward_path_stays_one_word_in_any_quotes() {
    let folder = Folder::new();
    let test = r#"RUN: cp %s %t && cmp "%s" '%t' && test "$(cat %s)" = "$(cat "%t")" && test -d %S/."#;
    folder.write("it's a \"$(touch x)\" %s;/b `c`.test", test).shell("ir-lit -v .").success();
}

#[test]
fn the_printed_command_fails_again_when_pasted() {
    let folder = Folder::new();
    folder.write("a b.ll", "; RUN: echo kept > %t\n; RUN: not false && FileCheck %s < %t\n; CHECK: other");
    let report = folder.shell("ir-lit 'a b.ll'").stdout;
    let again = folder.shell(report.lines().find(|line| line.starts_with("(cd ")).unwrap());
    assert!(again.code == 1 && again.stderr.contains("1 │ kept"), "{again}");
}

#[test]
fn a_run_that_passes_leaves_no_file() {
    let folder = Folder::new();
    assert_eq!(folder.write("a.ll", "; RUN: touch %t here").shell("ir-lit -q . && ls -A").success(), "a.ll\n");
}

#[test]
fn a_time_limit_ends_the_children_too() {
    let folder = Folder::new();
    folder.write("a.ll", "; RUN: sleep 600 > %S/pipe & sleep 600");
    // The reader of the pipe returns only when the child that holds it open has gone.
    let run = folder.shell("mkfifo pipe; ir-lit --timeout=3.5 a.ll & timeout 60 cat pipe && wait $!");
    assert!(run.code == 1 && run.stdout.starts_with("TIMEOUT: a.ll"), "{run}");
}

#[test]
fn a_configuration_file_sets_suffixes_features_and_substitutions() {
    let folder = Folder::new();
    let config = "suffixes = ['.txt']\nfeatures = ['fast']\n[substitutions]\nsay = 'echo'\n'%who' = '%s'\n[environment]\nA = 'b c'";
    folder.write("lit.toml", config).write("ignored.ll", "; RUN: false");
    folder.write("t/a.txt", "REQUIRES: fast\nRUN: test \"$(say essay say-so %who $A)\" = \"essay say-so %s b c\"");
    assert!(folder.shell("ir-lit -v .").success().starts_with("PASS: t/a.txt (1 of 1)"));

    assert_snapshot!(folder.write("lit.toml", "features = []\nsufixes = []\n").shell("ir-lit . 2>&1 | sed 's|/.*/||'"));
}

#[test]
fn the_xml_report_keeps_output_as_text() {
    let folder = Folder::new();
    folder.write("t/a&b.ll", r#"; RUN: printf '<x y="]]>">\033'; false"#).write("t/c.ll", "; REQUIRES: x\n; RUN: true");
    folder.write("t/d.ll", "; RUN: true");
    let run = folder.shell(
        "ir-lit t --xunit-xml-output=out.xml > log; sed -E 's/ time=\"[^\"]*\"//; s/^[(]cd .*<\\//<\\//' out.xml",
    );
    assert_snapshot!(run.success());
}

#[test]
fn the_helpers_are_there() {
    passes(
        "RUN: not false && not not true && not not sh -c 'kill -KILL $$' && not not no-such-command
RUN: not --crash sh -c 'kill -KILL $$' && not not --crash false
RUN: printf 'a\\nb\\n' | count 2 && echo | not count 0
RUN: split-file %s %t && grep -x first %t/one && count 2 < %t/sub/two
RUN: split-file --leading-lines %s %t && grep -n first %t/one | grep %(line+3):
RUN: echo ';--- ../out' | not split-file - %t && test ! -e out
#--- one
first
//--- sub/two
second
third
",
    );
}

#[test]
fn not_does_not_take_a_bug_of_ours_for_a_refusal() {
    passes("RUN: printf '#!/bin/sh\\nexit 101' > ir-x && chmod +x ir-x && not not ./ir-x && not --crash ./ir-x");
}
