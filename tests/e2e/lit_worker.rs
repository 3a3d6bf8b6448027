//! A test with a form that recheck is not sure of is run by the tree's lit.

use crate::support::{LIT_CONFIGURATION, Sandbox, failing_test, fresh_test};

fn suite(more: &str) -> Sandbox {
    Sandbox::repository().with_suite(more)
}

#[test]
fn the_verdict_is_lits_whatever_its_release() {
    let sandbox = suite("");
    sandbox.script("crash", "echo 'error: bad input'; kill -SEGV $$");
    for text in [
        "; RUN: not %S/crash 2>&1 | FileCheck %s\n; CHECK: error: bad input\n",
        "; RUN: echo -n a > %t\n; RUN: echo %{readfile:%t}b | FileCheck %s\n; CHECK: ab\n",
        "; RUN: ulimit -n 100\n; RUN: sh -c 'ulimit -n' | FileCheck %s\n; CHECK: 100\n",
        "; RUN: echo a | cat -n | FileCheck %s\n; CHECK: a\n",
        "; RUN: printf 'a\\r\\n' > %t\n; RUN: echo a | diff --strip-trailing-cr - %t\n",
        "; ALLOW_RETRIES: 1\n; RUN: echo >> %t\n; RUN: wc -l < %t | FileCheck %s\n; CHECK: 2\n",
    ] {
        sandbox.write("a.ll", text);
        let ours = sandbox.recheck(&["check", "--debug", "a.ll"]).says("lit runs it");
        let theirs = sandbox.shell("rm -rf ~/lit; lit a.ll");
        assert_eq!(ours.status == Some(0), theirs.status == Some(0), "{text}\n{}", ours.stderr);
    }
}

#[test]
fn lit_judges_the_new_text_and_records_what_a_repair_needs() {
    let sandbox = suite("");
    let odd = |text: String| text.replace("\n\ndefine", "\n; RUN: echo -n a > %t\n\ndefine");
    sandbox.write("a.ll", odd(failing_test("f")));
    sandbox.write("b.ll", "; RUN: echo -n 'size 8' | FileCheck %s\n; CHECK: size 4\n");
    sandbox.recheck(&["fix", "."]).exits(1).says("4 → 8");
    assert_eq!(sandbox.read("a.ll"), odd(fresh_test("f")));
}

#[test]
fn a_lit_without_an_external_shell_uses_its_own() {
    let sandbox = suite("del config.test_format.execute_external");
    sandbox.write("a.ll", failing_test("f"));
    sandbox.recheck(&["a.ll"]).exits(0).says("1 updated");
}

#[test]
fn a_configuration_that_cannot_be_read_shows_its_exception() {
    let sandbox = suite("lit_config.note('harmless')\nconfig.suffixes = None");
    sandbox.write("a.ll", failing_test("f"));
    sandbox.recheck(&["a.ll"]).exits(2).says("NoneType");
}

#[test]
fn a_site_configuration_is_found_in_a_build_folder_or_named() {
    let sandbox = Sandbox::repository();
    let greeting = "config.environment['GREETING'] = config.greeting\n";
    let main = sandbox.write("test/lit.cfg.py", format!("{LIT_CONFIGURATION}{greeting}"));
    sandbox.write("test/lit.site.cfg.py.in", "");
    sandbox.write("test/a.ll", "; RUN: printenv GREETING | FileCheck %s\n; CHECK: hello\n");
    for (folder, greeting) in [("build", "hello"), ("../elsewhere", "bye")] {
        let site =
            format!("config.greeting = {greeting:?}\nlit_config.load_config(config, {main:?})");
        sandbox.write(format!("{folder}/test/lit.site.cfg.py"), site);
    }
    sandbox.recheck(&["check", "test"]).exits(0).says("1 ok");
    sandbox.recheck(&["check", "test", "--lit-site-config=../elsewhere/test"]).exits(1).says("bye");
}
