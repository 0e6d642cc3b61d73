//! A hash table over one part of some keys.

use ahash::RandomState;
use hashbrown::{HashTable, hash_table};

use super::partitions::{Keyed, Partitions};
use super::{HASHER, Keys};

/// What a table keeps of a key's first row.
pub(crate) trait Entry: Copy + Send + Sync {
    fn new(keyed: Keyed) -> Self;
    fn word(self) -> i64;
    /// `None` if only the word is kept, which then has to be the whole key.
    fn row(self) -> Option<usize>;
}

impl Entry for i64 {
    #[inline(always)]
    fn new((word, _): Keyed) -> Self {
        word
    }

    #[inline(always)]
    fn word(self) -> i64 {
        self
    }

    #[inline(always)]
    fn row(self) -> Option<usize> {
        None
    }
}

impl Entry for Keyed {
    #[inline(always)]
    fn new(keyed: Keyed) -> Self {
        keyed
    }

    #[inline(always)]
    fn word(self) -> i64 {
        self.0
    }

    #[inline(always)]
    fn row(self) -> Option<usize> {
        Some(self.1)
    }
}

/// A row, and the next one that has its key.
pub(crate) type Link = (usize, usize);

pub(crate) struct Table<E>(HashTable<E>);

impl<E: Entry> Table<E> {
    /// Goes backwards, so that a key ends up with its first row and links lead to later ones.
    pub(crate) fn new(keys: &Keys, partitions: &Partitions, part: usize) -> (Self, Vec<Link>) {
        // A long part is usually one key many times over; if not, the table grows.
        const MOST_RESERVED: usize = 1 << 16;
        let rows: usize = partitions.part(part).map(<[_]>::len).sum();
        let (hasher, mut links): (RandomState, _) = (HASHER.clone(), Vec::new());
        // A sparse table seldom needs a second probe.
        let mut table = HashTable::with_capacity((rows + rows / 2).min(MOST_RESERVED));
        for run in partitions.part(part).rev() {
            for &(word, row) in run.iter().rev() {
                let rehash = |entry: &E| hasher.hash_one(entry.word());
                match table.entry(hasher.hash_one(word), matcher(keys, keys, (word, row)), rehash) {
                    hash_table::Entry::Vacant(slot) => drop(slot.insert(E::new((word, row)))),
                    hash_table::Entry::Occupied(mut slot) => {
                        let later = std::mem::replace(slot.get_mut(), E::new((word, row)));
                        links.extend(later.row().map(|later| (row, later)));
                    }
                }
            }
        }
        (Self(table), links)
    }

    /// The entry for a row of `theirs`. The table was built from `ours`.
    #[inline(always)]
    pub(crate) fn find(&self, ours: &Keys, theirs: &Keys, keyed: Keyed, hash: u64) -> Option<E> {
        self.0.find(hash, matcher(ours, theirs, keyed)).copied()
    }

    /// Where a key with this hash most likely is. The entry itself is not read.
    #[inline(always)]
    pub(crate) fn guess(&self, hash: u64) -> Option<&E> {
        self.0.find(hash, |_| true)
    }

    pub(crate) fn words(&self) -> impl ExactSizeIterator<Item = i64> {
        self.0.iter().map(|entry| entry.word())
    }
}

#[inline(always)]
fn matcher<E: Entry>(ours: &Keys, theirs: &Keys, (word, row): Keyed) -> impl Fn(&E) -> bool {
    move |entry| entry.word() == word && entry.row().is_none_or(|at| ours.confirms(at, theirs, row))
}
