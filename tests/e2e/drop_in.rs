//! recheck in the places of LLVM's scripts: under their names, inside lit, and in the shell.

use std::os::unix::fs::symlink;

use crate::support::{
    LIT_CONFIGURATION, NOTE, RECHECK, Sandbox, failing_test, fresh_test, llc, project,
};

const MIR_TEST: &str = "\
; RUN: llc -mtriple=riscv64 -stop-after=finalize-isel < %s | FileCheck %s
define void @f() {
  ret void
}
";

fn with_links() -> Sandbox {
    let sandbox = Sandbox::new();
    for kind in ["llc", "mir", "any"] {
        symlink(RECHECK, sandbox.path(format!("update_{kind}_test_checks.py"))).unwrap();
    }
    sandbox
}

#[test]
fn each_name_takes_its_scripts_abbreviations_and_tests() {
    let sandbox = with_links();
    sandbox.write("asm.ll", failing_test("f"));
    sandbox.write("mir.ll", MIR_TEST);
    let llc = llc().display();
    sandbox.shell(&format!("./update_mir_test_checks.py --ll={llc} --pri mir.ll asm.ll")).exits(0);
    assert!(
        sandbox.read("mir.ll").contains("update_mir_test_checks.py UTC_ARGS: --print-fixed-stack")
    );
    assert_eq!(sandbox.read("asm.ll"), failing_test("f"));
    sandbox
        .shell(&format!("./update_llc_test_checks.py --l {llc} -u asm.ll"))
        .exits(0)
        .says("from --llc-binary");
    assert_eq!(sandbox.read("asm.ll"), fresh_test("f"));
    sandbox.shell("./update_llc_test_checks.py --no-such-flag asm.ll").exits(2);
}

#[test]
fn the_dispatching_name_converts_nothing() {
    let sandbox = with_links();
    sandbox.write("asm.ll", failing_test("f"));
    sandbox.write("by-hand.ll", MIR_TEST);
    sandbox.write("list", "asm.ll\nby-hand.ll\n");
    sandbox.shell("./update_any_test_checks.py --utc . --j 2 @list").exits(0).says("by-hand.ll");
    assert_eq!(
        (sandbox.read("asm.ll"), sandbox.read("by-hand.ll")),
        (fresh_test("f"), MIR_TEST.into())
    );
}

#[test]
fn utc_dir_supplies_another_generators_script() {
    let sandbox = with_links();
    let other = |text: String| text.replace("update_llc_test", "update_other_test");
    sandbox.write("a.ll", other(failing_test("f")));
    sandbox.script("tools/utils/update_other_test_checks.py", r#"sed -i 's/a0, 9/a0, 1/' "$1""#);
    sandbox.shell("./update_any_test_checks.py a.ll").exits(1).says("1 refused");
    sandbox.shell("./update_any_test_checks.py a.ll --utc-dir nowhere tools").exits(0);
    assert_eq!(sandbox.read("a.ll"), other(fresh_test("f")));
}

#[test]
fn version_is_the_programs_or_the_formats() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f"));
    for flag in ["--version", "-V"] {
        assert_eq!(
            sandbox.recheck(&[flag]).exits(0).stdout.trim(),
            concat!("recheck ", env!("CARGO_PKG_VERSION"))
        );
    }
    sandbox.recheck(&["--version", "4", "--llc-bin", llc().to_str().unwrap(), "a.ll"]).exits(0);
    assert!(sandbox.read("a.ll").starts_with(&format!("{NOTE} UTC_ARGS: --version 4\n")));
}

#[test]
fn a_mistyped_command_updates_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", failing_test("f"));
    sandbox.recheck(&["chekc", "a.ll"]).exits(2).says("'check'");
    assert_eq!(sandbox.read("a.ll"), failing_test("f"));
}

#[test]
fn lit_updates_failing_tests_through_the_plugin() {
    let sandbox = Sandbox::new();
    let scripts = project("scripts");
    sandbox.write(
        "lit.cfg",
        format!(
            "{LIT_CONFIGURATION}config.substitutions.append(('%target', 'riscv64'))\n\
             import site, sys\nsys.dont_write_bytecode = True\nsite.addsitedir({scripts:?})\n\
             import recheck_lit\nrecheck_lit.install(lit_config)\n"
        ),
    );
    let substituted = |text: String| text.replace("=riscv64", "=%target");
    let by_hand = failing_test("f").replace(NOTE, "");
    sandbox.write("a.ll", substituted(failing_test("f")));
    sandbox.write("by-hand.ll", &by_hand);
    sandbox.write("broken.ll", failing_test("f") + "nonsense\n");
    sandbox.lit(&["a.ll"]).exits(1).never_says("recheck updated");
    sandbox
        .lit(&["--update-tests", "."])
        .exits(1)
        .says("# recheck updated")
        .says("broken.ll alone");
    assert_eq!(
        (sandbox.read("a.ll"), sandbox.read("by-hand.ll")),
        (substituted(fresh_test("f")), by_hand)
    );
    sandbox.lit(&["a.ll"]).exits(0);
}

#[test]
fn bash_completes_commands_flags_and_the_default_commands_flags() {
    let sandbox = Sandbox::new();
    let complete = |words: &str| {
        let last = words.rsplit(' ').next().unwrap();
        let script = format!(
            "source <(recheck completions bash); COMP_WORDS=(recheck {words}); \
             COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _recheck recheck {last} recheck; echo ${{COMPREPLY[*]}}"
        );
        crate::support::run(sandbox.command("bash").args(["-c", &script])).exits(0).stdout
    };
    assert_eq!(
        ["che", "check --fail-o", "--only"].map(complete),
        ["check\n", "--fail-on\n", "--only-failing\n"]
    );
    for shell in ["zsh", "fish", "powershell"] {
        sandbox.recheck(&["completions", shell]).exits(0).says("only-failing");
    }
}

#[test]
fn the_man_page_covers_every_flag() {
    let sandbox = Sandbox::new();
    let man = sandbox.recheck(&["man"]).exits(0).stdout.replace(r"\-", "-");
    for command in ["fix", "update", "check", "share", "show", "lint", "report"] {
        let help = sandbox.recheck(&[command, "--help"]).exits(0).says("Examples:").stdout;
        let definitions =
            help.lines().filter(|line| line.starts_with("      --") || line.starts_with("  -"));
        for flag in definitions
            .filter_map(|line| line.split([' ', '[']).find(|word| word.starts_with("--")))
        {
            assert!(man.contains(flag), "the man page lacks {flag} of {command}");
        }
    }
}
