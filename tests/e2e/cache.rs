//! The cache never calls a stale test fresh.

use std::fs;
use std::path::PathBuf;

use crate::support::{Sandbox, failing_test, fresh_test, run};

/// A compiled llc that counts its runs in the file `runs`, and takes its answer from a library.
const PROGRAM: &str = r#"
#include <stdio.h>
#include <string.h>
int addend(void);
int main(int count, char **words) {
  if (count > 1 && !strcmp(words[1], "--version")) return puts("LLVM version 21.1.8") < 0;
  fputs("x", fopen(RUNS, "a"));
  printf("f: # @f\n# %%bb.0:\n\taddi a0, a0, %d\n\tret\n.Lfunc_end0:\n", addend());
}
"#;

struct Tree(Sandbox);

impl Tree {
    fn new() -> Self {
        let tree = Self(Sandbox::new());
        tree.0.write("build/llc.c", PROGRAM);
        tree.0.write("runs", "");
        tree.0.write("test/a.ll", fresh_test("f"));
        tree.link_library(1);
        let link = r#"cc -DRUNS="\"$PWD/runs\"" -o build/llc build/llc.c -Lbuild -lLLVM -Wl,-rpath,"$PWD/build""#;
        tree.0.shell(link).exits(0);
        tree
    }

    fn link_library(&self, addend: u8) {
        self.0.write("build/library.c", format!("int addend(void) {{ return {addend}; }}"));
        self.0.shell("cc -shared -fPIC -o build/libLLVM.so build/library.c").exits(0);
    }

    /// Runs recheck, and gives the number of times that it started llc.
    #[track_caller]
    fn runs_of(&self, arguments: &[&str], status: i32) -> usize {
        let before = self.0.read("runs").len();
        self.0.recheck(&[arguments, &["--llvm-bin", "build"]].concat()).exits(status);
        self.0.read("runs").len() - before
    }

    fn entries(&self) -> Vec<PathBuf> {
        let files = walkdir::WalkDir::new(self.0.cache_dir()).into_iter().flatten();
        files
            .filter(|entry| entry.file_type().is_file() && entry.depth() > 1)
            .map(|entry| entry.into_path())
            .collect()
    }
}

const CHECK: &[&str] = &["check", "test"];

#[test]
fn a_changed_library_behind_an_unchanged_llc() {
    let tree = Tree::new();
    // Only a file that has been at rest for a while is known by its stamp.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    assert_eq!([tree.runs_of(CHECK, 0), tree.runs_of(CHECK, 0)], [1, 0]);
    let library = tree.0.path("build/libLLVM.so");
    let old = library.metadata().unwrap();
    tree.link_library(2);
    fs::File::open(&library).unwrap().set_modified(old.modified().unwrap()).unwrap();
    assert_eq!(library.metadata().unwrap().len(), old.len());
    assert_eq!(tree.runs_of(CHECK, 1), 1);
}

#[test]
fn an_edit_of_the_same_size_and_time() {
    let tree = Tree::new();
    for (old, new, status, runs) in
        [("", "", 0, 1), ("a0, 1", "a0, 2", 1, 0), ("%a, 1", "%a, 2", 0, 1)]
    {
        let path = tree.0.write("test/a.ll", fresh_test("f").replace(old, new));
        fs::File::open(path).unwrap().set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(tree.runs_of(CHECK, status), runs, "{new}");
    }
}

#[test]
fn fix_keeps_the_output_of_the_lines_after_the_first_that_fails() {
    let tree = Tree::new();
    let second = "; RUN: llc -mtriple=riscv64 -O1 < %s | FileCheck %s\n\ndefine";
    tree.0.write("test/a.ll", failing_test("f").replace("\ndefine", second));
    // With one job, the second line has not started when the first is rejected.
    let fix = ["fix", "-j1", "test"];
    assert_eq!([tree.runs_of(&fix, 0), tree.runs_of(&fix, 0)], [2, 0]);
}

