; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s | FileCheck -check-prefixes=ALL,WAVE64 %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 < %s | FileCheck -check-prefixes=ALL,WAVE32 %s

@tile = internal addrspace(3) global [48 x i32] poison

; The descriptor follows the body, so these fields belong to the kernel above them.
; ALL-LABEL: {{^}}uses_tile:
; ALL:         .amdhsa_group_segment_fixed_size 192
; WAVE32:      .amdhsa_wavefront_size32 1
; WAVE64-NOT:  .amdhsa_wavefront_size32
; ALL:         LDSByteSize: 192 bytes
define amdgpu_kernel void @uses_tile(i32 %index) {
  %slot = getelementptr [48 x i32], ptr addrspace(3) @tile, i32 0, i32 %index
  store volatile i32 1, ptr addrspace(3) %slot
  ret void
}

; ALL-LABEL: {{^}}uses_nothing:
; ALL:         .amdhsa_group_segment_fixed_size 0
; ALL-NEXT:    .amdhsa_private_segment_fixed_size 0
; ALL:         LDSByteSize: 0 bytes
define amdgpu_kernel void @uses_nothing() {
  ret void
}
