//! `lint` calls a prefix dead only when it can show that, and `--fix` writes only what passes.

use crate::support::{LIT_CONFIGURATION, Run, Sandbox};

const LIVE: &str = "; RUN: echo one | FileCheck %s\n; CHECK: one\n";

#[track_caller]
fn leaves(sandbox: &Sandbox, text: &str) -> Run {
    sandbox.write("t.ll", text);
    let run = sandbox.recheck(&["lint", "--fix", "t.ll"]);
    assert_eq!(sandbox.read("t.ll"), text);
    run
}

#[test]
fn nothing_is_dead_where_a_run_line_could_read_it() {
    let sandbox = Sandbox::new();
    for line in [
        "echo one | FileCheck %s --check-prefix=CHECK-%flavour",
        "%our_tool %s",
        "sed y/T/C/ %s > %t && echo one | FileCheck %t",
        "python3 %S/driver.py %s",
    ] {
        leaves(&sandbox, &format!("; RUN: {line}\n{LIVE}; CHECK-FAST-NEXT: two\n")).exits(0);
    }
}

#[test]
fn the_suites_configuration_counts() {
    let sandbox = Sandbox::new();
    let more = "config.substitutions.append(('%flavour', 'FAST'))\n";
    sandbox.write("lit.cfg", format!("{LIT_CONFIGURATION}{more}"));
    let computed = "; RUN: echo one | FileCheck %s --check-prefix=C-%flavour\n; C-FAST: one\n; C-SLOW-DAG: two\n";
    leaves(&sandbox, computed).exits(0);
    sandbox.write("d/t.ll", LIVE.replace("%s", "%s --check-prefixes=CHECK,SPARE"));
    sandbox.recheck(&["lint", "d"]).exits(1).says("unused-prefix");
    let allowing =
        "config.substitutions.append(('FileCheck', 'FileCheck --allow-unused-prefixes'))";
    sandbox.write("d/lit.local.cfg", allowing);
    sandbox.recheck(&["lint", "d"]).exits(0);
    sandbox.recheck(&["lint", "--no-lit-config", "d"]).exits(0);
}

#[test]
fn typos_are_reported_and_stay() {
    let sandbox = Sandbox::new();
    for typo in ["NEXT-CHECK", "CHECK-NO", "CHECK-COUNT", "CHECK-DAGG"] {
        leaves(&sandbox, &format!("{LIVE}; {typo}: two\n")).exits(1).says("misspelt-prefix");
    }
    let forgotten = "; RUN: opt -S < %s\n; IR-LABEL: @f\n";
    for text in [forgotten.to_owned(), format!("{LIVE}{forgotten}")] {
        leaves(&sandbox, &text).exits(1).says("lack `| FileCheck %s`");
    }
    leaves(&sandbox, "// RUN: cat %s | filecheck %s\n// CHECK: a\n// CHEKC: b\n")
        .exits(1)
        .says("CHEKC");
}

#[test]
fn a_removal_that_would_turn_the_test_red_is_refused() {
    let sandbox = Sandbox::new();
    let counting =
        "; RUN: grep -n ^here %s | FileCheck %s\n; OLD-LABEL: f\nhere\n; CHECK: 3:here\n";
    leaves(&sandbox, counting).exits(1).says("would fail");
}
