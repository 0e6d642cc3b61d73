//! Which rows to keep, and which row groups cannot hold any.

use std::cmp::Ordering;

use anyhow::{Context, Result, anyhow, bail};
use arrow_array::{Array, ArrayRef, BooleanArray, Scalar};
use arrow_schema::DataType;
use arrow_select::filter::prep_null_mask_filter;
use exactcmp::internal::{operator_word, plain_type};
use exactcmp::{NanRule, Number, Operator, Options, Threading, pair};
use exactcmp_files::{Extent, Selection, Source, TextType, simplified};
use exactcmp_tables::spelling::has_surplus_digits;
use exactcmp_tables::terminal::{quoted, reason};
use half::f16;

use super::Filter;
use crate::output;

/// From its word, its symbol, or SQL's other symbol.
pub fn parse_operator(text: &str) -> Result<Operator, String> {
    let text = match text {
        "=" => "==",
        "<>" => "!=",
        other => other,
    };
    let is_named = |&operator: &Operator| {
        operator_word(operator).eq_ignore_ascii_case(text) || operator.name() == text
    };
    Operator::ALL.into_iter().find(is_named).ok_or_else(|| {
        let [others @ .., last] = Operator::ALL.map(operator_word);
        format!("the operators are {} and {last}", others.join(", "))
    })
}

/// For a literal that is not the value which the column prints the same way.
fn literal_note(text: &str, literal: &Number, source: &Source, column: usize) -> Option<String> {
    let (field, text_type) = (&source.fields[column], source.text_types[column]);
    let stored = field.data_type.as_ref().map(plain_type);
    let float = match (stored, text_type) {
        (Some(DataType::Float32), _) | (_, Some(TextType::Float32)) => {
            Some(("float32", f64::from(text.parse::<f32>().ok()?)))
        }
        (Some(DataType::Float16), _) => {
            Some(("float16", f16::from_f64(text.parse().ok()?).to_f64()))
        }
        _ => None,
    };
    let is_not_literal = |number: &Number| number.partial_cmp(literal).is_some_and(Ordering::is_ne);
    if let Some((type_name, float)) = float {
        let (name, nearest) = (quoted(&field.name), Number::from(float));
        let advice =
            format!("for the value that prints as {text}, write {nearest}, without --decimal");
        return is_not_literal(&nearest)
            .then(|| format!("no {type_name} in {name} is {text}; {advice}"));
    }
    let is_decimal = field.is_decimal() || text_type == Some(TextType::Decimal);
    match literal.as_float() {
        Some(float) => {
            let matters = is_decimal || has_surplus_digits(text.as_bytes(), float);
            (matters && is_not_literal(&Number::parse_decimal(text).ok()?)).then(|| {
                format!(
                    "{text} is read as the nearest float64; for the exact number, pass --decimal"
                )
            })
        }
        None => {
            // A text file may have a whole number as digits alone, and so exactly.
            let is_whole = text.parse().is_ok_and(|float: f64| float.fract() == 0.0);
            let holds_floats = stored.map_or(!is_decimal && !is_whole, DataType::is_floating);
            (holds_floats && is_not_literal(&text.parse().ok()?)).then(|| {
                let name = quoted(&field.name);
                format!(
                    "no float64 in {name} is exactly {text}; for the nearest one, drop --decimal"
                )
            })
        }
    }
}

pub struct Condition {
    left: usize,
    operator: Operator,
    right: Right,
    nan: NanRule,
}

enum Right {
    Column(usize),
    Literal(Number, Scalar<ArrayRef>),
}

impl Condition {
    pub fn new(filter: &Filter, source: &Source) -> Result<Self> {
        let (left, text) = (source.find(&filter.left)?, &filter.right);
        let literal = TextType::read(filter.decimal.then_some(TextType::Decimal), text);
        let is_a_name =
            source.fields.iter().any(|field| simplified(&field.name) == simplified(text));
        let right = match literal {
            Ok(_) if is_a_name && !filter.decimal => bail!(
                "{} is both a number and a column's name; write +{text} for the number, or '#{text}' for the column",
                quoted(text)
            ),
            Ok(number) => Right::Literal(number.clone(), number.to_scalar()),
            Err(refusal)
                if filter.decimal
                    || (!is_a_name && text.starts_with(|c: char| c.is_ascii_digit())) =>
            {
                return Err(refusal).context("RIGHT is neither a column nor a number");
            }
            Err(_) => Right::Column(source.find(text)?),
        };
        let condition = Self { left, operator: filter.operator, right, nan: filter.nan };
        source.require_numbers([Some(left), condition.right_column()])?;

        if let Right::Literal(number, _) = &condition.right {
            output::notes(literal_note(text, number, source, left).as_slice());
        }
        Ok(condition)
    }

    fn right_column(&self) -> Option<usize> {
        match self.right {
            Right::Column(index) => Some(index),
            Right::Literal(..) => None,
        }
    }
}

impl Selection for Condition {
    fn operands(&self) -> Vec<usize> {
        [self.left].into_iter().chain(self.right_column()).collect()
    }

    fn keeps(&self, operands: &[ArrayRef], _: usize) -> Result<BooleanArray> {
        let options = Options::new().with_nan(self.nan).with_threading(Threading::Single);
        let answers = match &self.right {
            Right::Column(_) => options.apply(self.operator, &operands[0], &operands[1]),
            Right::Literal(_, scalar) => options.apply(self.operator, &operands[0], scalar),
        };
        let answers = answers.map_err(|error| anyhow!(reason(error)))?;
        Ok(if answers.null_count() > 0 { prep_null_mask_filter(&answers) } else { answers })
    }

    fn may_match(&self, extent: &dyn Fn(usize) -> Extent) -> bool {
        let left = extent(self.left);
        let right = match &self.right {
            Right::Column(index) => extent(*index),
            Right::Literal(number, _) => Extent::of_value(Some(number.clone())),
        };
        let nulls_match = match self.operator {
            Operator::Distinct => left.may_be_null || right.may_be_null,
            Operator::NotDistinct => left.may_be_null && right.may_be_null,
            _ => false,
        };
        if nulls_match || left.is_all_null || right.is_all_null {
            return nulls_match;
        }
        let (Some(left_bounds), Some(right_bounds)) = (&left.bounds, &right.bounds) else {
            return true;
        };
        // Only equality can hold between the bounds and at none of them.
        let overlap = left_bounds[0] <= right_bounds[1] && right_bounds[0] <= left_bounds[1];
        let extremes = |bounds: &[Number; 2], extent: &Extent| -> Vec<Number> {
            bounds.iter().cloned().chain(extent.may_be_nan.then(|| f64::NAN.into())).collect()
        };
        let (lefts, rights) = (extremes(left_bounds, &left), extremes(right_bounds, &right));
        (overlap && matches!(self.operator, Operator::Eq | Operator::NotDistinct))
            || lefts
                .iter()
                .any(|a| rights.iter().any(|b| pair::apply(self.operator, a, b, self.nan)))
    }
}
