//! Where LLVM's scripts do harm, and what is written instead.

use super::*;

const RET: &str = "\tret\n";

fn riscv(functions: &[&str]) -> Case {
    let output: String = functions.iter().map(|name| plain_output(name, RET)).collect();
    Case::asm("-mtriple=riscv64", functions, &output)
}

fn labels(case: &Case) -> Vec<String> {
    let label = |check: String| Some(check.split_once("-LABEL: ")?.1.to_owned());
    case.checks().into_iter().filter_map(label).collect()
}

#[test]
fn a_function_that_the_script_misses_is_checked_if_new_or_on_request() {
    for (name, symbol, label) in [
        ("f", ".Lf", "f:"),
        ("\"two words\"", "\"two words\"", "\"two words\":"),
        ("f", "\"#f\"", "\"#f\":"),
        ("f", "_f@8", "_f@8:"),
    ] {
        let case = Case::asm("-mtriple=riscv64", &[name], &elf_output("#", symbol, name, RET));
        assert!(
            labels(&case).is_empty() && case.message(Code::Uncovered).contains("does not find")
        );
        assert_eq!(labels(&Case { complete: true, ..case.clone() }), [label]);
        assert_eq!(labels(&case.without_note()), [label]);
    }
}

#[test]
fn a_triple_that_does_not_exist_yet_with_and_without_comments() {
    let verbose = elf_output("!", "f", "f", RET).replace("! %bb", "\t.cfi_startproc\n! %bb");
    let checks = |output: &str| Case::asm("-mtriple=novel", &["f", "g"], output).checks();
    assert_eq!(checks(&verbose), ["CHECK-LABEL: f:", "CHECK: ! %bb.0:", "CHECK-NEXT: ret"]);
    assert_eq!(
        checks("_f:\n\t.cfi_startproc\n\tnop\n\n\t.globl _g\n_g:\n\tret\n"),
        ["CHECK-LABEL: f:", "CHECK: nop", "CHECK-LABEL: g:", "CHECK: ret"]
    );
}

#[test]
fn ptx_without_comments_and_a_symbol_that_aix_renames() {
    let ptx = Case::asm("-mtriple=nvptx64", &["f", "lost"], ".visible .func f()\n{\n\tret;\n}\n")
        .without_note();
    assert_eq!(ptx.checks(), ["CHECK-LABEL: f(", "CHECK: {", "CHECK-NEXT: ret;"]);
    assert!(ptx.message(Code::Uncovered).contains("`lost` gets no checks"));
    let aix = "# -- Begin function a-b\n._Renamed..2da_b:\n# %bb.0:\n\tblr\n# -- End function\n";
    assert_eq!(
        labels(&Case::asm("-mtriple=powerpc-ibm-aix", &["a-b"], aix).without_note()),
        ["._Renamed..2da_b:"]
    );
}

#[test]
fn definitions_that_hide_the_next_function_from_the_script() {
    for (old, new) in
        [("}\n", "} ; end\n"), ("{\n  ret void\n}", "{ ret void }"), ("void @f", "void\n@f")]
    {
        assert_eq!(
            labels(&riscv(&["f", "g", "h"]).edited(old, new).without_note()),
            ["f:", "g:", "h:"]
        );
    }
    let last_on_one_line = riscv(&["f"]).edited("{\n  ret void\n}", "{ ret void }");
    assert_eq!(labels(&last_on_one_line), ["f:"]);
}

#[test]
fn a_label_is_anchored_only_where_it_would_match_too_early() {
    let output = |code| plain_output("f", code) + &plain_output("offset", RET);
    let case = |code| Case::asm("-mtriple=riscv64", &["f", "offset"], &output(code));
    assert_eq!(labels(&case("\tload offset:4\n\tret\n")), ["f:", "{{^}}offset:"]);
    assert_eq!(labels(&case("\tload offset:4\n\tret\n").typed("--filter load")), ["f:", "offset:"]);
    assert_eq!(labels(&riscv(&["my_f", "f"])), ["my_f:", "f:"]);
    // The first function has no checks, so the label of the second is looked for from the top.
    let output = plain_output("my_f", "\tnop\n") + &plain_output("f", RET);
    assert_eq!(labels(&Case::asm("-mtriple=riscv64", &["f"], &output)), ["{{^}}f:"]);
}

