//! The generators of IR checks with the real clang, whose AST changes as checks move the code, and
//! on inputs too large to keep.

use std::fmt::Write;

use crate::support::Sandbox;

const RUN: &str = "// RUN: %clang -cc1 -triple x86_64-linux -emit-llvm %s -o - | FileCheck %s\n";

/// The labels and the code of a test, after an update that a second one leaves alone.
fn outline(sandbox: &Sandbox, name: &str, flags: &[&str]) -> Vec<String> {
    sandbox.recheck(&[flags, &["--", name]].concat()).exits(0);
    sandbox.recheck(&["check", name]).exits(0);
    let summary = |line: &str| match line.split_once("-LABEL:") {
        Some((_, label)) => label
            .split(['@', '('])
            .rfind(|part| part.starts_with(['_', 'e', 'h']))
            .map(str::to_owned),
        None => (!line.starts_with("//")).then(|| "code".to_owned()),
    };
    sandbox.read(name).lines().filter_map(summary).collect()
}

#[test]
fn a_static_helper_is_checked_after_its_caller() {
    let sandbox = Sandbox::new();
    let code = "static int helper(void) { return 7; }\nint entry(void) { return helper(); }\n";
    sandbox.write("a.c", format!("{RUN}{code}"));
    assert_eq!(outline(&sandbox, "a.c", &[]), ["code", "entry", "helper", "code"]);
    let at_end = outline(&sandbox, "a.c", &["--include-generated-funcs"]);
    assert_eq!(at_end, ["code", "code", "entry", "helper"]);
}

#[test]
fn what_the_script_misses_gets_a_warning_and_then_keeps_its_checks() {
    let sandbox = Sandbox::new();
    let code = "struct B { ~B(); };\nB::~B() {}\n\
                template <class T> T flip(T n) { return n ^ 7; }\ntemplate int flip<int>(int);\n";
    sandbox.write("a.cpp", format!("{RUN}{code}int last() {{ return 1; }}\n"));
    sandbox
        .recheck(&["a.cpp"])
        .exits(0)
        .says("`_Z4flipIiET_S0_` is not checked")
        .says("`_ZN1BD2Ev`");
    assert_eq!(
        outline(&sandbox, "a.cpp", &["--complete"]),
        [
            "code",
            "_ZN1BD2Ev",
            "_ZN1BD1Ev",
            "code",
            "_Z4flipIiET_S0_",
            "code",
            "code",
            "_Z4lastv",
            "code"
        ]
    );
}

#[test]
fn one_function_is_updated_and_a_declaration_gets_no_block() {
    let sandbox = Sandbox::new();
    let code = "__attribute__((cold)) int early(void);\nint early(void) { return 1; }\n\
                int huge(void) { return 2; }\n";
    sandbox.write("a.c", format!("{RUN}{code}"));
    let flags = ["--check-attributes", "--clang-args=-O1 -w"];
    sandbox
        .recheck(&[&flags[..], &["--no-verify", "--diff", "a.c"]].concat())
        .says("--clang-args=\"-O1 -w\"");
    assert_eq!(outline(&sandbox, "a.c", &flags[..1]), ["code", "early", "code", "huge", "code"]);
    let fresh = sandbox.read("a.c");
    sandbox.write("a.c", fresh.replace("ret i32", "ret i8"));
    sandbox.recheck(&["--no-verify", "--functions", "^hu", "--", "a.c"]).exits(0);
    assert_eq!(sandbox.read("a.c"), fresh.replace("ret i32 1", "ret i8 1"));
}

#[test]
fn a_function_of_fifty_thousand_lines_keeps_its_names() {
    let sandbox = Sandbox::new();
    let test = |checks: &str, length: usize| {
        let mut text = format!("{checks}  %2 = add i32 %0, 0\n");
        for value in 3..length {
            writeln!(text, "  %{value} = xor i32 %{}, {}", value - 1, length - value).unwrap();
        }
        text + "  ret void\n}\n"
    };
    let heading = "; RUN: opt -S < %s | FileCheck %s\ndefine void @f(i32 %0) {\n";
    sandbox.write("a.ll", test(heading, 50_000));
    sandbox.recheck(&["--no-verify", "a.ll"]).exits(0);
    let old = sandbox.read("a.ll");
    // One more instruction at the top changes the number of every value.
    sandbox.write("a.ll", test(&old[..old.find("  %2 = ").unwrap()], 50_001));
    sandbox.recheck(&["--no-verify", "a.ll"]).exits(0);
    let last = "[[TMP49999:%.*]] = xor i32 [[TMP49998]], 1\n";
    assert!(old.contains(last) && sandbox.read("a.ll").contains(last));
}

#[test]
fn globals_whose_order_varies_get_no_first_checks() {
    let text = "; RUN: my-opt -S < %s | FileCheck %s\ndefine void @f() {\n  ret void\n}\n";
    // Each run of the tool takes the next number, and one of them may print another order.
    let update = |order_of_fifth: &str| {
        let sandbox = Sandbox::new();
        let body = format!(
            r#"[ "$1" = --version ] && exec "$REAL_LLC" --version
n=1; until mkdir '{}'$n 2>/dev/null; do n=$((n + 1)); done
[ $n = 5 ] && names='{order_of_fifth}' || names='a b'
printf '@%s = global i8 0\n' $names
printf 'define void @f() {{\n  ret void\n}}\n'"#,
            sandbox.path("run-").display()
        );
        sandbox.fake_tool("my-opt", &body);
        sandbox.write("a.ll", text);
        let run = sandbox.recheck(&["--tool=my-opt", "--check-globals=all", "a.ll"]);
        (run, sandbox.read("a.ll"))
    };
    let (run, result) = update("b a");
    run.exits(1).says("change from run to run");
    assert_eq!(result, text);
    let (run, result) = update("a b");
    run.exits(0);
    assert!(result.contains("; CHECK: @a = global i8 0\n; CHECK: @b = global i8 0"));
}
