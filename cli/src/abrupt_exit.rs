//! The two ends that do not unwind: a signal, and memory running out. Neither leaves a temporary file.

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

/// In Python the allocator serves the library too, which must not end the process.
static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// While it lives, the process is the command's.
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

/// glibc reserves 64 MB of address space for each thread that calls its `malloc`, as starting one
/// does. Under `ulimit -v`, that is taken from our own allocator, which does nearly all the work.
fn share_one_arena() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call sets a number, and takes no pointer.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// A handler may do next to nothing, and Windows has no pipe for it to write to. So a thread looks.
fn watch_for_signals() {
    let caught = Arc::new(AtomicUsize::new(0));
    let seen = caught.clone();
    let watcher = thread::Builder::new().spawn(move || {
        while seen.load(SeqCst) == 0 {
            thread::sleep(Duration::from_millis(20));
        }
        Target::abandon_all();
        // Dying of the signal tells a shell to stop its script too.
        let _ = low_level::emulate_default_handler(seen.load(SeqCst) as c_int);
    });
    // A signal that is not watched for still ends the process.
    for signal in SIGNALS.into_iter().filter(|&signal| watcher.is_ok() && !is_ignored(signal)) {
        let _ = flag::register_usize(signal, caught.clone(), signal as usize);
    }
}

/// As under `nohup`, or in a script's background job.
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

/// An allocator whose failure, while a command runs, is that command's error and not an abort.
pub struct Reporting<A>(pub A);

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
        // The first thread to fail ends the process, unless this is that thread failing again.
        thread::sleep(Duration::from_secs(2));
    } else {
        Target::abandon_all();
        let _ = io::stderr().write_all(OUT_OF_MEMORY.as_bytes());
    }
    low_level::exit(crate::EXIT_ERROR.into())
}

// SAFETY: each call goes to the same method of `A`, and its result is returned as it is.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Reporting<A> {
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
