//! What the scripts of each release do differently.

use super::*;

const RET: &str = "\tret\n";
const NOTHING: [&str; 1] = ["CHECK: {{.*}}"];

/// The checks of `f` in this output under the release before a change, and under the one with it.
#[track_caller]
fn assert_found_since(case: Case, releases: [&str; 2], expected: &[&str]) {
    assert_eq!(case.clone().release(releases[0]).checks(), NOTHING);
    assert_eq!(case.release(releases[1]).checks(), expected);
}

#[test]
fn the_version_of_a_new_test() {
    let case = Case::asm("-mtriple=riscv64", &["f"], &plain_output("f", RET));
    for (release, end) in
        [("13", ".py"), ("17", " 2"), ("18", " 4"), ("21", " 5"), ("22", " 6"), ("main", " 6")]
    {
        let text = case.clone().without_note().release(release).result();
        assert!(text.lines().next().unwrap().ends_with(end), "{release}: {text}");
    }
    assert!(
        case.edited(".py", ".py UTC_ARGS: --version 2")
            .release("22")
            .result()
            .contains("--version 2\n")
    );
}

#[test]
fn release_13_has_no_trailer_and_saves_force_update() {
    let case = Case::asm("-mtriple=riscv64", &["f"], &plain_output("f", RET))
        .edited("%s\n", "%s --check-prefixes=CHECK,SPARE\n")
        .typed("--force-update");
    let (old, new) = (case.clone().release("13").result(), case.result());
    assert!(old.contains("UTC_ARGS: --force-update") && !old.contains("SPARE: "));
    assert!(!new.contains("UTC_ARGS") && new.contains("SPARE: {{.*}}"));
}

#[test]
fn release_13_shares_bodies_that_differ_in_comments() {
    let outputs =
        ["one", "two"].map(|note| elf_output(";", "f", "f", &format!("\ts_nop ; {note}\n")));
    let run = "; RUN: llc -mtriple=amdgcn < %s | FileCheck %s\n";
    let case = Case::new(
        "t.ll",
        &format!("{LLC_NOTE}\n{run}{run}{}", definitions(&["f"])),
        &[&outputs[0], &outputs[1]],
    );
    assert_eq!(case.checks(), NOTHING);
    assert_eq!(case.release("13").checks()[2], "CHECK-NEXT: s_nop ; two");
}

#[test]
fn mir_in_release_13_has_no_next_and_leaves_shared_prefixes() {
    let second =
        "# RUN: llc -mtriple=ve -run-pass=none %s -o - | FileCheck %s --check-prefixes=ALL,B\n";
    let mut case = Case::mir(1, "  bb.0:\n    liveins: $a\n  \n    RET\n")
        .edited("%s\n", &format!("%s --check-prefixes=ALL,A\n{second}"))
        .edited("    RET", "    ; ALL: mine\n    RET")
        .release("13");
    case.outputs.push(case.outputs[0].clone());
    let block = |p| format!("    ; {p}-LABEL: name: f\n    ; {p}: liveins: $a\n    ; {p}: RET\n");
    assert!(case.result().contains(&format!(
        "    ; ALL: mine\n{}{}    RET",
        block("A"),
        block("B")
    )));
}

#[test]
fn a_comment_in_mir_survives_every_release() {
    let case = Case::mir(1, "  bb.0:\n    RET\n").edited("    RET", "    ; why\n    RET");
    assert!(["13", "19", "21"].iter().all(|r| case.clone().release(r).result().contains("; why")));
}

fn mixed(prefixes: [&str; 3]) -> Case {
    let flags = ["--stop-after=isel", "", "-stop-before=greedy"];
    let runs = flags.iter().zip(prefixes).map(|(flag, prefixes)| {
        format!(
            "; RUN: llc -mtriple=riscv64 {flag} < %s | FileCheck %s --check-prefixes={prefixes}\n"
        )
    });
    let text = format!("{LLC_NOTE}\n{}{}", runs.collect::<String>(), definitions(&["f"]));
    let mir = mir_output("f", "  bb.0 (%ir-block.0):\n    %0:gpr = COPY $a\n");
    Case::new("t.ll", &text, &[&mir, &plain_output("f", RET), &mir]).release("22")
}

#[test]
fn mir_follows_assembly_in_one_test_since_22() {
    let mir = |p| {
        format!(
            "; {p}-LABEL: name: f\n; {p}: bb.0 (%ir-block.0):\n; {p}-NEXT:   [[COPY:%[0-9]+]]:gpr = COPY $a\n"
        )
    };
    // Prefixes go in the order written, and those of MIR lines need no trailer where that is allowed.
    let allow = "--allow-unused-prefixes";
    let case = mixed([&format!("A,MIR {allow}"), "ASM", &format!("B,MIR {allow}")]);
    let end = format!("; ASM-NEXT:    ret\n{};\n{}  ret void\n}}\n", mir("A"), mir("B"));
    assert!(case.result().ends_with(&end), "{}", case.result());
    assert!(case.clone().typed("--filter ret").result().contains(&mir("A")));
    assert!(case.release("21").result().ends_with("; A: {{.*}}\n; B: {{.*}}\n; MIR: {{.*}}\n"));
}

