//! The ways that a column stores its values.

use arrow_buffer::i256;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::number::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    I128,
    I256,
    U8,
    U16,
    U32,
    U64,
    U128,
    Big,
}

impl Kind {
    pub(crate) fn precision(self) -> Option<Precision> {
        match self {
            Self::F16 => Some(Precision::Half),
            Self::F32 => Some(Precision::Single),
            Self::F64 => Some(Precision::Double),
            _ => None,
        }
    }

    /// The width of a stored value.
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::F16 | Self::I16 | Self::U16 => 16,
            Self::F32 | Self::I32 | Self::U32 => 32,
            Self::F64 | Self::I64 | Self::U64 => 64,
            Self::I128 | Self::U128 => 128,
            Self::I256 => 256,
            Self::Big => u32::MAX,
        }
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::U128)
    }
}

pub(crate) fn to_i256(value: &BigInt) -> Option<i256> {
    let high = (value >> 128_u8).to_i128()?;
    Some(i256::from_parts((value & BigInt::from(u128::MAX)).to_u128()?, high))
}
