//! The ways in besides `Options`: the functions at the crate's root, slices and single pairs.

use arrow_array::cast::AsArray;
use arrow_array::{BooleanArray, Datum, Int8Array};
use arrow_schema::ArrowError;
use exactcmp::{Branch, Isa, NanRule, Number, Operator, Options, Strategy, pair, slice};
use half::f16;

use crate::support::check::NAN_RULES;
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F16, F32, F64, I64, Kind, U64, float, native};
use crate::support::machine::engines;
use crate::support::oracle::{Value, Verdict, Width};
use crate::vectors::GROUPS;

#[test]
fn root_functions_apply_their_operator_under_the_ieee_rule() {
    type Kernel = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;
    let kernels: [(Kernel, Operator); 8] = [
        (exactcmp::eq, Operator::Eq),
        (exactcmp::neq, Operator::NotEq),
        (exactcmp::lt, Operator::Lt),
        (exactcmp::lt_eq, Operator::LtEq),
        (exactcmp::gt, Operator::Gt),
        (exactcmp::gt_eq, Operator::GtEq),
        (exactcmp::distinct, Operator::Distinct),
        (exactcmp::not_distinct, Operator::NotDistinct),
    ];
    let (left, right) = Generator::new(50).nullable_columns(F64, I64, 500);
    let verdicts = left.verdicts(&right);
    let rows = || verdicts.iter();
    for (kernel, operator) in kernels {
        let expected: BooleanArray = rows().map(|row| row.apply(operator, NanRule::Ieee)).collect();
        assert_eq!(kernel(&left, &right).unwrap(), expected, "{operator}");
    }
    let rounded: BooleanArray = rows().map(|row| row.eq_rounded(NanRule::Ieee)).collect();
    assert_eq!(exactcmp::eq_rounded(&left, &right).unwrap(), rounded);
    let orders: Int8Array = rows().map(|row| Some(row.compare(NanRule::Ieee)? as i8)).collect();
    assert_eq!(exactcmp::compare(&left, &right).unwrap(), orders);

    let branches = exactcmp::classify(&left, &right).unwrap();
    let names = branches.values().as_string::<i32>();
    let actual = branches.keys_iter().map(|key| Some(names.value(key?)));
    assert!(actual.eq(rows().map(|row| Some(row.branch?.name()))));
}

#[test]
fn public_names_are_stable_and_parse_back() {
    let branches = ["non_finite", "sign", "huge", "fits_48", "exponent", "equal_exponent"];
    assert_eq!(Branch::ALL.map(|branch| branch.to_string()), branches);
    assert_eq!(Isa::ALL.map(|isa| isa.to_string()), ["avx512", "avx2", "neon", "scalar"]);
    assert_eq!(["ieee", "greatest"].map(|name| name.parse::<NanRule>().unwrap()), NAN_RULES);
    let strategies = ["auto", "cascade"].map(|name| name.parse::<Strategy>().unwrap());
    assert_eq!(strategies, [Strategy::Auto, Strategy::Cascade]);
    for operator in Operator::ALL {
        assert_eq!(operator.to_string().parse::<Operator>().unwrap(), operator);
    }
    assert!("smallest".parse::<NanRule>().unwrap_err().to_string().contains("smallest"));
    assert!("=>".parse::<Operator>().unwrap_err().to_string().contains("=>"));
}

/// A slice's element type, with the column type that holds the same values.
trait Native: slice::Element + Copy + Into<Number> + std::fmt::Debug {
    const KIND: Kind;
    fn of(value: &Value) -> Self;
}

macro_rules! natives {
    ($($type:ty: $kind:expr, $convert:expr;)*) => {$(
        impl Native for $type {
            const KIND: Kind = $kind;
            fn of(value: &Value) -> Self {
                $convert(value)
            }
        }
    )*};
}

natives! {
    f16: F16, |value| f16::from_f64(float(value));
    f32: F32, |value| float(value) as f32;
    f64: F64, float;
    i8: Kind::Int(8), native;
    i16: Kind::Int(16), native;
    i32: Kind::Int(32), native;
    i64: I64, native;
    i128: Kind::Int(128), native;
    u8: Kind::UInt(8), native;
    u16: Kind::UInt(16), native;
    u32: Kind::UInt(32), native;
    u64: U64, native;
    u128: Kind::UInt(128), native;
}

