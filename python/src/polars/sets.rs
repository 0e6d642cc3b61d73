//! Keeps the sets of `isin` expressions from one batch to the next.
//!
//! A plan carries its values, so that it runs in any process. It does not tell a plugin when it
//! ends, so a set is dropped once no batch has asked for it for a while.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use exactcmp::ValueSet;

const IDLE: Duration = Duration::from_secs(2);
/// A set is cached under this many leading bytes of the pickled arguments. They include a digest of
/// the set, so a batch finds its set without reading the values.
const KEY_BYTES: usize = 128;

struct CachedSet {
    key: Vec<u8>,
    set: Arc<ValueSet>,
    was_used: bool,
}

fn kept() -> MutexGuard<'static, Vec<CachedSet>> {
    static KEPT: Mutex<Vec<CachedSet>> = Mutex::new(Vec::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn key(kwargs: &[u8]) -> &[u8] {
    &kwargs[..KEY_BYTES.min(kwargs.len())]
}

pub fn find(kwargs: &[u8]) -> Option<Arc<ValueSet>> {
    let mut sets = kept();
    let found = sets.iter_mut().find(|kept| kept.key == key(kwargs))?;
    found.was_used = true;
    Some(found.set.clone())
}

pub fn keep(kwargs: &[u8], set: ValueSet) -> Arc<ValueSet> {
    let (set, mut sets) = (Arc::new(set), kept());
    // Cache the set only if a thread is running to drop it later. One is while the cache is not
    // empty.
    if !sets.is_empty() || thread::Builder::new().spawn(drop_idle).is_ok() {
        sets.push(CachedSet { key: key(kwargs).to_vec(), set: set.clone(), was_used: true });
    }
    set
}

fn drop_idle() {
    loop {
        thread::sleep(IDLE);
        let mut sets = kept();
        sets.retain_mut(|kept| {
            std::mem::take(&mut kept.was_used) || Arc::strong_count(&kept.set) > 1
        });
        if sets.is_empty() {
            return;
        }
    }
}
