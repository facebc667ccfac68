//! NVIDIA GPUs, from nvidia-smi.

use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

use super::card::{Card, RuntimeSettings};
use crate::diagnostic::quote;
use crate::input::{MIB, text_within};
use crate::targets::Target;

/// Without persistence mode, nvidia-smi takes up to 3 s for each GPU. If the driver hangs,
/// nvidia-smi never returns.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Returns the GPUs that nvidia-smi lists. If the list may be incomplete, the reason is added to
/// `problems`.
pub fn cards(settings: &RuntimeSettings, problems: &mut Vec<String>) -> Vec<Card> {
    let mut complain = |problem: String| problems.push(format!("nvidia-smi: {problem}"));
    let (status, output) = match ask_nvidia_smi(&[
        "--query-gpu=index,compute_cap,name",
        "--format=csv,noheader",
    ]) {
        Ok(finished) => finished,
        Err(e) => {
            if e.kind() != io::ErrorKind::NotFound {
                complain(e.to_string());
            }
            return Vec::new();
        }
    };
    let parse = |line| parse(line, settings);

    // nvidia-smi still lists the other GPUs when one has failed, and old drivers print errors on
    // standard output. So each line is parsed separately.
    let lines = || output.lines().filter(|line| !line.trim().is_empty());
    match (status.success(), lines().find(|line| parse(line).is_none())) {
        (true, None) => {}
        (true, Some(line)) => complain(format!("unexpected output {}", quote(line))),
        (false, None) => complain(format!("failed ({status})")),
        (false, Some(line)) => complain(format!("failed ({status}): {}", quote(line))),
    }
    lines().filter_map(parse).collect()
}

/// Parses a line such as `0, 9.0, NVIDIA H100 80GB HBM3`.
fn parse(line: &str, settings: &RuntimeSettings) -> Option<Card> {
    let mut cells = line.splitn(3, ',').map(str::trim);
    let _index: u32 = cells.next()?.parse().ok()?;
    let (major, minor) = cells.next()?.split_once('.')?;
    let (major, minor): (u8, u8) = (major.parse().ok()?, minor.parse().ok().filter(|m| *m < 10)?);
    let device: Target = format!("sm_{major}{minor}").parse().ok()?;
    let card = Card::new(Some(device), None, settings).ok()??;
    Some(Card {
        product: Some(cells.next()?.to_owned()),
        ..card
    })
}

/// Runs nvidia-smi, and returns its exit status and its combined standard output and error.
pub fn ask_nvidia_smi(arguments: &[&str]) -> io::Result<(ExitStatus, String)> {
    let deadline = Instant::now() + TIMEOUT;
    let (reader, writer) = io::pipe()?;
    let mut child = Command::new("nvidia-smi")
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(text_within(reader, MIB)));

    let output = receiver.recv_timeout(TIMEOUT);
    if let Ok(output) = output {
        while Instant::now() < deadline {
            if let Some(status) = child.try_wait()? {
                return Ok((status, output?));
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
    // Waiting for the child could hang, because a process that is stuck in the driver survives even
    // SIGKILL.
    child.kill()?;
    Err(io::Error::other(format!(
        "no answer in {} s (turning on persistence mode with 'nvidia-smi -pm 1' may help)",
        TIMEOUT.as_secs()
    )))
}
