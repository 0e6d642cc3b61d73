//! Maps items on several threads, and gives the results in the items' order. All parallel work
//! outside the core goes through here.
//!
//! | The items | Use | Threads |
//! |---|---|---|
//! | Are in memory, and so will the results be | [`map`] | Those of a rayon pool |
//! | Arrive one by one, and need not all fit in memory | [`Stream`], or [`in_order`] for work that borrows | Its own |
//!
//! A stream's threads wait on files and on a bounded queue, which is what bounds its memory. A
//! rayon pool must not wait like that: a diff reads two files at once, and one stream could take all
//! the pool's threads while its consumer waits for the other.
//!
//! Either way the calling thread reaches the core's `checkpoint` between items and while it waits,
//! so Ctrl-C stops the work. A panic on another thread is resumed on the caller's.

#[allow(unsafe_code)]
mod pool;
mod stream;
mod threads;

pub use rayon::ThreadPool;

pub use self::pool::map;
pub use self::stream::{Emit, Limits, Stream, in_order};
