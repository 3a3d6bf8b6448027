//! The command line fits in the head.

use crate::support::{Sandbox, failing_test};

const WRITING: &[&str] = &[
    "fix",
    "mend",
    "update",
    "share",
    "lint",
    "runs add",
    "runs remove",
    "runs edit",
    "runs rename-prefix",
];

fn flags_in(help: &str) -> Vec<&str> {
    let rows = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    rows.filter_map(|row| row.split([' ', ',', '[']).find(|word| word.starts_with("--"))).collect()
}

#[test]
fn short_help_has_a_dozen_flags_and_only_update_lists_those_of_the_scripts() {
    let sandbox = Sandbox::new();
    for command in WRITING.iter().chain(&["check", "report", "runs list", ""]) {
        let help = |flag| sandbox.shell(&format!("recheck {command} {flag}")).exits(0).stdout;
        let (short, long) = (help("-h"), help("--help"));
        assert!((3..=12).contains(&flags_in(&short).len()), "{short}");
        assert_eq!(flags_in(&long).contains(&"--filter-out"), *command == "update", "{long}");
        let previews = ["--check", "--diff"].iter().all(|flag| flags_in(&short).contains(flag));
        assert_eq!(previews, WRITING.contains(command), "{short}");
    }
    let help = sandbox.recheck(&["--help"]).stdout;
    let (main, more) = help.split_once("More commands:").unwrap();
    assert!(
        ["  fix ", "  update ", "  check ", "  report "].iter().all(|name| main.contains(name))
    );
    assert!(more.contains("  share ") && !main.contains("  share "));
}

#[test]
fn a_tip_names_only_flags_that_the_help_lists() {
    let sandbox = Sandbox::new();
    sandbox.recheck(&["fix", "--filter-ouy", "x", "t.ll"]).exits(2).never_says("--filter-out");
    sandbox.recheck(&["fix", "--interactiev", "t.ll"]).exits(2).says("--interactive");
}

#[test]
fn a_failing_test_has_one_status_whichever_command_previews_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", failing_test("f"));
    for command in ["check", "fix --check", "update --check", "share --check"] {
        let report =
            sandbox.shell(&format!("recheck {command} --output-format json a.ll")).exits(1).json();
        assert_eq!(report["tests"][0]["status"], "failing", "{command}");
        assert!(report["tests"][0]["cause"].is_null(), "{command}");
    }
    assert_eq!(sandbox.read("a.ll"), failing_test("f"));
}
