//! The result of comparing two columns, row by row.

use arrow_buffer::BooleanBuffer;

use super::report::Finding;

/// What became of each pair of cells. The masks do not overlap.
pub struct Outcome {
    pub equal: BooleanBuffer,
    pub rounded: BooleanBuffer,
    pub null_against_value: BooleanBuffer,
}

impl Outcome {
    pub fn findings(&self) -> [(Finding, BooleanBuffer); 3] {
        let different = !&(&(&self.equal | &self.rounded) | &self.null_against_value);
        [
            (Finding::Rounded, self.rounded.clone()),
            (Finding::Different, different),
            (Finding::NullAgainstValue, self.null_against_value.clone()),
        ]
    }
}
