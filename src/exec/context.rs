//! The options of one call, resolved, and the splitting of its rows over threads.

use std::array;
use std::ops::Range;

use arrow_schema::ArrowError;
use rayon::prelude::*;

use super::bitmaps::{Bitmaps, Words};
use super::limits::checkpoint;
use crate::Result;
use crate::column::operand::Operand;
use crate::options::{Isa, Options, Strategy, Threading, Token};

/// Rows per task: enough to be worth waking a thread for.
#[derive(Clone, Copy)]
pub(crate) enum Grain {
    /// For work that runs at the speed of memory.
    Coarse = 65_536,
    /// For work that may visit rows one by one.
    Fine = 4_096,
}

impl Grain {
    /// For work that converts each row of the operand.
    pub(crate) fn of(operand: &Operand) -> Self {
        match operand.plain() {
            Some(leaf) if leaf.scale == 0 && leaf.kind().bits() <= 64 => Self::Coarse,
            _ => Self::Fine,
        }
    }
}

type Task<'a> = &'a (dyn Fn(Range<usize>, &mut Words) + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub token: Token,
    pub strategy: Strategy,
    pub threading: Threading,
}

impl Context {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        let isa = options.isa.map_or_else(Isa::current, Ok)?;
        let token =
            Token::new(isa).ok_or_else(|| ArrowError::InvalidArgumentError(isa.missing()))?;
        Ok(Self { token, strategy: options.strategy, threading: options.threading })
    }

    pub(crate) fn single_threaded(self) -> Self {
        Self { threading: Threading::Single, ..self }
    }

    /// Whether `len` rows are worth more than the calling thread.
    pub(crate) fn splits(self, len: usize, grain: Grain) -> bool {
        self.threading == Threading::Auto
            && len > 2 * grain as usize
            && rayon::current_num_threads() > 1
    }

    /// The results of `count` tasks that have `len` rows between them.
    pub(crate) fn tasks<R: Send>(
        self,
        count: usize,
        len: usize,
        grain: Grain,
        task: impl Fn(usize) -> R + Sync + Send,
    ) -> Vec<R> {
        let task = |index| {
            checkpoint();
            task(index)
        };
        match self.splits(len, grain) {
            true => (0..count).into_par_iter().map(task).collect(),
            false => (0..count).map(task).collect(),
        }
    }

    /// Makes `count` zeroed bitmaps and has `task` fill them, in ranges that start at a word.
    pub(crate) fn fill(self, count: usize, len: usize, grain: Grain, task: Task) -> Bitmaps {
        let mut bitmaps: Bitmaps =
            array::from_fn(|index| vec![0; if index < count { len.div_ceil(64) } else { 0 }]);
        let mut words = bitmaps.each_mut().map(Vec::as_mut_slice);
        if self.splits(len, grain) {
            split(0..len, words, grain as usize, task);
        } else if len > 0 {
            task(0..len, &mut words);
        }
        bitmaps
    }
}

fn split(rows: Range<usize>, mut words: Words, grain: usize, task: Task) {
    if rows.len() <= grain {
        checkpoint();
        return task(rows, &mut words);
    }
    let half = (rows.len() / 2).next_multiple_of(grain);
    let [a, b, c] = words.map(|words| words.split_at_mut(words.len().min(half / 64)));
    rayon::join(
        || split(rows.start..rows.start + half, [a.0, b.0, c.0], grain, task),
        || split(rows.start + half..rows.end, [a.1, b.1, c.1], grain, task),
    );
}
