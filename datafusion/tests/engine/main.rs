mod against_sqlite;
mod every_type;
mod forms;
mod plans;
mod support;
