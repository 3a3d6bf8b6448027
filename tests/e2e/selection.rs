//! Which files a command line selects.

use std::os::unix::fs::symlink;

use crate::support::{Sandbox, failing_test, fresh_test};

/// The paths that a run reports on.
fn selected(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let json = sandbox.shell(&format!("{arguments} --output-format=json --diff")).json();
    let tests = json["tests"].as_array().unwrap();
    tests.iter().map(|test| test["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_folder_yields_only_generated_tests() {
    let sandbox = Sandbox::new();
    for name in ["t/b.ll", "t/sub/a.ll", "t/Inputs/c.ll", "t/b.ll.orig", "t/.hidden/d.ll"] {
        sandbox.write(name, fresh_test("f"));
    }
    sandbox.write("t/by-hand.ll", "; RUN: llc < %s | FileCheck %s\n");
    sandbox.write("t/late.ll", "; A long licence.\n".repeat(500) + &fresh_test("f"));
    assert_eq!(selected(&sandbox, "recheck ."), ["t/b.ll", "t/late.ll", "t/sub/a.ll"]);
    assert_eq!(selected(&sandbox, "recheck t/Inputs"), ["t/Inputs/c.ll"]);
}

#[test]
fn globs_lists_and_links_give_each_file_once() {
    let sandbox = Sandbox::new();
    for name in ["a.ll", "b[1].ll", "b1.ll", "sub/c d.ll"] {
        sandbox.write(name, fresh_test("f"));
    }
    symlink("a.ll", sandbox.path("link.ll")).unwrap();
    sandbox.write("list", "sub/c d.ll\r\n\r\nb[1].ll\n");
    assert_eq!(selected(&sandbox, "recheck @list"), ["b[1].ll", "sub/c d.ll"]);
    assert_eq!(selected(&sandbox, "echo a.ll | recheck @-"), ["a.ll"]);
    assert_eq!(selected(&sandbox, "recheck '**/?[1 ]*.ll'"), ["b1.ll", "sub/c d.ll"]);
    assert_eq!(
        selected(&sandbox, "recheck link.ll . link.ll"),
        ["b1.ll", "b[1].ll", "link.ll", "sub/c d.ll"]
    );
}

#[test]
fn a_missing_path_or_an_empty_selection_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/notes.txt", "");
    sandbox.recheck(&["gone.ll"]).exits(2).says("gone.ll: error: no such file");
    sandbox.recheck(&["*.mir"]).exits(2).says("*.mir: error");
    sandbox.recheck(&["@gone"]).exits(2).says("gone: error");
    sandbox.recheck(&["/dev/null"]).exits(2).says("not a regular file");
    sandbox.recheck(&["empty"]).exits(2).says("--allow-empty");
    sandbox.recheck(&["empty", "--allow-empty"]).exits(0);
}

#[test]
fn shards_partition_a_tree_alike_from_any_folder() {
    let sandbox = Sandbox::repository();
    let all: Vec<String> = (0..9).map(|n| format!("t/{n}.ll")).collect();
    all.iter().for_each(|name| drop(sandbox.write(name, fresh_test("f"))));
    let shards = [1, 2].map(|k| selected(&sandbox, &format!("recheck t --shard {k}/2")));
    assert!(shards.iter().all(|shard| !shard.is_empty()));
    let mut together = shards.concat();
    together.sort();
    assert_eq!(together, all);
    let inside = selected(&sandbox, "cd t && recheck . --shard 1/2");
    assert_eq!(inside.iter().map(|path| format!("t/{path}")).collect::<Vec<_>>(), shards[0]);
}

#[test]
fn since_looks_into_submodules_and_names_what_a_sparse_checkout_lacks() {
    let sandbox = Sandbox::repository();
    for name in ["llvm/test/a.ll", "llvm/other/b.ll", "out/c.ll"] {
        sandbox.write(name, fresh_test("f"));
    }
    sandbox.shell("cd llvm && git init && git add . && git commit -m one").exits(0);
    sandbox.git(&["submodule", "add", "./llvm", "llvm"]);
    sandbox.commit();
    for name in ["llvm/test/a.ll", "llvm/other/b.ll", "out/c.ll"] {
        sandbox.write(name, failing_test("f"));
    }
    sandbox.recheck(&["check", "--since", "HEAD"]).exits(1).says("3 failing");
    sandbox.recheck(&["check", "--since", "HEAD", "llvm/test"]).exits(1).says("1 failing");
    sandbox.commit();
    sandbox.git(&["sparse-checkout", "set", "--skip-checks", "llvm"]);
    let run = sandbox.recheck(&["check", "--since", "HEAD~"]).exits(1);
    run.says("2 failing").says("out/c.ll: warning").says("git sparse-checkout add out");
}

#[test]
fn an_annotation_names_a_vendored_test_from_the_repositorys_root() {
    let sandbox = Sandbox::repository();
    sandbox.write("vendor/project/llvm/test/a.ll", failing_test("f"));
    let run = sandbox.recheck(&["check", "--output-format", "github", "vendor"]).exits(1);
    run.says("file=vendor/project/llvm/test/a.ll,");
}
