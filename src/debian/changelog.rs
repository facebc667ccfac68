//! Reads the suite from the top heading of a changelog (Policy 4.4).

use std::io::{BufRead, BufReader, Read};

use super::control::LONE_CR;
use crate::diagnostic::{Error, Place, Result, quote};
use crate::input::{MIB, without_bom};

pub const PATH: &str = "debian/changelog";
pub const UNRELEASED: &str = "UNRELEASED";

/// The top heading must lie within this many bytes.
const LIMIT: u64 = MIB;

/// True if `name` starts with UNRELEASED. Some teams add a suffix, as in UNRELEASED-wait-for-llvm.
pub fn is_unreleased(name: &str) -> bool {
    name.to_ascii_uppercase().starts_with(UNRELEASED)
}

/// The name of a suite, as someone wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suite {
    pub name: String,
    /// The option or file that gave the name.
    pub origin: String,
    /// True if the changelog says UNRELEASED, so that the name comes from the version.
    pub is_unreleased: bool,
}

impl Suite {
    pub fn new(name: &str, origin: impl ToString) -> Self {
        Self {
            name: name.to_owned(),
            origin: origin.to_string(),
            is_unreleased: false,
        }
    }
}

/// The first line of a changelog entry.
pub struct Heading {
    version: String,
    /// The suites as they are written, which is what `dpkg-parsechangelog -S Distribution` prints.
    pub suites: String,
}

/// Returns the suite of the top heading. `file` is what messages call the changelog.
pub fn suite_in(file: &str, changelog: impl Read) -> Result<Suite> {
    let Heading { version, suites } = top_heading(file, changelog)?;
    let first = suites.split_whitespace().next().unwrap_or_default();
    Ok(if is_unreleased(first) {
        Suite {
            is_unreleased: true,
            ..Suite::new(&suite_of_version(&version), file)
        }
    } else {
        Suite::new(first, file)
    })
}

pub fn top_heading(file: &str, changelog: impl Read) -> Result<Heading> {
    let remedy =
        "start the file with 'package (version) distribution; urgency=medium', or pass --dist";
    for (number, line) in (1..).zip(BufReader::new(changelog.take(LIMIT)).split(b'\n')) {
        let line = line.map_err(|e| Error::at(file, e))?;
        let line = String::from_utf8_lossy(&line);
        let line = without_bom(&line).trim_end();
        if line.contains('\r') {
            return Err(Error::at(Place::new(file, number), LONE_CR));
        }
        // dpkg skips blank lines, comments and the keywords of RCS.
        if line.is_empty() || line.starts_with(['#', '$']) || line.starts_with("/*") {
            continue;
        }
        return parse_heading(line).ok_or_else(|| {
            let problem = format!(
                "{} is not the heading of a changelog entry; {remedy}",
                quote(line)
            );
            Error::at(Place::new(file, number), problem)
        });
    }
    let problem = format!("there is no heading within the first 1 MiB; {remedy}");
    Err(Error::at(file, problem))
}

fn parse_heading(line: &str) -> Option<Heading> {
    let (package, rest) = line.split_once('(')?;
    let (version, rest) = rest.split_once(')')?;
    let (suites, _options) = rest.split_once(';')?;
    if package.is_empty() || package.trim_end().contains(char::is_whitespace) {
        return None;
    }
    let suites = suites.trim();
    (!suites.is_empty()).then(|| Heading {
        version: version.to_owned(),
        suites: suites.to_owned(),
    })
}

/// Returns the suite that an UNRELEASED entry with this version is for. If the Debian revision has
/// several suffixes, as 1-1+deb13u1~bpo12+1 has, the last one counts.
fn suite_of_version(version: &str) -> String {
    let revision = version.rsplit('-').next().unwrap_or(version);
    let mut suffixes = vec![("~exp".to_owned(), "experimental".to_owned())];
    for (number, suite) in debian_releases() {
        suffixes.push((format!("~bpo{number}+"), format!("{suite}-backports")));
        suffixes.push((format!("+deb{number}u"), suite.to_owned()));
        suffixes.push((format!("~deb{number}u"), suite.to_owned()));
    }
    let found = suffixes
        .into_iter()
        .filter_map(|(suffix, suite)| Some((revision.rfind(&suffix)?, suite)));
    found
        .max()
        .map_or("unstable".to_owned(), |(_, suite)| suite)
}

/// Returns the number and the suite of each release.
fn debian_releases() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = include_str!("../../data/debian-releases.tsv").lines();
    rows.filter(|row| !row.starts_with('#'))
        .filter_map(|row| row.split_once('\t'))
}
