// RUN: touch %t.o
// RUN: %clang --target=riscv64-linux-gnu -ccc-print-bindings -fno-integrated-as \
// RUN:   %s %t.o -o program 2>&1 | FileCheck %s

// CHECK: "riscv64-unknown-linux-gnu" - "clang", inputs: ["{{.*}}driver.c"], output: "[[ASM:.*\.s]]"
// CHECK: "GNU::Assembler", inputs: ["[[ASM]]"], output: "[[OBJECT:.*\.o]]"
// CHECK: "GNU::Linker", inputs: ["[[OBJECT]]", "{{.*}}.o"], output: "program"
