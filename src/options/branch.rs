//! [`Branch`], generated from the table in `kernels/branches/mod.rs`.

use super::names::named_enum;

include!(concat!(env!("OUT_DIR"), "/branch.rs"));
