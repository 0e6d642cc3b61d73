//! A number typed on the command line as `filter`'s right side. Against an integer or a decimal it
//! is the exact number written. Against a float it is usually the nearest float.

use anyhow::Result;
use arrow_array::{Array, ArrayRef, BooleanArray, Datum};
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp::internal::{Precision, plain_type};
use exactcmp_batch::layouts::leaves;
use exactcmp_batch::spelling::faithful_float;
use exactcmp_files::TextType;

/// Whether a literal with a point or an exponent is rounded to the nearest float when it is
/// compared with a float.
#[derive(Clone, Copy)]
pub enum Rounding {
    Always,
    /// Round only if no digit of the literal is lost. This is for text columns, whose cells are
    /// floats only because of how they are written: a search for `9007199254740993.00` must not
    /// find the cell `9007199254740992.00`.
    UnlessLost,
    Never,
}

pub struct Literal {
    text: String,
    written: Number,
    rounding: Rounding,
}

impl Literal {
    pub fn new(text: &str, rounding: Rounding) -> Result<Self> {
        // Digits alone are an integer, which is compared exactly with any type.
        let is_integer = TextType::read(Some(TextType::Integer), text).is_ok();
        TextType::read(None, text)?;
        Ok(Self {
            text: text.to_owned(),
            written: TextType::read(Some(TextType::Decimal), text)?,
            rounding: if is_integer { Rounding::Never } else { rounding },
        })
    }

    /// The value to compare with floats of this precision. With `None`, the value to compare with
    /// integers and decimals.
    pub fn against(&self, precision: Option<Precision>) -> Number {
        let float = precision.and_then(|precision| match self.rounding {
            Rounding::Always => Some(precision.nearest(&self.written)),
            Rounding::UnlessLost => faithful_float(precision, self.text.as_bytes(), &self.written),
            Rounding::Never => None,
        });
        // A literal too large for the float type stays exact, so that it does not equal infinity.
        float.filter(|float| float.is_finite()).map_or_else(|| self.written.clone(), Number::from)
    }

    /// Compares each row of `column` with the literal by calling `apply`. In a column of mixed
    /// types, each row is compared with the literal's value for that row's type.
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
