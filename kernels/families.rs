//! The table of integer type families. Each row gets its own set of kernels.

/// How the 64-bit limbs of one row spell an integer.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// Two's complement, least significant limb first.
    Signed,
    /// Least significant limb first.
    Unsigned,
    /// The bit length carrying the sign, then the leading 64 bits of the magnitude.
    Head,
}

/// Integer types that share kernels.
pub struct Family {
    pub name: &'static str,
    /// The core's `Kind`s of column that belong to the family.
    pub kinds: &'static [&'static str],
    /// The type that their rows are read as.
    pub lane: &'static str,
    pub spelling: Spelling,
    pub limbs: usize,
    /// The most bits that a magnitude can have. Branches out of its reach are not emitted.
    pub max_bits: u64,
    /// Whether decimals store their unscaled value in this family.
    pub stores_decimals: bool,
}

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    Family { name: "narrow",  lane: "i64",     spelling: Spelling::Signed,   limbs: 1, max_bits: 32,       stores_decimals: false,kinds: &["I8", "I16", "I32", "U8", "U16", "U32"] },
    Family { name: "int64",   lane: "i64",     spelling: Spelling::Signed,   limbs: 1, max_bits: 64,       stores_decimals: true,kinds: &["I64"] },
    Family { name: "uint64",  lane: "u64",     spelling: Spelling::Unsigned, limbs: 1, max_bits: 64,       stores_decimals: false,kinds: &["U64"] },
    Family { name: "int128",  lane: "i128",    spelling: Spelling::Signed,   limbs: 2, max_bits: 128,      stores_decimals: true,kinds: &["I128"] },
    Family { name: "uint128", lane: "u128",    spelling: Spelling::Unsigned, limbs: 2, max_bits: 128,      stores_decimals: false,kinds: &["U128"] },
    Family { name: "int256",  lane: "i256",    spelling: Spelling::Signed,   limbs: 4, max_bits: 256,      stores_decimals: true,kinds: &["I256"] },
    Family { name: "big",     lane: "HeadRow", spelling: Spelling::Head,     limbs: 2, max_bits: u64::MAX, stores_decimals: false,kinds: &["Big"] },
];
