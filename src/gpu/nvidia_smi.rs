//! NVIDIA GPUs, from nvidia-smi.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::Gpu;
use crate::diagnostic::{Notes, quote};
use crate::input::{MIB, text_within};

/// nvidia-smi hangs when the driver does.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn gpus(search_path: &[PathBuf], notes: &mut Notes) -> Vec<Gpu> {
    let mut programs = search_path.iter().map(|folder| folder.join("nvidia-smi"));
    let Some(program) = programs.find(|program| program.is_file()) else {
        return Vec::new();
    };
    let mut complain = |problem: String| {
        notes.warn(format!(
            "{}: {problem}; NVIDIA GPUs may be left out",
            program.display()
        ));
    };
    let (status, output) = match run(&program) {
        Ok(finished) => finished,
        Err(e) => {
            complain(e.to_string());
            return Vec::new();
        }
    };

    // One failed GPU does not stop it listing the others, and old drivers complain on
    // standard output, so each line is judged by itself.
    let lines = || output.lines().filter(|line| !line.trim().is_empty());
    match (status.success(), lines().find(|line| parse(line).is_none())) {
        (true, None) => {}
        (true, Some(line)) => complain(format!("unexpected output {}", quote(line))),
        (false, None) => complain(format!("failed ({status})")),
        (false, Some(line)) => complain(format!("failed ({status}): {}", quote(line))),
    }
    lines().filter_map(parse).collect()
}

/// `0, 9.0, NVIDIA H100 80GB HBM3`
fn parse(line: &str) -> Option<Gpu> {
    let mut cells = line.splitn(3, ',').map(str::trim);
    let _index: u32 = cells.next()?.parse().ok()?;
    let (major, minor) = cells.next()?.split_once('.')?;
    let (major, minor): (u8, u8) = (major.parse().ok()?, minor.parse().ok().filter(|m| *m < 10)?);
    Some(Gpu {
        device: format!("sm_{major}{minor}").parse().ok()?,
        name: cells.next()?.to_owned(),
    })
}

/// Its status, and its standard output and error together.
fn run(program: &Path) -> io::Result<(ExitStatus, String)> {
    let deadline = Instant::now() + PATIENCE;
    let (reader, writer) = io::pipe()?;
    let mut child = Command::new(program)
        .args([
            "--query-gpu=index,compute_cap,name",
            "--format=csv,noheader",
        ])
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(text_within(reader, MIB)));

    let output = receiver.recv_timeout(PATIENCE);
    if let Ok(output) = output {
        while Instant::now() < deadline {
            if let Some(status) = child.try_wait()? {
                return Ok((status, output?));
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
    // It is not waited for: a process that is stuck in the driver outlives even SIGKILL.
    child.kill()?;
    Err(io::Error::other(format!(
        "no answer in {} s",
        PATIENCE.as_secs()
    )))
}
