//! Runs the commands of `docs/guide.md` and of the README's example, as they are printed.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{LIT_CONFIGURATION, Run, Sandbox, llc, project, run, testdata};

const FOLDER: &str = "llvm/test/CodeGen/AMDGPU";

/// The contents of the fenced blocks of one language.
fn fenced<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// The command blocks of a section. `N` is fixed, so that none goes untested.
fn commands<const N: usize>(heading: &str) -> [String; N] {
    let guide = fs::read_to_string(project("docs/guide.md")).unwrap();
    let section = guide.split("\n## ").find(|section| section.starts_with(heading)).expect(heading);
    let blocks: Vec<_> = fenced(section, "sh").into_iter().map(str::to_owned).collect();
    blocks.try_into().expect(heading)
}

/// A test without checks, with a RUN line for each processor.
fn new_test(processors: &[&str], addend: u32) -> String {
    let run_line = |cpu| format!("; RUN: llc -mtriple=amdgcn -mcpu={cpu} < %s | FileCheck %s\n");
    let run_lines: String = processors.iter().map(run_line).collect();
    format!("{run_lines}\n{}", function("add", addend))
}

fn function(name: &str, addend: u32) -> String {
    format!("define i32 @{name}(i32 %a) {{\n  %r = add i32 %a, {addend}\n  ret i32 %r\n}}\n")
}

/// A built checkout with one fresh, committed test, `add.ll`.
struct Checkout(Sandbox);

impl Checkout {
    fn new() -> Self {
        let sandbox = Sandbox::repository();
        sandbox.write("llvm/test/lit.cfg", LIT_CONFIGURATION);
        sandbox.write(".gitignore", "build\n");
        fs::create_dir_all(sandbox.path("build/bin")).unwrap();
        symlink(llc(), sandbox.path("build/bin/llc")).unwrap();
        let checkout = Self(sandbox);
        checkout.write("add.ll", &new_test(&["tahiti", "gfx1100"], 7));
        checkout.regenerate();
        checkout.0.commit();
        checkout
    }

    fn write(&self, name: &str, text: &str) {
        self.0.write(format!("{FOLDER}/{name}"), text);
    }

    fn read(&self, name: &str) -> String {
        self.0.read(format!("{FOLDER}/{name}"))
    }

    fn replace(&self, from: &str, to: &str) {
        let text = self.read("add.ll");
        assert!(text.contains(from), "{text}");
        self.write("add.ll", &text.replace(from, to));
    }

    fn regenerate(&self) {
        self.0.recheck(&["update", "--fix-prefixes", &format!("{FOLDER}/add.ll")]).exits(0);
    }

    /// Commits checks that lack an instruction, as if the compiler had since begun to emit it.
    fn break_the_test(&self) {
        let text = self.read("add.ll");
        let kept = text.split_inclusive('\n').filter(|line| !line.contains("s_waitcnt"));
        self.write("add.ll", &kept.collect::<String>());
        self.0.commit();
        self.lit().exits(1);
    }

    fn follow(&self, commands: &str) -> Run {
        run(self.0.command("sh").env("GIT_EDITOR", "true").args(["-ec", commands]))
    }

    fn lit(&self) -> Run {
        run(self.0.command("lit").args(["-v", "llvm/test"]))
    }
}

#[test]
fn every_task_of_the_guide_has_a_test_below() {
    let guide = fs::read_to_string(project("docs/guide.md")).unwrap();
    for heading in guide.lines().filter_map(|line| line.strip_prefix("## ")) {
        assert!(include_str!("guide.rs").contains(&format!("commands({heading:?})")), "{heading}");
    }
}

#[test]
fn a_patch_broke_tests() {
    let [fix, again] = commands("My patch broke tests");
    let checkout = Checkout::new();
    checkout.break_the_test();
    checkout.follow(&fix).exits(0).says("1 fixed").says("1 function in 1 test got worse");
    checkout.lit().exits(0);

    checkout.break_the_test();
    checkout.follow(&again).exits(0).says("1 fixed");
    checkout.lit().exits(0);
}

#[test]
fn a_new_test() {
    let [generate] = commands("I wrote a new test");
    let checkout = Checkout::new();
    checkout.write("new.ll", &new_test(&["fiji", "gfx900"], 3));
    checkout.follow(&generate).exits(0);
    assert!(checkout.read("new.ll").contains("; GFX9-NEXT:    v_add_u32_e32 v0, 3, v0\n"));
    checkout.lit().exits(0);
}

#[test]
fn a_rebase_with_conflicts() {
    let [resolve] = commands("My rebase has conflicts");
    let checkout = Checkout::new();
    let fresh = checkout.read("add.ll");
    checkout.0.git(&["branch", "patch"]);
    checkout.replace("v0, 7, v0", "v0, 8, v0");
    checkout.0.commit();
    checkout.0.git(&["switch", "patch"]);
    checkout.replace("v0, 7, v0", "v0, 9, v0");
    checkout.0.commit();
    checkout.follow("git rebase main").exits(1).says("CONFLICT");

    checkout.follow(&resolve).exits(0).says("Successfully rebased");
    assert_eq!(checkout.read("add.ll"), fresh);
}

