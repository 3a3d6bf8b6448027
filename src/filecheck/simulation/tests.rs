use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::filecheck::{sample, scan};

const KINDS: &[&str] =
    &[":", ":", "-NEXT:", "-SAME:", "-DAG:", "-DAG:", "-NOT:", "-COUNT-2:", "{LITERAL}:"];
const PATTERNS: &[&str] = &[
    "a",
    "b",
    "a 1",
    "A  1",
    "1",
    "{{a|b}} {{[12]}}",
    "{{^}}b",
    "2{{$}}",
    "[[V:[ab]]]",
    "[[V]]",
    "[[W:.]] [[W]]",
    "[[$G:[12]]]",
    "[[$G]]",
    "[[#N:]]",
    "[[#N+1]]",
    "[[#%x,N+9]]",
    "{{[[:space:]]}}b",
];
const WHOLE_LINES: &[&str] = &["CHECK-EMPTY:", "CHECK-LABEL: f:", "COM: CHECK: z"];
const OUTPUT: &[&str] = &["a 1", "a 2", "b 1", "b  2", " b", "a a", "1 1 2", "f:", ""];
const FLAGS: &[&str] = &[
    "--match-full-lines",
    "--strict-whitespace",
    "--ignore-case",
    "--enable-var-scope",
    "--allow-deprecated-dag-overlap",
    "--implicit-check-not=2",
];

fn directive() -> impl Strategy<Value = String> {
    prop_oneof![
        5 => (select(KINDS), select(PATTERNS)).prop_map(|(kind, text)| format!("CHECK{kind}{text}")),
        1 => select(WHOLE_LINES).prop_map(str::to_owned),
    ]
}

proptest! {
    #[test]
    fn the_real_filecheck_gives_the_same_verdict(
        directives in prop::collection::vec(directive(), 1..4),
        output in prop::collection::vec(select(OUTPUT), 4..14),
        flags in proptest::sample::subsequence(FLAGS, 0..3),
    ) {
        let flags = [&["-DV=a", "-D$G=2", "-D#N=1"], &flags[..]].concat();
        let (directives, output) = (directives.join("\n"), output.join("\n") + "\n");
        let text = format!("; RUN: FileCheck %s {}\n{directives}\n", flags.join(" "));
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("test"), &text).unwrap();
        std::fs::write(folder.path().join("input"), &output).unwrap();
        let mut real = Command::new("FileCheck");
        let real = real.args(["test", "--input-file=input"]).args(&flags).current_dir(&folder);
        let status = real.output().expect("scripts/test puts FileCheck on PATH").status;
        // Status 2 is for a test that FileCheck cannot read, such as one that starts with -NEXT.
        prop_assume!(status.code() != Some(2));

        let test = sample(&text);
        let flags = Flags::of(&test.checkers[0]);
        let checks = scan(&test.file, &test.checkers[0], &flags).unwrap();
        let simulation = Simulation::new(checks, &output, flags);
        prop_assert_eq!(simulation.failing_blocks().is_empty(), status.success());
    }
}