#[test]
fn a_mir_line_with_checks_above_its_functions_stays_hand_written() {
    let case =
        mixed(["MIR", "ASM", "MIR"]).edited("define", "; MIR-LABEL: name: f\n; MIR: COPY\ndefine");
    assert_eq!(case.checks()[..3], ["MIR-LABEL: name: f", "MIR: COPY", "ASM-LABEL: f:"]);
    assert_eq!(case.checks().len(), 5);
}

#[test]
fn only_stop_flags_with_an_equals_sign_make_a_mir_line() {
    let case = mixed(["A", "ASM", "B"]).edited("--stop-after=isel", "-stop-after isel");
    assert!(
        case.edited("-stop-before=greedy", "-run-pass=none")
            .checks()
            .ends_with(&["A: {{.*}}".into(), "B: {{.*}}".into()])
    );
}

#[test]
fn a_prefix_on_both_kinds_of_line_gets_nothing() {
    let labels: Vec<String> = mixed(["ALL,MIR", "ALL,ASM", "ALL,MIR"])
        .checks()
        .into_iter()
        .filter(|c| !c.contains("-NEXT"))
        .collect();
    assert_eq!(
        labels,
        [
            "ASM-LABEL: f:",
            "ASM: # %bb.0:",
            "MIR-LABEL: name: f",
            "MIR: bb.0 (%ir-block.0):",
            "ALL: {{.*}}"
        ]
    );
}

#[test]
fn mir_lines_alone_and_with_generated_functions_keep_their_checks() {
    let alone =
        mixed(["MIR", "ASM", "MIR"]).edited("; RUN: llc -mtriple=riscv64  < %s", "; RUN: true");
    assert_eq!(alone.checks()[0], "MIR-LABEL: name: f");
    let appended = mixed(["MIR", "ASM", "MIR"]).typed("--include-generated-funcs");
    assert!(appended.checks().contains(&"MIR-LABEL: name: f".to_owned()));
}

#[test]
fn aarch64_needs_no_comment_since_22_but_a_letter_first() {
    let quiet = |name: &str| {
        Case::asm("-mtriple=aarch64", &[name], &format!("{name}:\n\tret\n\n.Lfunc_end0:\n"))
    };
    assert_found_since(quiet("_f"), ["21", "22"], &["CHECK-LABEL: _f:", "CHECK: ret"]);
    assert_found_since(quiet("__two"), ["23", "main"], &["CHECK-LABEL: __two:", "CHECK: ret"]);
    let dollar = Case::asm("-mtriple=aarch64", &["$d"], &elf_output("//", "$d", "$d", RET));
    assert_found_since(
        dollar.clone(),
        ["main", "21"],
        &["CHECK-LABEL: $d:", "CHECK: // %bb.0:", "CHECK-NEXT: ret"],
    );
    // Checks that 21 wrote are not lost under a script that cannot find their function.
    let written = dollar.result();
    assert_eq!(Case { text: written.clone(), ..dollar }.release("22").result(), written);
}

#[test]
fn the_comment_on_an_arm_label_is_forbidden_then_required_then_optional() {
    for (triple, label, rest) in [
        ("armv7", "f:", "\t.fnstart\n\tbx lr\n.Lfunc_end0:\n"),
        ("thumbv7-apple-ios", "_f:", "\tbx lr\n  @ -- End function\n"),
        ("thumbv7-apple-darwin", "_f:", "\tbx lr\n  @ -- End function\n"),
        ("thumbv7s-apple-darwin", "_f:", "\tbx lr\n\t.data_region\n"),
        ("thumb-macho", "_f:", "\t.cfi_startproc\n\tbx lr\n\t.cfi_endproc\n"),
    ] {
        let finds = |comment: &str| {
            let case = Case::asm(
                &format!("-mtriple={triple}"),
                &["f"],
                &format!("{label}{comment}\n{rest}"),
            );
            ["19", "21", "22"].map(|release| {
                case.clone().release(release).checks() == ["CHECK-LABEL: f:", "CHECK: bx lr"]
            })
        };
        assert_eq!(
            (finds(""), finds("  @ @f")),
            ([true, false, true], [false, true, true]),
            "{triple}"
        );
    }
}

