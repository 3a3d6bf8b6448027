; RUN: llc -mtriple=amdgcn -mcpu=tahiti  < %s | FileCheck -check-prefix=SI %s
; RUN: llc -mtriple=amdgcn -mcpu=fiji    < %s | FileCheck -check-prefix=VI %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900  < %s | FileCheck -check-prefix=GFX9 %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 < %s \
; RUN:   | FileCheck -check-prefix=GFX10 %s

define i32 @flip(i32 %n) {
  %r = xor i32 %n, 7
  ret i32 %r
}

define i32 @bump(i32 %n) {
  %r = add i32 %n, 7
  ret i32 %r
}

define i16 @scale(i16 %a, i16 %b) {
  %r = mul i16 %a, %b
  ret i16 %r
}

define half @sum(half %a, half %b) {
  %r = fadd half %a, %b
  ret half %r
}
