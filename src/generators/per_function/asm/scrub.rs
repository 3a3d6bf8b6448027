//! Takes out of a body what should not be checked: spacing, and details that vary without meaning.

use crate::base::text::{after_digits, is_word, take_while};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scrub {
    Space,
    /// Also a `# kill:` comment that opens the body.
    Arm,
    /// Also comments on loops.
    PowerPc,
    /// Also that `# kill:`, shuffle operands, stack offsets and constant pool labels.
    X86,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct X86Options {
    pub stack_offsets: bool,
    pub spills: bool,
    pub rip_symbols: bool,
    pub memory_shuffles: bool,
}

pub fn scrub(body: &str, kind: Scrub, x86: X86Options) -> String {
    let mut scrubbed = String::with_capacity(body.len());
    let mut line = String::new();
    for (index, raw) in crate::base::text::lines_with_endings(body).enumerate() {
        let ending = if raw.ends_with('\n') { "\n" } else { "" };
        collapse_space(&raw[..raw.len() - ending.len()], &mut line);
        let drops_kill =
            matches!(kind, Scrub::Arm | Scrub::X86) && index == 0 && !ending.is_empty();
        if drops_kill && is_kill_comment(&line) {
            continue;
        }
        match kind {
            Scrub::X86 => scrub_x86(&mut line, x86),
            Scrub::PowerPc => drop_loop_comment(&mut line),
            Scrub::Space | Scrub::Arm => {}
        }
        scrubbed.extend([line.trim_end_matches(' '), ending]);
    }
    scrubbed
}

/// A run of spaces and tabs becomes one space. The first column stays, a tab there as two spaces.
fn collapse_space(raw: &str, line: &mut String) {
    line.clear();
    let mut rest = raw;
    if let Some(first @ (b' ' | b'\t')) = raw.bytes().next() {
        line.push_str(if first == b'\t' { "  " } else { " " });
        rest = &raw[1..];
    }
    let bytes = rest.as_bytes();
    let mut copied = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        let is_space = |byte| byte == b' ' || byte == b'\t';
        if is_space(byte) && at > 0 && is_space(bytes[at - 1]) {
            line.push_str(&rest[copied..at]);
            copied = at + 1;
        } else if byte == b'\t' {
            line.extend([&rest[copied..at], " "]);
            copied = at + 1;
        }
    }
    line.push_str(&rest[copied..]);
}

fn is_kill_comment(line: &str) -> bool {
    let comment = line.trim_ascii_start();
    comment.starts_with('#') && comment.trim_start_matches('#').starts_with(" kill:")
}

fn drop_loop_comment(line: &mut String) {
    let Some(first) = line.find('#') else { return };
    let starts = ["# =>This Inner Loop Header:", "# in Loop:"];
    if let Some(at) = starts.iter().filter_map(|start| line[first..].find(start)).min() {
        line.truncate(first + at + 1);
    }
    let code = line.trim_end().strip_suffix('#').map(str::trim_end);
    if let Some(length) = code.map(str::len).filter(|&length| length > 0) {
        line.truncate(length);
    }
}

fn scrub_x86(line: &mut String, options: X86Options) {
    if let Some(operands) = shuffle_operands(line, options.memory_shuffles) {
        line.replace_range(operands, "{{.*#+}}");
    }
    if line.contains("p)") {
        if options.spills && (line.ends_with("Spill") || line.ends_with("Reload")) {
            hide_spill_slot(line);
        }
        if options.stack_offsets {
            for base in ["(%rsp)", "(%esp)"] {
                hide_before(line, base, |c| c.is_ascii_digit(), "{{[0-9]+}}");
            }
        }
        if options.rip_symbols {
            hide_before(line, "(%rip)", |c| is_word(c) || c == '.', "{{.*}}");
        }
    }
    if line.contains("LCPI") {
        hide_constant_labels(line);
    }
}

/// The operands of an instruction whose comment spells out its result, up to the comment's marker.
fn shuffle_operands(line: &str, with_memory: bool) -> Option<std::ops::Range<usize>> {
    let hash = line.find('#')?;
    let (mnemonic, rest) = take_while(line[..hash].trim_ascii_start(), is_word);
    let operands =
        rest.strip_prefix(' ').filter(|text| !mnemonic.is_empty() && !text.is_empty())?;
    let comment = line[hash..].trim_start_matches('#');
    let (target, result) = comment.strip_prefix(' ')?.split_once(" = ")?;
    let register = || after_digits(target.strip_prefix(['x', 'y', 'z'])?.strip_prefix("mm")?);
    let masking = target.strip_prefix("mem").or_else(register)?;
    let after_mask = masking.strip_prefix(" {%k").and_then(after_digits);
    let is_result = masking.is_empty() || matches!(after_mask, Some("}" | "} {z}"));
    (is_result && (with_memory || !result.contains("mem")))
        .then(|| hash - operands.len()..line.len() - comment.len())
}

