mod against_sqlite;
mod every_type;
mod forms;
mod plans;
mod release;
mod support;
