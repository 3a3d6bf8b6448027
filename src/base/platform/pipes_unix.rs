//! Feeds and reads a child's streams from one thread.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// The most that one turn reads, so that the caller can stop a flood.
const TURN_BYTES: u64 = 1 << 20;

pub struct Pipes {
    /// Each until it ends.
    input: Option<PipeWriter>,
    outputs: [Option<PipeReader>; 2],
    bytes: Arc<Vec<u8>>,
    written: usize,
}

impl Pipes {
    pub fn new(
        input: Option<PipeWriter>,
        bytes: Arc<Vec<u8>>,
        outputs: [PipeReader; 2],
    ) -> io::Result<Self> {
        for pipe in outputs.iter().map(AsFd::as_fd).chain(input.as_ref().map(AsFd::as_fd)) {
            fcntl(pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        }
        Ok(Self { input, outputs: outputs.map(Some), bytes, written: 0 })
    }

    /// Whether more output may come.
    pub fn are_open(&self) -> bool {
        self.outputs.iter().any(Option::is_some)
    }

    /// Moves what can be moved, after waiting up to this long for there to be any.
    pub fn pump(&mut self, wait: Duration, streams: &mut [Vec<u8>; 2]) -> io::Result<()> {
        let outputs = self.outputs.iter().flatten().map(|pipe| (pipe.as_fd(), PollFlags::POLLIN));
        let input = self.input.iter().map(|pipe| (pipe.as_fd(), PollFlags::POLLOUT));
        let mut watched: Vec<_> = outputs.chain(input).map(|(fd, f)| PollFd::new(fd, f)).collect();
        let wait = wait.max(Duration::from_millis(1));
        match poll(&mut watched, PollTimeout::try_from(wait).unwrap_or(PollTimeout::MAX)) {
            Ok(_) | Err(nix::Error::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        if let Some(pipe) = &mut self.input {
            match pipe.write(&self.bytes[self.written..]) {
                Ok(length) if self.written + length < self.bytes.len() => self.written += length,
                Err(e) if matches!(e.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                // A child need not read all its input.
                _ => self.input = None,
            }
        }
        for (output, stream) in self.outputs.iter_mut().zip(streams) {
            match output.as_ref().map(|pipe| pipe.take(TURN_BYTES).read_to_end(stream)) {
                Some(Ok(length)) if (length as u64) < TURN_BYTES => *output = None,
                Some(Err(error)) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}
