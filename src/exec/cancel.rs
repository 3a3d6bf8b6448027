//! The one token that cancels a run. It is static because signals come to the whole process.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

pub static CANCEL: Token = Token { is_set: AtomicBool::new(false), signal: AtomicI32::new(0) };

pub struct Token {
    is_set: AtomicBool,
    signal: AtomicI32,
}

impl Token {
    /// No more tests start. Those that have begun go on to their end.
    pub fn wind_down(&self) {
        self.is_set.store(true, Ordering::SeqCst);
    }

    /// The same, and from now on every command fails.
    pub(super) fn interrupt(&self, signal: i32) {
        self.signal.store(signal, Ordering::SeqCst);
        self.wind_down();
    }

    pub fn is_set(&self) -> bool {
        self.is_set.load(Ordering::SeqCst)
    }

    /// The signal that asked the program to stop, if one has.
    pub fn signal(&self) -> Option<i32> {
        Some(self.signal.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
    }
}
