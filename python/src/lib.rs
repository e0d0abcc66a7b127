//! `gcnsim._native`: loads programs and launches them. The package beside it knows arrays, and types the reports.

mod arguments;
mod interrupt;
mod launch;
mod program;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::create_exception!(
    gcnsim,
    Error,
    PyException,
    "The input or the call is unusable, or needs what is not implemented."
);

fn raise(error: gcnsim_api::Error) -> PyErr {
    Error::new_err(gcnsim_api::text::printable(&error.to_string()).into_owned())
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<program::Program>()?;
    module.add_function(wrap_pyfunction!(program::chip, module)?)
}
