//! A number typed on the command line: its digits against an integer or a decimal, and the nearest
//! float against a float.

use anyhow::Result;
use arrow_array::{Array, ArrayRef, BooleanArray, Datum};
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp::internal::{Precision, plain_type};
use exactcmp_batch::layouts::leaves;
use exactcmp_batch::spelling::faithful_float;
use exactcmp_files::TextType;

/// When a number with a point or an exponent becomes the nearest float, against a float.
#[derive(Clone, Copy)]
pub enum Rounds {
    Always,
    /// For cells of text, which only their spelling makes floats. The cell `9007199254740992.00` is
    /// not what `9007199254740993.00` asks for.
    UnlessLost,
    Never,
}

pub struct Literal {
    text: String,
    written: Number,
    rounds: Rounds,
}

impl Literal {
    pub fn new(text: &str, rounds: Rounds) -> Result<Self> {
        // Digits alone are an integer, which is compared exactly with any type.
        let is_integer = TextType::read(Some(TextType::Integer), text).is_ok();
        TextType::read(None, text)?;
        Ok(Self {
            text: text.to_owned(),
            written: TextType::read(Some(TextType::Decimal), text)?,
            rounds: if is_integer { Rounds::Never } else { rounds },
        })
    }

    /// Its value against floats of this precision, or without one against integers and decimals.
    pub fn against(&self, precision: Option<Precision>) -> Number {
        let float = precision.and_then(|precision| match self.rounds {
            Rounds::Always => Some(precision.nearest(&self.written)),
            Rounds::UnlessLost => faithful_float(precision, self.text.as_bytes(), &self.written),
            Rounds::Never => None,
        });
        // A number beyond the type's range is not infinity.
        float.filter(|float| float.is_finite()).map_or_else(|| self.written.clone(), Number::from)
    }

    /// `apply`'s answer for each row, against the value that goes with that row's own type.
    pub fn answers(
        &self,
        column: &ArrayRef,
        apply: impl Fn(&ArrayRef, &dyn Datum) -> Result<BooleanArray>,
    ) -> Result<BooleanArray> {
        let of_one_type = |values: &ArrayRef| {
            let precision = Precision::of_type(plain_type(values.data_type()));
            apply(values, &self.against(precision).to_scalar())
        };
        if !matches!(plain_type(column.data_type()), DataType::Union(..)) {
            return of_one_type(column);
        }
        let mut answers = vec![None; column.len()];
        for leaf in leaves(column)? {
            for (index, answer) in of_one_type(&leaf.values)?.iter().enumerate() {
                answers[leaf.row(index)] = answer;
            }
        }
        Ok(answers.into())
    }
}
