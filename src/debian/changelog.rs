//! The suite that a changelog is for (Policy 4.4).

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::diagnostic::{Error, Place, Result, quote};
use crate::input::{MIB, open_regular, without_bom};

pub const PATH: &str = "debian/changelog";
pub const UNRELEASED: &str = "UNRELEASED";

/// How far the heading that names a suite may lie from the top.
const LIMIT: u64 = MIB;

/// The numbers by which the version of a backport or of a stable update names its release.
const RELEASES: [(u8, &str); 3] = [(12, "bookworm"), (13, "trixie"), (14, "forky")];

/// Some teams add a suffix, as in UNRELEASED-wait-for-llvm.
pub fn is_unreleased(name: &str) -> bool {
    name.to_ascii_uppercase().starts_with(UNRELEASED)
}

pub fn suite(path: &Path) -> Result<String> {
    let file = open_regular(path).map_err(|e| Error::at(path.display(), e))?;
    suite_in(&path.display().to_string(), file)
}

/// The suite of the top entry. If that is UNRELEASED, it is the one that `dch -r` would write: the
/// release in its version, else the newest suite below it, else unstable.
pub fn suite_in(name: &str, changelog: impl Read) -> Result<String> {
    let remedy = "start it with 'package (version) distribution; urgency=medium', or pass --dist";
    let mut reader = BufReader::new(changelog.take(LIMIT));
    let mut has_heading = false;
    for (number, line) in (1..).zip(reader.by_ref().split(b'\n')) {
        let line = line.map_err(|e| Error::at(name, e))?;
        let line = String::from_utf8_lossy(&line);
        let line = without_bom(&line).trim_end();
        // dpkg passes over blank lines, comments and the keywords of RCS.
        if line.is_empty() || line.starts_with(['#', '$']) || line.starts_with("/*") {
            continue;
        }
        match heading(line) {
            Some((_, suite)) if !is_unreleased(suite) => return Ok(suite.to_owned()),
            Some((version, _)) if !has_heading => match release_in(version) {
                Some(suite) => return Ok(suite),
                None => has_heading = true,
            },
            None if !has_heading => {
                let problem = format!("{} is not a heading; {remedy}", quote(line));
                return Err(Error::at(Place::new(name, number), problem));
            }
            _ => {}
        }
    }
    if reader.get_ref().limit() == 0 {
        let problem = "no suite is named within the limit of 1 MiB; name one in the top entry";
        return Err(Error::at(name, problem));
    }
    match has_heading {
        true => Ok("unstable".to_owned()),
        false => Err(Error::at(name, format!("no heading; {remedy}"))),
    }
}

/// The version, and the first suite.
fn heading(line: &str) -> Option<(&str, &str)> {
    let (package, rest) = line.split_once('(')?;
    let (version, rest) = rest.split_once(')')?;
    let (suites, _options) = rest.split_once(';')?;
    let is_name = !package.is_empty() && !package.trim_end().contains(char::is_whitespace);
    Some((version, suites.split_whitespace().next()?)).filter(|_| is_name)
}

fn release_in(version: &str) -> Option<String> {
    RELEASES.iter().find_map(|(number, codename)| {
        if version.contains(&format!("+deb{number}u")) {
            return Some(codename.to_string());
        }
        let is_backport = version.contains(&format!("~bpo{number}+"));
        is_backport.then(|| format!("{codename}-backports"))
    })
}
