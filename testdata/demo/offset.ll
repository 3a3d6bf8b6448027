; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s

; A constant offset folds into the load.
; CHECK-LABEL: load_third:
; CHECK: global_load_dword [[VALUE:v[0-9]+]], v[0:1], off offset:4
define i32 @load_third(ptr addrspace(1) %base) {
  %address = getelementptr i32, ptr addrspace(1) %base, i64 2
  %value = load i32, ptr addrspace(1) %address
  ret i32 %value
}
