//! Follows `docs/testing.md`: writes each block that has a title to that file, and runs the commands of `console` blocks.

use test_suite::Folder;

const GUIDE: &str = include_str!("../../../docs/testing.md");

#[test]
fn the_commands_of_the_guide_print_what_it_shows() {
    let folder = Folder::new();
    let mut commands = 0;
    for block in GUIDE.split("```").skip(1).step_by(2) {
        let (heading, content) = block.split_once('\n').unwrap();
        if let Some(name) = heading.split('"').nth(1) {
            folder.write(name, content);
            continue;
        }
        assert_eq!(heading, "console");
        for session in format!("\n{content}").split("\n$ ").skip(1) {
            let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
            let printed = folder.shell(&format!("exec 2>&1; {command}")).success();
            assert!(fits(printed.trim_end(), shown.trim_end()), "`{command}` printed:\n{printed}");
            commands += 1;
        }
    }
    assert_eq!(commands, GUIDE.matches("\n$ ").count());
}

/// Whether `printed` is `shown`, in which `...` stands for any text.
fn fits(printed: &str, shown: &str) -> bool {
    let mut parts = shown.split("...");
    let rest = parts.next().and_then(|first| printed.strip_prefix(first.trim_end()));
    let rest = rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part.trim_end())?.1)));
    rest.is_some_and(|rest| rest.is_empty() || shown.ends_with("..."))
}
