//! DuckDB's logical types.

use libduckdb_sys as ffi;

/// By `duckdb_type`, whose numbers never change.
const NAMES: [&str; 43] = [
    "an unknown type",
    "BOOLEAN",
    "TINYINT",
    "SMALLINT",
    "INTEGER",
    "BIGINT",
    "UTINYINT",
    "USMALLINT",
    "UINTEGER",
    "UBIGINT",
    "FLOAT",
    "DOUBLE",
    "TIMESTAMP",
    "DATE",
    "TIME",
    "INTERVAL",
    "HUGEINT",
    "VARCHAR",
    "BLOB",
    "DECIMAL",
    "TIMESTAMP_S",
    "TIMESTAMP_MS",
    "TIMESTAMP_NS",
    "ENUM",
    "LIST",
    "STRUCT",
    "MAP",
    "UUID",
    "UNION",
    "BIT",
    "TIMETZ",
    "TIMESTAMPTZ",
    "UHUGEINT",
    "ARRAY",
    "ANY",
    "BIGNUM",
    "NULL",
    "VARCHAR",
    "INTEGER",
    "TIME_NS",
    "GEOMETRY",
    "VARIANT",
    "TIMESTAMPTZ_NS",
];

pub struct LogicalType(ffi::duckdb_logical_type);

// SAFETY, throughout: the handle is valid until `drop`, as `owning` requires.
impl LogicalType {
    /// # Safety
    /// The handle must be a new one from DuckDB.
    pub unsafe fn owning(handle: ffi::duckdb_logical_type) -> Self {
        Self(handle)
    }

    pub fn new(id: ffi::DUCKDB_TYPE) -> Self {
        Self(unsafe { ffi::duckdb_create_logical_type(id) })
    }

    pub fn handle(&self) -> ffi::duckdb_logical_type {
        self.0
    }

    pub fn id(&self) -> ffi::DUCKDB_TYPE {
        unsafe { ffi::duckdb_get_type_id(self.0) }
    }

    pub fn name(&self) -> &'static str {
        NAMES.get(self.id() as usize).unwrap_or(&NAMES[0])
    }

    /// A decimal's digits and scale, and the integer type that stores it.
    pub fn decimal(&self) -> (u8, i8, ffi::DUCKDB_TYPE) {
        unsafe {
            let scale = ffi::duckdb_decimal_scale(self.0).cast_signed();
            (ffi::duckdb_decimal_width(self.0), scale, ffi::duckdb_decimal_internal_type(self.0))
        }
    }

    /// A parameter has no type until the query is bound again with its value.
    pub fn may_be_number(&self) -> bool {
        matches!(
            self.id(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_TINYINT
                ..=ffi::DUCKDB_TYPE_DUCKDB_TYPE_DOUBLE
                    | ffi::DUCKDB_TYPE_DUCKDB_TYPE_HUGEINT
                    | ffi::DUCKDB_TYPE_DUCKDB_TYPE_UHUGEINT
                    | ffi::DUCKDB_TYPE_DUCKDB_TYPE_BIGNUM
                    | ffi::DUCKDB_TYPE_DUCKDB_TYPE_DECIMAL
                    | ffi::DUCKDB_TYPE_DUCKDB_TYPE_SQLNULL
                    | ffi::DUCKDB_TYPE_DUCKDB_TYPE_INVALID
        )
    }
}

impl Drop for LogicalType {
    fn drop(&mut self) {
        unsafe { ffi::duckdb_destroy_logical_type(&mut self.0) }
    }
}
