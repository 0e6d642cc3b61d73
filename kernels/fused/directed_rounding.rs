//! 64-bit integers on AVX-512, whose conversions take a rounding mode.
//!
//! Let `down` and `up` be the integer `i` rounded each way. No float lies strictly between them,
//! so a float is below `i` exactly when it is below `up`, and at most `i` exactly when it is at
//! most `down`. The other relations mirror these, and equality needs `down` and `up` to be one float.

use super::super::families::{Family, Spelling};
use super::super::vocabulary::{Float, Order, Word};

pub fn define(float: Float, family: &Family) -> Order {
    let (round_down, round_up) = match family.spelling {
        Spelling::Signed => ("signed_round_down", "signed_round_up"),
        _ => ("unsigned_round_down", "unsigned_round_up"),
    };
    let down = Word::limb(0).convert(round_down).named("down");
    let up = Word::limb(0).convert(round_up).named("up");
    Order([
        float.eq(down) & down.bits().eq(up.bits()),
        float.lt(up),
        float.le(down),
        down.lt(float),
        up.le(float),
    ])
}
