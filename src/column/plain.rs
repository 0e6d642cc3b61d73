//! A column of one numeric type, without its nulls or encoding.

use std::borrow::Cow;
use std::ops::Range;

use arrow_buffer::i256;
use half::f16;

use super::big::BigColumn;
use super::kind::Kind;
use crate::number::{Head, Number, Precision};

/// A type that columns hold in a plain slice.
pub trait Native: Copy + Default + Into<Number> + Send + Sync + 'static {
    #[doc(hidden)]
    fn wrap(values: Cow<[Self]>) -> Values;
    #[doc(hidden)]
    fn unwrap<'a>(values: &'a Values) -> Option<&'a [Self]>;
}

macro_rules! values {
    ($($variant:ident($type:ty),)*) => {
        #[derive(Clone)]
        pub enum Values<'a> {
            $($variant(Cow<'a, [$type]>),)*
            Big(Box<BigColumn>),
        }

        impl Values<'_> {
            fn kind(&self) -> Kind {
                match self {
                    $(Self::$variant(_) => Kind::$variant,)*
                    Self::Big(_) => Kind::Big,
                }
            }

            fn len(&self) -> usize {
                match self {
                    $(Self::$variant(values) => values.len(),)*
                    Self::Big(big) => big.len(),
                }
            }

            fn number(&self, index: usize) -> Number {
                match self {
                    $(Self::$variant(values) => values[index].into(),)*
                    Self::Big(big) => big.number(index),
                }
            }

            fn slice(&self, rows: Range<usize>) -> Values<'_> {
                match self {
                    $(Self::$variant(values) => Values::$variant(Cow::Borrowed(&values[rows])),)*
                    Self::Big(_) => self.pick(&rows.collect::<Vec<_>>()),
                }
            }

            fn pick(&self, indices: &[usize]) -> Values<'static> {
                match self {
                    $(Self::$variant(values) => {
                        Values::$variant(indices.iter().map(|&index| values[index]).collect())
                    })*
                    Self::Big(big) => Values::Big(Box::new(big.pick(indices))),
                }
            }
        }

        $(impl Native for $type {
            fn wrap(values: Cow<[Self]>) -> Values {
                Values::$variant(values)
            }

            #[inline]
            fn unwrap<'a>(values: &'a Values) -> Option<&'a [Self]> {
                match values {
                    Values::$variant(values) => Some(values),
                    _ => None,
                }
            }
        })*
    };
}

values! {
    F16(f16), F32(f32), F64(f64),
    I8(i8), I16(i16), I32(i32), I64(i64), I128(i128), I256(i256),
    U8(u8), U16(u16), U32(u32), U64(u64), U128(u128),
}

/// Numbers of one type, known only when the program runs.
#[derive(Clone)]
pub struct Column<'a> {
    pub(crate) values: Values<'a>,
    /// A row's value is what it stores, divided by `10^scale`.
    pub(crate) scale: i8,
    /// Whether the first value stands for every row, as a scalar's does.
    pub(crate) repeats: bool,
}

impl<'a> Column<'a> {
    /// A column of these values.
    pub fn new<T: Native>(values: impl Into<Cow<'a, [T]>>) -> Self {
        Self { values: T::wrap(values.into()), scale: 0, repeats: false }
    }

    pub(crate) fn big(big: BigColumn) -> Self {
        Self { values: Values::Big(Box::new(big)), scale: 0, repeats: false }
    }

    pub(crate) fn with_scale(self, scale: i8) -> Self {
        Self { scale, ..self }
    }

    /// Its first value, for every row.
    pub fn repeated(self) -> Self {
        Self { repeats: true, ..self }
    }

    pub(crate) fn kind(&self) -> Kind {
        self.values.kind()
    }

    /// How many values are stored.
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// `None` for integers and decimals.
    pub(crate) fn precision(&self) -> Option<Precision> {
        self.kind().precision()
    }

    /// Whether the type holds whole numbers, stored as themselves.
    pub(crate) fn is_integer(&self) -> bool {
        match &self.values {
            Values::Big(big) => !big.has_exponents(),
            _ => self.scale == 0 && self.precision().is_none(),
        }
    }

    /// Where a row's value is stored.
    #[inline]
    pub(crate) fn index(&self, row: usize) -> usize {
        if self.repeats { 0 } else { row }
    }

    pub(crate) fn number(&self, row: usize) -> Number {
        self.values.number(self.index(row)).scaled(self.scale)
    }

    /// A row's [`Head`], at a cost that does not depend on its digits. `None` if it is not finite.
    #[inline]
    pub(crate) fn head(&self, row: usize) -> Option<Head> {
        let index = self.index(row);
        let head = match &self.values {
            Values::Big(big) => return Some(big.head(index)),
            Values::I128(values) => Head::of_i256(i256::from_i128(values[index])),
            Values::U128(values) => Head::of_i256(i256::from_parts(values[index], 0)),
            Values::I256(values) => Head::of_i256(values[index]),
            values => values.number(index).head()?,
        };
        Some(Head { exponent: -i64::from(self.scale), ..head })
    }

    /// What a row of integers or decimals stores, if that takes no bignum.
    #[inline]
    pub(crate) fn stored_i128(&self, row: usize) -> Option<i128> {
        let index = self.index(row);
        match &self.values {
            Values::I8(values) => Some(values[index].into()),
            Values::I16(values) => Some(values[index].into()),
            Values::I32(values) => Some(values[index].into()),
            Values::I64(values) => Some(values[index].into()),
            Values::I128(values) => Some(values[index]),
            Values::I256(values) => values[index].to_i128(),
            Values::U8(values) => Some(values[index].into()),
            Values::U16(values) => Some(values[index].into()),
            Values::U32(values) => Some(values[index].into()),
            Values::U64(values) => Some(values[index].into()),
            Values::U128(values) => values[index].try_into().ok(),
            Values::F16(_) | Values::F32(_) | Values::F64(_) | Values::Big(_) => None,
        }
    }

    /// Some rows of a column that does not repeat.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Column<'_> {
        Column { values: self.values.slice(rows), scale: self.scale, repeats: false }
    }

    /// The given rows, in that order.
    pub(crate) fn pick(&self, rows: &[usize]) -> Column<'static> {
        let values = self.values.pick(if self.repeats { &[0] } else { rows });
        Column { values, scale: self.scale, repeats: self.repeats }
    }
}
