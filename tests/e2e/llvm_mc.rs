//! Tracing llvm-mc's output back to its input, where that takes more than the recorded one call.

use crate::support::{Sandbox, run, tool};

const AMDGPU: &str = "llvm-mc -triple=amdgcn -mcpu=gfx900 -show-encoding";

/// For each input line of a new test, the first words of its checks; and how often llvm-mc ran.
fn generate(name: &str, command: &str, lines: &[&str]) -> (Vec<String>, usize) {
    let sandbox = Sandbox::new();
    let (log, real) = (sandbox.write("calls", ""), tool("llvm-mc"));
    let logging = format!("echo >>'{}'; exec '{}' \"$@\"", log.display(), real.display());
    sandbox.fake_tool("llvm-mc", &logging);
    let marker = if name.ends_with(".s") { "//" } else { "#" };
    let body = lines.join("\n\n");
    sandbox.write(name, format!("{marker} RUN: {command} | FileCheck %s\n\n{body}\n"));
    let folder = sandbox.fake_llc("exit 1").with_file_name("");
    sandbox.recheck(&["--no-verify", "--llvm-bin", folder.to_str().unwrap(), name]).exits(0);
    let text = sandbox.read(name);
    let mnemonics = |paragraph: &str| {
        let checks = paragraph.lines().filter_map(|line| line.split_once(" CHECK: "));
        checks
            .filter_map(|(_, check)| check.split_whitespace().next())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let paragraphs = text.split("\n\n").skip(1).filter(|paragraph| !paragraph.trim().is_empty());
    (paragraphs.map(mnemonics).collect(), sandbox.read("calls").len())
}

#[test]
fn one_call_serves_a_run_line() {
    let lines = ["s_nop 1", "s_mov_b32 s0, 1"].repeat(50);
    for command in [format!("{AMDGPU} %s"), format!("{AMDGPU} %s 2>&1")] {
        let (checks, calls) = generate("a.s", &command, &lines);
        assert_eq!(checks, ["s_nop", "s_mov_b32"].repeat(50));
        assert_eq!(calls, 1);
    }
}

#[test]
fn an_instruction_that_expands_keeps_its_own_lines() {
    let lines = ["nop", "li a0, 0x12345", "ret"];
    let (checks, calls) = generate("a.s", "llvm-mc -triple=riscv32 %s", &lines);
    assert_eq!(checks, ["nop", "lui addi", "ret"]);
    assert_eq!(calls, 2);
}

#[test]
fn bytes_that_make_no_instruction_or_two_do_not_shift_their_neighbours() {
    let [nop, end] = ["0x00,0x00,0x80,0xbf", "0x00,0x00,0x81,0xbf"];
    let lines = [nop, "0xff,0xff,0xff,0xff", &format!("{nop},{end}"), nop, end];
    let (checks, calls) = generate("a.txt", &format!("{AMDGPU} -disassemble %s"), &lines);
    assert_eq!(checks, ["s_nop", "", "s_nop s_endpgm", "s_nop", "s_endpgm"]);
    assert_eq!(calls, 4);
}

#[test]
fn bytes_that_are_all_rejected_in_part_are_asked_about_one_by_one() {
    let lines = ["0xff,0xff,0xff,0xff", "0xff,0xff,0xff,0xff,0x00,0x00,0x80,0xbf"];
    let (checks, _) = generate("a.txt", &format!("{AMDGPU} -disassemble %s"), &lines);
    assert_eq!(checks, ["", "s_nop"]);
}

#[test]
fn a_round_trip_leaves_out_what_the_assembler_rejects() {
    let command = format!("not {AMDGPU} %s | sed -n 's/.*encoding://p' | {AMDGPU} -disassemble");
    let (checks, _) = generate("a.s", &command, &["s_nop 1", "s_clause 1", "s_endpgm", "s_nop 1"]);
    assert_eq!(checks, ["s_nop", "", "s_endpgm", "s_nop"]);
}

#[test]
fn a_conflict_in_checks_is_resolved_under_each_scripts_name() {
    let mca = "# RUN: llvm-mca -mtriple=x86_64 -mcpu=btver2 < %s | FileCheck %s\n\nnop\n";
    let mc = format!("// RUN: not {AMDGPU} %s | FileCheck %s\n\ns_clause 1\n\ns_nop 1\n");
    for (name, flag, text) in [("mca", "-w", mca), ("mc", "--uniq", &mc)] {
        let sandbox = Sandbox::new();
        let link = sandbox.path(format!("update_{name}_test_checks.py"));
        std::os::unix::fs::symlink(crate::support::RECHECK, &link).unwrap();
        sandbox.write("a.s", text);
        run(sandbox.command(&link).args([flag, "a.s"])).exits(0);
        let fresh = sandbox.read("a.s");
        let last = fresh.lines().last().unwrap();
        let hunk = format!("<<<<<<< a\n{last}\n=======\n{last} old\n>>>>>>> b");
        sandbox.write("a.s", fresh.replace(last, &hunk));
        run(sandbox.command(&link).arg("a.s")).exits(0);
        assert_eq!(sandbox.read("a.s"), fresh);
    }
}

#[test]
fn sorting_and_dropping_repeats_move_no_run_line_and_lose_no_comment() {
    let sandbox = Sandbox::new();
    let runs = format!("// RUN: {AMDGPU} %s | FileCheck %s\n\n// RUN: cat %s");
    let body = "s_nop 2\n\ns_nop 1\n\ns_nop 2\n\n// Once more.\ns_nop 1\n";
    sandbox.write("a.s", format!("// Why.\n\n{runs}\n\n{body}"));
    sandbox.recheck(&["--sort", "--unique", "--no-verify", "a.s"]).exits(0);
    let text = sandbox.read("a.s");
    let own: Vec<&str> = text.lines().skip(1).filter(|line| !line.contains("CHECK:")).collect();
    let sorted = "s_nop 1\n\n// Once more.\ns_nop 1\n\ns_nop 2";
    assert_eq!(own.join("\n"), format!("// Why.\n\n{runs}\n\n{sorted}"));
    sandbox.recheck(&["check", "a.s"]).exits(0);
}