fn hide_spill_slot(line: &mut String) {
    let slot = line.match_indices("(%").find_map(|(at, _)| {
        let base = line.get(at + 2..at + 6)?;
        let offset = line[..at].trim_end_matches(|c: char| c.is_ascii_digit());
        let start = offset.strip_suffix('-').unwrap_or(offset).len();
        (matches!(base, "rsp)" | "rbp)" | "esp)" | "ebp)") && offset.len() < at)
            .then_some((start, at))
    });
    if let Some((start, at)) = slot {
        line.replace_range(at + 3..at + 4, "{{[sb]}}");
        line.replace_range(start..at, "{{[-0-9]+}}");
    }
}

/// Replaces the run of `part` characters before each `base`.
fn hide_before(line: &mut String, base: &str, part: fn(char) -> bool, pattern: &str) {
    if !line.contains(base) {
        return;
    }
    let mut hidden = String::with_capacity(line.len() + pattern.len());
    let mut rest = line.as_str();
    while let Some((before, after)) = rest.split_once(base) {
        let kept = before.trim_end_matches(part);
        hidden.extend([kept, if kept.len() < before.len() { pattern } else { "" }, base]);
        rest = after;
    }
    *line = hidden + rest;
}

fn hide_constant_labels(line: &mut String) {
    let mut hidden = String::new();
    let mut rest = line.as_str();
    while let Some((before, after)) = rest.split_once("LCPI") {
        match after_digits(after).and_then(|after| after_digits(after.strip_prefix('_')?)) {
            Some(after) => {
                hidden.extend([
                    before.strip_suffix('.').unwrap_or(before),
                    r"{{\.?LCPI[0-9]+_[0-9]+}}",
                ]);
                rest = after;
            }
            None => {
                hidden.extend([before, "LCPI"]);
                rest = after;
            }
        }
    }
    *line = hidden + rest;
}

/// A scrubbed body in which `retl` and `retq` are alike, for RUN lines that differ in nothing else.
pub fn with_either_return(body: &str) -> String {
    let mut pieces = body.split("ret");
    let mut merged = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.strip_prefix(['l', 'q']) {
            Some(rest) => merged.extend(["ret{{[l|q]}}", rest]),
            None => merged.extend(["ret", piece]),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEFAULTS: X86Options =
        X86Options { stack_offsets: true, spills: true, rip_symbols: false, memory_shuffles: true };

    fn x86(line: &str, options: X86Options) -> String {
        scrub(line, Scrub::X86, options)
    }

    #[test]
    fn space_collapses_but_the_first_column_stays() {
        assert_eq!(
            scrub("a:  \n\tadd\t\tr0,  r1 \n      ; note\n\t\tx\n", Scrub::Space, DEFAULTS),
            "a:\n  add r0, r1\n  ; note\n   x\n"
        );
    }

    #[test]
    fn shuffles_are_checked_by_their_comment() {
        let line = "\tvpshufd\t$27, (%rdi), %zmm0 {%k1} {z} ## zmm0 {%k1} {z} = mem[3,2]";
        assert_eq!(x86(line, DEFAULTS), "  vpshufd {{.*#+}} zmm0 {%k1} {z} = mem[3,2]");
        assert!(x86(line, X86Options { memory_shuffles: false, ..DEFAULTS }).contains("$27"));
        assert_eq!(x86("\tmovl\t$1, %eax # imm = 0x1", DEFAULTS), "  movl $1, %eax # imm = 0x1");
    }

    #[test]
    fn stack_slots_and_symbols() {
        let spill = "movl %eax, -12(%ebp) # 4-byte Spill";
        assert_eq!(x86(spill, DEFAULTS), "movl %eax, {{[-0-9]+}}(%e{{[sb]}}p) # 4-byte Spill");
        assert_eq!(x86(spill, X86Options { spills: false, ..DEFAULTS }), spill);
        assert_eq!(x86("mov -8(%rsp), (%rsp)", DEFAULTS), "mov -{{[0-9]+}}(%rsp), (%rsp)");
        assert_eq!(x86("lea .LCPI0_1(%rip)", DEFAULTS), r"lea {{\.?LCPI[0-9]+_[0-9]+}}(%rip)");
        let rip = X86Options { rip_symbols: true, ..DEFAULTS };
        assert_eq!(x86("lea .LCPI0_1(%rip), g+4(%rip)", rip), "lea {{.*}}(%rip), g+{{.*}}(%rip)");
    }

    #[test]
    fn powerpc_keeps_only_the_marker_of_a_loop_comment_on_its_own_line() {
        let body =
            ".LBB0_1:   # =>This Inner Loop Header: Depth=1\n      #   in Loop: Header=BB0_1";
        assert_eq!(scrub(body, Scrub::PowerPc, DEFAULTS), ".LBB0_1:\n  #");
    }
}