#[test]
fn a_mir_label_is_anchored_past_a_stack_object_of_its_name() {
    let mut case = Case::mir(1, "  bb.0:\n    RET\n")
        .edited("---", "---\nname: e\nbody: |\n  bb.0:\n    RET\n...\n---");
    let first = mir_output("e", "  bb.0:\n    RET\n")
        .replace("stack: []", "stack:\n  - { id: 0, name: flag }");
    case.outputs[0].insert_str(0, &first);
    assert_eq!(labels(&case), ["name: e", "{{^}}name: f{{$}}"]);
}

#[test]
fn code_and_comments_below_the_trailer_stay() {
    let case = riscv(&["f", "g"]).edited("%s\n", "%s --check-prefixes=CHECK,SPARE\n");
    let trailer = case.result().split_once("}\n;;").unwrap().1.to_owned();
    let case = case.edited("define void @g", &format!(";;{trailer}\n; why\ndefine void @g"));
    let text = case.result();
    assert!(text.contains("}\n\n; why\ndefine void @g") && text.ends_with(&trailer), "{text}");
    assert_eq!(labels(&case), ["f:", "g:"]);
}

#[test]
fn an_edited_entry_of_the_trailer_is_put_right() {
    let case = riscv(&["f"]).edited("%s\n", "%s --check-prefixes=CHECK,SPARE\n");
    let fresh = case.result();
    let edited = Case { text: fresh.replace("{{.*}}", "edited"), ..case };
    assert_eq!(edited.result(), fresh);
    assert!(edited.message(Code::DroppedAssertion).contains("SPARE: edited"));
}

#[test]
fn a_function_that_the_script_passes_over_is_regenerated_only_in_todays_form() {
    let is_taken_on = |checks: &str| {
        let old = format!("    ; CHECK-LABEL: name: f\n{checks}    RET");
        let case = Case::mir(1, "  bb.0:\n    NEW\n").edited("---\n", "").edited("    RET", &old);
        case.result().contains("NEW")
    };
    assert!(is_taken_on("    ; CHECK: A\n    ; CHECK-NEXT: B\n"));
    assert!(!is_taken_on("    ; CHECK: [[A:%[0-9]+]] = A\n    ; CHECK: B\n"));
    assert!(!is_taken_on("    ; CHECK:      A\n    ; CHECK-NEXT: B\n"));
}

#[test]
fn options_change_in_mid_file() {
    let case = riscv(&["f", "g", "h"])
        .edited(
            "define void @g() {\n",
            "; UTC_ARGS: --disable\ndefine void @g() {\n; CHECK-NOT: mine\n",
        )
        .edited("define void @h", "; UTC_ARGS: --enable --filter ret\ndefine void @h");
    assert_eq!(
        case.checks()[2..],
        ["CHECK-NEXT: ret", "CHECK-NOT: mine", "CHECK-LABEL: h:", "CHECK: ret"]
    );
    let stop = case.edited("--enable", "--novel").try_draft().unwrap_err();
    assert_eq!((stop.code, stop.line), (Code::BadOption, Some(11)));
}

#[test]
fn function_is_obeyed_but_never_saved() {
    let case = riscv(&["f", "g"]);
    assert_eq!(labels(&case.clone().typed("--function g")), ["g:"]);
    assert!(!case.clone().typed("--function g").result().contains("UTC_ARGS"));
    let saved = case.edited(".py", ".py UTC_ARGS: --function f");
    assert_eq!(
        (labels(&saved), labels(&saved.clone().typed("--function g"))),
        (vec!["f:".into()], vec!["g:".into()])
    );
    assert!(saved.typed("--function g").result().contains("UTC_ARGS: --function f\n"));
}

#[test]
fn a_note_gains_only_what_its_script_knows() {
    let typed = "--no_x86_scrub_sp --print-fixed-stack";
    assert!(riscv(&["f"]).typed(typed).result().contains("UTC_ARGS: --no_x86_scrub_sp\n"));
    let mir = Case::mir(1, "  bb.0:\n    RET\n").typed(typed).result();
    assert!(mir.contains("UTC_ARGS: --print-fixed-stack\n# RUN"), "{mir}");
}