#[test]
fn a_patch_series_from_snapshot_to_rebase() {
    let [snapshot, ahead, change, rebase] = commands("I am writing a patch series");
    let checkout = Checkout::new();
    let build = |edit: &str| {
        fs::remove_file(checkout.0.path("build/bin/llc")).unwrap();
        checkout.0.script("build/bin/llc", &format!("\"$REAL_LLC\" \"$@\" | sed '{edit}'"));
    };
    let add = |name, addend| {
        checkout.write("add.ll", &(checkout.read("add.ll") + &function(name, addend)))
    };
    build("");
    checkout.0.git(&["switch", "--create", "patch"]);
    checkout.follow(&snapshot).exits(0);
    build("s/v0, 3, v0/v0, 4, v0/");
    add("mine", 3);
    checkout.follow(&ahead).exits(0);
    assert!(checkout.read("add.ll").contains("v0, 3, v0"));
    checkout.follow(&change).exits(0).says("1 function changed");
    assert!(checkout.read("add.ll").contains("v0, 4, v0"));

    checkout.0.git(&["switch", "main"]);
    add("theirs", 9);
    checkout.regenerate();
    checkout.0.commit();
    checkout.0.git(&["switch", "patch"]);
    checkout.follow("git rebase main").exits(1).says("CONFLICT");
    checkout.follow(&rebase).exits(0).says("Successfully rebased");
    let text = checkout.read("add.ll");
    assert!(text.contains("v0, 4, v0") && text.contains("v0, 9, v0"), "{text}");
    checkout.0.recheck(&["check", FOLDER]).exits(0);
}

#[test]
fn a_processor_comes_and_another_goes() {
    let [add, remove] = commands("I am adding a processor");
    let checkout = Checkout::new();
    checkout.follow(&add).exits(0).says("from gfx1100 to gfx1200");
    assert!(checkout.read("add.ll").contains("; GFX12-LABEL: add:\n"));
    checkout.follow(&remove).exits(0);
    let text = checkout.read("add.ll");
    assert!(!text.contains("tahiti") && !text.contains("GFX6"), "{text}");
    checkout.lit().exits(0);
}

#[test]
fn a_review() {
    let [report, check] = commands("I am reviewing a regeneration");
    let checkout = Checkout::new();
    checkout.break_the_test();
    checkout.regenerate();
    checkout.0.commit();
    checkout.follow(&report).exits(0).says("1 function in 1 test got worse");
    assert!(checkout.0.read("report.html").contains("<html"));
    checkout.follow(&check).exits(0);
    checkout.break_the_test();
    checkout.follow(&check).exits(1);
}

#[test]
fn a_fork() {
    let [fix, debug] = commands("I keep a fork");
    let checkout = Checkout::new();
    let own = "config.substitutions.insert(0, ('%our_llc', 'llc -mtriple=amdgcn'))\n";
    checkout.write("lit.local.cfg", own);
    checkout.replace("llc -mtriple=amdgcn", "%our_llc");
    checkout.break_the_test();
    checkout.follow(&fix).exits(0).says("1 fixed");
    checkout.lit().exits(0);
    checkout.follow(&debug).exits(0).says("build/bin/llc");
}

#[test]
fn ci_and_a_hook() {
    let [accept, job, hook] = commands("I want it in CI or a hook");
    let checkout = Checkout::new();
    let stale = checkout.read("add.ll") + "\n" + &function("unchecked", 1);
    checkout.write("add.ll", &stale);
    checkout.follow(&accept).exits(0);
    checkout.follow(&job).exits(0);
    checkout.write("newer.ll", &stale);
    checkout.follow(&job).exits(1).says("newer.ll").never_says("add.ll");

    checkout.follow(&hook).exits(0);
    checkout.follow("git commit --all --message=Stale").exits(1).says("add.ll");
    checkout.regenerate();
    checkout.follow("git commit --all --message=Fresh").exits(0);
}

#[test]
fn the_example_workflow_starts_green_and_sums_up_what_it_finds() {
    let workflow = fs::read_to_string(project("docs/examples/github-actions.yml")).unwrap();
    let step = workflow.split_once("- name: Check\n        run: |\n").unwrap().1;
    let step = step.split_once("      - uses:").unwrap().0;
    let checkout = Checkout::new();
    let job = || {
        checkout.0.commit();
        let mut bash = checkout.0.command("bash");
        run(bash.args(["-ec", step]).env("GITHUB_STEP_SUMMARY", checkout.0.path("summary")))
    };
    let stale = checkout.read("add.ll") + "\n" + &function("unchecked", 1);
    checkout.write("add.ll", &stale);
    checkout.0.commit();
    job().exits(0);
    checkout.write("newer.ll", &stale);
    job().exits(1).says("::error").never_says("add.ll");
    assert!(checkout.0.read("summary").contains(&format!("\n    {FOLDER}/newer.ll")));
    assert!(checkout.0.read("fix.patch").contains("+; GFX11-LABEL: unchecked:"));

    let accept = workflow.lines().find_map(|line| line.strip_prefix("#   ")).unwrap();
    checkout.follow(accept).exits(0);
    job().exits(0);
    checkout.break_the_test();
    job().exits(1).says("add.ll");
}

#[test]
fn the_readme_shows_what_fix_prints() {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let (command, shown) = fenced(&readme, "console")[0].split_once('\n').unwrap();
    let sandbox = Sandbox::repository();
    for name in ["offset.ll", "saturate.ll"] {
        sandbox.write(format!("{FOLDER}/{name}"), testdata(&format!("demo/{name}")));
    }
    sandbox.write("llvm/test/lit.cfg", testdata("demo/lit.cfg"));
    let printed = sandbox.shell(&format!("{} 2>&1", command.trim_start_matches("$ "))).exits(1);
    let printed = printed.stdout.replace(sandbox.path("").to_str().unwrap(), "/src/llvm-project/");
    // The compiler's path and the time differ from run to run.
    let varying = regex::Regex::new(r"(?m)^using .*\n| \([0-9.]+ s\)").unwrap();
    assert_eq!(varying.replace_all(&printed, ""), varying.replace_all(shown, ""));
}
