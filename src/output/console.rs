//! The program's two streams. A reader that has gone away is no error on either.

use std::cell::Cell;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use indicatif::ProgressBar;
use parking_lot::ReentrantMutex;

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::printable;

/// The progress bar, while one is drawn.
static BAR: ReentrantMutex<Cell<Option<ProgressBar>>> = ReentrantMutex::new(Cell::new(None));

pub fn set_bar(bar: Option<ProgressBar>) {
    BAR.lock().set(bar);
}

/// Gives `talk` the terminal: the progress bar is hidden, and other threads' messages wait.
pub fn exclusively<R>(talk: impl FnOnce() -> R) -> R {
    let slot = BAR.lock();
    let Some(bar) = slot.take() else { return talk() };
    let result = bar.suspend(talk);
    slot.set(Some(bar));
    result
}

/// Returns once no other thread has the terminal.
pub fn wait_for_turn() {
    drop(BAR.lock());
}

/// Writes a line to stderr, with colours only if it can show them.
pub fn say(line: &str) {
    // There is nowhere left to report a failure.
    let _ = exclusively(|| anstream::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// Whether a person sees both streams as they are written.
pub fn is_watched() -> bool {
    io::stdout().is_terminal() && io::stderr().is_terminal()
}

/// A text with its colours, if stdout can show them.
pub fn for_stdout(text: &str) -> String {
    match AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => anstream::adapter::strip_str(text).to_string(),
        _ => text.to_owned(),
    }
}

/// Lets `write` put results on stdout, byte for byte.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Halt> {
    let mut out = BufWriter::new(Forgiving(io::stdout().lock()));
    write(&mut out).and_then(|()| out.flush()).map_err(|error| {
        Diagnostic::error(Code::Io, format!("cannot write the results: {error}")).fail()
    })
}

/// Swallows what a closed pipe refuses, so that messages and the exit status stay complete.
struct Forgiving<W>(W);

fn forgive<T>(result: io::Result<T>, as_if: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(as_if),
        other => other,
    }
}

impl<W: Write> Write for Forgiving<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        forgive(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        forgive(self.0.flush(), ())
    }
}

/// From now on, says on stderr why each decision is taken.
pub fn explain_decisions() {
    struct Logger;

    impl log::Log for Logger {
        fn enabled(&self, metadata: &log::Metadata) -> bool {
            metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
        }

        fn log(&self, record: &log::Record) {
            if self.enabled(record.metadata()) {
                say(&format!("debug: {}", printable(&record.args().to_string())));
            }
        }

        fn flush(&self) {}
    }

    // A program that calls recheck may have a logger of its own, which then gets the messages.
    let _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Debug);
}
