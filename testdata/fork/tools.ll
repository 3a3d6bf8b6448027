; RUN: opt -S -passes=instcombine < %s | FileCheck %s
; RUN: opt -passes='default<O2>' -print-pipeline-passes -disable-output %s
; RUN: not opt -passes=no-such-pass %s 2>&1
; RUN: llc --version
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | llvm-mc -triple=amdgcn -mcpu=gfx900 -show-encoding
; RUN: llc -mtriple=riscv64 -filetype=obj %s -o %t.o
; RUN: llvm-objdump -d %t.o | not FileCheck %s
; RUN: not llc -no-such-option %s
; RUN: llvm-as %s -o %t.bc && llvm-dis %t.bc
; RUN: clang -cc1 -triple x86_64 -O1 -emit-llvm %s -o %t.ll

define i32 @same(i32 %a) {
; CHECK: ret i32 %a
  %r = add i32 %a, 0
  ret i32 %r
}
