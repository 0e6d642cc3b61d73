mod against_sqlite;
mod every_type;
mod forms;
mod literals;
mod nan_in_parquet;
mod plans;
mod release;
mod support;
