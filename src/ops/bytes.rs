//! Answers as a byte for each row, for the libraries that hold booleans so.

use std::mem::MaybeUninit;

use super::slice;
use crate::Result;
use crate::column::Column;
use crate::compare::routes;
use crate::exec::bitmaps::unpack_bits;
use crate::exec::context::Context;
use crate::options::predicate::Predicate;
use crate::options::{Operator, Options};

/// Sets every byte of `out` to 0 or 1. It must be as long as each side that does not repeat.
pub fn apply_into_bytes(
    operator: Operator,
    left: Column,
    right: Column,
    options: &Options,
    out: &mut [MaybeUninit<u8>],
) -> Result<()> {
    let predicate = Predicate::new(operator, options.nan);
    if !routes::test_into_bytes(Context::new(options)?, predicate, &left, &right, out) {
        unpack_bits(&slice::apply(operator, left, right, options)?, out);
    }
    Ok(())
}
