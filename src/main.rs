//! Prints the result and sets the exit status. No other module prints or exits.

// Some functions of the utility's types are used only by the checks.
#![cfg_attr(not(feature = "checks"), allow(dead_code))]

#[cfg(feature = "checks")]
mod checks;
mod cli;
mod debian;
mod diagnostic;
mod environment;
mod format;
mod input;
mod machine;
mod query;
mod targets;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

use diagnostic::{Error, Note, Notes, Result, printable};

const STATUS_NEGATIVE: u8 = 1;
const STATUS_INVALID: u8 = 2;

fn main() -> ExitCode {
    let mut notes = Notes::default();
    let outcome = match cli::arguments() {
        Ok(arguments) => cli::run(arguments, tell, &mut notes).and_then(|output| {
            check_write(print(&output.bytes))?;
            Ok(if output.is_negative {
                STATUS_NEGATIVE
            } else {
                0
            })
        }),
        // --help and --version arrive here too.
        Err(usage) => check_write(usage.print()).map(|()| {
            if usage.use_stderr() {
                STATUS_INVALID
            } else {
                0
            }
        }),
    };
    let mut status = notes.recover(outcome).unwrap_or_default();

    // Many packages may cause the same note, which is printed only once.
    let mut printed = HashSet::new();
    for note in notes.0 {
        let (line, least_status) = match note {
            Note::Remark(message) => (message, 0),
            Note::Warning(message) => (format!("warning: {message}"), 0),
            Note::Failure(Error::Negative(message)) => {
                (format!("error: {message}"), STATUS_NEGATIVE)
            }
            Note::Failure(Error::Invalid(message)) => (format!("error: {message}"), STATUS_INVALID),
        };
        status = status.max(least_status);
        if printed.insert(line.clone()) {
            tell(&format!("rocm-target-archs: {}\n", printable(&line)));
        }
    }
    ExitCode::from(status)
}

fn print(bytes: &[u8]) -> io::Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    // This writes through a `File`, because `Stdout` reports success if the descriptor is not
    // writable.
    File::from(io::stdout().as_fd().try_clone_to_owned()?).write_all(bytes)
}

/// Turns a failure to write into an error. A closed pipe, as with `| head`, is not an error.
fn check_write(result: io::Result<()>) -> Result<()> {
    match result {
        Err(e) if e.kind() != io::ErrorKind::BrokenPipe => Err(Error::at("standard output", e)),
        _ => Ok(()),
    }
}

fn tell(text: &str) {
    // If standard error fails there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}
