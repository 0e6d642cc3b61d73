//! Which instruction sets the other tests ran on, and how one is chosen.

use std::io::Write;

use arrow_array::{Float64Array, Int64Array};
use exactcmp::{Isa, Operator, Options};

use crate::support::check::{Question, check};
use crate::support::generate::Generator;
use crate::support::kind::{F64, I64};
use crate::support::machine::{is_child, run_in_child};

fn operands() -> (Float64Array, Int64Array) {
    (vec![9007199254740992.0].into(), vec![9007199254740993].into())
}

/// `scripts/test-neon` looks for this report.
#[test]
fn each_is_reported_as_tested_or_skipped() {
    let (left, right) = Generator::new(30).columns(F64, I64, 200);
    check(&left, &right);
    let mut report = String::from("\n");
    for isa in Isa::ALL {
        let outcome = if isa.is_available() { "tested" } else { "SKIPPED: not on this processor" };
        report += &format!("instruction set {isa}: {outcome}\n");
    }
    // The harness captures `eprintln!` but not this.
    std::io::stderr().write_all(report.as_bytes()).unwrap();
}

#[test]
fn all_that_the_processor_has_are_available() {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        assert_eq!(Isa::Avx2.is_available(), has!("avx2") && has!("fma") && has!("bmi2"));
        assert_eq!(Isa::Avx512.is_available(), has!("avx512dq") && has!("avx512vl"));
    }
    assert_eq!(Isa::Neon.is_available(), cfg!(target_arch = "aarch64"));
    assert!(Isa::Scalar.is_available());
}

#[test]
fn one_that_the_processor_lacks_is_an_error() {
    let (floats, integers) = operands();
    for isa in Isa::ALL.into_iter().filter(|isa| !isa.is_available()) {
        for question in Question::all() {
            let error = question.ask(Options::new().with_isa(isa), &floats, &integers).unwrap_err();
            assert!(error.to_string().contains(isa.name()), "{error}");
        }
    }
}

#[test]
fn the_environment_pins_one() {
    if !is_child() {
        let names = ["avx512", "avx2", "neon", "scalar", "pentium"].map(Some);
        for name in names.into_iter().chain([None]) {
            run_in_child("instruction_sets::the_environment_pins_one", name);
        }
        return;
    }
    let pinned = std::env::var("EXACTCMP_ISA").ok();
    let best_first = [Isa::Avx512, Isa::Avx2, Isa::Neon, Isa::Scalar];
    let expected = best_first
        .into_iter()
        .find(|isa| isa.is_available() && pinned.as_ref().is_none_or(|name| name == isa.name()));
    assert_eq!(Isa::current().ok(), expected);

    let (floats, integers) = operands();
    let result = Options::new().apply(Operator::Lt, &floats, &integers);
    if expected.is_some() {
        assert!(result.unwrap().value(0));
    } else {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(&pinned.unwrap()), "{message}");
        assert!(message.contains("EXACTCMP_ISA"), "{message}");
    }
}
