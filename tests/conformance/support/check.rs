//! Puts questions to the crate on every engine and holds each row of the answer to its verdict.

use arrow_array::{Array, BooleanArray, Datum, Int8Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::ArrowError;
use exactcmp::{Branch, NanRule, Operator, Options};

use super::column::Column;
use super::machine::engines;
use super::oracle::Verdict;

pub const NAN_RULES: [NanRule; 2] = [NanRule::Ieee, NanRule::Greatest];

/// Answers of every kind are compared as one small integer per row, with this one for null.
const NULL: i8 = i8::MIN;

#[derive(Clone, Copy, Debug)]
pub enum Question {
    Apply(Operator),
    EqRounded,
    Compare,
    Classify,
}

impl Question {
    pub fn all() -> Vec<Self> {
        let operators = Operator::ALL.into_iter().map(Self::Apply);
        operators.chain([Self::EqRounded, Self::Compare, Self::Classify]).collect()
    }

    pub fn ask(
        self,
        options: Options,
        l: &dyn Datum,
        r: &dyn Datum,
    ) -> Result<Vec<i8>, ArrowError> {
        Ok(match self {
            Self::Apply(operator) => booleans(&options.apply(operator, l, r)?),
            Self::EqRounded => booleans(&options.eq_rounded(l, r)?),
            Self::Compare => integers(&options.compare(l, r)?),
            Self::Classify => integers(options.classify(l, r)?.keys()),
        })
    }

    fn expect(self, verdict: Verdict, nan: NanRule) -> i8 {
        let key = |branch| Branch::ALL.iter().position(|&known| known == branch).unwrap() as i8;
        let answer = match self {
            Self::Apply(operator) => verdict.apply(operator, nan).map(i8::from),
            Self::EqRounded => verdict.eq_rounded(nan).map(i8::from),
            Self::Compare => verdict.compare(nan).map(|order| order as i8),
            Self::Classify => verdict.branch.map(key),
        };
        answer.unwrap_or(NULL)
    }
}

fn unpack(bits: &BooleanBuffer) -> impl Iterator<Item = u8> {
    let bytes = bits.values();
    (bits.offset()..bits.offset() + bits.len()).map(|bit| (bytes[bit / 8] >> (bit % 8)) & 1)
}

fn masked(mut rows: Vec<i8>, nulls: Option<&NullBuffer>) -> Vec<i8> {
    if let Some(nulls) = nulls {
        for (row, _) in rows.iter_mut().zip(unpack(nulls.inner())).filter(|(_, valid)| *valid == 0)
        {
            *row = NULL;
        }
    }
    rows
}

fn booleans(array: &BooleanArray) -> Vec<i8> {
    masked(unpack(array.values()).map(|bit| bit as i8).collect(), array.nulls())
}

fn integers(array: &Int8Array) -> Vec<i8> {
    masked(array.values().to_vec(), array.nulls())
}

/// One question, with the operands in the order given.
#[track_caller]
pub fn check_question(
    question: Question,
    nan: NanRule,
    (left, right): (&dyn Datum, &dyn Datum),
    verdicts: &[Verdict],
) {
    let expected: Vec<i8> = verdicts.iter().map(|&row| question.expect(row, nan)).collect();
    for options in engines() {
        let options = options.with_nan(nan);
        let (row, problem) = match question.ask(options, left, right) {
            Ok(actual) if actual == expected => continue,
            Ok(actual) => match actual.iter().zip(&expected).position(|(a, b)| a != b) {
                Some(row) => (row, format!("{}, not {}", actual[row], expected[row])),
                None => (0, format!("{} rows", actual.len())),
            },
            Err(error) => (0, error.to_string()),
        };
        panic!(
            "{question:?} with {options:?} gave {problem}, at row {row} of {}\nleft: {}\nright: {}",
            verdicts.len(),
            describe(left, row),
            describe(right, row),
        );
    }
}

fn describe(side: &dyn Datum, row: usize) -> String {
    match side.get() {
        (array, true) => format!("scalar {array:?}"),
        (array, false) => format!("{:?}", array.slice(row, array.len().min(1))),
    }
}

/// Every question, under both NaN rules, in both orders.
#[track_caller]
pub fn check_verdicts(left: &dyn Datum, right: &dyn Datum, verdicts: &[Verdict]) {
    let swapped: Vec<Verdict> = verdicts.iter().map(|verdict| verdict.swapped()).collect();
    for question in Question::all() {
        for nan in NAN_RULES {
            check_question(question, nan, (left, right), verdicts);
            check_question(question, nan, (right, left), &swapped);
        }
    }
}

/// `check_verdicts` with the oracle's verdicts.
#[track_caller]
pub fn check(left: &Column, right: &Column) {
    check_verdicts(left, right, &left.verdicts(right));
}

/// For long series of inputs. Each input gets `compare` and one other question, and the series
/// goes round all the questions, both NaN rules and both orders.
#[derive(Default)]
pub struct Rotation(usize);

impl Rotation {
    #[track_caller]
    pub fn check_verdicts(&mut self, left: &dyn Datum, right: &dyn Datum, verdicts: &[Verdict]) {
        let turn = self.0;
        self.0 += 1;
        let questions = Question::all();
        let swapped: Vec<Verdict>;
        let (sides, verdicts) = if turn % 4 < 2 {
            ((left, right), verdicts)
        } else {
            swapped = verdicts.iter().map(|verdict| verdict.swapped()).collect();
            ((right, left), &swapped[..])
        };
        // Eleven questions and four settings share no factor, so all 44 combinations come up.
        for question in [Question::Compare, questions[turn % questions.len()]] {
            check_question(question, NAN_RULES[turn % 2], sides, verdicts);
        }
    }

    #[track_caller]
    pub fn check(&mut self, left: &Column, right: &Column) {
        self.check_verdicts(left, right, &left.verdicts(right));
    }
}
