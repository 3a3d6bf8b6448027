use proptest::prelude::*;

use super::super::refusal::Reason;
use super::*;
use crate::model::Test;

/// Mends `checks` for RUN lines with these flags and outputs, and gives the text below them.
fn mend_for(runs: &[(&str, &str)], checks: &str) -> Result<String, Vec<Refusal>> {
    let head: String = runs.iter().map(|run| format!("; RUN: FileCheck %s {}\n", run.0)).collect();
    let text = head.clone() + checks;
    let test = Test::read("t.ll", &text).unwrap();
    let calls: Vec<Call> = test.checkers.iter().zip(runs.iter().map(|run| run.1)).collect();
    Ok(repair(&test, &calls)?.text[head.len()..].to_owned())
}

/// `A|NEXT: B` stands for two directives.
fn spell(short: &str) -> String {
    let spell_one = |text: &str| match text.split_once(':') {
        Some((kind, _)) if kind.chars().all(|c| c.is_ascii_uppercase() || "-23".contains(c)) => {
            format!("; CHECK-{text}\n")
        }
        _ => format!("; CHECK: {text}\n"),
    };
    short.split('|').map(spell_one).collect()
}

#[track_caller]
fn mends(checks: &str, output: &str, wanted: &str) {
    assert_eq!(mend_for(&[("", output)], &spell(checks)), Ok(spell(wanted)));
}

#[track_caller]
fn refuses(checks: &str, output: &str) -> Reason {
    mend_for(&[("", output)], &spell(checks)).unwrap_err().remove(0).reason
}

#[test]
fn only_the_text_that_differs_changes() {
    mends(
        "  ld\t[[R:r[0-9]+]],   8(sp)  |st [[R]], {{.*}}, 4",
        "\tld r3, 16(sp) # reload\n\tst r3, x y, 6\n",
        "  ld\t[[R:r[0-9]+]],   16(sp)  |st [[R]], {{.*}}, 6",
    );
    mends(
        "v_mov v[[#N:]], 1|use v[[#N+1]]",
        "v_mov s4, 1\nuse v5\n",
        "v_mov s[[#N:]], 1|use v[[#N+1]]",
    );
    mends("COUNT-2: nop 4, x", "nop 5, x\nnop 5, x\n", "COUNT-2: nop 5, x");
    mends("call f|SAME: align 4", "call f, align 8\n", "call f|SAME: align 8");
}

#[test]
fn words_and_punctuation_come_and_go() {
    mends(".set first, second+4", "first = second+4\n", "first = second+4");
    mends(
        "{ id: 1, hint: '' }",
        "- { id: 1, hint: '', tags: [ ] }\n",
        "{ id: 1, hint: '', tags: [ ] }",
    );
    mends(".align 4, 0x90", ".align 4\n", ".align 4");
    mends(".long (table)", ".long table@REL\n", ".long table");
    mends(
        ".set [[S:.*]], a-b|NEXT: .quad [[S]]",
        "L0 = a-b\n.quad L0\n",
        "[[S:.*]] = a-b|NEXT: .quad [[S]]",
    );
    mends("Width: 240", "Depth: 3\nBreadth: 240\n", "Breadth: 240");
}

#[test]
fn a_pattern_is_never_just_cut_short() {
    mends("load x0, [x1]", "load x0, [x1, #8]\n", "load x0, [x1, #8]");
    assert_eq!(refuses("done_here:", "jump done_here\n"), Reason::Unlike);
    assert_eq!(refuses("cc1 {{.*}} -fast", "cc1 -a -b\n"), Reason::Unlike);
    assert_eq!(refuses(".regs 41", ".regs max(first.regs, second.regs, 1)\n"), Reason::Unlike);
}

#[test]
fn another_operation_is_no_repair() {
    assert_eq!(refuses("fmadd", "fmul d0\nfadd d0\n"), Reason::Unlike);
    assert_eq!(refuses("v_add_f16", "v_add_f32 v0\n"), Reason::Unlike);
    assert_eq!(
        refuses("fmadd d0, d0, d1, d2", "fmul d0, d0, d1\nfadd d0, d0, d2\n"),
        Reason::Unlike
    );
    assert_eq!(refuses("mad v{{.}}, v{{.}}", "mul v1, v2\n"), Reason::Unlike);
    assert_eq!(
        refuses("def [[A:r.]] [[B:r.]]|sub [[A]], [[B]]", "def r1 r2\nsub r2, r1\n"),
        Reason::Unlike
    );
}

#[test]
fn the_directive_at_fault_may_be_one_that_matches() {
    let output = format!("add r1, 1\nfirst\nsecond\n{}add r1, 2\n", "other\n".repeat(50));
    mends("add r1, 2|first|second", &output, "add r1, 1|first|second");
    mends(
        "DAG: st r2, 8|DAG: st r2, 8|end",
        "st r1, 8\nst r2, 8\nend\n",
        "DAG: st r1, 8|DAG: st r2, 8|end",
    );
}

