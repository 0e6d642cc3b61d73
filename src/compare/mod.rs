//! The fifth layer: the comparison of two plain columns, from the choice of a route to the kernels.

pub(crate) mod classify;
pub(crate) mod close;
pub(crate) mod kernel;
pub(crate) mod limit;
pub(crate) mod nearest;
pub(crate) mod routes;
