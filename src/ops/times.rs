//! Lets every operation take times, by giving it their counts.

use arrow_array::{Array, ArrayRef};
use arrow_schema::{ArrowError, DataType, TimeUnit};

use crate::Result;
use crate::column::time::{common_unit, time_as_number};
use crate::options::Options;

impl Options {
    /// The unit in which these types are compared, if any of them is a time.
    pub(super) fn unit_for(&self, types: &[&DataType]) -> Result<Option<TimeUnit>> {
        common_unit(types, self.unit, "Options::with_unit").map_err(|cause| {
            let names: Vec<_> = types.iter().map(ToString::to_string).collect();
            let names = names.join(" with ");
            ArrowError::InvalidArgumentError(format!("cannot compare {names}: {cause}"))
        })
    }

    /// Both columns as numbers in one unit, if either holds times.
    pub(super) fn counts(&self, pair: [&dyn Array; 2]) -> Result<Option<[ArrayRef; 2]>> {
        let Some(unit) = self.unit_for(&pair.map(Array::data_type))? else { return Ok(None) };
        Ok(Some([time_as_number(pair[0], unit)?, time_as_number(pair[1], unit)?]))
    }
}
