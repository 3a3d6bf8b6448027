//! The same bytes as LLVM's scripts, on every target.

use std::fs;
use std::path::Path;

use super::Case;

fn recorded() -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/recorded");
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<Case> = (paths.filter(|path| path.extension().is_some_and(|e| e == "out")))
        .map(|path| {
            let (test, output) = (path.with_extension(""), read(&path));
            let outputs: Vec<&str> = output.split("=== next RUN line\n").collect();
            Case::new(test.to_str().unwrap(), &read(&test), &outputs)
        })
        .collect();
    assert!(cases.len() >= 12);
    cases
}

fn is_generated(line: &str) -> bool {
    let directive = crate::syntax::Directive::parse(line);
    line.trim() == ";" || directive.is_some_and(|d| !matches!(d.word, "RUN" | "NOTE"))
}

#[test]
fn spoiled_checks_are_put_right() {
    for case in recorded() {
        let spoiled = case.text.replace("-NEXT: ", "-NEXT: stale ");
        assert_ne!(spoiled, case.text, "{}", case.name);
        assert_eq!(Case { text: spoiled, ..case.clone() }.result(), case.text, "{}", case.name);
    }
}

#[test]
fn a_bare_test_is_converted() {
    for case in recorded() {
        let (note, rest) = case.text.split_once('\n').unwrap();
        let typed = note.split_once("UTC_ARGS:").unwrap().1.replace("--version 5", "");
        let is_kept = |line: &&str| !is_generated(line) && !line.contains("prefixes are unused");
        let bare: String = rest.lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect();
        assert_eq!(
            Case { text: bare, ..case.clone() }.typed(&typed).result(),
            case.text,
            "{}",
            case.name
        );
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_stay() {
    for case in recorded() {
        let saved = format!("\u{feff}{}", case.text.replace('\n', "\r\n"));
        let spoiled = saved.replace("-NEXT: ", "-NEXT: stale ");
        assert_eq!(Case { text: spoiled, ..case }.result(), saved);
    }
}
