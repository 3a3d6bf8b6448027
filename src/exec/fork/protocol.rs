//! Starts a server, and has it run one command at a time. `server.rs` is the other side.

use std::fs::{self, File};
use std::io::{self, IoSlice, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use memchr::memmem;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{
    AddressFamily, ControlMessage, MsgFlags, SockFlag, SockType, sendmsg, socketpair,
};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::exec::Cause;
use crate::exec::launcher::Launch;
use crate::exec::process::{self, Ends, Finished, Group, Leader};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libserver.so"));
/// `server.rs` has the same.
const REQUEST_BYTES: usize = 32 << 10;
/// How long a server may take to start, or to answer.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Server {
    socket: UnixStream,
    _group: Group,
}

/// A command that a server has started.
struct Fork<'s> {
    id: u32,
    socket: &'s UnixStream,
}

/// `None` if the command is too long for a server, or holds a zero.
pub fn request(launch: &Launch) -> Option<Vec<u8>> {
    let words = [launch.cwd.as_os_str()].into_iter().chain(launch.arguments.iter().map(|w| &**w));
    let mut request = Vec::new();
    for word in words.map(OsStrExt::as_bytes) {
        if word.contains(&0) {
            return None;
        }
        request.extend(word.iter().chain(&[0]));
    }
    (request.len() <= REQUEST_BYTES).then_some(request)
}

/// Whether a server takes the place of this function of LLVM's.
pub fn can_stop_at(symbol: &str) -> bool {
    symbol.starts_with("_ZN4llvm")
        && memmem::find(LIBRARY, format!("\0{symbol}\0").as_bytes()).is_some()
}

impl Server {
    /// For commands with this one's program and variables.
    pub fn start(launch: &Launch, stops_at_parser: bool) -> Result<Self, Cause> {
        // The library is never on a disk, where it could be swapped, be left or lack rights.
        let mut library = File::from(memfd_create("recheck", MemfdFlags::CLOEXEC).map_err(io)?);
        library.write_all(LIBRARY)?;
        let (socket, theirs) =
            socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)
                .map_err(io)?;
        let mut command = launch.program_alone();
        // If the library is not loaded, the tool prints its version and ends. A second argument
        // tells the library to stop at the parser.
        command.arg("--version").args(stops_at_parser.then_some("-"));
        command.env("LD_PRELOAD", "/proc/self/fd/0");
        command.current_dir("/").stdin(library).stdout(theirs.try_clone()?).stderr(theirs);
        let (socket, _group) = (UnixStream::from(socket), Group::spawn(command)?);
        socket.set_read_timeout(Some(PATIENCE.min(launch.timeout)))?;
        // Anything that it prints before it stops comes first, and is not this.
        match (hear(&socket)?, inheritable_files()?) {
            ([1, files], own) if files == own => Ok(Self { socket, _group }),
            _ => Err(Cause::Io("it prints, opens a file or starts a thread too early".into())),
        }
    }

    /// After an error, the server is of no more use.
    pub fn run(&self, request: &[u8], launch: &Launch) -> Result<Finished, Cause> {
        let start = |Ends { stdin, stdout, stderr }| {
            let stdin: OwnedFd = match stdin {
                Some(pipe) => pipe.into(),
                None => File::open("/dev/null")?.into(),
            };
            let streams = [stdin.as_raw_fd(), stdout.as_raw_fd(), stderr.as_raw_fd()];
            let (words, attached) =
                ([IoSlice::new(request)], [ControlMessage::ScmRights(&streams)]);
            sendmsg::<()>(self.socket.as_raw_fd(), &words, &attached, MsgFlags::MSG_NOSIGNAL, None)
                .map_err(io)?;
            let [id] = hear(&self.socket)?;
            Group::of(Fork { id: id.unsigned_abs(), socket: &self.socket })
        };
        process::watch(start, launch.stdin.clone(), launch.merged, launch.timeout)
    }
}

impl Leader for Fork<'_> {
    fn id(&self) -> u32 {
        self.id
    }

    fn wait_for(&mut self, time: Duration) -> io::Result<Option<ExitStatus>> {
        let milliseconds = u16::try_from(time.as_micros().div_ceil(1000)).unwrap_or(u16::MAX);
        let mut watched = [PollFd::new(self.socket.as_fd(), PollFlags::POLLIN)];
        match poll(&mut watched, PollTimeout::from(milliseconds)) {
            Ok(0) | Err(nix::Error::EINTR) => Ok(None),
            _ => self.wait().map(Some),
        }
    }

    fn wait(&mut self) -> io::Result<ExitStatus> {
        hear(self.socket).map(|[status]| ExitStatus::from_raw(status))
    }
}

fn hear<const N: usize>(mut socket: &UnixStream) -> io::Result<[i32; N]> {
    let mut numbers = [[0; 4]; N];
    socket.read_exact(numbers.as_flattened_mut())?;
    Ok(numbers.map(i32::from_ne_bytes))
}

/// How many open files a child starts with. Forks would share the position of any other.
fn inheritable_files() -> io::Result<i32> {
    let is_inherited = |entry: &fs::DirEntry| {
        let text = fs::read_to_string(entry.path()).unwrap_or_default();
        let flags = text.lines().find_map(|line| line.strip_prefix("flags:"));
        let flags = flags.and_then(|flags| i32::from_str_radix(flags.trim(), 8).ok());
        flags.is_some_and(|flags| flags & OFlag::O_CLOEXEC.bits() == 0)
    };
    Ok(fs::read_dir("/proc/self/fdinfo")?.flatten().filter(is_inherited).count() as i32)
}

fn io(error: impl Into<io::Error>) -> io::Error {
    error.into()
}
