//! Random tests, on which recheck's verdict must be the real lit's.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{LIT_CONFIGURATION, Sandbox};

const TESTS: usize = 150;

const SUITE: &str = r"
config.available_features.add('present')
config.substitutions.append(('%say', 'echo'))
config.substitutions.append((r'(?<![-.])\bspeak\b', 'echo word'))
config.substitutions.append(('%{suite}', 'word'))
";

/// Mostly spellings of the word that the checks look for.
fn word() -> impl Strategy<Value = &'static str> {
    select(vec![
        "word",
        "word",
        "word",
        "'word'",
        "\"wo\"rd",
        r"w\ord",
        "other",
        "%{a}",
        "%{a}",
        "%{b}",
        "%{suite}",
        "%%{a}",
        "word%(line)",
        "$NAME",
        "w{o,o}rd",
        "'a|b' word",
        "# word",
        "\"word",
        "%if present %{word%} %else %{other%}",
        "%if absent %{other%} %else %{%{a}%}",
        "%shared",
    ])
}

fn pipeline() -> impl Strategy<Value = String> {
    let source = (word(), 0..8).prop_map(|(word, form)| match form {
        0 => format!("%say {word}"),
        1 => "speak".to_owned(),
        2 => "cat %t".to_owned(),
        3 => "printenv NAME".to_owned(),
        4 => format!("env NAME={word} printenv NAME"),
        _ => format!("echo {word}"),
    });
    let sink = select(vec![
        "| FileCheck %s",
        "| FileCheck %s",
        "| FileCheck %s",
        "2>&1 | cat | FileCheck %s --check-prefixes=CHECK",
        "| not FileCheck %s --implicit-check-not=other",
        "| env FILECHECK_OPTS=--match-full-lines FileCheck %s",
        "| FileCheck %s --check-prefix=UNUSED",
        "| grep word",
        "| not grep other",
        "> %t",
        ">> %t",
        "1> %t",
        "> here && FileCheck %s < here",
    ]);
    let alone = select(vec![
        "true",
        "false",
        "not false",
        "! false",
        "not not true",
        "false | true",
        "missing-tool",
        "export NAME=word",
        "cd %S",
        "mkdir %t.d",
        "rm -f %t",
        "NAME=word",
        "(true)",
        "true ;",
    ]);
    prop_oneof![
        4 => (source, sink).prop_map(|(source, sink)| format!("{source} {sink}")),
        1 => alone.prop_map(str::to_owned),
    ]
}

fn line() -> impl Strategy<Value = String> {
    let joint = select(vec![
        " && ",
        " || ",
        " ; ",
        " \\\n; RUN: && ",
        " \\\n; REQUIRES: present\n; RUN: || ",
    ]);
    let keyword = select(vec![
        "XFAIL: *",
        "XFAIL: absent",
        "REQUIRES: absent",
        "REQUIRES: pre{{.*}} && !absent",
        "UNSUPPORTED: present",
        "REQUIRES: a b",
        "END.",
        "DEFINE: %{a} = again",
    ]);
    prop_oneof![
        8 => pipeline().prop_map(|pipeline| format!("RUN: {pipeline}")),
        4 => (pipeline(), joint, pipeline()).prop_map(|(a, joint, b)| format!("RUN: {a}{joint}{b}")),
        1 => word().prop_map(|word| format!("DEFINE: %{{b}} = \\\n; DEFINE:{word}")),
        1 => (select(vec!["a", "b", "suite"]), word()).prop_map(|(name, word)| format!("REDEFINE: %{{{name}}} = {word}")),
        1 => keyword.prop_map(str::to_owned),
    ]
}

fn test() -> impl Strategy<Value = String> {
    prop::collection::vec(line(), 1..4).prop_map(|lines| {
        let lines: String = lines.iter().map(|line| format!("; {line}\n")).collect();
        format!("; DEFINE: %{{a}} = word\n{lines}; CHECK: word\n")
    })
}

fn agrees_with_lit(uses_bash: &str) {
    let (sandbox, mut random) = (Sandbox::new(), TestRunner::deterministic());
    sandbox.write("lit.cfg", LIT_CONFIGURATION.replace("False", uses_bash) + SUITE);
    // A folder each, since lit's tests share the folder in which they start.
    let names: Vec<String> = (0..TESTS).map(|index| format!("{index}/t.ll")).collect();
    for name in &names {
        sandbox.write(name, test().new_tree(&mut random).unwrap().current());
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let ours = sandbox
        .recheck(&[&["mend", "--check", "--output-format=json"], &names[..]].concat())
        .json();
    sandbox.lit(&[&["-o", "lit.json"], &names[..]].concat());
    let theirs: serde_json::Value = serde_json::from_str(&sandbox.read("lit.json")).unwrap();

    let mut seen: BTreeMap<&str, usize> = BTreeMap::new();
    let mut differences = String::new();
    for result in theirs["tests"].as_array().unwrap() {
        let name = result["name"].as_str().unwrap().trim_start_matches("LLVM :: ");
        let own =
            ours["tests"].as_array().unwrap().iter().find(|test| test["path"] == name).unwrap();
        let expected = match result["code"].as_str().unwrap() {
            "PASS" => "passes",
            "XFAIL" | "UNSUPPORTED" => "skipped",
            _ => "fails",
        };
        let found = match own["status"].as_str().unwrap() {
            "unchanged" => "passes",
            "skipped" => "skipped",
            _ => "fails",
        };
        if found != expected {
            differences += &format!(
                "{name}: lit {expected}, recheck {found}\n{}{}\n",
                sandbox.read(name),
                own["diagnostics"]
            );
        }
        *seen.entry(expected).or_default() += 1;
    }
    assert!(differences.is_empty(), "{differences}");
    assert!(
        seen["passes"] > TESTS / 5 && seen["fails"] > TESTS / 5 && seen["skipped"] > 0,
        "{seen:?}"
    );
}

#[test]
fn in_lits_own_shell() {
    agrees_with_lit("False");
}

#[test]
fn in_bash() {
    agrees_with_lit("True");
}
