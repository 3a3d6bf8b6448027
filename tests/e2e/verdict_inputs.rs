//! All that a command reads and does counts for a verdict, also on a second run.

use crate::support::{Sandbox, fresh_test, llc};

const BASH: &str = "config.test_format = lit.formats.ShTest(True)";

/// A suite with the test `t.ll`, which has these RUN lines and one function.
fn suite(configuration: &str, lines: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new().with_suite(configuration);
    let lines: String = lines.iter().map(|line| format!("; RUN: {line}\n")).collect();
    sandbox.write("t.ll", format!("{lines}; CHECK: f:\ndefine void @f() {{\n  ret void\n}}\n"));
    sandbox
}

fn passes(sandbox: &Sandbox) -> bool {
    sandbox.recheck(&["mend", "--diff", "t.ll"]).stderr.contains("1 passing")
}

#[test]
fn a_change_to_what_a_command_reads_is_noticed() {
    let compile = "llc -mtriple=riscv64 < %s";
    for (line, file, addition) in [
        (format!("{compile} | FileCheck -DX= %s"), "t.ll", "; CHECK: {{^nonsense}}\n"),
        (format!("{compile} | FileCheck %s"), "t.ll", "\x0c\n"),
        (format!("{compile} | not grep -f%S/words"), "words", "ret\n"),
        ("cp %S/words %t && not grep ret -o %t".to_owned(), "words", "ret\n"),
        ("cp %S/words %t && not grep ret Output/t.ll.tmp".to_owned(), "words", "ret\n"),
    ] {
        let sandbox = suite("", &[&line]);
        sandbox.write("words", "absent\n");
        assert!(passes(&sandbox), "{line}");
        sandbox.write(file, sandbox.read(file) + addition);
        assert!(!passes(&sandbox), "{line}");
    }
}

#[test]
fn a_file_that_llc_puts_beside_its_input_is_there_each_time() {
    let sandbox = suite("", &["cp %s %t.ll", "llc -mtriple=riscv64 %t.ll", "grep ret %t.s"]);
    assert!(passes(&sandbox));
    sandbox.write("t.ll", sandbox.read("t.ll").replace("grep ret", "grep -F ret"));
    assert!(passes(&sandbox));
}

#[test]
fn the_stages_after_a_failing_one_still_run() {
    assert!(passes(&suite("", &["llc -bogus < %s 2>&1 | tee %t || true", "grep Unknown %t"])));
}

#[test]
fn two_programs_of_one_name_do_not_share_a_result() {
    let sandbox = suite("", &["%S/a/llc | grep one", "%S/b/llc | grep two"]);
    sandbox.script("a/llc", "echo one");
    sandbox.script("b/llc", "echo two");
    assert!(passes(&sandbox));
}

#[test]
fn a_named_llc_is_also_the_one_that_other_commands_start() {
    for start in ["llc -O$((2))", "timeout 60 llc"] {
        let sandbox = suite(BASH, &[&format!("{start} -mtriple=riscv64 < %s | FileCheck %s")]);
        for (body, status) in
            [("exit 1".to_owned(), 2), (format!("exec {} \"$@\"", llc().display()), 0)]
        {
            sandbox.script("own/my-llc", &body);
            let named = sandbox.path("own/my-llc");
            let flags =
                ["mend", "t.ll", "--release", "21", "--llc-binary", named.to_str().unwrap()];
            sandbox.recheck(&flags).exits(status);
        }
    }
}

#[test]
fn commands_leave_the_tests_folder_as_it_was() {
    for line in ["llc -mtriple=riscv64 < %s > out.s", "llc -mtriple=riscv64 -O$((1)) %s"] {
        let sandbox = suite(&format!("{BASH}\nconfig.test_exec_root = None"), &[line]);
        sandbox.write("out.s", "mine");
        assert!(passes(&sandbox), "{line}");
        assert!(sandbox.read("out.s") == "mine" && !sandbox.path("t.s").exists(), "{line}");
    }
}

#[test]
fn a_redirect_from_a_pipe_ends() {
    let sandbox = suite("", &["count 0 < %S/pipe"]);
    sandbox.shell("mkfifo pipe && recheck mend t.ll").says("not a regular file");
}

#[test]
fn checks_are_generated_from_a_file_that_has_a_relative_name() {
    let sandbox = Sandbox::new();
    let fresh =
        fresh_test("f").replace("RUN: ", "RUN: cp %s b.ll\n; RUN: ").replace("< %s", "< b.ll");
    sandbox.write("a.ll", fresh);
    sandbox.recheck(&["check", "a.ll"]).exits(0).says("1 ok");
}

#[test]
fn without_a_configuration_a_command_substitution_is_not_judged() {
    let sandbox = suite("", &["llc -mtriple=riscv64 < %s | not grep \"$(echo ret)\""]);
    sandbox.recheck(&["mend", "--no-lit-config", "t.ll"]).says("not verified");
}