/// A macro, because each side is either a slice or one value.
macro_rules! check_slice_sides {
    ($left:expr, $right:expr, $verdicts:expr) => {
        let verdicts: Vec<Verdict> = $verdicts;
        let rows = || verdicts.iter();
        for (options, nan) in engines().into_iter().flat_map(|e| NAN_RULES.map(|nan| (e, nan))) {
            let options = options.with_nan(nan);
            let context = format!("{:?} and {:?} with {options:?}", A::KIND, B::KIND);
            for operator in Operator::ALL {
                let actual = slice::apply(operator, $left, $right, &options).unwrap();
                let expected = rows().map(|row| row.apply(operator, nan).unwrap());
                assert!(actual.iter().eq(expected), "{operator} of {context}");
            }
            let rounded = slice::eq_rounded($left, $right, &options).unwrap();
            assert!(rounded.iter().eq(rows().map(|row| row.eq_rounded(nan).unwrap())), "{context}");
            let orders = slice::compare($left, $right, &options).unwrap();
            assert!(orders.into_iter().eq(rows().map(|row| row.compare(nan))), "{context}");
            let branches = slice::classify($left, $right, &options).unwrap();
            assert!(branches.into_iter().eq(rows().map(|row| row.branch)), "{context}");
        }
    };
}

fn check_slices<A: Native, B: Native>() {
    let (a, b) = Generator::new(51).near_ties(A::KIND, B::KIND, 200);
    let (left, right) = (Column::of(A::KIND, &a), Column::of(B::KIND, &b));
    let a: Vec<A> = a.iter().map(A::of).collect();
    let b: Vec<B> = b.iter().map(B::of).collect();
    check_slice_sides!(&a[..], &b[..], left.verdicts(&right));
    check_slice_sides!(&a[..], b[0], left.verdicts(&right.scalar(0)));
    check_slice_sides!(a[1], &b[..], left.scalar(1).verdicts(&right));
    for (row, verdict) in left.verdicts(&right).into_iter().enumerate() {
        check_pair(a[row].into(), b[row].into(), verdict);
    }
}

#[test]
fn slices_and_pairs_of_narrow_types() {
    check_slices::<f64, i64>();
    check_slices::<u64, f32>();
    check_slices::<i64, u64>();
    check_slices::<f16, i16>();
    check_slices::<i8, u8>();
    check_slices::<u16, i32>();
    check_slices::<u32, f32>();
    check_slices::<f16, f64>();
}

#[test]
fn slices_and_pairs_of_128_bit_integers() {
    check_slices::<f64, i128>();
    check_slices::<u128, f32>();
    check_slices::<i128, u128>();
    check_slices::<i64, u128>();
}

#[test]
fn slices_of_unequal_lengths_are_refused_and_empty_ones_are_not() {
    let options = Options::new();
    let error = slice::compare(&[1.0; 73][..], &[1_i64; 95][..], &options).unwrap_err().to_string();
    assert!(error.contains("73") && error.contains("95"), "{error}");
    assert!(slice::apply(Operator::Eq, &[1.0; 2][..], &[1_i64][..], &options).is_err());
    assert!(slice::apply(Operator::Eq, &[1.0; 0][..], 1_i64, &options).unwrap().is_empty());
    assert!(slice::compare(&[1.0; 0][..], &[1_u128; 0][..], &options).unwrap().is_empty());
}

pub fn number(value: &Value) -> Number {
    match value {
        Value::Float(_, Width::F16) => f16::of(value).into(),
        Value::Float(_, Width::F32) => f32::of(value).into(),
        Value::Float(value, Width::F64) => (*value).into(),
        Value::Scaled(integer, 0) => integer.clone().into(),
        Value::Scaled(unscaled, exponent) => Number::decimal(unscaled.clone(), *exponent),
    }
}

pub fn check_pair(a: Number, b: Number, verdict: Verdict) {
    for nan in NAN_RULES {
        for operator in Operator::ALL {
            let actual = pair::apply(operator, a.clone(), b.clone(), nan);
            assert_eq!(Some(actual), verdict.apply(operator, nan), "{a:?} {operator} {b:?}, {nan}");
        }
        let rounded = pair::eq_rounded(a.clone(), b.clone(), nan);
        assert_eq!(Some(rounded), verdict.eq_rounded(nan), "{a:?} rounded {b:?}, {nan}");
        let order = pair::compare(a.clone(), b.clone(), nan);
        assert_eq!(order, verdict.compare(nan), "{a:?} and {b:?}, {nan}");
    }
    assert_eq!(pair::classify(a.clone(), b.clone()), verdict.branch, "{a:?} and {b:?}");
    assert_eq!(a.partial_cmp(&b), verdict.compare(NanRule::Ieee), "{a:?} and {b:?}");
    assert_eq!(Some(a == b), verdict.apply(Operator::Eq, NanRule::Ieee), "{a:?} and {b:?}");
}

#[test]
fn pairs_agree_with_cpython() {
    for group in GROUPS.iter() {
        for a in group {
            for (index, b) in group.iter().enumerate() {
                check_pair(number(&a.value), number(&b.value), a.verdict(group, index));
            }
        }
    }
}
