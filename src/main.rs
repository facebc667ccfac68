//! Dispatch, print, exit status. No other module prints or exits.

mod cli;
mod debian;
mod device_code;
mod diagnostic;
mod format;
mod gpu;
mod input;
mod inspect;
mod lint;
mod query;
mod targets;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

use cli::{InspectFormat, ReportFormat, Request};
use diagnostic::{Error, Note, Notes, Result, printable};
use gpu::Coverage;
use lint::Severity;

use crate::diagnostic::join;

const NEGATIVE: u8 = 1;
const TROUBLE: u8 = 2;

struct Output {
    /// Without its final newline. Empty text prints nothing at all.
    text: String,
    is_negative: bool,
}

fn main() -> ExitCode {
    let mut notes = Notes::default();
    let outcome = match cli::request() {
        Ok(request) => run(request, &mut notes).and_then(|output| {
            written(print(output.text))?;
            Ok(if output.is_negative { NEGATIVE } else { 0 })
        }),
        // --help and --version arrive here too.
        Err(usage) => written(usage.print()).map(|()| if usage.use_stderr() { TROUBLE } else { 0 }),
    };

    let mut status = if (notes.failures() > 0) { TROUBLE } else { 0 };
    for note in notes.0 {
        match note {
            Note::Remark(message) => say("", &message),
            Note::Warning(message) => say("warning: ", &message),
            Note::Failure(error) => say("error: ", &error.to_string()),
        }
    }
    status = status.max(outcome.unwrap_or_else(|error| {
        say("error: ", &error.to_string());
        match error {
            Error::Negative(_) => NEGATIVE,
            Error::Invalid(_) => TROUBLE,
        }
    }));
    ExitCode::from(status)
}

fn run(request: Request, notes: &mut Notes) -> Result<Output> {
    let mut is_negative = false;
    let text = match request {
        Request::List { query, style } => {
            let toolchains = query.filters.toolchains.clone();
            style.render(&query.answer(notes)?, &toolchains, notes)?
        }
        Request::Lint {
            query,
            lint,
            format,
            colour,
        } => {
            let findings = lint.findings(query, &progress(), notes)?;
            is_negative = findings
                .iter()
                .any(|finding| finding.severity != Severity::Info);
            match format {
                ReportFormat::Text => join(findings.iter().map(|f| f.to_line(colour)), "\n"),
                ReportFormat::Json => json_object("findings", &findings)?,
            }
        }
        Request::Inspect { paths, format } => {
            let rows = inspect::rows(&paths, &progress(), notes);
            match format {
                InspectFormat::Text => join(&rows, "\n"),
                InspectFormat::Json => json_object("files", &rows)?,
                InspectFormat::Plain => {
                    // With a file missing, the union would pass for a complete list.
                    let union = inspect::union(&rows, notes);
                    if (notes.failures() > 0) {
                        String::new()
                    } else {
                        union.to_string()
                    }
                }
            }
        }
        Request::Gpus {
            query,
            machine,
            format,
        } => {
            let gpus = machine.gpus(notes)?;
            let list = query.answer(notes)?.targets;
            let rows: Vec<_> = (0..)
                .zip(gpus)
                .map(|(index, gpu)| Coverage::new(index, gpu, &list))
                .collect();
            is_negative = rows.iter().any(Coverage::is_gap);
            match format {
                ReportFormat::Text => join(&rows, "\n"),
                ReportFormat::Json => json_object("gpus", &rows)?,
            }
        }
        Request::Completions(script) => script,
    };
    Ok(Output { text, is_negative })
}

fn json_object(key: &str, rows: &impl serde::Serialize) -> Result<String> {
    format::json(&BTreeMap::from([(key, rows)]))
}

fn print(text: String) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    // Through a File, because Stdout reports a descriptor that is not writable as success.
    File::from(io::stdout().as_fd().try_clone_to_owned()?).write_all((text + "\n").as_bytes())
}

/// A reader that has closed the pipe has heard enough. Any other failure loses the answer.
fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(e) if e.kind() != io::ErrorKind::BrokenPipe => Err(Error::at("standard output", e)),
        _ => Ok(()),
    }
}

fn say(label: &str, message: &str) {
    tell(&format!(
        "rocm-target-archs: {label}{}\n",
        printable(message)
    ));
}

fn tell(text: &str) {
    // If standard error fails there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Keeps one line of a terminal up to date, and wipes it at 100%.
fn progress() -> impl Fn(&str, u64) {
    let (is_wanted, shown) = (cli::shows_progress(), Cell::new(None));
    move |package, percent| {
        if is_wanted && shown.replace(Some(percent)) != Some(percent) {
            let name = printable(package.rsplit('/').next().unwrap_or(package));
            let line = if percent < 100 {
                format!("{percent:3}% {name:.70}")
            } else {
                String::new()
            };
            tell(&format!("\r\x1b[K{line}"));
        }
    }
}
