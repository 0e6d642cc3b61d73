//! An allocator that keeps freed pages for the next call, as pyarrow's and Polars' do.
//!
//! With the system's, faulting in a fresh result takes four times as long as computing it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use exactcmp::internal::Room;
use exactcmp_cli::ExitOnOutOfMemory;
use mimalloc::MiMalloc;
use pyo3::prelude::*;

/// Blocks of at least this size come from the system's allocator. mimalloc grants any request,
/// whereas the system refuses what it cannot supply, which is how a join that is too large becomes
/// an error.
const SYSTEM_BYTES: usize = 1 << 30;

/// Smaller blocks are not counted, so that counting costs nothing that can be measured.
const COUNTED_BYTES: usize = 16 << 10;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// Returns the bytes in this module's large blocks now, and their peak since the last call. The
/// tests use these figures because, unlike resident memory, they do not depend on what the
/// allocator has kept.
#[pyfunction]
pub fn allocated_bytes() -> (usize, usize) {
    let in_use = IN_USE.load(Relaxed);
    (in_use, PEAK.swap(in_use, Relaxed))
}

#[inline]
fn is_counted(layout: Layout) -> bool {
    layout.size() >= COUNTED_BYTES && layout.align() != align_of::<Room>()
}

#[inline]
fn counted(layout: Layout, block: *mut u8) -> *mut u8 {
    if is_counted(layout) && !block.is_null() {
        PEAK.fetch_max(IN_USE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
    }
    block
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: ExitOnOutOfMemory<Allocator> = ExitOnOutOfMemory(Allocator);

fn source(size: usize) -> &'static dyn GlobalAlloc {
    if size < SYSTEM_BYTES { &MiMalloc } else { &System }
}

/// Retries a failed allocation for about 20 ms. Another thread's `require_room` may be holding the
/// remaining address space for a moment.
#[inline]
fn with_retries(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let mut block = allocate();
    for _ in 0..10 {
        if !block.is_null() {
            break;
        }
        thread::sleep(Duration::from_millis(2));
        block = allocate();
    }
    block
}

// SAFETY: a block's size decides its source, so each is freed where it came from. `realloc` is the
// default, which allocates, copies and frees.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(layout, with_retries(|| unsafe { source(layout.size()).alloc(layout) }))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(layout, with_retries(|| unsafe { source(layout.size()).alloc_zeroed(layout) }))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_counted(layout) {
            IN_USE.fetch_sub(layout.size(), Relaxed);
        }
        unsafe { source(layout.size()).dealloc(block, layout) }
    }
}
