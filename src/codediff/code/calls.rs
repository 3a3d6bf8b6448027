//! Which instructions call a function. A tail call is one too.

use super::token::{Token, tokens};
use super::{Line, Syntax};

/// For each target, the opcodes that call, besides those that start with `call`, and the jumps
/// that are tail calls when they lead to a symbol.
const OPCODES: &[(&str, &[&str], &[&str])] = &[
    ("AArch64", &["bl", "blr", "blraa", "blraaz", "blrab", "blrabz"], &["b"]),
    ("AMDGPU", &["s_swappc_b64", "s_swap_pc_i64", "s_call_b64"], &[]),
    ("ARM", &["bl", "blx", "bleq", "blne", "blxns"], &["b", "b.w", "beq", "bne"]),
    ("AVR", &["rcall", "icall"], &[]),
    ("Hexagon", &[], &["jump"]),
    // `pcaddu18i` starts the pair that makes a call in the medium code model.
    ("LoongArch", &["bl", "pcaddu18i"], &["b"]),
    ("M68k", &["jsr", "bsr"], &[]),
    ("Mips", &["jal", "jalr", "jalrc", "jals", "jalrs16", "bal", "balc"], &["j"]),
    ("PowerPC", &["bl", "bla", "bctrl"], &["b"]),
    ("RISCV", &["tail", "jal", "jalr"], &[]),
    ("SystemZ", &["brasl", "bras", "basr"], &["jg"]),
    ("VE", &["bsic"], &[]),
    ("WebAssembly", &["return_call", "return_call_indirect"], &[]),
    ("X86", &[], &["jmp", "je", "jne"]),
    ("XCore", &["bl", "bla"], &[]),
];

/// Tells the calls among the instructions of a body.
pub fn recogniser(syntax: Syntax) -> impl Fn(&Line) -> bool {
    let row = OPCODES.iter().find(|(target, ..)| *target == syntax.target.name);
    let (calls, jumps) = row.map_or((&[][..], &[][..]), |&(_, calls, jumps)| (calls, jumps));
    move |line| {
        let opcode = line.opcode();
        if syntax.is_mir {
            // A call names the registers that it preserves.
            return ["TCRETURN", "TAIL"].iter().any(|part| opcode.contains(part))
                || [" csr_", " CustomRegMask("].iter().any(|mask| line.code().contains(mask));
        }
        opcode.starts_with("call")
            || calls.contains(&opcode)
            || (jumps.contains(&opcode) && names_symbol(line, opcode, syntax))
    }
}

fn names_symbol(line: &Line, opcode: &str, syntax: Syntax) -> bool {
    let operand = line.code().split_once(opcode).map_or("", |(_, operand)| operand.trim_start());
    let is_name =
        |word: &str| !word.starts_with(|c: char| c.is_ascii_digit() || ".*[{:".contains(c));
    matches!(tokens(operand, syntax).next(), Some((_, Token::Text(word))) if is_name(word))
}
