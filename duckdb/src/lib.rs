//! A DuckDB extension on the stable C API. Its Rust items are not a public API.

use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use libduckdb_sys as ffi;

mod footer;
mod functions;
mod read;
mod types;
mod write;

pub use footer::footer;
pub use read::bignum;

/// The first in which a function can see its arguments' types while the query is bound.
const C_API: &str = "v1.5.6";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The message for DuckDB, if the work fails. A panic must not unwind into C++.
fn failure_of(work: impl FnOnce() -> Result<()>) -> Option<CString> {
    let message = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return None,
        Ok(Err(error)) => error.to_string(),
        Err(_) => "internal error: this is a bug in exactcmp; please report it".to_owned(),
    };
    Some(CString::new(message.replace('\0', " ")).unwrap_or_default())
}

/// What `LOAD` calls.
///
/// # Safety
/// The arguments must be DuckDB's own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exactcmp_init_c_api(
    info: ffi::duckdb_extension_info,
    access: *const ffi::duckdb_extension_access,
) -> bool {
    let mut is_loaded = false;
    // SAFETY: DuckDB keeps `access` and the database alive during the call.
    unsafe {
        let failure = failure_of(|| {
            // If it has no such version, DuckDB says so itself.
            if !ffi::duckdb_rs_extension_api_init(info, access, C_API)? {
                return Ok(());
            }
            exactcmp::Isa::current()?;
            let database = (*access).get_database.map_or(ptr::null_mut(), |get| get(info));
            let mut connection = ptr::null_mut();
            if database.is_null()
                || ffi::duckdb_connect(*database, &mut connection) != ffi::DuckDBSuccess
            {
                return Err("cannot connect to the database".into());
            }
            let outcome = functions::register(connection);
            ffi::duckdb_disconnect(&mut connection);
            is_loaded = outcome.is_ok();
            outcome
        });
        if let (Some(message), Some(set_error)) = (failure, (*access).set_error) {
            set_error(info, message.as_ptr());
        }
    }
    is_loaded
}