#[test]
fn arm_darwin_and_watchos_since_22() {
    let output = "\t.globl\t_f  @ -- Begin function f\n\t.p2align 2\n_f:  @ @f\n\t.cfi_startproc\n\tbx lr\n  @ -- End function\n";
    for triple in ["armv7-apple-darwin", "armv7k-apple-watchos", "thumbv7k-apple-watchos"] {
        let case = Case::asm(&format!("-mtriple={triple}"), &["f"], output);
        assert_found_since(
            case,
            ["21", "22"],
            &["CHECK-LABEL: f:", "CHECK: .cfi_startproc", "CHECK-NEXT: bx lr"],
        );
    }
}

#[test]
fn triples_and_labels_that_later_releases_learn() {
    let darwin =
        "_f:  ; @f\n\t.cfi_startproc\n; %bb.0:\n\tret\n\t.cfi_endproc\n  ; -- End function\n";
    let expected = ["CHECK-LABEL: f:", "CHECK: ; %bb.0:", "CHECK-NEXT: ret"];
    let case = |flags, output: &str| Case::asm(flags, &["f"], output);
    assert_found_since(case("-mtriple=arm64-apple-darwin", darwin), ["21", "22"], &expected);
    assert_found_since(case("-mtriple=riscv32-apple-none-macho", darwin), ["22", "23"], &expected);
    assert_found_since(
        case("-mtriple=amdgcn", &elf_output(";", ".Lf", "f", RET)),
        ["21", "22"],
        &expected,
    );
    let thumb = "_f:\n\t.cfi_startproc\n\tbx lr\n\t.cfi_endproc\n";
    assert_found_since(
        case("-mtriple=thumbv7em-apple-none-macho", thumb),
        ["22", "23"],
        &["CHECK-LABEL: f:", "CHECK: bx lr"],
    );
    let spirv = "OpName %2 \"f\"\n%2 = OpFunction %1\nOpFunctionEnd\n";
    assert_eq!(
        case("-mtriple=spirv-unknown-vulkan", spirv).release("22").checks()[0],
        "CHECK-LABEL: f"
    );
}

#[test]
fn amdgpu_triples_are_read_like_amdgcn_but_march_amdgpu_is_not() {
    let output = elf_output(";", "f", "f", "\ts_endpgm\n\t.section .rodata\n");
    let checks = |flags| Case::asm(flags, &["f"], &output).release("23").checks();
    assert_eq!(
        checks("-mtriple=amdgpu9.00-amd-amdhsa"),
        ["CHECK-LABEL: f:", "CHECK: ; %bb.0:", "CHECK-NEXT: s_endpgm"]
    );
    assert_eq!(checks("-march=amdgpu"), NOTHING);
}

#[test]
fn webassembly_on_main_needs_no_comment_and_keeps_an_underscore() {
    let case = Case::asm("-mtriple=wasm32", &["_f"], "_f:\n\tnop\n\tend_function\n");
    assert_found_since(case, ["23", "main"], &["CHECK-LABEL: _f:", "CHECK: nop"]);
}

#[test]
fn a_function_that_one_run_line_lacks_gets_the_others_prefix() {
    let second = "# RUN: llc -mtriple=ve -run-pass=x %s -o - | FileCheck %s --check-prefixes=ALL,B --allow-unused-prefixes\n";
    let mut case = Case::mir(1, "  bb.0:\n    RET\n")
        .edited("%s\n", &format!("%s --check-prefixes=ALL,A\n{second}"));
    case.outputs.push(mir_output("other", "  bb.0:\n"));
    assert_eq!(case.release("22").checks()[..2], ["A-LABEL: name: f", "A: RET"]);
}

#[test]
fn run_lines_without_checks_are_reported() {
    let run = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n";
    let text = format!("{LLC_NOTE}\n{run}{run}{}", definitions(&["f"]));
    let case = Case::new("t.ll", &text, &[&plain_output("f", RET), &plain_output("f", "\tnop\n")]);
    assert!(case.message(Code::Uncovered).contains("`f` is not checked by the RUN lines at 2, 3"));
    assert!(
        Case::asm("-mtriple=riscv64", &["f"], "").message(Code::SkippedRunLine).contains("triple")
    );
}

const FILTERED: &str = "  bb.0:\n    %0 = COPY $a\n    %1 = ADD %0\n    %2 = ADD %1\n    NOP\n    %3 = ADD %2\n  \n  bb.1:\n    RET\n";

