//! debian/rocm-overrides: lasting exceptions, as `CODE [PATH-GLOB]` a line.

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

/// The directory in which a package carries its lines of `FILE`.
const CARRIED: &str = "usr/share/rocm-target-archs/overrides/";

/// Each line is tried on each finding.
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

    /// Those that dh_rocm has put in a package.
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
        inner_path.starts_with(CARRIED)
    }

    /// Takes the name and the text of each file.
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

    /// Whether any line covers a finding on `package`. Each that does counts as used.
    pub fn excuse(&self, finding: &Finding, package: &str) -> bool {
        let is_for_it = |line: &&Override| {
            let mut paths = finding.subjects.iter().map(String::as_str);
            line.code == finding.code
                && (finding.subjects.is_empty() && line.covers("", package)
                    || paths.any(|path| line.covers(path, package)))
        };
        let lines: Vec<&Override> = self.0.iter().filter(is_for_it).collect();
        lines.iter().for_each(|line| line.is_used.set(true));
        !lines.is_empty()
    }

    /// Drops the findings that these lines or the source tree's excuse. The tree's are tried even
    /// where one of these applies, so that they count as used.
    pub fn drop_excused(&self, findings: &mut Vec<Finding>, of_tree: Option<&Self>, package: &str) {
        findings.retain(|finding| {
            let by_tree = of_tree.is_some_and(|lines| lines.excuse(finding, package));
            !(by_tree || self.excuse(finding, package))
        });
    }

    pub fn has(&self, code: Code) -> bool {
        self.0.iter().any(|line| line.code == code)
    }

    /// The lines that are to travel inside a package.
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

    /// `unused-override`, for the codes whose checks have all been run.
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

    /// A glob may name the package, the path, a directory or an archive above it, or one name in it.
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
