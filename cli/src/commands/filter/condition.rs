//! The condition of `filter`. It decides which rows to keep, and which Parquet row groups can be
//! skipped because their statistics rule out a match.

use anyhow::{Context, Result, anyhow, bail};
use arrow_array::{Array, ArrayRef, BooleanArray, Datum};
use arrow_schema::{DataType, TimeUnit};
use arrow_select::filter::prep_null_mask_filter;
use exactcmp::internal::{Precision, operator_word};
use exactcmp::{NanRule, Number, Operator, Options, Threading, pair};
use exactcmp_batch::moments::{count_moment, has_zone, read_moment};
use exactcmp_batch::terminal::{quoted, reason};
use exactcmp_files::{ColumnStats, Selection, Side, Source, simplified};

use super::Filter;
use super::literal::{Literal, Rounding};
use crate::commands::times::as_numbers;

/// Parses an operator from its name (`ne`), its symbol (`!=`), or SQL's `=` and `<>`.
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

pub struct Condition {
    left: usize,
    operator: Operator,
    right: Right,
    nan: NanRule,
    /// What times are counted in.
    unit: Option<TimeUnit>,
}

enum Right {
    Column(usize),
    Literal(Literal),
}

impl Condition {
    pub fn new(filter: &Filter, source: &mut Source) -> Result<Self> {
        let (left, text) = (source.find(&filter.left)?, &filter.right);
        let is_text = source.fields[left].data_type.is_none() && source.text_types[left].is_none();
        let rounding = match (is_text, filter.decimal) {
            (true, _) => Rounding::UnlessLost,
            (false, true) => Rounding::Never,
            (false, false) => Rounding::Always,
        };
        let literal = Literal::new(text, rounding);
        let is_a_name =
            source.fields.iter().any(|field| simplified(&field.name) == simplified(text));
        if !is_a_name && read_moment(text).is_some() {
            let time =
                DataType::Timestamp(TimeUnit::Nanosecond, has_zone(text).then(|| "UTC".into()));
            let unit = source
                .prepare_comparison([Side::Column(left), Side::Literal(time)], filter.unit)?;
            let count =
                unit.and_then(|unit| count_moment(text, unit)).context("RIGHT is no time")?;
            let right = Right::Literal(Literal::new(&count.to_string(), Rounding::Never)?);
            return Ok(Self { left, operator: filter.operator, right, nan: filter.nan, unit });
        }
        let right = match literal {
            Ok(_) if is_a_name && !filter.decimal => bail!(
                "{} is both a number and a column's name; write +{text} for the number, or '#{text}' for the column",
                quoted(text)
            ),
            Ok(literal) => Right::Literal(literal),
            Err(refusal)
                if filter.decimal
                    || (!is_a_name && text.starts_with(|c: char| c.is_ascii_digit())) =>
            {
                return Err(refusal).context("RIGHT is neither a column nor a number");
            }
            Err(_) => Right::Column(source.find(text)?),
        };
        let other = match right {
            Right::Column(index) => Side::Column(index),
            Right::Literal(_) => Side::Literal(DataType::Float64),
        };
        let unit = source.prepare_comparison([Side::Column(left), other], filter.unit)?;
        Ok(Self { left, operator: filter.operator, right, nan: filter.nan, unit })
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
        let apply = |left: &ArrayRef, right: &dyn Datum| {
            options.apply(self.operator, left, right).map_err(|error| anyhow!(reason(error)))
        };
        let left = as_numbers(&operands[0], self.unit)?;
        let answers = match &self.right {
            Right::Column(_) => apply(&left, &as_numbers(&operands[1], self.unit)?)?,
            Right::Literal(literal) => literal.answers(&left, apply)?,
        };
        Ok(if answers.null_count() > 0 { prep_null_mask_filter(&answers) } else { answers })
    }

    fn may_match(&self, stats: &dyn Fn(usize) -> ColumnStats) -> bool {
        let left = stats(self.left);
        let right = match &self.right {
            Right::Column(index) => stats(*index),
            Right::Literal(literal) => {
                let precision =
                    left.bounds.as_ref().and_then(|[least, _]| Precision::of_number(least));
                ColumnStats::of_value(Some(literal.against(precision)))
            }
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
        // If any pair of values satisfies an operator, then some pair of bounds does too. The
        // exception is equality, for which it is enough that the two ranges overlap.
        let overlap = left_bounds[0] <= right_bounds[1] && right_bounds[0] <= left_bounds[1];
        let extremes = |bounds: &[Number; 2], stats: &ColumnStats| -> Vec<Number> {
            bounds.iter().cloned().chain(stats.may_be_nan.then(|| f64::NAN.into())).collect()
        };
        let (lefts, rights) = (extremes(left_bounds, &left), extremes(right_bounds, &right));
        (overlap && matches!(self.operator, Operator::Eq | Operator::NotDistinct))
            || lefts
                .iter()
                .any(|a| rights.iter().any(|b| pair::apply(self.operator, a, b, self.nan)))
    }
}