#[test]
fn labels_bound_the_search() {
    let output = "f:\n mov r0, 1\ng:\n mov r0, 7\n sub r1, 3\n";
    mends(
        "LABEL: f:|mov r0, 7|LABEL: g:|mov r0, 7",
        output,
        "LABEL: f:|mov r0, 1|LABEL: g:|mov r0, 7",
    );
    assert_eq!(refuses("LABEL: f:|sub r1, 2|LABEL: g:", output), Reason::Unlike);
    mends("LABEL: .set a, b|ret 1", "a = b\nret 2\n", "LABEL: a = b|ret 2");
}

#[test]
fn the_names_that_a_test_defines_stay() {
    let checks = "; CHECK-LABEL: test1:\ndefine void @test1() {\n}\n";
    assert!(mend_for(&[("", "test2:\n")], checks).is_err());
    let checks = "; CHECK: call helper_a, 4\n@helper_a = global i8 0\n";
    assert!(mend_for(&[("", "call helper_b, 4\n")], checks).is_err());
}

#[test]
fn a_chain_mirrors_the_output() {
    let checks = "start|NEXT:   one|NEXT:   gone|NEXT:   two|NEXT:   end";
    let wanted = "start|NEXT:   one|NEXT:   two|EMPTY:|NEXT:   new 1|NEXT:   end";
    mends(checks, "start\none\ntwo\n\n\tnew\t1\nend\n", wanted);
    let mended = mend_for(&[("", "a\nx[[0]]\nb\n")], "  # CHECK: a\r\n  # CHECK-NEXT: b\r\n\r\n");
    let wanted = "  # CHECK: a\r\n  # CHECK-NEXT{LITERAL}: x[[0]]\r\n  # CHECK-NEXT: b\r\n\r\n";
    assert_eq!(mended.unwrap(), wanted);
}

#[test]
fn a_chain_keeps_its_end_its_variables_and_lines_that_only_moved() {
    assert_eq!(refuses("start|NEXT: gone", "start\nother\n"), Reason::Unlike);
    assert_eq!(refuses("def [[R:r.]]|NEXT: use [[R]]|NEXT: end", "def r1\nend\n"), Reason::Unlike);
    assert_eq!(refuses("start|NEXT: call f|NEXT: end", "call f\nstart\nend\n"), Reason::Moved);
    let far_apart = format!("cmp\n{}jump\n", "other\n".repeat(9));
    assert_eq!(refuses("cmp|NEXT: jump", &far_apart), Reason::Moved);
}

#[test]
fn a_line_that_moved_is_not_exchanged_for_a_similar_one() {
    assert_eq!(refuses("first|store r1, 8", "store r1, 8\nfirst\nstore r2, 8\n"), Reason::Moved);
}

#[test]
fn a_not_is_neither_edited_nor_stepped_around() {
    assert_eq!(
        refuses("start|NOT: spill|ret 2", "start\nret 1\nspill\nret 2\n"),
        Reason::Forbidden
    );
    assert_eq!(refuses("add r1, 1|NOT: spill", "add r1, 2\nspill\n"), Reason::Forbidden);
    let dodge = refuses("add r1, 1|NOT: spill", "add r1, 2\nspill\nadd r3, 9\n");
    assert_eq!(dodge, Reason::Forbidden);
    let implicit = [("--implicit-check-not=spill", "add r1, 2\nspill\n")];
    assert_eq!(mend_for(&implicit, &spell("add r1, 1")).unwrap_err()[0].reason, Reason::Forbidden);
}

#[test]
fn a_not_that_can_no_longer_fail_is_pointed_out() {
    let text = "; RUN: FileCheck %s\n; CHECK: load r1, old_pool\n; CHECK-NOT: old_pool\n";
    let test = Test::read("t.ll", text).unwrap();
    let repair = repair(&test, &[(&test.checkers[0], "load r1, new_pool\n")]).unwrap();
    assert_eq!(repair.idle_nots, [(2, "old_pool".to_owned())]);
}

#[test]
fn two_equally_good_repairs_are_none() {
    let reason = refuses("DAG: save r5|DAG: x", "x\nx\nsave r4\nsave r6\n");
    assert!(matches!(reason, Reason::Ambiguous(_)), "{reason}");
}

#[test]
fn a_shared_directive_holds_for_every_run_line() {
    let both = |first, second| [("--check-prefixes=ALL,A", first), ("--check-prefix=ALL", second)];
    let checks = "; ALL: add r1, 5\n";
    assert_eq!(
        mend_for(&both("add r1, 4\nadd r1, 9\n", "add r1, 9\n"), checks).unwrap(),
        "; ALL: add r1, 9\n"
    );
    let refusals = mend_for(&both("add r1, 4\n", "add r1, 5\n"), checks).unwrap_err();
    assert_eq!(refusals[0].reason, Reason::Disagreement);
    let chain = mend_for(&both("a\nextra\nb\n", "a\nb\n"), "; ALL: a\n; ALL-NEXT: b\n");
    assert_eq!(chain.unwrap(), "; ALL: a\n; A-NEXT: extra\n; ALL-NEXT: b\n");
}

