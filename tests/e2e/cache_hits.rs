//! A hit in the cache equals a run.

use std::os::unix::fs::MetadataExt;

use crate::support::{Sandbox, fresh_test};

fn suite(more: &str) -> Sandbox {
    Sandbox::new().with_suite(more)
}

#[test]
fn every_flag_is_in_the_key() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f").replace("RUN: llc", "RUN: our-llc"));
    let llc = crate::support::llc().to_str().unwrap();
    sandbox.recheck(&["fix", "--llc-binary", llc, "--tool", "our-llc", "a.ll"]).exits(0);
    sandbox.recheck(&["fix", "--llc-binary", llc, "a.ll"]).exits(1).says("our-llc");
}

#[test]
fn a_library_is_the_one_that_the_suite_selects() {
    let sandbox = suite(
        "config.environment['LD_LIBRARY_PATH'] = config.test_source_root + '/new'\n\
         config.environment['PATH'] = config.test_source_root + '/bin:' + os.environ['PATH']",
    );
    sandbox.write("v.c", "int value(void) { return N; }");
    sandbox.write(
        "opt.c",
        "#include <stdio.h>\nint value(void);\nint main(void) { printf(\"%d\", value()); }",
    );
    let build = |folder, value| {
        format!("mkdir -p {folder} && cc -shared -fPIC -DN={value} v.c -o {folder}/libv.so")
    };
    let link =
        "mkdir bin && cc opt.c -Lold -lv -Wl,--enable-new-dtags,-rpath,\"$PWD/old\" -o bin/opt";
    sandbox.shell(&[&build("old", 1), &build("new", 1), link].join(" && ")).exits(0);
    sandbox.write("a.ll", "; RUN: opt < %s | FileCheck %s\n; CHECK: 1\n");
    sandbox.recheck(&["check", "a.ll"]).exits(0);
    sandbox.recheck(&["check", "--debug", "a.ll"]).exits(0).says("outcome comes from the cache");
    sandbox.shell(&build("new", 2)).exits(0);
    sandbox.recheck(&["check", "a.ll"]).exits(1);
}

#[test]
fn a_command_that_leaves_a_second_file_runs_again() {
    let sandbox = Sandbox::new();
    let test = "; RUN: opt -passes=verify -time-trace < %s -o %t.bc\n\
                ; RUN: FileCheck %s < %t.bc.time-trace\n; CHECK: traceEvents\n";
    for comment in ["", "; more\n"] {
        sandbox.write("a.ll", format!("{test}{comment}"));
        sandbox.recheck(&["check", "a.ll"]).exits(0);
    }
}

#[test]
fn a_configuration_is_loaded_again_unless_all_that_it_read_is_known() {
    let asks = [
        "import subprocess\nis_on = b'ON' in subprocess.check_output(['cat', mode])",
        "is_on = 'ON' in os.popen('cat ' + mode).read()",
        "is_on = os.system('grep -q ON ' + mode) == 0",
        "is_on = os.path.getsize(mode) == 2",
    ];
    for ask in asks {
        let sandbox = suite(&format!(
            "mode = config.test_source_root + '/mode'\n{ask}\nif is_on: config.available_features.add('on')"
        ));
        sandbox.write("a.ll", "; REQUIRES: on\n; RUN: false\n");
        for (mode, status) in [("OFF", 0), ("ON", 1)] {
            sandbox.write("mode", mode);
            sandbox.recheck(&["fix", "a.ll"]).exits(status);
        }
    }
}

#[test]
fn a_configuration_that_copies_all_variables_depends_on_all() {
    let sandbox = suite("config.environment.update(os.environ)");
    sandbox.write("a.ll", "; RUN: printenv | FileCheck %s\n; CHECK-NOT: SWITCH=\n");
    sandbox.shell("recheck check a.ll").exits(0);
    sandbox.shell("SWITCH=on recheck check a.ll").exits(1);
}

#[test]
fn only_its_owner_can_read_the_cache() {
    let sandbox = suite("");
    sandbox.write("a.ll", fresh_test("f"));
    sandbox.shell("umask 000; recheck check a.ll").exits(0);
    let is_private = |path: &std::path::Path| path.metadata().unwrap().mode() & 0o077 == 0;
    let entries = walkdir::WalkDir::new(sandbox.cache_dir()).min_depth(2).into_iter().flatten();
    let entries = Vec::from_iter(entries.map(|entry| is_private(entry.path())));
    assert!(is_private(&sandbox.cache_dir()) && !entries.is_empty() && !entries.contains(&false));
}
