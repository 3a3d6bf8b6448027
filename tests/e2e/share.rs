//! `recheck share` and `--fix-prefixes`, with the real llc and lit.

use crate::support::{Sandbox, testdata};

/// A sandbox that holds this text as the test `name`, with fresh checks.
fn generated(name: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    sandbox.recheck(&[name]).exits(0);
    sandbox
}

fn generations() -> Sandbox {
    generated("t.ll", &testdata("share/generations.ll"))
}

/// The value of each prefix flag.
fn prefixes(text: &str) -> Vec<&str> {
    let flags = text.split_whitespace().filter(|word| word.contains("-check-prefix"));
    flags.filter_map(|flag| Some(flag.split_once('=')?.1)).collect()
}

/// The test passes, has no gap, and neither the command nor an update would change it again.
#[track_caller]
fn assert_settled(sandbox: &Sandbox, command: &[&str], name: &str) {
    let text = sandbox.read(name);
    sandbox.lit(&[name]).exits(0);
    sandbox.recheck(&["lint", name]).exits(0).never_says("warning");
    sandbox.recheck(&[command, &[name]].concat()).exits(0);
    sandbox.recheck(&["check", name]).exits(0);
    assert_eq!(sandbox.read(name), text);
}

#[test]
fn equal_output_is_checked_once() {
    let sandbox = generations();
    sandbox.recheck(&["share", "t.ll"]).exits(0).says("GFX8PLUS");
    assert_eq!(sandbox.read("t.ll"), testdata("share/generations.shared.ll"));
    assert_settled(&sandbox, &["share"], "t.ll");
}

#[test]
fn a_preview_writes_nothing_and_its_patch_gives_the_same_text() {
    let sandbox = generations();
    let before = sandbox.read("t.ll");
    sandbox.recheck(&["share", "--check", "t.ll"]).exits(1).says("check lines");
    let patch = sandbox.recheck(&["share", "--diff", "t.ll"]).exits(1).stdout;
    assert_eq!(sandbox.read("t.ll"), before);
    sandbox.write("t.patch", patch);
    sandbox.git(&["apply", "t.patch"]);
    assert_eq!(sandbox.read("t.ll"), testdata("share/generations.shared.ll"));
    sandbox.recheck(&["share", "--check", "t.ll"]).exits(0);
}

#[test]
fn a_high_price_keeps_the_test_as_it_is() {
    let sandbox = generations();
    let before = sandbox.read("t.ll");
    sandbox.recheck(&["share", "--min-saving", "100", "t.ll"]).exits(0);
    assert_eq!(sandbox.read("t.ll"), before);
}

#[test]
fn a_conflict_is_refused_until_the_prefixes_may_be_fixed() {
    let one_cpu = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n".repeat(2);
    let source = testdata("share/generations.ll");
    let sandbox = generated("t.ll", &(one_cpu + &source[source.find("\ndefine").unwrap()..]));
    sandbox.write("t.ll", sandbox.read("t.ll").replacen("gfx900", "fiji", 1));
    sandbox.recheck(&["t.ll"]).exits(1).says("--fix-prefixes");
    sandbox.recheck(&["--fix-prefixes", "t.ll"]).exits(0);
    let text = sandbox.read("t.ll");
    assert_eq!(prefixes(&text), ["CHECK,GFX8", "CHECK,GFX9"]);
    assert!(
        text.contains("; CHECK-LABEL: flip:") && text.contains("; GFX8-LABEL: bump:"),
        "{text}"
    );
    assert_settled(&sandbox, &["--fix-prefixes"], "t.ll");
}