#[test]
fn mir_filters_on_main_keep_labels_and_mark_gaps() {
    let checks = |blocks, typed| Case::mir(blocks, FILTERED).release("main").typed(typed).checks();
    assert_eq!(
        checks(2, "--filter ADD")[1..],
        [
            "CHECK: bb.0:",
            "CHECK: [[ADD:%[0-9]+]] = ADD [[COPY:%[0-9]+]]",
            "CHECK-NEXT: [[ADD1:%[0-9]+]] = ADD [[ADD]]",
            "CHECK: [[ADD2:%[0-9]+]] = ADD [[ADD1]]",
            "CHECK: bb.1:"
        ]
    );
    assert_eq!(
        checks(1, "--filter COPY.*=.C --filter-out-after NOP")[1..],
        ["CHECK: [[COPY:%[0-9]+]] = COPY $a"]
    );
    assert_eq!(checks(2, "--filter-out =")[2..], ["CHECK: NOP", "CHECK: bb.1:", "CHECK-NEXT: RET"]);
    assert!(checks(2, "--filter-out NOP").contains(&"CHECK-NEXT: {{ $}}".to_owned()));
}

#[test]
fn mir_gaps_count_when_run_lines_are_compared() {
    let agrees = |other: &str| {
        let mut case =
            Case::mir(1, "  bb.0:\n    A\n    A\n    B\n").release("main").typed("--filter A");
        case.outputs.push(mir_output("f", other));
        case.edited("---", "# RUN: llc -run-pass=x %s -o - | FileCheck %s\n---").checks().len() > 1
    };
    assert!(agrees("  bb.0:\n    A\n    A\n"));
    assert!(!agrees("  bb.0:\n    A\n    B\n    A\n"));
}

#[test]
fn mir_filters_in_23_take_the_first_kept_line_for_the_label() {
    let case = Case::mir(1, "  bb.0:\n    A 1\n    A 2\n    A 3\n    B\n").release("23");
    assert_eq!(case.clone().typed("--filter A").checks()[1..], ["CHECK: A 2", "CHECK-NEXT: A 3"]);
    assert_eq!(case.typed("--filter B").checks(), NOTHING);
}

#[test]
fn a_stale_mir_note_goes_only_on_main() {
    let case = Case::mir(1, "  bb.0:\n    RET\n").edited(".py", ".py UTC_ARGS: --version=3");
    assert_eq!(case.result().matches("NOTE:").count(), 2);
    assert_eq!(case.release("main").result().matches("NOTE:").count(), 1);
}

#[test]
fn spills_follow_no_x86_scrub_sp_on_main() {
    let case = Case::asm(
        "-mtriple=x86_64",
        &["f"],
        &plain_output("f", "\tmovl %eax, -4(%rsp) # 4-byte Spill\n"),
    );
    let line = |release, typed| case.clone().release(release).typed(typed).checks()[2].clone();
    assert!(
        line("23", "--no_x86_scrub_sp").contains("{{[-0-9]+}}")
            && line("main", "").contains("{{[-0-9]+}}")
    );
    assert!(line("main", "--no_x86_scrub_sp").contains("-4(%rsp)"));
}

#[test]
fn main_expands_definitions_and_unwraps_conditions() {
    let more = "; DEFINE: %{flag} = -O1\n; DEFINE: %{llc} = llc %{flag} \\\n; DEFINE: -mtriple=riscv64\n\
                ; RUN: %{llc} < %s | FileCheck %s --check-prefix=DEFINED\n\
                ; RUN: %if absent %{ %{llc} < %s | FileCheck %s --check-prefix=IF %} %else %{ true %}\ndefine";
    let mut case =
        Case::asm("-mtriple=riscv64", &["f"], &plain_output("f", RET)).edited("define", more);
    case.outputs = vec![case.outputs[0].clone(); 3];
    let labels =
        |case: &Case| case.checks().into_iter().filter(|c| c.contains("LABEL")).collect::<Vec<_>>();
    assert_eq!(labels(&case.clone().release("23")), ["CHECK-LABEL: f:"]);
    let case = case.release("main");
    assert_eq!(labels(&case), ["CHECK-LABEL: f:", "DEFINED-LABEL: f:", "IF-LABEL: f:"]);
    assert!(case.message(Code::SkippedRunLine).contains("%else"));
    assert_eq!(
        case.edited("%{flag} = ", "%{flag} ").try_draft().unwrap_err().code,
        Code::BadRunLine
    );
}

#[test]
fn filters_on_main_see_escaped_brackets() {
    let case = Case::asm("-mtriple=riscv64", &["f"], &plain_output("f", "\t# [[[x]] {{y}}\n"));
    let escaped = r"CHECK: # {{\[\[\[}}x]] {{\{\{}}y}}";
    let kept = |release, typed| {
        case.clone().release(release).typed(typed).checks().contains(&escaped.to_owned())
    };
    assert!(
        kept("21", r"--filter '\[x'")
            && !kept("main", r"--filter '\[x'")
            && kept("main", "--filter '}}x'")
    );
}
