//! Standard output. Colour follows the usual conventions, and a closed pipe is quiet and keeps the exit status.

use std::io::{self, IsTerminal, Write};

use gcnsim_api::error::{Error, Result};
use gcnsim_api::report::Versioned;
pub(crate) use gcnsim_api::report::style::{BAD, BOLD, GOOD, paint};
use gcnsim_api::text::printable;
use serde::Serialize;

use super::errors;

fn send(mut stream: impl Write, bytes: &[u8]) -> Result<bool> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {error}")))
        }
        written => Ok(written.is_ok()),
    }
}

/// Text that may hold anything of the user's.
pub(crate) fn print(text: &str) -> Result<()> {
    print_bytes(printable(text).as_bytes())
}

/// Text with styles in it. Whatever of it is the user's has been through [`printable`] or [`paint`].
pub(crate) fn print_styled(text: &str) -> Result<()> {
    send(anstream::stdout().lock(), text.as_bytes()).map(drop)
}

pub(crate) fn print_bytes(bytes: &[u8]) -> Result<()> {
    offer(bytes).map(drop)
}

/// Tells whether anything is still reading.
pub(crate) fn offer(bytes: &[u8]) -> Result<bool> {
    send(io::stdout().lock(), bytes)
}

pub(crate) fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

pub(crate) fn print_json(report: &impl Serialize) -> Result<()> {
    print_bytes(json_line(report)?.as_bytes())
}

/// The keys of `report`, and `schema`.
pub(crate) fn json_line(report: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string(&Versioned::new(report));
    Ok(json.map_err(|error| Error::new(format!("cannot write JSON: {error}")))? + "\n")
}

/// News of a long run, on standard error.
pub(crate) fn print_note(text: &str) {
    let _ = send(io::stderr().lock(), printable(text).as_bytes());
}

/// The same, for text as [`print_styled`] takes it.
pub(crate) fn print_styled_note(text: &str) {
    let _ = send(anstream::stderr().lock(), text.as_bytes());
}

pub(crate) fn print_error(error: &Error) {
    // With standard error gone too, only the exit status is left to tell.
    let _ = send(anstream::stderr().lock(), (errors::render(error) + "\n").as_bytes());
}