#[test]
fn the_flags_of_filecheck_apply() {
    let mend = |flags, output, checks| mend_for(&[(flags, output)], checks).unwrap();
    assert_eq!(
        mend("--match-full-lines", " ret r0, r1\n", "; CHECK: ret r0\n"),
        "; CHECK: ret r0, r1\n"
    );
    assert_eq!(mend("--strict-whitespace", "ret\tr0\n", "; CHECK: ret r0\n"), "; CHECK: ret\tr0\n");
    assert_eq!(
        mend("--ignore-case", "ret r0, 2\n", "; CHECK: RET R0, 1\n"),
        "; CHECK: RET R0, 2\n"
    );
    assert_eq!(mend("-DR=r7", "ret r7, 2\n", "; CHECK: ret [[R]], 1\n"), "; CHECK: ret [[R]], 2\n");
}

#[test]
fn a_labelled_block_under_a_note_is_generated_unless_its_command_fails() {
    let mend = |command: &str| {
        let text = format!(
            "; NOTE: Assertions have been autogenerated by utils/update_llc_test_checks.py\n\
             ; RUN: {command} | FileCheck %s\ndefine void @f() {{\n; CHECK-LABEL: f:\n; CHECK: ret 1\n}}\n"
        );
        let test = Test::read("t.ll", &text).unwrap();
        repair(&test, &[(&test.checkers[0], "f:\nret 2\n")]).map(|repair| repair.text)
    };
    assert_eq!(mend("llc").unwrap_err()[0].reason, Reason::Generated);
    assert!(mend("not llc").unwrap().contains("ret 2\n"));
}

#[test]
fn paths_of_this_machine_are_not_copied() {
    assert_eq!(refuses("output: \"/tmp/a-12.o\"", "output: \"/tmp/a-34.o\"\n"), Reason::Unlike);
}

#[test]
fn each_failing_block_is_reported_with_its_nearest_output() {
    let checks = spell("LABEL: f:|mulps|LABEL: g:|ret 1|LABEL: h:|divps");
    let refusals = mend_for(&[("", "f:\nmulss\ng:\nret 2\nh:\ndivss\n")], &checks).unwrap_err();
    let found: Vec<_> = refusals.iter().map(|r| (r.line, r.nearest.clone().unwrap())).collect();
    assert_eq!(found, [(2, (1, "mulss".to_owned())), (6, (5, "divss".to_owned()))]);
}

#[test]
fn a_line_far_down_a_long_output_is_found() {
    let filler: String = (0..20_000).map(|n| format!("add r{}, {n}\n", n % 9)).collect();
    mends("add r0, 0|.stack_size 16", &(filler + ".stack_size 32\n"), "add r0, 0|.stack_size 32");
}

const WORDS: &[&str] = &[
    "add",
    "r1",
    "r22",
    "é",
    " ",
    " ",
    ", ",
    "(",
    ")",
    "[",
    "\"",
    ":",
    "7",
    "{{.*}}",
    "{{^}}",
    "{{$}}",
    "[[V:r[0-9]+]]",
    "[[V]]",
    "[[#N:]]",
    "[[#N+1]]",
    "{{[[:space:]]+}}",
];
const KINDS: &[&str] = &["", "", "-NEXT", "-NEXT", "-SAME", "-DAG", "-NOT", "-LABEL", "-COUNT-2"];

fn line(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(words), 0..6).prop_map(|words| words.concat())
}

proptest! {
    #[test]
    fn whatever_is_mended_passes_and_keeps_all_but_its_chains(
        checks in prop::collection::vec((prop::sample::select(KINDS), line(WORDS)), 1..5),
        output in prop::collection::vec(line(&WORDS[..13]), 0..8),
    ) {
        let checks: String = checks.iter().map(|(kind, text)| format!("; CHECK{kind}: add {text}\n")).collect();
        let output: String = output.iter().map(|text| format!("add {text}\n")).collect();
        if let Ok(mended) = mend_for(&[("", &output)], &checks) {
            prop_assert_eq!(&mend_for(&[("", &output)], &mended).unwrap(), &mended);
            let skeleton = |text: &str| -> Vec<String> {
                let lines = text.lines().filter(|line| !line.contains("-NEXT"));
                let kept = |line: &str| if line.contains("-NOT") { line.len() } else { line.find(':').unwrap() };
                lines.map(|line| line[..kept(line)].to_owned()).collect()
            };
            prop_assert_eq!(skeleton(&mended), skeleton(&checks));
        }
    }
}
