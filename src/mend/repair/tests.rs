use proptest::prelude::*;

use super::*;
use crate::mend::edits_of;

/// Makes all repairs to `checks` for RUN lines with these flags and outputs, and gives the result.
fn mend_for(runs: &[(&str, &str)], checks: &str) -> Result<String, Vec<Refusal>> {
    let head: String = runs.iter().map(|run| format!("; RUN: FileCheck %s {}\n", run.0)).collect();
    let text = head.clone() + checks;
    let test = Test::read("t.ll", &text).unwrap();
    let calls: Vec<Call> = test.checkers.iter().zip(runs.iter().map(|run| run.1)).collect();
    let plan = repair(&test, &calls, &[]);
    if !plan.refusals.is_empty() {
        return Err(plan.refusals);
    }
    Ok(apply(&test.file, edits_of(&plan.repairs)).unwrap()[head.len()..].to_owned())
}

const WORDS: &[&str] = &[
    "add",
    "r1",
    "r22",
    "é",
    " ",
    " ",
    ", ",
    "(",
    ")",
    "[",
    "\"",
    ":",
    "7",
    "{{.*}}",
    "{{^}}",
    "{{$}}",
    "[[V:r[0-9]+]]",
    "[[V]]",
    "[[#N:]]",
    "[[#N+1]]",
    "{{[[:space:]]+}}",
];
const KINDS: &[&str] = &["", "", "-NEXT", "-NEXT", "-SAME", "-DAG", "-NOT", "-LABEL", "-COUNT-2"];

fn line(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(words), 0..6).prop_map(|words| words.concat())
}

proptest! {
    #[test]
    fn whatever_is_mended_passes_and_keeps_all_but_its_chains(
        checks in prop::collection::vec((prop::sample::select(KINDS), line(WORDS)), 1..5),
        output in prop::collection::vec(line(&WORDS[..13]), 0..8),
    ) {
        let checks: String = checks.iter().map(|(kind, text)| format!("; CHECK{kind}: add {text}\n")).collect();
        let output: String = output.iter().map(|text| format!("add {text}\n")).collect();
        if let Ok(mended) = mend_for(&[("", &output)], &checks) {
            prop_assert_eq!(&mend_for(&[("", &output)], &mended).unwrap(), &mended);
            let skeleton = |text: &str| -> Vec<String> {
                let lines = text.lines().filter(|line| !line.contains("-NEXT"));
                let kept = |line: &str| if line.contains("-NOT") { line.len() } else { line.find(':').unwrap() };
                let mut kinds: Vec<_> = lines.map(|line| line[..kept(line)].to_owned()).collect();
                kinds.sort();
                kinds
            };
            prop_assert_eq!(skeleton(&mended), skeleton(&checks));
        }
    }
}
