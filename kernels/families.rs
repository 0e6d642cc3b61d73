//! The table of integer type families. Each row gets its own set of kernels.

/// How the 64-bit limbs of one row spell an integer.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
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
    pub layout: Layout,
    pub limbs: usize,
    /// The most bits that a magnitude can have. Branches out of its reach are not emitted.
    pub max_bits: u64,
    /// Whether decimals store their unscaled value in this family.
    pub stores_decimals: bool,
}

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    Family { name: "narrow",  layout: Layout::Signed,   limbs: 1, max_bits: 32,       stores_decimals: false },
    Family { name: "int64",   layout: Layout::Signed,   limbs: 1, max_bits: 64,       stores_decimals: true },
    Family { name: "uint64",  layout: Layout::Unsigned, limbs: 1, max_bits: 64,       stores_decimals: false },
    Family { name: "int128",  layout: Layout::Signed,   limbs: 2, max_bits: 128,      stores_decimals: true },
    Family { name: "uint128", layout: Layout::Unsigned, limbs: 2, max_bits: 128,      stores_decimals: false },
    Family { name: "int256",  layout: Layout::Signed,   limbs: 4, max_bits: 256,      stores_decimals: true },
    Family { name: "big",     layout: Layout::Head,     limbs: 2, max_bits: u64::MAX, stores_decimals: false },
];
