//! End-to-end tests: the built binary, with a real llc and FileCheck or a fake compiler.
//!
//! `scripts/test` puts the tools on `PATH`.
#![cfg(unix)]

mod before;
mod cache;
mod cache_hits;
mod check;
mod claims;
mod conflicts;
mod delegate;
mod drop_in;
mod faults;
mod fix;
mod fork;
mod guard;
mod guide;
mod help;
mod hooks;
mod ir;
mod launcher;
mod layouts;
mod lint;
mod lit;
mod lit_property;
mod lit_worker;
mod llvm_mc;
mod mend;
#[cfg(unix)]
mod mend_interactive;
mod output;
mod proposals;
mod report;
mod runs;
mod selection;
mod share;
mod support;
mod trust;
mod unix;
mod update;
mod verdict_inputs;
