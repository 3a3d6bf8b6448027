//! One check line: whether it is an instruction, and where its comment starts.

use super::Syntax;
use crate::base::text::{after_digits, is_word, take_while};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Instruction,
    /// A MIR instruction that becomes no machine code.
    Meta,
    /// A label, a directive, data or a bracket.
    Other,
    /// A comment, or nothing.
    Comment,
}

const META_OPCODES: &[&str] = &[
    "BUNDLE",
    "CFI_INSTRUCTION",
    "EH_LABEL",
    "FAKE_USE",
    "IMPLICIT_DEF",
    "KILL",
    "LIFETIME_END",
    "LIFETIME_START",
];

/// The pattern of one check, read as machine code. `movl %edi, %eax # note` is an instruction with
/// the opcode `movl`, the code `movl %edi, %eax` and the comment ` # note`.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub role: Role,
    text: &'a str,
    syntax: Syntax,
}

impl<'a> Line<'a> {
    /// `update` calls this for every check, so it looks at as little of the line as it can.
    pub fn read(pattern: &'a str, syntax: Syntax) -> Self {
        let text = without_leading_regex(pattern);
        let role = match text.as_bytes() {
            // NVPTX guards an instruction with `@%p1` or `@!%p1`.
            [b'@', b'%' | b'!', ..] => Role::Instruction,
            [] | [b';' | b'#' | b'@' | b'!', ..] | [b'/', b'/', ..] => Role::Comment,
            // The brackets of a bundle, directives, and data.
            [b'{'] | [b'{', b' ', ..] | [b'.' | b'}' | b'-' | b'0'..=b'9', ..] => Role::Other,
            [.., b':'] if syntax.is_mir => Role::Other,
            // The colon ends a comment, not a label.
            [.., b':'] if !split_comment(text).0.ends_with(':') => Role::Instruction,
            _ if is_label(text) => Role::Other,
            _ if syntax.is_mir && is_meta(mir_opcode(text)) => Role::Meta,
            _ => Role::Instruction,
        };
        Self { role, text, syntax }
    }

    pub fn code(&self) -> &'a str {
        match self.role {
            Role::Comment => "",
            _ if self.syntax.is_mir => self.text,
            _ => split_comment(self.text).0,
        }
    }

    pub fn comment(&self) -> &'a str {
        &self.text[self.code().len()..]
    }

    /// llc marks a spill with a comment such as `8-byte Folded Spill`.
    pub fn marks_spill(&self) -> bool {
        self.marks(" Spill")
    }

    pub fn marks_reload(&self) -> bool {
        self.marks(" Reload")
    }

    fn marks(&self, what: &str) -> bool {
        // Few lines of assembly have a capital, and finding where a comment starts takes longer.
        memchr::memchr(what.as_bytes()[1], self.text.as_bytes()).is_some() && {
            let comment = self.comment();
            comment.contains(what) && (comment.contains("-byte ") || comment.contains("-size "))
        }
    }

    /// The opcode of an instruction. In algebraic syntax, that of `r0 = and(r0,#4)` is `and`, and
    /// that of `r0 += r1` is `+=`.
    pub fn opcode(&self) -> &'a str {
        if self.syntax.is_mir {
            return mir_opcode(self.text);
        }
        let code = if self.syntax.target.is_algebraic { self.code() } else { self.text };
        let mut words = code.split_ascii_whitespace();
        // A predicate such as `@%p1`, an encoding such as `{vex}`, or a label.
        let precedes_opcode = |word: &&str| word.starts_with(['@', '{']) || word.ends_with(':');
        let first = words.find(|word| !precedes_opcode(word)).unwrap_or_default();
        if self.syntax.target.is_algebraic
            && !first.contains('(')
            && let Some(operator) = words.next().filter(|word| word.ends_with('='))
        {
            let call = words.next().and_then(|word| word.split_once('('));
            let operation = call.map_or(operator, |(name, _)| name);
            if !operation.is_empty() {
                return operation;
            }
        }
        let (name, _) = take_while(first, |c| is_word(c) || c == '.');
        if name.is_empty() { first } else { name }
    }

    /// With the second half of an AMDGPU pair, `v_dual_a ... :: v_dual_b ...`.
    pub fn opcodes(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let first = self.opcode();
        let second = self.text.split_once(" :: ").filter(|_| first.starts_with("v_dual"));
        std::iter::once(first).chain(second.map(|(_, half)| take_while(half, is_word).0))
    }
}

/// The scripts write an empty line of MIR as `{{  $}}`.
fn without_leading_regex(pattern: &str) -> &str {
    match pattern.strip_prefix("{{").and_then(|rest| rest.split_once("}}")) {
        Some((_, rest)) => rest.trim_ascii_start(),
        None => pattern,
    }
}

