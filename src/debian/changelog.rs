//! The distributions in a changelog's headings (Policy 4.4).

use std::io::Read;
use std::path::Path;

use crate::diagnostic::{Error, Place, Result, quote};
use crate::input::{open_regular, without_bom};

/// Old entries are often malformed and never matter, so only this much is read.
const HEAD: u64 = 64 << 10;

pub const UNRELEASED: &str = "UNRELEASED";

/// The distribution of the top entry. If that is UNRELEASED, also that of the newest upload below it.
pub fn distributions(path: &Path) -> Result<(String, Option<String>)> {
    let mut head = Vec::new();
    open_regular(path)
        .and_then(|file| file.take(HEAD).read_to_end(&mut head))
        .map_err(|e| Error::at(path.display(), e))?;
    let head = String::from_utf8_lossy(&head);

    let remedy = "start it with 'package (version) distribution; urgency=medium', or pass --dist";
    // dpkg passes over blank lines and comments before the heading.
    let mut lines = (1..).zip(without_bom(&head).lines());
    let (number, line) = lines
        .find(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'))
        .ok_or_else(|| Error::at(path.display(), format!("no heading; {remedy}")))?;
    let top = first_distribution(line).ok_or_else(|| {
        let place = Place::new(&path.display().to_string(), number);
        Error::at(place, format!("{} is not a heading; {remedy}", quote(line)))
    })?;
    if top != UNRELEASED {
        return Ok((top.to_owned(), None));
    }
    let headings = lines.filter(|(_, line)| line.starts_with(|c: char| c.is_ascii_alphanumeric()));
    let mut below = headings.filter_map(|(_, line)| first_distribution(line));
    Ok((
        top.to_owned(),
        below.find(|name| *name != UNRELEASED).map(String::from),
    ))
}

fn first_distribution(heading: &str) -> Option<&str> {
    let (package, rest) = heading.split_once('(')?;
    let (_version, rest) = rest.split_once(')')?;
    let (distributions, _options) = rest.split_once(';')?;
    let one_word = package.split_whitespace().count() == 1;
    distributions.split_whitespace().next().filter(|_| one_word)
}
