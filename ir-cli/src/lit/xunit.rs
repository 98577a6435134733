//! The results as JUnit XML, which CI systems read.

use std::fmt::Write;

use super::runner::{Status, TestResult};

/// The whole document.
pub fn render(results: &[TestResult]) -> String {
    let failures: usize = results.iter().filter(|result| result.status.is_failure()).count();
    let skipped: usize = results.iter().filter(|result| result.status == Status::Unsupported).count();
    let seconds: f64 = results.iter().map(|result| result.duration.as_secs_f64()).sum();
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let counts: String = format!("tests=\"{}\" failures=\"{failures}\" skipped=\"{skipped}\"", results.len());
    writeln!(xml, "<testsuites time=\"{seconds:.2}\">\n<testsuite name=\"ir-lit\" {counts} time=\"{seconds:.2}\">")
        .ok();
    xml.extend(results.iter().map(test_case));
    xml + "</testsuite>\n</testsuites>\n"
}

fn test_case(result: &TestResult) -> String {
    let (folder, file): (&str, &str) = result.test.name.rsplit_once('/').unwrap_or((".", &result.test.name));
    let seconds: f64 = result.duration.as_secs_f64();
    let opening = format!("<testcase classname=\"{}\" name=\"{}\" time=\"{seconds:.2}\"", escape(folder), escape(file));
    let details: String = escape(result.details.trim_end());
    match result.status {
        Status::Unsupported => format!("{opening}>\n  <skipped message=\"{details}\"/>\n</testcase>\n"),
        status if status.is_failure() => {
            format!("{opening}>\n  <failure message=\"{}\">{details}</failure>\n</testcase>\n", status.names().1)
        }
        _ => format!("{opening}/>\n"),
    }
}

/// Text as XML. Most control characters have no spelling there, and become U+FFFD.
fn escape(text: &str) -> String {
    let is_forbidden = |c: char| matches!(c, '\0'..='\u{8}' | '\u{B}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}');
    let text: String = text.replace(is_forbidden, "\u{FFFD}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
