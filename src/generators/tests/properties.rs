//! What holds for any test, on seeded random ones.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::syntax::note::quote;

const NAMES: [&str; 4] = ["f", "g", "my_f", "stress_h"];

/// Lines that may stand anywhere in a test.
fn filler() -> impl Strategy<Value = String> {
    const LINES: &[&str] = &[
        "",
        ";",
        "; a comment",
        "  ; another  ",
        "; ALL-NEXT: old",
        "; A: old",
        "; OTHER: theirs",
        "; B-NOT: x",
        "; UTC_ARGS: --enable",
        "; caf\u{e9}",
    ];
    prop::collection::vec(select(LINES), 0..3)
        .prop_map(|lines| lines.iter().flat_map(|l| [*l, "\n"]).collect())
}

fn function(name: &'static str) -> impl Strategy<Value = String> {
    (filler(), filler(), filler(), 0..5).prop_map(move |(above, top, end, shape)| match shape {
        0 => format!("{above}define void @{name}() {{ ret void }}\n"),
        1 => format!("{above}define void\n@{name}()\n{{\n{top}  ret void\n{end}}}\n"),
        2 => format!("{above}define void @{name}() {{\n{top}  ret void\n{end}}} ; end\n"),
        _ => format!("{above}define void @{name}() {{\n{top}  ret void\n{end}}}\n"),
    })
}

fn output() -> impl Strategy<Value = String> {
    let code = || {
        (
            select(&["\tret\n", "\tnop\n\n\tret\n", "\tld f:4 # [[x A: y\n\tret\n"][..]),
            select(&["", "", ".L"][..]),
        )
    };
    [code(), code(), code(), code()].prop_map(|bodies| {
        let function = |(name, (code, lead))| elf_output("#", &format!("{lead}{name}"), name, code);
        NAMES.into_iter().zip(bodies).map(function).collect()
    })
}

fn case() -> impl Strategy<Value = Case> {
    let prefixes = || select(&["ALL", "ALL,A", "ALL,B", "A,ALL", "B"][..]);
    let typed = select(&["", "", "--filter ret", "--include-generated-funcs", "--function g"][..]);
    let parts =
        (NAMES.map(function), [prefixes(), prefixes()], [output(), output()], any::<bool>(), typed);
    (parts, select(&["13", "21", "main"][..])).prop_map(
        |((functions, prefixes, outputs, is_new, typed), release)| {
            let runs = prefixes.map(|p| {
                format!("; RUN: llc -mtriple=riscv64 < %s | FileCheck %s --check-prefixes={p}\n")
            });
            let text = format!("{LLC_NOTE}\n{}{}", runs.concat(), functions.concat());
            let case =
                Case::new("t.ll", &text, &[&outputs[0], &outputs[1]]).typed(typed).release(release);
            if is_new { case.without_note() } else { case }
        },
    )
}

/// The lines that are neither checks nor a generator's own.
fn other_lines(text: &str) -> Vec<&str> {
    let test = Test::read("t.ll", text).unwrap();
    let prefixes = test.prefixes();
    let lines = test.file.lines.iter().filter(|line| line.check(&prefixes).is_none());
    lines
        .map(|line| line.text)
        .filter(|text| !matches!(*text, "" | ";") && !text.contains("NOTE:"))
        .collect()
}

proptest! {
#![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(400) })]

#[test]
fn updating_twice_equals_once_and_other_lines_survive(case in case()) {
    let result = case.result();
    prop_assert_eq!(other_lines(&result), other_lines(&case.text));
}

#[test]
fn saved_arguments_read_back(values in prop::collection::vec(r#"[a-z'\\ #$-]([a-z"'\\ #$-]{0,6}[a-z'\\ $])?"#, 1..4)) {
    let typed: Vec<String> = values.iter().map(|v| format!("--filter={} --tool={}", quote(v), quote(v))).collect();
    let options = Options::parse(&typed.join(" ")).unwrap();
    let read_back = Options::parse(&options.written(&[crate::syntax::options::Key::Tool])).unwrap();
    prop_assert_eq!(read_back.written(&[crate::syntax::options::Key::Tool]), options.written(&[crate::syntax::options::Key::Tool]));
    prop_assert_eq!(read_back.value(crate::syntax::options::Key::Tool), values.last().map(String::as_str));
    prop_assert_eq!(read_back.filters().next().map(|filter| filter.value()), Some(values[0].as_str()));
}

}
