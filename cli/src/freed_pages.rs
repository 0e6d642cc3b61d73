//! Keeps the allocator's freed pages from taking a job past its memory budget.
//!
//! mimalloc keeps them for seconds, and does not reuse them for blocks of another size. When a job's
//! rows move from one shape to another, as they do into the sorter, it would hold both.

use std::ptr::null_mut;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(20);

/// While this lives, freed pages go back to the system whenever the process has grown by nearly the
/// whole budget. Below that they stay, since fresh pages are slow to get.
pub struct PageReturner(Option<(Sender<()>, JoinHandle<()>)>);

impl PageReturner {
    /// `budget` is in bytes, and `usize::MAX` is none.
    pub fn start(budget: usize) -> Self {
        if budget == usize::MAX {
            return Self(None);
        }
        let limit = resident_bytes() + budget / 10 * 9;
        let (is_running, running) = channel();
        let thread = thread::Builder::new().spawn(move || {
            while running.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if resident_bytes() > limit {
                    mimalloc::collect(true);
                }
            }
        });
        Self(thread.ok().map(|thread| (is_running, thread)))
    }
}

impl Drop for PageReturner {
    fn drop(&mut self) {
        if let Some((is_running, thread)) = self.0.take() {
            drop(is_running);
            _ = thread.join();
        }
    }
}

#[allow(unsafe_code)]
fn resident_bytes() -> usize {
    let (mut bytes, no) = (0, null_mut());
    // SAFETY: mimalloc skips the figures whose pointers are null.
    unsafe { mimalloc::sys::mi_process_info(no, no, no, &raw mut bytes, no, no, no, no) };
    bytes
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::alloc::{GlobalAlloc, Layout};

    use mimalloc::MiMalloc;

    use super::*;

    #[test]
    #[allow(unsafe_code)]
    fn freed_pages_go_back_once_the_budget_is_reached() {
        const BUDGET: usize = 100 << 20;
        let (layout, before) = (Layout::new::<[u8; 1 << 20]>(), resident_bytes());
        let _returner = PageReturner::start(BUDGET);
        // SAFETY: each block is written within its size, and freed once.
        unsafe {
            let blocks = Vec::from_iter((0..300).map(|_| MiMalloc.alloc(layout)));
            blocks.iter().for_each(|block| block.write_bytes(1, layout.size()));
            assert!(resident_bytes() > before + 2 * BUDGET);
            blocks.into_iter().for_each(|block| MiMalloc.dealloc(block, layout));
        }
        // Left alone, mimalloc returns them only during a later call.
        let mut sizes = (0..3000).inspect(|_| thread::sleep(INTERVAL)).map(|_| resident_bytes());
        assert!(sizes.any(|size| size < before + BUDGET));
    }
}
