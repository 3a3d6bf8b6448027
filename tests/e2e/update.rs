//! The main job, with a real llc and FileCheck.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::time::{Duration, SystemTime};

use crate::support::{NOTE, Sandbox, failing_test, fresh_test, llc, testdata};

#[test]
fn real_output_gives_the_scripts_bytes_whatever_the_jobs() {
    let names =
        ["targets.ll", "shared-prefixes.ll", "x86-scrubbing.ll", "blocks.mir", "translated.ll"];
    for jobs in ["-j1", "-j7"] {
        let sandbox = Sandbox::new();
        for name in names {
            let spoiled =
                testdata(&format!("fixtures/recorded/{name}")).replace("-NEXT: ", "-NEXT: old ");
            sandbox.write(name, spoiled);
        }
        sandbox.recheck(&[jobs, "."]).exits(0).says("5 updated");
        for name in names {
            assert_eq!(sandbox.read(name), testdata(&format!("fixtures/recorded/{name}")));
        }
    }
}

#[test]
fn a_write_keeps_the_mode_follows_a_link_and_spares_a_fresh_file() {
    let sandbox = Sandbox::new();
    let real = sandbox.write("real/a.ll", failing_test("f"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, sandbox.path("link.ll")).unwrap();
    let fresh = sandbox.write("fresh.ll", fresh_test("f"));
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000);
    fs::File::open(&fresh).unwrap().set_modified(long_ago).unwrap();

    sandbox.recheck(&["link.ll", "fresh.ll"]).exits(0).says("1 updated, 1 unchanged");
    assert_eq!(sandbox.read("real/a.ll"), fresh_test("f"));
    assert!(sandbox.path("link.ll").is_symlink());
    assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o640);
    assert_eq!(fresh.metadata().unwrap().modified().unwrap(), long_ago);
}

#[test]
fn bytes_and_names_as_people_save_them() {
    let sandbox = Sandbox::new();
    let latin = |text: String| [text.as_bytes(), b"; caf\xe9\n"].concat();
    let windows = |text: String| text.replace('\n', "\r\n").into_bytes();
    let name = "it's [a] $(dir)/x y;z*.ll";
    sandbox.write(name, failing_test("f").replace("< %s", "%s -o -").trim_end());
    sandbox.write("latin.ll", latin(failing_test("f")));
    sandbox.write("windows.ll", windows(failing_test("f")));
    sandbox.recheck(&[name, "latin.ll", "windows.ll"]).exits(0);
    assert_eq!(sandbox.read(name), fresh_test("f").replace("< %s", "%s -o -"));
    assert_eq!(fs::read(sandbox.path("latin.ll")).unwrap(), latin(fresh_test("f")));
    assert_eq!(fs::read(sandbox.path("windows.ll")).unwrap(), windows(fresh_test("f")));
}

