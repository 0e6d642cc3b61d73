//! What the tests share: the oracle, the column types, input generators and the checker.

pub mod check;
pub mod column;
pub mod encode;
pub mod generate;
pub mod kind;
pub mod machine;
pub mod oracle;
pub mod samples;