#[test]
fn equal_commands_run_once_and_serve_another_checkout() {
    let tree = Tree::new();
    let twice = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n\ndefine";
    tree.0.write("test/a.ll", fresh_test("f").replace("\ndefine", twice));
    assert_eq!(tree.runs_of(&["check", "--no-cache", "test"], 0), 1);
    assert!(tree.entries().is_empty());
    assert_eq!(tree.runs_of(CHECK, 0), 1);
    tree.0.shell("mv test moved && cp -r build rebuilt && mv ../cache restored").exits(0);
    tree.0.recheck(&["check", "moved", "--llvm-bin=rebuilt", "--cache-dir=restored"]).exits(0);
    assert_eq!(tree.0.read("runs").len(), 2);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let tree = Tree::new();
    tree.runs_of(CHECK, 0);
    for damage in [|bytes: &mut Vec<u8>| bytes.truncate(9), |bytes: &mut Vec<u8>| bytes[33] ^= 1] {
        for entry in tree.entries() {
            let mut bytes = fs::read(&entry).unwrap();
            bytes.resize(bytes.len().max(34), 0);
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!(tree.runs_of(CHECK, 0), 1);
    }
}

#[test]
fn a_wrapper_script_is_never_cached() {
    let tree = Tree::new();
    tree.0.shell("mv build/llc build/real").exits(0);
    tree.0.script("build/llc", r#"exec "${0%llc}real" "$@""#);
    assert_eq!([tree.runs_of(CHECK, 0), tree.runs_of(CHECK, 0)], [1, 1]);
}

#[test]
fn a_plain_sed_is_cached_and_sees_each_edit() {
    let tree = Tree::new();
    let piped = fresh_test("f")
        .replace("llc -mtriple=riscv64 < %s", "sed s/i64/i32/ %s | llc -mtriple=riscv64");
    for (text, runs) in [(&piped, 1), (&piped, 0), (&piped.replace("%a, 1", "%a, 2"), 1)] {
        tree.0.write("test/a.ll", text);
        assert_eq!(tree.runs_of(CHECK, 0), runs);
    }
}

#[test]
fn a_file_that_an_argument_names_is_part_of_the_key() {
    let tree = Tree::new();
    tree.0.write("test/a.ll", fresh_test("f").replace("RUN: llc", "RUN: llc -profile=%S/counts"));
    let with_counts = |counts| {
        tree.0.write("test/counts", counts);
        tree.runs_of(CHECK, 0)
    };
    assert_eq!(["1", "1", "2"].map(with_counts), [1, 0, 1]);
}

#[test]
fn a_run_without_the_verifier_never_stands_in_for_one_with_it() {
    let tree = Tree::new();
    tree.0
        .write("test/a.ll", fresh_test("f").replace("RUN: llc", "RUN: llc -verify-machineinstrs"));
    assert_eq!(
        [tree.runs_of(&["check", "--skip-verifier", "test"], 0), tree.runs_of(CHECK, 0)],
        [1, 1]
    );

    let sandbox = Sandbox::new();
    sandbox.fake_llc(r#"case "$*" in *verify*) exit 3 ;; esac; exec "$REAL_LLC" "$@""#);
    sandbox.write("a.ll", tree.0.read("test/a.ll"));
    sandbox.recheck(&["check", "--skip-verifier", "a.ll"]).exits(0);
    sandbox.recheck(&["check", "a.ll"]).exits(2);
}

#[test]
fn another_filecheck_judges_again() {
    let tree = Tree::new();
    tree.runs_of(CHECK, 0);
    tree.0.write("no.c", "int main(void) { return 1; }");
    run(tree.0.command("cc").args(["-o", "build/FileCheck", "no.c"])).exits(0);
    assert_eq!(tree.runs_of(CHECK, 1), 0);
}

#[test]
fn a_variable_is_part_of_the_key_unless_the_command_never_gets_it() {
    let tree = Tree::new();
    let runs_with = |variables: &str| {
        let before = tree.0.read("runs").len();
        tree.0.shell(&format!("{variables} recheck check test --llvm-bin build")).exits(0);
        tree.0.read("runs").len() - before
    };
    assert_eq!(["", "EXPERIMENT=1", "LC_ALL=C.UTF-8 GITHUB_RUN_ID=7"].map(runs_with), [1, 1, 0]);
}

#[test]
fn a_compiled_shim_is_never_cached() {
    let tree = Tree::new();
    let shim = "#include <unistd.h>\nint main(int n, char **words) { return execv(REAL, words); }";
    tree.0.write("shim.c", shim);
    tree.0.shell(r#"mv build/llc real && cc -DREAL="\"$PWD/real\"" -o build/llc shim.c"#).exits(0);
    assert_eq!([tree.runs_of(CHECK, 0), tree.runs_of(CHECK, 0)], [1, 1]);
}

#[test]
fn a_test_with_scratch_files_is_remembered_whole() {
    let tree = Tree::new();
    let through_file = "< %s > %t\n; RUN: cat %S/more %t | FileCheck %s";
    tree.0.write("test/a.ll", fresh_test("f").replace("< %s | FileCheck %s", through_file));
    let says = |more: &str, words: &str| {
        tree.0.write("test/more", more);
        tree.0.recheck(&["check", "test", "--llvm-bin=build", "--debug"]).exits(0).says(words);
    };
    says("one\n", "none is stored");
    says("one\n", "outcome comes from the cache");
    says("two\n", "more has changed");
}

#[test]
fn clang_is_cached_with_its_headers_and_those_that_would_hide_them() {
    let sandbox = Sandbox::new();
    let test = "// RUN: %clang_cc1 -I %S/first -I %S/second -emit-llvm -o - %s | FileCheck %s\n\
                #include <value.h>\nint value = VALUE;\n// CHECK: global i32 1,\n";
    sandbox.write("t.c", test);
    let check = || sandbox.recheck(&["mend", "--check", "--debug", "t.c"]);
    sandbox.write("second/value.h", "#define VALUE 1");
    check().exits(0);
    check().exits(0).says("outcome comes from the cache");
    sandbox.write("second/value.h", "#define VALUE 2");
    check().exits(1);
    sandbox.write("first/value.h", "#define VALUE 1");
    check().exits(0);
}
