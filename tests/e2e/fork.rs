//! In a checkout whose scripts recheck does not know, those have the last word on bytes.

use crate::support::{Sandbox, failing_test, fresh_test};

const TEST: &str = "llvm/test/a.ll";

/// A fork's llc script, which puts a pattern in place of the constant that llc adds.
const SCRIPT: &str = r#"
import re, subprocess, sys
path = sys.argv[1]
with open(path) as test:
    code = subprocess.check_output("llc -mtriple=riscv64", shell=True, stdin=test, text=True)
opcode = re.search(r"\t(addi\w*)\t", code)[1]
text = re.sub("addi.*", opcode + " a0, a0, {{[0-9]+}}", open(path).read())
"#;

/// `last` may change `text` before the script saves it.
fn fork(last: &str) -> Sandbox {
    let sandbox = Sandbox::repository();
    let script = format!("{SCRIPT}{last}\nopen(path, 'w').write(text)\n");
    sandbox.write("llvm/utils/update_llc_test_checks.py", script);
    sandbox.write("llvm/utils/UpdateTestChecks/common.py", "");
    sandbox.write(TEST, failing_test("f"));
    sandbox
}

fn in_the_forks_form() -> String {
    fresh_test("f").replace("a0, 1", "a0, {{[0-9]+}}")
}

#[test]
fn the_scripts_text_wins_and_is_fresh_and_the_compiler_runs_once() {
    let sandbox = fork("");
    let log = sandbox.write("log", "");
    sandbox.fake_llc(&format!("printf x >>'{}'; exec \"$REAL_LLC\" \"$@\"", log.display()));
    sandbox.recheck(&["fix", TEST]).exits(0).says("theirs is the text of 1");
    assert_eq!((sandbox.read(TEST), sandbox.read("log")), (in_the_forks_form(), "x".to_owned()));
    sandbox.recheck(&["check", "--debug", TEST]).exits(0).says("+; CHECK-NEXT:    addi a0, a0, {{");
}

#[test]
fn a_script_that_fails_or_does_harm_is_overruled() {
    for last in [
        "sys.exit('no such target')",
        "text = re.sub('; CHECK.*\\n', '', text)",
        "text = text.replace('addi', 'subi')",
        "text = text.replace('%a, 1', '%a, 2')",
    ] {
        let sandbox = fork(last);
        sandbox.recheck(&["--debug", TEST]).exits(0).says("starting a worker");
        assert_eq!(sandbox.read(TEST), fresh_test("f"), "{last}");
    }
}

#[test]
fn a_flag_and_a_variable_turn_the_asking_off() {
    for command in ["recheck --no-ask-scripts", "RECHECK_NO_ASK_SCRIPTS=1 recheck"] {
        let sandbox = fork("");
        sandbox.shell(&format!("{command} {TEST}")).exits(0).never_says("scripts differ");
        assert_eq!(sandbox.read(TEST), fresh_test("f"));
    }
}

#[test]
fn python_starts_once_for_many_tests_and_not_for_fresh_ones_or_in_a_warm_run() {
    let sandbox = fork("");
    sandbox.write("llvm/test/b.ll", failing_test("g"));
    let starts = |path: &str| {
        let run = sandbox.recheck(&["check", "--debug", "-j1", path]);
        run.stderr.matches("starting a worker").count()
    };
    assert_eq!([starts("llvm/test"), starts("llvm/test")], [1, 0]);
    sandbox.write("llvm/test/c.ll", fresh_test("h"));
    assert_eq!(starts("llvm/test/c.ll"), 0);
}

#[test]
fn a_changed_script_is_asked_again() {
    let sandbox = fork("");
    sandbox.recheck(&[TEST]).exits(0);
    sandbox.recheck(&["check", TEST]).exits(0);
    let script = "llvm/utils/update_llc_test_checks.py";
    sandbox.write(script, sandbox.read(script).replace("[0-9]+", "[1-9]"));
    sandbox.recheck(&["check", "--diff", TEST]).exits(1).says("a0, {{[1-9]}}");
}

#[test]
fn an_unknown_version_goes_to_the_script_and_is_refused_without_it() {
    let newer = |text: String| text.replacen(".py", ".py UTC_ARGS: --version 99", 1);
    let sandbox = fork("");
    sandbox.write(TEST, newer(failing_test("f")));
    sandbox.recheck(&["--no-ask-scripts", TEST]).exits(0);
    assert_eq!(sandbox.read(TEST), newer(in_the_forks_form()));

    let sandbox = Sandbox::repository();
    sandbox.write(TEST, newer(failing_test("f")));
    sandbox.recheck(&[TEST]).exits(1).says("a.ll:1").says("--version 99").says("1 refused");
    assert_eq!(sandbox.read(TEST), newer(failing_test("f")));
}
