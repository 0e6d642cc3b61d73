//! An allocator that keeps freed pages for the next call, as pyarrow's and Polars' do.
//!
//! With the system's, faulting in a fresh result takes four times as long as computing it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::thread;
use std::time::Duration;

use exactcmp_cli::Reporting;
use mimalloc::MiMalloc;

/// mimalloc promises any amount of memory. The system refuses what it cannot have, which is how a
/// join that is too large becomes an error.
const SYSTEM_BYTES: usize = 1 << 30;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Reporting<Allocator> = Reporting(Allocator);

fn source(size: usize) -> &'static dyn GlobalAlloc {
    if size < SYSTEM_BYTES { &MiMalloc } else { &System }
}

/// Another thread's check for room holds what is left for a moment, so a failure is not yet final.
#[inline]
fn patiently(allocate: impl Fn() -> *mut u8) -> *mut u8 {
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
        patiently(|| unsafe { source(layout.size()).alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        patiently(|| unsafe { source(layout.size()).alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { source(layout.size()).dealloc(block, layout) }
    }
}
