//! Handles the two ways in which the command can end without unwinding: a signal, and running out
//! of memory. In both cases it removes its temporary files first.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use exactcmp_files::Target;
use signal_hook::{consts, flag, low_level};

#[cfg(unix)]
const SIGNALS: [c_int; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: [c_int; 2] = [consts::SIGINT, consts::SIGTERM];

const OUT_OF_MEMORY: &str = "error: out of memory. Give audit, diff or recover a smaller --memory, \
    or allow the process more memory.\n";

/// Whether a command is running. In Python the same allocator also serves the library functions,
/// and those must not end the process.
static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// A guard that marks a command as running. Until it is dropped, a failed allocation ends the
/// process with an error message.
pub struct Running;

impl Running {
    pub fn start() -> Self {
        IS_RUNNING.store(true, SeqCst);
        share_one_arena();
        watch_for_signals();
        Self
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        IS_RUNNING.store(false, SeqCst);
    }
}

/// Limits glibc's `malloc` to one arena. It otherwise reserves 64 MB of address space for each
/// thread that calls it, as every thread does when it starts. Under `ulimit -v` that space is lost
/// to mimalloc, which makes nearly all our allocations.
fn share_one_arena() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call sets a number, and takes no pointer.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Starts a thread that removes the temporary files and ends the process when a signal arrives. A
/// signal handler cannot safely do that itself, and on Windows it has no pipe to wake a thread
/// with, so the handler sets a flag that the thread polls.
fn watch_for_signals() {
    let caught = Arc::new(AtomicUsize::new(0));
    let seen = caught.clone();
    let watcher = thread::Builder::new().spawn(move || {
        while seen.load(SeqCst) == 0 {
            thread::sleep(Duration::from_millis(20));
        }
        Target::abandon_all();
        // Ending by the signal's default action tells a calling shell to stop its script too.
        let _ = low_level::emulate_default_handler(seen.load(SeqCst) as c_int);
    });
    // If the thread did not start, no handler is installed, so a signal still ends the process.
    for signal in SIGNALS.into_iter().filter(|&signal| watcher.is_ok() && !is_ignored(signal)) {
        let _ = flag::register_usize(signal, caught.clone(), signal as usize);
    }
}

/// Whether the process is set to ignore the signal, as under `nohup` or in a script's background
/// job.
#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}

/// Wraps an allocator so that a failed allocation, while a command runs, prints an error and exits
/// with code 2 instead of aborting.
pub struct ExitOnOutOfMemory<A>(pub A);

#[inline]
fn reported(block: *mut u8) -> *mut u8 {
    if block.is_null() && IS_RUNNING.load(SeqCst) {
        out_of_memory();
    }
    block
}

#[cold]
fn out_of_memory() -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, SeqCst) {
        // The first thread to fail ends the process, so wait for it. The wait is bounded, because
        // this may be that same thread failing again during its cleanup.
        thread::sleep(Duration::from_secs(2));
    } else {
        Target::abandon_all();
        let _ = io::stderr().write_all(OUT_OF_MEMORY.as_bytes());
    }
    low_level::exit(crate::EXIT_ERROR.into())
}

// SAFETY: each call goes to the same method of `A`, and its result is returned as it is.
unsafe impl<A: GlobalAlloc> GlobalAlloc for ExitOnOutOfMemory<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        reported(unsafe { self.0.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        reported(unsafe { self.0.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        reported(unsafe { self.0.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { self.0.dealloc(block, layout) }
    }
}