#[test]
fn mir_is_shared_and_fixed_alike() {
    let source = testdata("share/widths.mir");
    let sandbox = generated("t.mir", &source);
    sandbox.recheck(&["share", "--min-saving", "5", "t.mir"]).exits(0);
    let shared = sandbox.read("t.mir");
    assert_eq!(prefixes(&shared), ["CHECK,RV32", "CHECK,RV64"]);
    assert_eq!(shared.matches("-LABEL: name: copy").count(), 1);
    assert_settled(&sandbox, &["share"], "t.mir");

    let bare = source.replace(" --check-prefix=RV32", "").replace(" --check-prefix=RV64", "");
    sandbox.write("t.mir", bare);
    sandbox.recheck(&["--fix-prefixes", "t.mir"]).exits(0);
    assert_eq!(sandbox.read("t.mir"), shared);
}

#[test]
fn spare_prefixes_go_only_on_request_and_never_with_a_hand_written_check() {
    let source = testdata("share/generations.ll");
    let flip = &source[..source.find("\ndefine i32 @bump").unwrap()];
    let sandbox = generated("t.ll", &format!("{flip}; VI: NumVgprs\n"));
    sandbox.recheck(&["share", "t.ll"]).exits(0);
    assert_eq!(prefixes(&sandbox.read("t.ll")), ["GCN,SI", "GCN,VI", "GCN,GFX9", "GCN,GFX10"]);
    sandbox.recheck(&["share", "--drop-unused", "t.ll"]).exits(0);
    let text = sandbox.read("t.ll");
    assert_eq!(prefixes(&text), ["GCN", "GCN,VI", "GCN", "GCN"]);
    assert!(text.contains("; VI: NumVgprs") && !text.contains("; SI:"), "{text}");
    sandbox.lit(&["t.ll"]).exits(0);
}

#[test]
fn the_blocks_of_a_removed_run_line_go_and_those_of_a_disabled_one_stay() {
    let sandbox = generations();
    let text = sandbox.read("t.ll");
    let tahiti = text.lines().find(|line| line.contains("tahiti")).unwrap();
    for (replacement, blocks) in [(tahiti.replace("RUN", "XUN"), 4), (String::new(), 0)] {
        sandbox.write("t.ll", text.replace(tahiti, &replacement));
        sandbox.recheck(&["share", "t.ll"]).exits(0);
        assert_eq!(sandbox.read("t.ll").matches("; SI-LABEL").count(), blocks);
        sandbox.lit(&["t.ll"]).exits(0);
    }
}

#[test]
fn line_endings_survive() {
    let sandbox = generations();
    sandbox.write("t.ll", sandbox.read("t.ll").replace('\n', "\r\n"));
    sandbox.recheck(&["share", "t.ll"]).exits(0);
    assert_eq!(sandbox.read("t.ll"), testdata("share/generations.shared.ll").replace('\n', "\r\n"));
}

#[test]
fn a_tree_s_own_names_win_and_a_named_file_takes_their_place() {
    let sandbox = generated("a/b/t.ll", &testdata("share/generations.ll"));
    let family =
        |name| format!("version = 1\n[targets.amdgpu.families]\n{name}.any = ['GFX8PLUS']\n");
    sandbox.write("a/prefixes.toml", family("TREE"));
    sandbox.write("named.toml", family("NAMED"));
    sandbox.recheck(&["share", "--diff", "a/b/t.ll"]).exits(1).says("=TREE,VI");
    let named = sandbox.recheck(&["share", "--diff", "--prefixes", "named.toml", "a/b/t.ll"]);
    named.exits(1).says("=NAMED,VI").never_says("TREE");
}

#[test]
fn a_mistake_in_the_names_is_shown_at_its_line_and_nothing_is_written() {
    let sandbox = generations();
    let before = sandbox.read("t.ll");
    sandbox.recheck(&["share", "--prefixes", "none.toml", "t.ll"]).exits(2).says("none.toml");
    sandbox.write("prefixes.toml", "version = 1\n[families]\nOLD = { any = ['GFX5'] }\n");
    sandbox.recheck(&["share", "t.ll"]).exits(2).says("prefixes.toml:3:16").says("GFX5");
    sandbox.recheck(&["t.ll"]).exits(0);
    assert_eq!(sandbox.read("t.ll"), before);
}
