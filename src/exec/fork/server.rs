//! The library that stops a tool before it looks at its arguments, and forks it for each command.
//!
//! This is the project's only unsafe code. It is a crate of its own, which `build.rs` compiles.
//!
//! The tool starts with a socket for stdout and stderr, on which the server says how many threads
//! and open files it has. A request is a folder and arguments, each ending in a zero, with the three
//! streams attached. It has two answers: the command's process id, and its wait status. All numbers
//! are native `i32`.
//!
//! It stops just before `main`. A tool that is started with a second argument stops later, where it
//! has registered its targets and passes and hands its arguments to LLVM's parser.
//!
//! The server never touches the heap, since some passes order their output by addresses there. Nor
//! does a fork skip its destructors, some of which print.
#![no_std]

use core::ffi::{CStr, c_char, c_int, c_long, c_ulong, c_void};
use core::mem::transmute;
use core::ptr::{dangling_mut, null_mut};

/// `protocol.rs` has the same.
const REQUEST_BYTES: usize = 32 << 10;
const SOCKET: c_int = 1;
const RTLD_NEXT: *mut c_void = usize::MAX as _;
const PR_SET_PDEATHSIG: c_int = 1;
const SIGKILL: c_int = 9;
const GETDENTS64: c_long = if cfg!(target_arch = "x86_64") { 217 } else { 61 };
/// Where `struct linux_dirent64` has its length.
const LENGTH_OFFSET: usize = 16;
const PT_LOAD: u32 = 1;
const PF_W: u32 = 2;
const MADV_COLLAPSE: c_int = 25;
const HUGE_PAGE: usize = 2 << 20;
/// After so many commands, huge pages are likely to win back the time that making them takes.
const MANY: usize = 16;

type Words = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Words, Words) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, Words, usize, usize, usize, usize) -> c_int;
/// `llvm::cl::ParseCommandLineOptions`, with as many words as any release gives it.
type Parse = unsafe extern "C" fn(c_int, Words, usize, usize, usize, usize, usize, usize) -> bool;
type Visit = unsafe extern "C" fn(&Loaded, usize, usize) -> c_int;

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

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    addresses: [usize; 2],
    bytes_in_file: usize,
    rest: [usize; 2],
}

/// The start of `struct dl_phdr_info`: an address, a name and the segments.
#[repr(C)]
struct Loaded(usize, *const c_char, *const Segment, u16);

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
    fn dl_iterate_phdr(visit: Visit, data: usize) -> c_int;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn fork() -> c_int;
    fn madvise(start: usize, length: usize, advice: c_int) -> c_int;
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
static mut STOPS_AT_PARSER: bool = false;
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
        let start: Start = transmute(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
        start(begin, count, words, init, fini, loader_fini, stack_end)
    }
}

unsafe extern "C" fn begin(mut count: c_int, mut words: Words, _: Words) -> c_int {
    // SAFETY: there are that many words.
    unsafe {
        die_with_parent();
        unsetenv(c"LD_PRELOAD".as_ptr());
        ARGUMENTS[0] = *words;
        STOPS_AT_PARSER = count > 2;
        if STOPS_AT_PARSER {
            // A tool that reads them for itself crashes, and so is run in the ordinary way.
            (1..count as usize).for_each(|at| *words.add(at) = dangling_mut());
        } else {
            (count, words) = serve();
        }
        MAIN.map_or(1, |main| main(count, words, environ))
    }
}

/// Takes the place of the parser in a shared libLLVM.
macro_rules! parser {
    ($symbol:literal) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn parse(
                mut count: c_int,
                mut words: Words,
                a: usize,
                b: usize,
                c: usize,
                d: usize,
                e: usize,
                f: usize,
            ) -> bool {
                // SAFETY: its caller was linked to this symbol, which ignores a word too many.
                unsafe {
                    if STOPS_AT_PARSER {
                        STOPS_AT_PARSER = false;
                        (count, words) = serve();
                    }
                    let real = dlsym(RTLD_NEXT, concat!($symbol, "\0").as_ptr().cast());
                    transmute::<*mut c_void, Parse>(real)(count, words, a, b, c, d, e, f)
                }
            }
        };
    };
}

// Up to release 21, and from 22.
parser!("_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamES2_b");
parser!(
    "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b"
);

/// Returns only in a fork, with its arguments.
unsafe fn serve() -> (c_int, Words) {
    // SAFETY: recheck sends no request unless this is the only thread. A request has no more words
    // than bytes.
    unsafe {
        // Reading a folder opens one more file.
        say(&[entries(c"/proc/self/task"), entries(c"/proc/self/fd") - 1]);
        let (request, arguments) = (&raw mut REQUEST as *mut c_char, &raw mut ARGUMENTS as Words);
        let mut served = 0;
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
                let mut count = 1;
                for end in (0..length as usize - 1).filter(|&at| *request.add(at) == 0) {
                    *arguments.add(count) = request.add(end + 1);
                    count += 1;
                }
                return (count as c_int, arguments);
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
            served += 1;
            if served == MANY {
                dl_iterate_phdr(ask_for_huge_pages, 0);
            }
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

/// A fork inherits no pages of a file, and mapping libLLVM again 4 KiB at a time is half of a short
/// command. This regroups the system's own cached copy, so it takes no more memory and lasts until
/// the next link. A kernel that cannot do it refuses.
unsafe extern "C" fn ask_for_huge_pages(file: &Loaded, _: usize, _: usize) -> c_int {
    // SAFETY: the loader gives that many segments, and this advice changes no byte.
    unsafe {
        for segment in (0..file.3.into()).map(|at| &*file.2.add(at)) {
            let start = file.0.wrapping_add(segment.addresses[0]);
            let (from, to) = (start.next_multiple_of(HUGE_PAGE), start + segment.bytes_in_file);
            if segment.kind == PT_LOAD && segment.flags & PF_W == 0 && from + HUGE_PAGE <= to {
                madvise(from, (to - from) / HUGE_PAGE * HUGE_PAGE, MADV_COLLAPSE);
            }
        }
    }
    0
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
