//! Feeds and reads a child's streams. Anonymous pipes cannot be polled here, so each has a thread.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::Builder;
use std::time::Duration;

pub struct Pipes {
    /// Pieces of output, each with the number of its stream.
    pieces: Option<Receiver<(usize, Vec<u8>)>>,
}

impl Pipes {
    pub fn new(
        input: Option<PipeWriter>,
        bytes: Arc<Vec<u8>>,
        outputs: [PipeReader; 2],
    ) -> io::Result<Self> {
        if let Some(mut pipe) = input {
            Builder::new().spawn(move || drop(pipe.write_all(&bytes)))?;
        }
        let (sender, pieces) = mpsc::sync_channel(1);
        for (stream, mut pipe) in outputs.into_iter().enumerate() {
            let (sender, mut piece) = (sender.clone(), vec![0; 64 << 10]);
            Builder::new().spawn(move || {
                while let Ok(length @ 1..) = pipe.read(&mut piece)
                    && sender.send((stream, piece[..length].to_vec())).is_ok()
                {}
            })?;
        }
        Ok(Self { pieces: Some(pieces) })
    }

    pub fn are_open(&self) -> bool {
        self.pieces.is_some()
    }

    pub fn pump(&mut self, wait: Duration, streams: &mut [Vec<u8>; 2]) -> io::Result<()> {
        match self.pieces.as_ref().map(|pieces| pieces.recv_timeout(wait)) {
            Some(Ok((stream, piece))) => streams[stream].extend(piece),
            Some(Err(RecvTimeoutError::Disconnected)) => self.pieces = None,
            Some(Err(RecvTimeoutError::Timeout)) | None => {}
        }
        Ok(())
    }
}