fn is_meta(opcode: &str) -> bool {
    META_OPCODES.contains(&opcode) || opcode.starts_with("DBG_")
}

/// `name:`, `liveins: ...` or R600's `ALU clause starting at 4:`, but not a DAG's node `t4: ...`.
fn is_label(text: &str) -> bool {
    let (word, rest) = text.split_at(text.bytes().position(|b| b == b' ').unwrap_or(text.len()));
    let is_node = || !rest.is_empty() && word.strip_prefix('t').and_then(after_digits) == Some(":");
    text.ends_with(':') || (word.ends_with(':') && !is_node())
}

/// The code and the comment. A comment marker counts only between spaces, which tells it from
/// `#4`, `@plt` and `[r0]!`.
fn split_comment(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let start = (0..bytes.len()).find(|&at| {
        bytes[at] == b' '
            && matches!(
                bytes[at + 1..],
                [b'#' | b'@' | b'!', b' ', ..]
                    | [b'#', b'#', b' ', ..]
                    | [b';', ..]
                    | [b'/', b'/', ..]
            )
    });
    text.split_at(text[..start.unwrap_or(text.len())].trim_ascii_end().len())
}

/// The first word in capitals after the definitions. Flags such as `nsw` are in lower case.
fn mir_opcode(text: &str) -> &str {
    let is_opcode = |word: &&str| word.bytes().any(|byte| byte.is_ascii_uppercase());
    let rest = mir_definitions_end(text).map_or(text, |end| &text[end + 2..]);
    rest.split(' ').find(is_opcode).or(rest.split(' ').next()).unwrap_or(rest)
}

/// The index of the `=` that follows the registers which a MIR instruction defines.
pub fn mir_definitions_end(text: &str) -> Option<usize> {
    if text.starts_with(|c: char| c.is_ascii_uppercase()) {
        return None;
    }
    memchr::memchr(b'=', text.as_bytes()).filter(|&at| text[at..].starts_with("= "))
}

#[cfg(test)]
mod tests {
    use super::super::Body;

    fn opcodes<'a>(architecture: &str, text: &'a str) -> Vec<&'a str> {
        Body::of(architecture, text).instructions().flat_map(|line| line.opcodes()).collect()
    }

    #[test]
    fn labels_directives_and_comments_are_not_instructions() {
        let x86 = "# %bb.0:\n.cfi_offset %rbx, -16\n.LBB0_1: # %loop\nLtmp0:\n#APP\n\
                   {vex} vpdpbusd %xmm2, %xmm1, %xmm0\nretq # note:";
        assert_eq!(opcodes("x86_64", x86), ["vpdpbusd", "retq"]);
        assert_eq!(
            opcodes("thumbv7", "@ %bb.0:\n.long 1 @ 0x1\nvadd.i32 q0, q0, q1"),
            ["vadd.i32"]
        );
        let ptx = "{\n.reg .b32 %r<4>;\n\n// %bb.0:\n@!%p1 bra $L__BB0_2;\n$L__BB0_2:\nret;";
        assert_eq!(opcodes("nvptx64", ptx), ["bra", "ret"]);
        let r600 = "ALU clause starting at 4:\nLSHR * T1.X, KC0[2].Y, literal.y,\n2(2.8e-45)";
        assert_eq!(opcodes("r600", r600), ["LSHR"]);
    }

    #[test]
    fn algebraic_syntax_and_pairs() {
        let packet = "{\nr0 = and(r0,#-4)\nr2 = #255\nmemw(r0+#0) = r2\njumpr r31\n} :endloop0";
        assert_eq!(opcodes("hexagon", packet), ["and", "=", "memw", "jumpr"]);
        let pair = "v_dual_mov_b32 v0, 0 :: v_dual_add_f32 v1, v1, v3";
        assert_eq!(opcodes("amdgcn", pair), ["v_dual_mov_b32", "v_dual_add_f32"]);
    }

    #[test]
    fn mir_opcodes_follow_definitions_and_flags() {
        let mir = "bb.0 (address-taken):\nsuccessors: %bb.1(0x80000000)\nliveins: $w0\n{{  $}}\n\
                   [[A:%[0-9]+]]:_(s32), dead $x = nsw G_ADD [[B]], [[B]]\n$w1 = IMPLICIT_DEF\n\
                   DBG_VALUE $w0\nBUNDLE implicit $w0 {\nframe-setup t2IT 0, 8\n}\nRET_ReallyLR";
        assert_eq!(opcodes("aarch64", mir), ["G_ADD", "t2IT", "RET_ReallyLR"]);
    }
}
