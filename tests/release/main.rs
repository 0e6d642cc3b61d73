//! Version 0.1.0's public items, each used at its released signature. If this file stops
//! compiling, so do users' programs: mend the crate, and only ever add to this file.
//!
//! The command is pinned in `cli/tests/release.rs`, Python in `python/tests/test_release.py`, and
//! DataFusion in `datafusion/tests/engine/release.rs`.

// Spelling the types out is the point.
#![allow(clippy::type_complexity)]

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::convert::identity;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::str::FromStr;

use arrow_array::types::Int8Type;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Datum, DictionaryArray, FixedSizeBinaryArray, Float64Array,
    Int8Array, Int64Array, LargeBinaryArray, Scalar,
};
use arrow_buffer::{BooleanBuffer, i256};
use arrow_schema::{ArrowError, DataType};
use exactcmp::{
    Bound, Branch, ColumnBuilder, Isa, JoinKind, NanRule, Number, Operator, Options, Side,
    Strategy, Threading, ValueSet, pair, slice, wide,
};
use half::f16;
use num_bigint::BigInt;

type Result<T> = std::result::Result<T, ArrowError>;
type Columns<'a> = &'a [&'a dyn Array];
type Rows = (Int64Array, Int64Array);

/// Compiles only if each function has that signature.
macro_rules! signatures {
    ($($($function:path),+ => $signature:ty;)*) => {$($(const _: $signature = $function;)+)*};
}

/// Compiles only if each type has those traits.
macro_rules! implements {
    ($($type:ty),+ => $($traits:tt)+) => {
        const _: () = {
            const fn check<T: $($traits)+>() {}
            $(check::<$type>();)+
        };
    };
}

signatures! {
    exactcmp::eq, exactcmp::neq, exactcmp::lt, exactcmp::lt_eq, exactcmp::gt, exactcmp::gt_eq,
    exactcmp::distinct, exactcmp::not_distinct, exactcmp::eq_rounded
        => fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray>;
    exactcmp::compare => fn(&dyn Datum, &dyn Datum) -> Result<Int8Array>;
    exactcmp::classify => fn(&dyn Datum, &dyn Datum) -> Result<DictionaryArray<Int8Type>>;
    exactcmp::promote => fn(&dyn Array) -> Result<Float64Array>;
    exactcmp::bound => fn(Operator, &Number, &DataType) -> Result<Bound>;
    exactcmp::cast, exactcmp::cast_or_null => fn(&dyn Array, &DataType) -> Result<ArrayRef>;
    exactcmp::hash => fn(&dyn Array) -> Result<Int64Array>;
    exactcmp::key => fn(&dyn Array) -> Result<LargeBinaryArray>;
    exactcmp::join_indices => fn(Columns, Columns, JoinKind) -> Result<Rows>;
    exactcmp::is_numeric => fn(&DataType) -> bool;
    exactcmp::searchsorted => fn(&dyn Array, &dyn Array, Side) -> Result<Int64Array>;
    exactcmp::isin => fn(&dyn Array, &dyn Array) -> Result<BooleanArray>;

    Options::new => fn() -> Options;
    Options::with_nan => fn(Options, NanRule) -> Options;
    Options::with_strategy => fn(Options, Strategy) -> Options;
    Options::with_isa => fn(Options, Isa) -> Options;
    Options::with_threading => fn(Options, Threading) -> Options;
    Options::apply => fn(&Options, Operator, &dyn Datum, &dyn Datum) -> Result<BooleanArray>;
    Options::compare => fn(&Options, &dyn Datum, &dyn Datum) -> Result<Int8Array>;
    Options::classify => fn(&Options, &dyn Datum, &dyn Datum) -> Result<DictionaryArray<Int8Type>>;
    Options::eq_rounded => fn(&Options, &dyn Datum, &dyn Datum) -> Result<BooleanArray>;
    Options::bound => fn(&Options, Operator, &Number, &DataType) -> Result<Bound>;
    Options::cast, Options::cast_or_null => fn(&Options, &dyn Array, &DataType) -> Result<ArrayRef>;
    Options::hash => fn(&Options, &dyn Array) -> Result<Int64Array>;
    Options::key => fn(&Options, &dyn Array) -> Result<LargeBinaryArray>;
    Options::join_indices => fn(&Options, Columns, Columns, JoinKind) -> Result<Rows>;
    Options::join_len => fn(&Options, Columns, Columns, JoinKind) -> Result<u128>;
    Options::join_keys => fn(&Options, &dyn Array, &dyn Array) -> Result<(ArrayRef, ArrayRef)>;
    Options::rounded_matches => fn(&Options, Columns, Columns) -> Result<Rows>;
    Options::searchsorted => fn(&Options, &dyn Array, &dyn Array, Side) -> Result<Int64Array>;

    Isa::is_available => fn(Isa) -> bool;
    Isa::current => fn() -> Result<Isa>;

    Number::decimal => fn(BigInt, i64) -> Number;
    Number::parse_decimal => fn(&str) -> Result<Number>;
    Number::from_row => fn(&dyn Array, usize) -> Result<Option<Number>>;
    Number::to_scalar => fn(&Number) -> Scalar<ArrayRef>;
    Number::as_float => fn(&Number) -> Option<f64>;
    Number::as_decimal => fn(&Number) -> Option<(&BigInt, i64)>;

    ColumnBuilder::new => fn() -> ColumnBuilder;
    ColumnBuilder::with_capacity => fn(usize) -> ColumnBuilder;
    ColumnBuilder::len => fn(&ColumnBuilder) -> usize;
    ColumnBuilder::is_empty => fn(&ColumnBuilder) -> bool;
    ColumnBuilder::push_null => fn(&mut ColumnBuilder);
    ColumnBuilder::push_text => fn(&mut ColumnBuilder, &str) -> Result<()>;
    ColumnBuilder::finish => fn(&mut ColumnBuilder) -> ArrayRef;

    ValueSet::new => fn(&dyn Array, Options) -> Result<ValueSet>;
    ValueSet::contains => fn(&ValueSet, &dyn Array) -> Result<BooleanArray>;

    wide::int128_from_bytes, wide::uint128_from_bytes => fn(FixedSizeBinaryArray) -> Result<ArrayRef>;
    wide::int128_type, wide::uint128_type, wide::bigint_type => fn() -> DataType;
}

implements!(Options => Copy + Debug + Default + Eq);
implements!(NanRule, Strategy, Threading => Default);
implements!(Bound => Clone + Debug);
implements!(ColumnBuilder => Debug + Default);
implements!(ValueSet => Debug);
implements!(Number => Clone + Debug + Display + PartialOrd + FromStr<Err = ArrowError>);
implements!(Options, Number, Bound, ColumnBuilder, ValueSet => Send + Sync + Unpin + 'static);
implements!(Options, Number, ColumnBuilder => UnwindSafe + RefUnwindSafe);
implements!(Number => From<f16> + From<f32> + From<f64> + From<BigInt> + for<'a> From<&'a Number>);
implements!(Number => From<i8> + From<i16> + From<i32> + From<i64> + From<i128> + From<i256>);
implements!(Number => From<u8> + From<u16> + From<u32> + From<u64> + From<u128>);
implements!(f16, f32, f64, i8, i16, i32, i64, i128, i256, u8, u16, u32, u64, u128 => slice::Element);

/// The generic functions, with no more known of their arguments than the release asked for.
#[expect(dead_code, reason = "it only has to compile")]
mod generic {
    use super::*;

    fn pairs<L: Into<Number>, R: Into<Number>>() {
        let _: fn(Operator, L, R, NanRule) -> bool = pair::apply;
        let _: fn(L, R, NanRule) -> Option<Ordering> = pair::compare;
        let _: fn(L, R) -> Option<Branch> = pair::classify;
        let _: fn(L, R, NanRule) -> bool = pair::eq_rounded;
        let _: fn(&mut ColumnBuilder, L) = ColumnBuilder::push;
    }

    fn slices<L: slice::Side, R: slice::Side>() {
        type Each<T> = Result<Vec<Option<T>>>;
        let _: fn(Operator, L, R, &Options) -> Result<BooleanBuffer> = slice::apply;
        let _: fn(L, R, &Options) -> Each<Ordering> = slice::compare;
        let _: fn(L, R, &Options) -> Each<Branch> = slice::classify;
        let _: fn(L, R, &Options) -> Result<BooleanBuffer> = slice::eq_rounded;
    }

    fn elements<T: slice::Element, const N: usize>() {
        fn implied<T: Copy + Default + Into<Number> + Send + Sync + 'static>() {}
        implied::<T>();
        slices::<T, &[T]>();
        slices::<&[T; N], &Vec<T>>();
    }

    fn wide_columns(
        signed: impl IntoIterator<Item = Option<i128>>,
        unsigned: impl IntoIterator<Item = Option<u128>>,
        big: impl IntoIterator<Item = Option<impl Borrow<BigInt>>>,
        texts: impl IntoIterator<Item = Option<impl AsRef<str>>>,
    ) {
        let _: [ArrayRef; 3] = [wide::int128(signed), wide::uint128(unsigned), wide::bigint(big)];
        let _: Result<ArrayRef> = wide::bigint_from_text(texts);
    }
}

const _: fn(Bound) -> Bound = |bound| match bound {
    Bound::Always(answer) => Bound::Always(identity::<bool>(answer)),
    Bound::Compare(operator, limit) => {
        Bound::Compare(identity::<Operator>(operator), identity::<Scalar<ArrayRef>>(limit))
    }
};

/// An enum's traits, and its variants with their names.
macro_rules! named {
    ($enum:ident: $($variant:ident = $name:literal),+) => {
        implements!($enum => Copy + Debug + Display + Eq + Hash + FromStr<Err = ArrowError>);
        implements!($enum => Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
        $(
            assert_eq!(const { $enum::$variant.name() }, $name);
            assert_eq!($enum::$variant.to_string(), $name);
            for text in [$name.to_lowercase(), $name.to_uppercase()] {
                assert_eq!(text.parse::<$enum>().unwrap(), $enum::$variant);
            }
            assert!($enum::ALL.contains(&$enum::$variant));
        )+
    };
}

/// Users may match on such an enum without a wildcard, or cast it, so it cannot gain a variant.
macro_rules! exhaustive {
    ($enum:ident: $($variant:ident = $name:literal),+) => {
        named!($enum: $($variant = $name),+);
        let _ = |value: $enum| match value { $($enum::$variant => ()),+ };
        assert_eq!($enum::ALL, [$($enum::$variant),+]);
        assert!($enum::ALL.into_iter().enumerate().all(|(at, value)| value as usize == at));
    };
}

#[test]
fn enums_keep_their_variants_and_names() {
    exhaustive!(NanRule: Ieee = "ieee", Greatest = "greatest");
    exhaustive!(Strategy: Auto = "auto", Cascade = "cascade");
    exhaustive!(Threading: Auto = "auto", Single = "single");
    exhaustive!(Side: Left = "left", Right = "right");
    exhaustive!(Operator: Eq = "==", NotEq = "!=", Lt = "<", LtEq = "<=", Gt = ">", GtEq = ">=",
        Distinct = "IS DISTINCT FROM", NotDistinct = "IS NOT DISTINCT FROM");
    exhaustive!(Branch: NonFinite = "non_finite", Sign = "sign", Huge = "huge", Fits48 = "fits_48",
        Exponent = "exponent", EqualExponent = "equal_exponent");
    named!(Isa: Avx512 = "avx512", Avx2 = "avx2", Neon = "neon", Scalar = "scalar");
    named!(JoinKind: Inner = "inner", Left = "left", Right = "right", Outer = "outer",
        Semi = "semi", Anti = "anti");
}

#[test]
fn defaults_stay() {
    let defaults = (NanRule::Ieee, Strategy::Auto, Threading::Auto);
    assert_eq!(defaults, Default::default());
    let (nan, strategy, threading) = defaults;
    let stated = Options::new().with_nan(nan).with_strategy(strategy).with_threading(threading);
    assert_eq!([Options::new(), Options::default()], [stated; 2]);
}
