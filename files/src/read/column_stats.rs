//! Statistics that describe a column's values before they are read, used to skip row groups.

use exactcmp::Number;

/// The range of a column's values in one row group, and whether they may include NaN or null.
#[derive(Clone)]
pub struct ColumnStats {
    /// The least and the greatest value, leaving out NaN. `None` if they are not known.
    pub bounds: Option<[Number; 2]>,
    pub may_be_nan: bool,
    pub may_be_null: bool,
    pub is_all_null: bool,
}

impl ColumnStats {
    pub const UNKNOWN: Self =
        Self { bounds: None, may_be_nan: true, may_be_null: true, is_all_null: false };

    pub fn of_value(value: Option<Number>) -> Self {
        let is_null = value.is_none();
        let bounds = value.filter(|value| !is_nan(value)).map(|value| [value.clone(), value]);
        Self { may_be_nan: bounds.is_none(), bounds, may_be_null: is_null, is_all_null: is_null }
    }
}

pub(super) fn is_nan(number: &Number) -> bool {
    number.as_float().is_some_and(f64::is_nan)
}
