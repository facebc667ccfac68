//! The suite that a changelog is for (Policy 4.4).

use std::io::{BufRead, BufReader, Read};

use super::control::LONE_CR;
use crate::diagnostic::{Error, Place, Result, quote};
use crate::input::{MIB, without_bom};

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

/// A suite's name as someone wrote it, and the option or file in which they did.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suite {
    pub name: String,
    pub by: String,
    /// Whether the name is a guess at what an UNRELEASED entry is for.
    pub is_guess: bool,
}

impl Suite {
    pub fn new(name: &str, by: impl ToString) -> Self {
        Self {
            name: name.to_owned(),
            by: by.to_string(),
            is_guess: false,
        }
    }
}

/// UNRELEASED stands for the suite in its line "Upload to SUITE", else for the one in its version,
/// else for the entry below it, else for unstable. `is_suite` tells a suite from a word such as NEW.
pub fn suite_in(name: &str, changelog: impl Read, is_suite: fn(&str) -> bool) -> Result<Suite> {
    let remedy = "start it with 'package (version) distribution; urgency=medium', or pass --dist";
    let mut reader = BufReader::new(changelog.take(LIMIT));
    let (mut is_guess, mut guess) = (false, None);
    let found = |suite: &str, is_guess| Suite {
        is_guess,
        ..Suite::new(suite, name)
    };
    for (number, line) in (1..).zip(reader.by_ref().split(b'\n')) {
        let line = line.map_err(|e| Error::at(name, e))?;
        let line = String::from_utf8_lossy(&line);
        let line = without_bom(&line).trim_end();
        if !is_guess && line.contains('\r') {
            return Err(Error::at(Place::new(name, number), LONE_CR));
        }
        // dpkg passes over blank lines, comments and the keywords of RCS.
        if line.is_empty() || line.starts_with(['#', '$']) || line.starts_with("/*") {
            continue;
        }
        match heading(line) {
            Some(_) if guess.is_some() => break,
            Some((version, suite)) if is_unreleased(suite) => {
                (is_guess, guess) = (true, suite_of(version))
            }
            Some((_, suite)) => return Ok(found(suite, is_guess)),
            None if is_guess => guess = announced(line, is_suite).or(guess),
            None => {
                let problem = format!("{} is not a heading; {remedy}", quote(line));
                return Err(Error::at(Place::new(name, number), problem));
            }
        }
    }
    if guess.is_none() && reader.get_ref().limit() == 0 {
        let problem = "no suite is named within the limit of 1 MiB; name one in the top entry";
        return Err(Error::at(name, problem));
    }
    match is_guess {
        true => Ok(found(guess.as_deref().unwrap_or("unstable"), true)),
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

/// As in "* Upload to unstable." or "* Upload to Debian experimental, for the new soname."
fn announced(line: &str, is_suite: fn(&str) -> bool) -> Option<String> {
    let line = line.to_lowercase();
    let change = line.trim_start().strip_prefix(['*', '-', '+'])?;
    let rest = change.trim_start().strip_prefix("upload to ")?;
    let mut words = rest.split(|c: char| !c.is_alphanumeric() && c != '-');
    let word = words.find(|word| !["", "debian", "ubuntu"].contains(word))?;
    is_suite(word).then(|| word.to_owned())
}

/// The last mark in the Debian revision counts, as in 1-1+deb13u1~bpo12+1.
fn suite_of(version: &str) -> Option<String> {
    let revision = version.rsplit('-').next()?;
    let mut marks = vec![("~exp".to_owned(), "experimental".to_owned())];
    for (number, codename) in RELEASES {
        marks.push((format!("~bpo{number}+"), format!("{codename}-backports")));
        marks.extend(['+', '~'].map(|sign| (format!("{sign}deb{number}u"), codename.to_owned())));
    }
    marks.retain(|(mark, _)| revision.contains(mark));
    marks.sort_by_key(|(mark, _)| revision.rfind(mark));
    marks.pop().map(|(_, suite)| suite)
}
