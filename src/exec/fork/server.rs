//! The library that stops a tool just before `main`, and forks it for each command.
//!
//! This is the project's only unsafe code. It is a crate of its own, which `build.rs` compiles.
//!
//! The tool starts with a socket for stdout and stderr, on which the server says how many threads
//! and open files it has. A request is a folder and arguments, each ending in a zero, with the three
//! streams attached. It has two answers: the command's process id, and its wait status. All numbers
//! are native `i32`.
//!
//! The server never touches the heap, since some passes order their output by addresses there. For
//! the same reason it does not register LLVM's targets ahead. Nor does a fork skip its destructors,
//! some of which print.
#![no_std]

use core::ffi::{CStr, c_char, c_int, c_long, c_ulong, c_void};
use core::ptr::null_mut;

/// `protocol.rs` has the same.
const REQUEST_BYTES: usize = 32 << 10;
const SOCKET: c_int = 1;
const RTLD_NEXT: *mut c_void = usize::MAX as _;
const PR_SET_PDEATHSIG: c_int = 1;
const SIGKILL: c_int = 9;
const GETDENTS64: c_long = if cfg!(target_arch = "x86_64") { 217 } else { 61 };
/// Where `struct linux_dirent64` has its length.
const LENGTH_OFFSET: usize = 16;

type Words = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Words, Words) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, Words, usize, usize, usize, usize) -> c_int;

/// `struct iovec`.
#[repr(C)]
struct Buffer(*mut c_char, usize);

/// `struct cmsghdr`, with its descriptors.
#[repr(C)]
#[derive(Default)]
struct Attached {
    length: usize,
    level_and_type: [c_int; 2],
    streams: [c_int; 3],
}

/// `struct msghdr`.
#[repr(C)]
struct Message(*mut c_void, u32, *mut Buffer, usize, *mut Attached, usize, c_int);

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    static environ: Words;
    safe fn _exit(status: c_int) -> !;
    safe fn close(file: c_int) -> c_int;
    safe fn dup2(from: c_int, to: c_int) -> c_int;
    safe fn raise(signal: c_int) -> c_int;
    safe fn setpgid(process: c_int, group: c_int) -> c_int;
    fn chdir(path: *const c_char) -> c_int;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn fork() -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    fn syscall(number: c_long, ...) -> c_long;
    fn unsetenv(name: *const c_char) -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn write(file: c_int, bytes: *const c_void, length: usize) -> isize;
}

// These are not on the stack, which belongs to the tool. Only one thread ever sees them.
static mut MAIN: Option<Main> = None;
static mut REQUEST: [c_char; REQUEST_BYTES] = [0; _];
static mut ARGUMENTS: [*mut c_char; REQUEST_BYTES + 1] = [null_mut(); _];

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(1)
}

/// Takes the place of glibc's, which runs the program's constructors and then calls `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    count: c_int,
    words: Words,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    // SAFETY: glibc defines this symbol with this signature.
    unsafe {
        MAIN = Some(main);
        let start: Start = core::mem::transmute(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
        start(serve, count, words, init, fini, loader_fini, stack_end)
    }
}

/// Returns only in a fork, from the tool's own `main`.
unsafe extern "C" fn serve(_: c_int, words: Words, _: Words) -> c_int {
    // SAFETY: recheck sends no request unless this is the only thread. A request has no more words
    // than bytes.
    unsafe {
        die_with_parent();
        unsetenv(c"LD_PRELOAD".as_ptr());
        // Reading a folder opens one more file.
        say(&[entries(c"/proc/self/task"), entries(c"/proc/self/fd") - 1]);
        let (request, arguments) = (&raw mut REQUEST as *mut c_char, &raw mut ARGUMENTS as Words);
        loop {
            let (mut buffer, mut attached) = (Buffer(request, REQUEST_BYTES), Attached::default());
            let room = size_of::<Attached>();
            let mut message = Message(null_mut(), 0, &mut buffer, 1, &mut attached, room, 0);
            let length = recvmsg(SOCKET, &mut message, 0);
            // A flag says that some of it was cut off.
            if length <= 0 || attached.length == 0 || message.6 != 0 {
                _exit(0);
            }
            let child = fork();
            if child == 0 {
                take_over(request, attached.streams);
                *arguments = *words;
                let mut count = 1;
                for end in (0..length as usize - 1).filter(|&at| *request.add(at) == 0) {
                    *arguments.add(count) = request.add(end + 1);
                    count += 1;
                }
                return MAIN.map_or(1, |main| main(count as c_int, arguments, environ));
            }
            if child < 0 {
                _exit(1);
            }
            // Both do this, so that the group exists before recheck hears of it.
            setpgid(child, child);
            attached.streams.into_iter().for_each(|stream| _ = close(stream));
            say(&[child]);
            let mut status = 0;
            if waitpid(child, &mut status, 0) != child {
                _exit(1);
            }
            say(&[status]);
        }
    }
}

/// Gives a fork what a new process would have had. One that dies is run in the ordinary way.
unsafe fn take_over(folder: *const c_char, streams: [c_int; 3]) {
    die_with_parent();
    let is_moved = |(to, from)| dup2(from, to) == to && close(from) == 0;
    // SAFETY: the caller gives a string.
    if setpgid(0, 0) != 0 || unsafe { chdir(folder) } != 0 || !(0..).zip(streams).all(is_moved) {
        raise(SIGKILL);
    }
}

fn die_with_parent() {
    // SAFETY: this option takes a number.
    unsafe { prctl(PR_SET_PDEATHSIG, SIGKILL as c_ulong) };
}

fn say(numbers: &[c_int]) {
    // SAFETY: the length is the slice's own.
    unsafe { write(SOCKET, numbers.as_ptr().cast(), size_of_val(numbers)) };
}

/// How many a folder has, without `.` and `..`. `opendir` would allocate.
fn entries(path: &CStr) -> c_int {
    let (mut count, buffer) = (-2, &raw mut REQUEST as *mut c_char);
    // SAFETY: no request has come yet, and the kernel writes whole entries within the buffer.
    unsafe {
        let folder = open(path.as_ptr(), 0);
        while let length @ 1.. = syscall(GETDENTS64, c_long::from(folder), buffer, REQUEST_BYTES) {
            let mut at = 0;
            while at < length as usize {
                at += usize::from(buffer.add(at + LENGTH_OFFSET).cast::<u16>().read_unaligned());
                count += 1;
            }
        }
        close(folder);
    }
    count
}
