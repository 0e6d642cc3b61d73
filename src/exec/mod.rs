//! The fourth layer: how work runs over rows, in vectors, tiles and threads, whatever it computes.

pub(crate) mod bitmaps;
pub(crate) mod context;
pub(crate) mod encoded;
pub(crate) mod heads;
pub(crate) mod limits;
pub(crate) mod map;
pub(crate) mod one_pass;
pub(crate) mod simd;
pub(crate) mod sweep;
pub(crate) mod tiles;
