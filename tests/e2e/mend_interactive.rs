//! `recheck fix --interactive`, through a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use nix::pty::{Winsize, openpty};

use crate::support::{RECHECK, Sandbox};

const QUESTION: &str = "[a]ccept, [s]kip,";

/// It needs three proposals.
const TEST: &str = "; RUN: printf 'top\\nsub r1, r2\\nmov r3, 8\\nxor r4, r5\\n' | FileCheck %s\n\
                    ; CHECK: add r1, r2\n; CHECK: mov r3, 4\n; CHECK: and r4, r5\n";

struct Terminal {
    child: Child,
    keyboard: File,
    printed: Receiver<Vec<u8>>,
    unread: String,
}

impl Terminal {
    fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let size = Winsize { ws_row: 50, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
        let pty = openpty(&size, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        let child = (sandbox.command(RECHECK).args(["fix", "--interactive"]).args(arguments))
            .envs([("TERM", "xterm"), ("NO_COLOR", "1")])
            .stdin(end())
            .stdout(end())
            .stderr(end())
            .spawn()
            .unwrap();
        let keyboard = File::from(pty.master);
        let (mut screen, (sender, printed)) = (keyboard.try_clone().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self { child, keyboard, printed, unread: String::new() }
    }

    /// Waits for this text, and gives what was printed before it.
    fn until(&mut self, text: &str) -> String {
        loop {
            if let Some((before, after)) = self.unread.clone().split_once(text) {
                self.unread = after.to_owned();
                return before.to_owned();
            }
            match self.printed.recv_timeout(Duration::from_secs(60)) {
                Ok(bytes) => self.unread += &String::from_utf8_lossy(&bytes),
                Err(_) => panic!("no {text:?} in {:?}", self.unread),
            }
        }
    }

    /// Answers the next question, and gives it.
    fn answer(&mut self, keys: &str) -> String {
        let question = self.until(QUESTION);
        self.press(keys);
        question
    }

    /// Waits until keys are read one by one, as they are by the time that a person types.
    fn press(&mut self, keys: &str) {
        use nix::sys::termios::{LocalFlags, tcgetattr};
        for key in keys.bytes() {
            crate::support::wait_until(|| {
                !tcgetattr(&self.keyboard).unwrap().local_flags.contains(LocalFlags::ICANON)
            });
            self.keyboard.write_all(&[key]).unwrap();
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    fn status(&mut self) -> Option<i32> {
        self.until(" s)");
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

const LOAD: &str = "; RUN: echo 'load r1, offset:8' | FileCheck %s\n\
                    ; The padding must not grow.\n; CHECK: load r1, offset:4\n";

fn is_accepted(sandbox: &Sandbox, name: &str) -> bool {
    sandbox.read(name) == LOAD.replace("offset:4", "offset:8")
}

fn start(sandbox: &Sandbox) -> Terminal {
    ["a.ll", "b.ll", "c.ll"].iter().for_each(|name| drop(sandbox.write(name, LOAD)));
    Terminal::start(sandbox, &["-j3", "a.ll", "b.ll", "c.ll"])
}

#[test]
fn one_key_accepts_a_change_in_every_test() {
    let sandbox = Sandbox::new();
    let mut terminal = start(&sandbox);
    let question = terminal.answer("a");
    for text in ["1 of 1", "offset:4 → 8, in 3 directives of 3 tests", "a.ll:3", "must not grow"]
    {
        assert!(question.contains(text), "{text:?} in {question}");
    }
    assert_eq!(terminal.status(), Some(0));
    assert!(["a.ll", "b.ll", "c.ll"].iter().all(|name| is_accepted(&sandbox, name)));
}

#[test]
fn the_places_of_a_proposal_can_be_decided_one_by_one() {
    let sandbox = Sandbox::new();
    let mut terminal = start(&sandbox);
    terminal.answer("p");
    for (name, key) in [("a.ll", "s"), ("b.ll", "a"), ("c.ll", "q")] {
        assert!(terminal.answer(key).contains(&format!("{name}:3")));
    }
    assert_eq!(terminal.status(), Some(1));
    assert_eq!(
        ["a.ll", "b.ll", "c.ll"].map(|name| is_accepted(&sandbox, name)),
        [false, true, false]
    );
}

#[test]
fn a_test_is_written_only_once_all_its_proposals_are_accepted() {
    let sandbox = Sandbox::new();
    sandbox.write("t.ll", TEST);
    for (answers, status) in [(["a", "s", "a"], 1), (["a", "a", "a"], 0)] {
        assert_eq!(sandbox.read("t.ll"), TEST);
        let mut terminal = Terminal::start(&sandbox, &["t.ll"]);
        answers.iter().for_each(|key| drop(terminal.answer(key)));
        assert_eq!(terminal.status(), Some(status));
    }
    assert!(
        sandbox.read("t.ll").ends_with("sub r1, r2\n; CHECK: mov r3, 8\n; CHECK: xor r4, r5\n")
    );
}

#[test]
fn ctrl_c_at_a_question_makes_no_proposal() {
    let sandbox = Sandbox::new();
    let mut terminal = start(&sandbox);
    terminal.answer("p");
    terminal.answer("a");
    terminal.answer("\x03");
    assert_eq!(terminal.status(), Some(130));
    assert_eq!(sandbox.read("a.ll"), LOAD);
}
