//! `recheck mend --interactive`, through a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use nix::pty::{Winsize, openpty};

use crate::support::{RECHECK, Sandbox};

const QUESTION: &str = "[a]ccept, [s]kip or [e]dit?";

/// Two unsafe repairs, with a safe one between them.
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
        let size = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
        let pty = openpty(&size, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        let child = (sandbox.command(RECHECK).args(["mend", "--interactive"]).args(arguments))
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

fn start(sandbox: &Sandbox) -> Terminal {
    sandbox.write("t.ll", TEST);
    Terminal::start(sandbox, &["t.ll"])
}

fn checks(sandbox: &Sandbox) -> Vec<String> {
    sandbox.read("t.ll").lines().skip(1).map(|line| line.replace("; CHECK: ", "")).collect()
}

#[test]
fn a_repair_is_shown_with_its_output_and_may_be_edited() {
    let sandbox = Sandbox::new();
    let mut terminal = start(&sandbox);
    let first = terminal.answer("a");
    for text in ["t.ll:2: 1 of 2", "+ ; CHECK: sub r1, r2", "      1 | top", ">     2 | sub r1"] {
        assert!(first.contains(text), "{text:?} in {first}");
    }
    terminal.answer("e");
    terminal.until("xor r4, r5");
    terminal.press("9\r");
    assert!(terminal.answer("e").contains("does not match"));
    terminal.until("xor r4, r5");
    terminal.press("\x7f{{.}}\r");
    assert_eq!(terminal.status(), Some(0));
    assert_eq!(checks(&sandbox), ["sub r1, r2", "mov r3, 8", "xor r4, r{{.}}"]);
}

#[test]
fn answers_are_not_remembered_and_a_skip_leaves_the_test_failing() {
    let sandbox = Sandbox::new();
    for (answers, result) in [
        (["s", "s"], ["add r1, r2", "mov r3, 4", "and r4, r5"]),
        (["s", "a"], ["add r1, r2", "mov r3, 8", "xor r4, r5"]),
    ] {
        let mut terminal = start(&sandbox);
        answers.iter().for_each(|key| drop(terminal.answer(key)));
        assert_eq!(terminal.status(), Some(1));
        assert_eq!(checks(&sandbox), result);
    }
}

#[test]
fn ctrl_c_at_a_question_writes_nothing() {
    let sandbox = Sandbox::new();
    let mut terminal = start(&sandbox);
    terminal.answer("a");
    terminal.answer("\x03");
    assert_eq!(terminal.status(), Some(130));
    assert_eq!(sandbox.read("t.ll"), TEST);
}

#[test]
fn parallel_tests_ask_one_after_the_other() {
    let sandbox = Sandbox::new();
    let names = ["a.ll", "b.ll", "c.ll"];
    names.iter().for_each(|name| drop(sandbox.write(name, TEST)));
    let mut terminal = Terminal::start(&sandbox, &[&["-j3"], &names[..]].concat());
    for _ in names {
        let questions = [(); 2].map(|()| {
            let question = terminal.until(QUESTION);
            std::thread::sleep(Duration::from_millis(300));
            terminal.unread.extend(terminal.printed.try_iter().flatten().map(char::from));
            assert_eq!(terminal.unread.trim(), "", "printed while a question was open");
            terminal.press("a");
            question
        });
        let name = names.iter().find(|name| questions[0].contains(&format!("{name}:2"))).unwrap();
        assert!(questions[1].contains(&format!("{name}:4")), "{questions:?}");
    }
    assert_eq!(terminal.status(), Some(0));
}
