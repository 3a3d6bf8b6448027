//! Builds the library that is loaded into LLVM's tools to fork them, where that can work.

use std::env;
use std::process::Command;

const SERVER: &str = "src/exec/fork/server.rs";
const FLAGS: &str = "--edition=2024 --crate-type=cdylib -Cpanic=abort -Copt-level=s -Clto \
    -Cstrip=symbols -Dwarnings";

fn main() {
    let variable = |name| env::var(name).unwrap_or_default();
    println!("cargo::rerun-if-changed={SERVER}");
    println!("cargo::rustc-check-cfg=cfg(forks)");
    // Other processors enter glibc in other ways.
    let target = variable("TARGET");
    if !["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&target.as_str()) {
        return;
    }
    let status = Command::new(variable("RUSTC"))
        .args(FLAGS.split_whitespace())
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(["--target", &target, "--out-dir", &variable("OUT_DIR"), SERVER])
        .status();
    assert!(status.is_ok_and(|status| status.success()), "cannot build {SERVER}");
    println!("cargo::rustc-cfg=forks");
}