#[test]
fn llc_comes_from_a_flag_then_the_newest_build_then_path() {
    let sandbox = Sandbox::new();
    sandbox.write("llvm/test/a.ll", fresh_test("f"));
    let run = |flags: &[&str]| sandbox.recheck(&[&["llvm/test"], flags].concat()).exits(0);
    run(&[]).says(llc().to_str().unwrap());
    let [old, _, _] = ["build/bin/llc", "llvm/build-new/bin/llc", "mine/llc"]
        .map(|path| sandbox.script(path, "exec \"$REAL_LLC\" \"$@\""));
    fs::File::open(old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    run(&[]).says("llvm/build-new/bin/llc");
    run(&["--llvm-bin", "mine"]).says("mine/llc");
    run(&["--llvm-bin", "mine", "--llc-binary", "build/bin/llc"]).says("work/build/bin/llc");
}

#[test]
fn the_release_comes_from_a_flag_then_the_checkout_then_llc() {
    let sandbox = Sandbox::new();
    let note = |flags: &[&str]| {
        sandbox.write("llvm/test/a.ll", fresh_test("f").replace(&format!("{NOTE}\n"), ""));
        sandbox.recheck(&[&["llvm/test/a.ll", "--llc-binary", "llc"], flags].concat()).exits(0);
        sandbox.read("llvm/test/a.ll").lines().next().unwrap().replace(NOTE, "")
    };
    assert_eq!(note(&[]), " UTC_ARGS: --version 5");
    sandbox.write("cmake/Modules/LLVMVersion.cmake", "  set(LLVM_VERSION_MAJOR 40)\n");
    assert_eq!(note(&[]), " UTC_ARGS: --version 6");
    assert_eq!(note(&["--release", "13"]), "");
}

#[test]
fn a_missing_target_or_feature_is_a_skip_but_a_misspelt_target_is_an_error() {
    let sandbox = Sandbox::new();
    let needs_asserts = |flag| {
        failing_test("f").replace("; RUN: llc", &format!("; REQUIRES: asserts\n; RUN: llc {flag}"))
    };
    sandbox.write("csky.ll", failing_test("f").replace("riscv64", "csky"));
    sandbox.write("debug.ll", needs_asserts("-debug-only=isel"));
    sandbox.write("works.ll", needs_asserts("-O2"));
    sandbox.recheck(&["."]).exits(0).says("0 updated, 0 unchanged, 3 skipped");
    sandbox.recheck(&["--no-verify", "."]).exits(0).says("1 updated, 0 unchanged, 2 skipped");
    sandbox.write("typo.ll", failing_test("f").replace("riscv64", "risv64"));
    sandbox.recheck(&["typo.ll"]).exits(2).says("risv64");
}

#[test]
fn a_compiler_error_shows_the_run_line_and_the_real_line_and_stops_nothing_else() {
    let sandbox = Sandbox::new();
    let broken = failing_test("f").replace("add i64", "bogus i64");
    sandbox.write("a.ll", &broken);
    sandbox.write("b.ll", failing_test("f").replace(".py", ".py UTC_ARGS: --novel"));
    sandbox.write("c.ll", failing_test("f"));
    let run = sandbox.recheck(&["."]).exits(2).says("a.ll:2").says("RUN: llc -mtriple=riscv64");
    run.says("<stdin>:9:").says("b.ll:1").says("--novel");
    assert_eq!((sandbox.read("a.ll"), sandbox.read("c.ll")), (broken, fresh_test("f")));
}

#[test]
fn run_lines_of_every_form_pass_under_the_real_lit() {
    let llc = "llc -mtriple=riscv64";
    let forms = [
        format!("{llc} \\\n; RUN:   < %s | FileCheck -check-prefix 'CHECK' %s"),
        "sed 's/a|b/c/' %s | opt -S -mtriple=riscv64 | llc | FileCheck %s".to_owned(),
        format!("{llc} %s -o %t.s && FileCheck %s --input-file %t.s"),
        format!("{llc} < %s > %t 2> %t.err\n; RUN: cat %t | FileCheck %s"),
        format!("{llc} < %s | grep -v '%%cfi' | FileCheck %s"),
        format!("%if absent %{{ false %}} %else %{{ {llc} < %s | FileCheck %s %}}"),
        format!(
            "true\n; DEFINE: %{{llc}} = false\n; REDEFINE: %{{llc}} = {llc}\n; RUN: %{{llc}} < %s | FileCheck %s"
        ),
        format!("mkdir -p %t.d && cp %S/7.ll %t.d/in.ll && {llc} < %t.d/in.ll | FileCheck %s"),
    ];
    let sandbox = Sandbox::new();
    let names: Vec<String> = (0..forms.len()).map(|index| format!("{index}.ll")).collect();
    for (name, form) in names.iter().zip(&forms) {
        let code = "define i64 @f(i64 %a) {\n  %r = add i64 %a, 1\n  ret i64 %r\n}\n";
        sandbox.write(name, format!("; RUN: {form}\n{code}"));
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    sandbox.recheck(&names).exits(0).says("8 updated");
    assert!(names.iter().all(|name| sandbox.read(name).contains("CHECK-NEXT:    addi a0, a0, 1")));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), forms.len());
    assert_eq!(sandbox.temp_dir().read_dir().unwrap().count(), 0);
    sandbox.recheck(&["check", "."]).exits(0).says("8 ");
    sandbox.lit(&names).exits(0);
}

#[test]
fn split_file_parts_have_their_own_functions_and_triples() {
    let sandbox = Sandbox::new();
    let run = |part| format!("; RUN: llc < %t/{part}.ll | FileCheck %t/{part}.ll\n");
    let part = |name| {
        format!(";--- {name}.ll\ntarget triple = \"{name}\"\ndefine void @f() {{\n  ret void\n}}\n")
    };
    let [runs, parts] = [run("ve") + &run("x86_64"), part("ve") + &part("x86_64")];
    sandbox.write("a.ll", format!("; RUN: split-file %s %t\n{runs}{parts}"));
    sandbox.recheck(&["a.ll"]).exits(0);
    let text = sandbox.read("a.ll");
    assert!(
        text.split_once(";--- x86_64")
            .is_some_and(|(ve, x86)| ve.contains("b.l.t") && x86.contains("retq"))
    );
    sandbox.lit(&["a.ll"]).exits(0);
}

#[test]
fn an_unknown_substitution_is_named_and_can_be_supplied() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", failing_test("f").replace("-mtriple=riscv64", "-mtriple=%my_triple"));
    sandbox.recheck(&["a.ll"]).exits(2).says("`%my_triple`");
    sandbox.recheck(&["a.ll", "-D", "%my_triple=riscv64"]).exits(0).says("1 updated");
}

#[test]
fn a_stage_that_fails_before_llc_fails_the_line() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        failing_test("f")
            .replace("llc -mtriple=riscv64 < %s", "cat %s absent | llc -mtriple=riscv64"),
    );
    sandbox.recheck(&["a.ll"]).exits(2).says("cat failed");
}

#[test]
fn only_failing_leaves_a_stale_test_that_passes() {
    let sandbox = Sandbox::new();
    let stale = crate::support::stale_test("f");
    sandbox.write("stale.ll", &stale);
    sandbox.write("failing.ll", failing_test("f"));
    sandbox.recheck(&["--only-failing", "."]).exits(0).says("1 updated, 1 unchanged");
    assert_eq!((sandbox.read("stale.ll"), sandbox.read("failing.ll")), (stale, fresh_test("f")));
}
