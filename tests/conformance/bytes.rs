//! The kernels that write a byte for each row, which only the Python package reaches.

use std::mem::MaybeUninit;

use exactcmp::Operator;
use exactcmp::internal::{PlainColumn, apply_into_bytes};

use crate::support::check::NAN_RULES;
use crate::support::generate::Generator;
use crate::support::kind::{F32, F64, I64, Kind, U64, float, native};
use crate::support::machine::engines;
use crate::support::oracle::{Value, Verdict};

fn plain(kind: Kind, values: &[Value]) -> PlainColumn<'static> {
    match kind {
        F64 => PlainColumn::new(values.iter().map(float).collect::<Vec<_>>()),
        F32 => PlainColumn::new(values.iter().map(|one| float(one) as f32).collect::<Vec<_>>()),
        I64 => PlainColumn::new(values.iter().map(native::<i64>).collect::<Vec<_>>()),
        _ => PlainColumn::new(values.iter().map(native::<u64>).collect::<Vec<_>>()),
    }
}

#[test]
fn every_byte_is_its_rows_answer() {
    let mut generator = Generator::new(0);
    for kinds in [(F64, I64), (I64, F64), (F64, U64), (U64, F32), (I64, U64)] {
        for rows in [1, 63, 64, 65, 1024, 2500] {
            let (left, right) = generator.near_ties(kinds.0, kinds.1, rows);
            let verdicts: Vec<_> =
                left.iter().zip(&right).map(|(a, b)| Verdict::of(Some(a), Some(b))).collect();
            let (left, right) = (plain(kinds.0, &left), plain(kinds.1, &right));
            for (engine, nan) in
                engines().into_iter().flat_map(|one| NAN_RULES.map(|nan| (one, nan)))
            {
                for operator in Operator::ALL {
                    let (mut out, options) =
                        (vec![MaybeUninit::new(7); rows], engine.with_nan(nan));
                    apply_into_bytes(operator, left.clone(), right.clone(), &options, &mut out)
                        .unwrap();
                    for (row, (byte, verdict)) in out.iter().zip(&verdicts).enumerate() {
                        // SAFETY: every byte was 7 to begin with.
                        let byte = unsafe { byte.assume_init() };
                        let expected = verdict.apply(operator, nan).map(u8::from);
                        assert_eq!(
                            Some(byte),
                            expected,
                            "row {row} of {rows}, {operator}, {options:?}"
                        );
                    }
                }
            }
        }
    }
}
