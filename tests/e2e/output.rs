//! What a run prints, in each format, and the order in which it works.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::{RECHECK, Run, Sandbox, failing_test, fresh_test, stale_test};

const ODD_NAME: &str = "a, <b> & 100%: \"c\".ll";

/// A test whose name and whose compiler's message hold each format's special characters.
fn odd_failure() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write(format!("t/{ODD_NAME}"), fresh_test("f"));
    sandbox.fake_llc(r"printf '%%0 = <2 x i8> & ]]>\n::error::\033[2J\351\n' >&2; exit 1");
    sandbox
}

#[test]
fn json_has_the_documented_fields() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", stale_test("f"));
    let json =
        sandbox.recheck(&["check", "--diff", "--output-format=json", "a.ll"]).exits(1).json();
    assert_eq!((&json["version"], &json["exit_status"]), (&1.into(), &1.into()));
    let test = &json["tests"][0];
    assert_eq!((&test["status"], &json["summary"]["stale"]), (&"stale".into(), &1.into()));
    assert_eq!(test["check_lines"], serde_json::json!({"before": 3, "after": 4}));
    assert_eq!(test["diagnostics"][0]["fix"], "recheck update a.ll");
    assert!(test["patch"].as_str().unwrap().contains("+; CHECK-NEXT:    ret\n"));

    let manual = std::fs::read_to_string(crate::support::project("docs/ci.md")).unwrap();
    for object in [&json, test, &test["diagnostics"][0], &json["summary"]] {
        for field in object.as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{field}`")), "docs/ci.md lacks `{field}`");
        }
    }
}

#[test]
fn json_keeps_odd_text() {
    let json = odd_failure().recheck(&["check", "--output-format=json", "t"]).exits(2).json();
    assert_eq!(json["tests"][0]["path"], format!("t/{ODD_NAME}"));
    assert_eq!(json["tests"][0]["diagnostics"][0]["detail"][2], "::error::\u{1b}[2J\u{fffd}");
}

#[test]
fn junit_is_read_back_by_an_xml_parser() {
    let sandbox = odd_failure();
    sandbox.shell("recheck check --output-format junit t >out.xml").exits(2);
    let read = "import xml.etree.ElementTree as x; c = x.parse('out.xml').find('*/testcase'); \
                print(c.get('name'), c.find('error').text)";
    let run = crate::support::run(sandbox.command("python3").args(["-c", read]));
    run.exits(0).says(ODD_NAME).says("%0 = <2 x i8> & ]]>");
}

#[test]
fn a_github_annotation_is_one_escaped_line_with_a_path_from_the_root() {
    let run = odd_failure().shell("cd t && recheck check --output-format github .").exits(2);
    let start = "::error file=t/a%2C <b> & 100%25%3A \"c\".ll,line=2,title=recheck check%3A command-failed::";
    assert!(run.stdout.starts_with(start), "{}", run.stdout);
    assert_eq!(run.stdout.lines().count(), 1);
    run.says("%0A%250 = <2 x i8>").never_says("\u{1b}");
}

#[test]
fn messages_are_in_path_order_whatever_the_jobs() {
    let sandbox = Sandbox::new();
    for n in 0..6 {
        sandbox.write(format!("{n}.ll"), failing_test("f") + &"; Padding.\n".repeat(n * 50));
    }
    let [one, many] =
        ["-j1", "-j5"].map(|jobs| sandbox.recheck(&["check", jobs, "."]).exits(1).stdout);
    assert_eq!(one, many);
    let mut order: Vec<&str> =
        one.lines().filter_map(|line| line.get(..1)).filter(|c| *c != " ").collect();
    order.dedup();
    assert_eq!(order, ["0", "1", "2", "3", "4", "5"]);
    let run = sandbox.recheck(&["0.ll", "gone.ll"]).exits(2);
    assert_eq!(run.stdout, "updated 0.ll\n");
    run.says("(LLVM 21.").says("from PATH").says("1 updated, 0 unchanged, 0 skipped, 1 failed");
}

#[test]
fn the_largest_goes_first_until_times_are_known() {
    let sandbox = Sandbox::new();
    sandbox.write("large.ll", fresh_test("large") + &"; Padding.\n".repeat(100));
    sandbox.write("slow.ll", fresh_test("slow"));
    let log = sandbox.path("log");
    sandbox.fake_llc(&format!(
        "text=$(cat); name=$(echo \"$text\" | sed -n 's/^define i64 @\\([a-z]*\\).*/\\1/p')\n\
         echo $name >>'{}'; [ $name = slow ] && sleep 2; echo \"$text\" | \"$REAL_LLC\" \"$@\"",
        log.display()
    ));
    sandbox.shell("recheck -j1 . && recheck -j1 .").exits(0);
    assert_eq!(sandbox.read("log"), "large\nslow\nslow\nlarge\n");
}

#[test]
fn fail_fast_starts_no_more_tests() {
    let sandbox = Sandbox::new();
    ["a.ll", "b.ll", "c.ll"].iter().for_each(|name| drop(sandbox.write(name, stale_test("f"))));
    sandbox
        .recheck(&["check", "-j1", "--fail-fast", "."])
        .exits(1)
        .says("1 stale")
        .says("2 not run");
}

#[test]
fn a_missing_llc_is_explained_once() {
    let sandbox = Sandbox::new();
    ["a.ll", "b.ll"].iter().for_each(|name| drop(sandbox.write(name, stale_test("f"))));
    let run = sandbox.recheck(&["--llvm-bin", "nowhere", "."]).exits(2).says("2 failed");
    assert_eq!(run.stderr.matches("looked in nowhere").count(), 1, "{}", run.stderr);
}

#[test]
fn a_closed_pipe_keeps_the_exit_status_and_a_full_disk_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", stale_test("f"));
    for (arguments, status) in
        [("check --diff .", 1), ("check --output-format=junit .", 1), ("man", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(RECHECK);
        command.args(arguments.split(' ')).stderr(writer.try_clone().unwrap()).stdout(writer);
        Run::from(command.stdin(Stdio::null()).output().unwrap()).exits(status);
    }
    sandbox.shell("recheck check --diff . >/dev/full").exits(2).says("cannot write the results");
}

#[test]
fn a_signal_ends_a_run_whose_reader_is_stuck() {
    let sandbox = Sandbox::new();
    let dead: String = (0..3000).map(|n| format!("; OLD{n}-LABEL: f:\n")).collect();
    sandbox.write("a.ll", fresh_test("f") + &dead);
    let mut child =
        sandbox.command(RECHECK).args(["lint", "a.ll"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut reader = child.stdout.take().unwrap();
    reader.read_exact(&mut [0]).unwrap();
    sandbox.shell(&format!("kill -TERM {}", child.id())).exits(0);
    assert_eq!(child.wait().unwrap().signal(), Some(15));
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let sandbox = Sandbox::new();
    ["a.ll", "b.ll"].iter().for_each(|name| drop(sandbox.write(name, fresh_test("f"))));
    let on_terminal = "python3 -c 'import pty; pty.spawn([\"recheck\", \".\"])'";
    sandbox.shell(&format!("TERM=xterm {on_terminal}")).says("/2 tests, ETA").says("2 unchanged");
    sandbox.recheck(&["."]).never_says("ETA").never_says("\u{1b}");
}

#[test]
fn the_cache_can_be_counted_capped_and_emptied() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f"));
    let stats = || sandbox.recheck(&["cache", "stats", "--output-format=json"]).exits(0).json();
    sandbox.recheck(&["--no-cache", "a.ll"]).exits(0);
    assert_eq!(stats()["entries"], 0);
    sandbox.recheck(&["--cache-size=1K", "a.ll"]).exits(0);
    assert!(stats()["bytes"].as_u64().unwrap() <= 1024);
    sandbox.recheck(&["a.ll"]).exits(0);
    assert!(stats()["bytes"].as_u64().unwrap() > 1024);
    sandbox.recheck(&["cache", "clean"]).exits(0).says("removed");
    assert_eq!(stats()["entries"], 0);
}
