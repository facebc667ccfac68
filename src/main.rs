//! Printing and the exit status. No other module prints or exits.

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

const NEGATIVE: u8 = 1;
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let mut notes = Notes::default();
    let outcome = match cli::arguments() {
        Ok(arguments) => cli::run(arguments, tell, &mut notes).and_then(|output| {
            written(print(&output.bytes))?;
            Ok(if output.is_negative { NEGATIVE } else { 0 })
        }),
        // --help and --version arrive here too.
        Err(usage) => written(usage.print()).map(|()| if usage.use_stderr() { TROUBLE } else { 0 }),
    };
    let mut status = notes.recover(outcome).unwrap_or_default();

    // Each of many packages may draw the same note.
    let mut said = HashSet::new();
    for note in notes.0 {
        let (line, least_status) = match note {
            Note::Remark(message) => (message, 0),
            Note::Warning(message) => (format!("warning: {message}"), 0),
            Note::Failure(Error::Negative(message)) => (format!("error: {message}"), NEGATIVE),
            Note::Failure(Error::Invalid(message)) => (format!("error: {message}"), TROUBLE),
        };
        status = status.max(least_status);
        if said.insert(line.clone()) {
            tell(&format!("rocm-target-archs: {}\n", printable(&line)));
        }
    }
    ExitCode::from(status)
}

fn print(bytes: &[u8]) -> io::Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    // Through a File, because Stdout reports a descriptor that is not writable as success.
    File::from(io::stdout().as_fd().try_clone_to_owned()?).write_all(bytes)
}

/// A closed pipe, as under `| head`, is no error. Any other failure to write is one.
fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(e) if e.kind() != io::ErrorKind::BrokenPipe => Err(Error::at("standard output", e)),
        _ => Ok(()),
    }
}

fn tell(text: &str) {
    // If standard error fails there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}