#[test]
fn conversion_replaces_the_directives_above_a_function() {
    let case = riscv(&["f", "g"])
        .without_note()
        .edited(
            "define void @f",
            "; CHECK-LABEL: {{^}}f:\n; CHECK: r{{e}}t\n; CHECK: .size\ndefine void @f",
        )
        .edited("define void @g() {\n", "; CHECK: g:\ndefine void @g() {\n; CHECK-NOT: call\n");
    assert_eq!(case.checks().len(), 6);
    let message = case.message(Code::DroppedAssertion);
    assert!(message.contains("replace 3 hand-written directives"), "{message}");
}

#[test]
fn a_run_line_that_prints_no_functions_keeps_its_own_checks() {
    let remarks = "; RUN: llc -mtriple=riscv64 -pass-remarks=x < %s 2>&1 >/dev/null | FileCheck %s --check-prefix=R\n";
    let case = riscv(&["f"])
        .edited("define void @f() {\n", &format!("{remarks}define void @f() {{\n; R: remark\n"));
    assert_eq!(case.checks()[..2], ["R: remark", "CHECK-LABEL: f:"]);
}

#[test]
fn a_run_line_that_the_script_skips_is_taken_on_only_alone_or_on_request() {
    let piped = "; RUN: llc -mtriple=riscv64 < %s | cat | FileCheck %s --check-prefix=CAT\n";
    let mut case = riscv(&["f"]).edited("define", &format!("{piped}define"));
    case.outputs.push(case.outputs[0].clone());
    assert_eq!(
        (labels(&case).len(), labels(&Case { complete: true, ..case.clone() }).len()),
        (1, 2)
    );
    let alone = riscv(&["f"]).edited("| FileCheck", "| cat | FileCheck");
    assert!(labels(&alone).is_empty());
    assert_eq!(labels(&alone.without_note()), ["f:"]);
}

#[test]
fn bodies_that_are_checked_in_part_are_named() {
    assert!(riscv(&["stress_f"]).message(Code::PartialBody).contains("last line"));
    assert_eq!(riscv(&["stress_f"]).checks(), ["CHECK-LABEL: stress_f:", "CHECK: ret"]);
    let sections = |code| {
        Case::asm("-mtriple=x86_64", &["f"], &plain_output("f", code)).message(Code::PartialBody)
    };
    assert!(sections("\tnop\n\t.section .x\n\tret\n").contains("section"));
    assert!(sections("\tret\n\t.section .x\n\t.long 1\n").is_empty());
}

#[test]
fn generated_functions_get_one_block_for_each_run_line() {
    let run = |own| {
        format!("; RUN: llc -mtriple=riscv64 < %s | FileCheck %s --check-prefixes=ALL,{own}\n")
    };
    let text = format!("{}{}{}", run("A"), run("B"), definitions(&["f"]));
    let outputs =
        ["\tone\n", "\ttwo\n"].map(|code| plain_output("f", code) + &plain_output("outlined", RET));
    let case =
        Case::new("t.ll", &text, &[&outputs[0], &outputs[1]]).typed("--include-generated-funcs");
    let found: Vec<String> =
        case.checks().into_iter().filter(|check| check.contains("LABEL")).collect();
    assert_eq!(found, ["A-LABEL: f:", "B-LABEL: f:", "ALL-LABEL: outlined:"]);

    let mut mir = Case::mir(1, "  bb.0:\n    RET\n").typed("--include-generated-funcs");
    mir.outputs[0].push_str(&mir_output("outlined", "  bb.0:\n    NOP\n"));
    assert!(
        mir.result()
            .ends_with("...\n# CHECK-LABEL: name: outlined\n# CHECK: bb.0:\n# CHECK-NEXT:   NOP\n")
    );
}

#[test]
fn mir_checks_stay_inside_a_deeply_indented_body() {
    let case =
        Case::mir(1, "  bb.0:\n    RET\n").edited("  bb.0:\n    RET", "      bb.0:\n        RET");
    assert!(case.result().contains("      bb.0:\n      ; CHECK-LABEL"));
}

#[test]
fn mir_documents_without_their_markers_and_with_odd_names() {
    for (source, printed) in [("name: g", "g"), ("---\nname: 'g h'", "'g h'")] {
        let mut case = Case::mir(1, "  bb.0:\n    RET\n").without_note();
        case.text.push_str(&format!("{source}\nbody: |\n  bb.0:\n    RET\n"));
        case.outputs[0].push_str(&mir_output(printed, "  bb.0:\n    RET\n"));
        assert_eq!(labels(&case), ["name: f".to_owned(), format!("name: {printed}")]);
    }
}
