//! Reads and applies overrides. Each line of debian/rocm-overrides has the form `CODE [PATH-GLOB]`,
//! and excuses the findings that it matches.
//!
//! dh_rocm copies the lines that apply to a binary package into that package, which then *carries*
//! them. So lint gives the same result on the .deb without the source tree.

use std::cell::Cell;
use std::path::Path;

use clap::ValueEnum;
use wildmatch::WildMatch;

use super::finding::{Code, Finding};
use crate::checks::container::{Container, Member};
use crate::checks::paths::without_member;
use crate::checks::verify::BuiltFiles;
use crate::diagnostic::{Error, Place, Result, quote};
use crate::input::{MIB, is_absent, read_text};
use crate::targets::list::list_lines;

const FILE: &str = "debian/rocm-overrides";

/// The directory in which a binary package carries its overrides.
const PACKAGE_DIRECTORY: &str = "usr/share/rocm-target-archs/overrides/";

/// Each line is tried on each finding, so the number of lines is limited.
const LINE_LIMIT: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Overrides(Vec<Override>);

#[derive(Clone, Debug)]
struct Override {
    code: Code,
    glob: Option<WildMatch>,
    place: Place,
    is_used: Cell<bool>,
}

impl Overrides {
    pub fn of_tree(tree: &Path) -> Result<Self> {
        let path = tree.join(FILE);
        if is_absent(&path) {
            return Ok(Self::default());
        }
        Self::parse([(path.display().to_string(), read_text(&path, MIB)?)])
    }

    /// Reads the overrides that dh_rocm has put in a binary package.
    pub fn carried_by(container: &Container) -> Result<Self> {
        let files = container
            .parsed_files()
            .filter(|file| Self::is_carried(&file.inner_path));
        let with_text = |file: &Member| match file.parsed.clone().unwrap_or(Ok(Vec::new())) {
            Ok(lines) => Ok((file.path.clone(), lines.concat())),
            Err(reason) => Err(Error::at(&file.path, reason)),
        };
        Self::parse(files.map(with_text).collect::<Result<Vec<_>>>()?)
    }

    pub fn is_carried(inner_path: &str) -> bool {
        inner_path.starts_with(PACKAGE_DIRECTORY)
    }

    /// Parses files of overrides. Each item has the name and the text of one file.
    fn parse(files: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut overrides = Vec::new();
        for (name, text) in files {
            for (number, line) in list_lines(&text) {
                overrides.extend(Override::parse(line, Place::new(&name, number))?);
                if overrides.len() > LINE_LIMIT {
                    return Err(Error::at(
                        name,
                        format!(
                            "exceeds the limit of {LINE_LIMIT} overrides; use globs to combine lines"
                        ),
                    ));
                }
            }
        }
        Ok(Self(overrides))
    }

    /// True if any override matches a finding on `package`. Every override that matches is marked
    /// as used.
    pub fn excuse(&self, finding: &Finding, package: &str) -> bool {
        let matches = |line: &&Override| {
            let mut paths = finding.subjects.iter().map(String::as_str);
            line.code == finding.code
                && (finding.subjects.is_empty() && line.covers("", package)
                    || paths.any(|path| line.covers(path, package)))
        };
        let lines: Vec<&Override> = self.0.iter().filter(matches).collect();
        lines.iter().for_each(|line| line.is_used.set(true));
        !lines.is_empty()
    }

    /// Removes the findings that these overrides or those of the source tree excuse. The tree's
    /// overrides are tried first, so that they count as used even if the package carries a copy.
    pub fn drop_excused(&self, findings: &mut Vec<Finding>, of_tree: Option<&Self>, package: &str) {
        findings.retain(|finding| {
            let by_tree = of_tree.is_some_and(|lines| lines.excuse(finding, package));
            !(by_tree || self.excuse(finding, package))
        });
    }

    pub fn has(&self, code: Code) -> bool {
        self.0.iter().any(|line| line.code == code)
    }

    /// Returns the lines that a binary package should carry: the overrides about built code that
    /// match the package or one of its files.
    pub fn text_for(&self, package: &str, container: &BuiltFiles) -> String {
        let applies = |line: &&Override| {
            let built = container
                .files()
                .chain(container.added_files())
                .map(|file| file.inner_path.as_str());
            let mut paths = built.chain(container.other_files.iter().map(String::as_str));
            line.code.is_about_built_code() && paths.any(|path| line.covers(path, package))
        };
        self.0
            .iter()
            .filter(applies)
            .map(|line| line.text() + "\n")
            .collect()
    }

    /// Gives `unused-override` for each override that excused nothing. `was_checked` says whether
    /// all the checks for a lint code have run.
    pub fn unused(&self, was_checked: impl Fn(Code) -> bool) -> Vec<Finding> {
        let unused = self
            .0
            .iter()
            .filter(|line| !line.is_used.get() && was_checked(line.code));
        let findings = unused.map(|line| {
            let message = format!(
                "the override {} excuses no finding; remove the line",
                quote(&line.text())
            );
            Code::UnusedOverride.at(line.place.clone(), message)
        });
        findings.collect()
    }
}

impl Override {
    fn parse(line: &str, place: Place) -> Result<Option<Self>> {
        let words: Vec<&str> = line
            .split_whitespace()
            .take_while(|word| !word.starts_with('#'))
            .collect();
        let (name, glob) = match words[..] {
            [] => return Ok(None),
            [name] => (name, None),
            [name, glob] => (
                name,
                Some(WildMatch::new(
                    glob.trim_start_matches("./").trim_matches('/'),
                )),
            ),
            _ => {
                let problem = format!(
                    "{} does not have the form 'CODE [PATH-GLOB]'; \
                     start a comment with #, and write ? for a space in a path",
                    quote(line.trim())
                );
                return Err(Error::at(place, problem));
            }
        };
        let Ok(code) = Code::from_str(name, false) else {
            let problem = format!(
                "{} is not a lint code; rocm-target-archs-lint(1) lists the codes",
                quote(name)
            );
            return Err(Error::at(place, problem));
        };
        Ok(Some(Self {
            code,
            glob,
            place,
            is_used: Cell::new(false),
        }))
    }

    /// True if the glob matches the package's name, the whole path, a directory or an archive that
    /// contains the file, or one component of the path. An override without a glob matches
    /// everything.
    fn covers(&self, path: &str, package: &str) -> bool {
        let Some(glob) = &self.glob else {
            return true;
        };
        let file = without_member(path);
        let directories = file.match_indices(['/', ':']).map(|(end, _)| &file[..end]);
        let as_directory = format!("{path}/");
        let whole = [package, path, file, &as_directory].into_iter();
        whole
            .chain(directories)
            .chain(file.split(['/', ':']))
            .any(|name| glob.matches(name))
    }

    fn text(&self) -> String {
        match &self.glob {
            Some(glob) => format!("{} {glob}", self.code),
            None => self.code.to_string(),
        }
    }
}
