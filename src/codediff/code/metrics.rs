//! What is counted in a body.

use serde::Serialize;

use super::target::starts_with_any;
use super::token::{Token, tokens};
use super::{Body, Line, Role, calls};
use crate::base::text::after_digits;

/// The counts for one body. The fields' names appear in JSON, so they never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Metrics {
    pub instructions: usize,
    pub spills: usize,
    pub reloads: usize,
    /// JSON has them among the figures of a change.
    #[serde(skip)]
    pub calls: usize,
    // For AMDGPU only. Waits and nops are among the instructions.
    pub waits: usize,
    pub nops: usize,
    pub highest_vgpr: Option<u32>,
    pub highest_sgpr: Option<u32>,
}

impl Metrics {
    pub fn of(body: &Body) -> Self {
        let mut metrics = Self::default();
        let is_call = calls::recogniser(body.syntax);
        for line in body.lines() {
            // The comment need not be on the instruction's line: Hexagon prints it after the
            // packet, and a second stands alone.
            metrics.spills += usize::from(line.marks_spill());
            metrics.reloads += usize::from(line.marks_reload());
            if line.role != Role::Instruction {
                continue;
            }
            metrics.instructions += 1;
            metrics.calls += usize::from(is_call(&line));
            if body.syntax.is_mir {
                metrics.count_mir_spill(&line);
            }
            if body.syntax.target.is_amdgpu() {
                metrics.count_amdgpu(&line, body);
            }
        }
        metrics
    }

    /// A spill slot has no name, unlike `%stack.0.local`.
    fn count_mir_spill(&mut self, line: &Line) {
        let accesses_slot = |preposition| {
            let slot = line.code().split_once(preposition).map(|(_, slot)| slot);
            slot.and_then(after_digits).is_some_and(|rest| !rest.starts_with('.'))
        };
        // Generic instructions come before register allocation.
        match line.opcode() {
            opcode if opcode.starts_with("G_") => {}
            "SI_SPILL_S32_TO_VGPR" => self.spills += 1,
            "SI_RESTORE_S32_FROM_VGPR" => self.reloads += 1,
            _ => {
                self.spills += usize::from(accesses_slot(" into %stack."));
                self.reloads += usize::from(accesses_slot(" from %stack."));
            }
        }
    }

    fn count_amdgpu(&mut self, line: &Line, body: &Body) {
        let opcode = line.opcode();
        self.waits += usize::from(starts_with_any(opcode, &["s_wait", "S_WAIT"]));
        self.nops += usize::from(starts_with_any(opcode, &["s_nop", "v_nop", "S_NOP", "V_NOP"]));
        for (_, token) in tokens(line.code(), body.syntax) {
            let Token::Register(register) = token else { continue };
            let highest = match register.bank {
                "v" => &mut self.highest_vgpr,
                "s" => &mut self.highest_sgpr,
                _ => continue,
            };
            *highest = (*highest).max(Some(register.last()));
        }
    }

    pub fn spills_and_reloads(&self) -> usize {
        self.spills + self.reloads
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amdgpu_assembly() {
        let text = "; %bb.0:\ns_waitcnt vmcnt(0)\nbuffer_store_dword v40, off, s[0:3], s33 ; 4-byte Folded Spill\n\
                    ; implicit-def: $vgpr99 : SGPR spill to VGPR lane\ns_nop 1\ns_wait_loadcnt 0x0\n\
                    v_accvgpr_write_b32 a70, v1 ; Reload Reuse\nglobal_load_b128 v[40:43], v0, s[34:35]\n\
                    scratch_load_b32 v40, off, s33 ; 4-byte Folded Reload";
        let expected = Metrics {
            instructions: 7,
            spills: 1,
            reloads: 1,
            calls: 0,
            waits: 2,
            nops: 1,
            highest_vgpr: Some(43),
            highest_sgpr: Some(35),
        };
        assert_eq!(Metrics::of(&Body::of("amdgcn", text)), expected);
    }

    #[test]
    fn mir_spills_go_to_slots_without_a_name() {
        let text = "bb.0:\nliveins: $vgpr90\n\
                    SI_SPILL_V64_SAVE $vgpr2_vgpr3, %stack.0, $sgpr32 :: (store (s64) into %stack.0, align 4)\n\
                    $vgpr0 = SI_SPILL_V32_RESTORE %stack.1, $sgpr32 :: (load (s32) from %stack.1)\n\
                    $vgpr1 = BUFFER_LOAD_DWORD_OFFEN %stack.2.x :: (load (s32) from %stack.2.x)\n\
                    G_STORE %1, %2 :: (store (s32) into %stack.3)\nS_WAITCNT 0";
        let m = Metrics::of(&Body::of("amdgcn", text));
        assert_eq!((m.instructions, m.spills, m.reloads, m.waits), (5, 1, 1, 1));
        assert_eq!((m.highest_vgpr, m.highest_sgpr), (Some(3), Some(32)));
    }

    #[test]
    fn scalable_spills_count_and_a_callee_named_so_does_not() {
        let text = "vs8r.v v8, (a0) # vscale x 64-byte Folded Spill\ncall Spill\n\
                    vl8r.v v8, (a0) # Unknown-size Folded Reload";
        let m = Metrics::of(&Body::of("riscv64", text));
        assert_eq!((m.spills, m.reloads, m.highest_vgpr), (1, 1, None));
    }
}
