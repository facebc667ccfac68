//! Prints the findings as text, one line for each fault, and words the closing line.

use anstyle::{AnsiColor, Style};

use super::finding::{Finding, Severity};
use super::source::Tree;
use crate::checks::messages::{count, first_of_each, likewise};
use crate::checks::paths::directory_of;
use crate::diagnostic::{join, printable, some_of};

/// Serialised, this is `lint --format json`.
#[derive(Debug, Default, serde::Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// The source trees that were checked.
    #[serde(skip)]
    pub trees: Vec<Tree>,
}

impl Report {
    pub fn is_negative(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.severity != Severity::Info)
    }

    pub fn text(&self, colour: bool) -> String {
        let lines = self.grouped().map(|(finding, message)| {
            let (name, hue) = match finding.severity {
                Severity::Error => ("error", AnsiColor::Red),
                Severity::Warning => ("warning", AnsiColor::Yellow),
                Severity::Info => ("info", AnsiColor::Cyan),
            };
            let style = if colour {
                hue.on_default().bold()
            } else {
                Style::new()
            };
            let place = printable(&finding.place.to_string());
            format!(
                "{place}: {style}{name}{style:#}: {}: {message}",
                finding.code
            )
        });
        join(lines, "\n")
    }

    /// Groups the findings that have the same message and are on files of one directory or archive.
    /// Returns the first finding of each group, with a message that stands for the whole group.
    pub fn grouped(&self) -> impl Iterator<Item = (&Finding, String)> {
        let groups = first_of_each(&self.findings, |finding| {
            let place = &finding.place;
            let is_built_file = place.line.is_none()
                && finding
                    .subjects
                    .first()
                    .is_some_and(|path| !path.is_empty());
            let path = if is_built_file {
                directory_of(&place.path)
            } else {
                &place.path
            };
            (path, place.line, finding.code, &finding.message)
        });
        groups.map(|(finding, number)| {
            // The message for a hardcoded list already ends with the command.
            let fixable = if finding.fixable && finding.fault_of_list.is_none() {
                " ('lint --fix' can fix this)"
            } else {
                ""
            };
            (
                finding,
                format!(
                    "{}{}{fixable}",
                    printable(&finding.message),
                    likewise(number)
                ),
            )
        })
    }
}

/// What one run of lint has looked at, for the last line on standard error.
#[derive(Debug, Default)]
pub struct Tally {
    pub findings: usize,
    pub lists: usize,
    pub trees: usize,
    pub packages: usize,
    /// The built files that have GPU code.
    pub files: usize,
    /// The built files that were not examined, because their format is not supported.
    pub unread: usize,
    /// The inputs that could not be opened or parsed.
    pub failures: usize,
    /// True if a built file, a directory of built files or a .deb was read.
    pub has_built_files: bool,
    /// True if the command line gave nothing but source trees.
    pub has_only_trees: bool,
    /// A phrase for each part of the inputs that lint could not check.
    pub unchecked: Vec<String>,
}

impl Tally {
    /// Returns a line such as "no findings in 1 source tree, checked against sid's list". `titles`
    /// are the names of the lists that were used.
    pub fn closing_line(&self, titles: &[&String]) -> String {
        let mut inputs = Vec::new();
        for (number, noun) in [
            (self.trees, "source tree"),
            (self.lists, "list file"),
            (self.packages, "package"),
        ] {
            if number > 0 {
                inputs.push(count(number, noun));
            }
        }
        if self.files > 0 || self.has_built_files && self.failures == 0 {
            inputs.push(format!("{} with GPU code", count(self.files, "file")));
        }
        let findings = match self.findings {
            0 => "no findings".to_owned(),
            number => count(number, "finding"),
        };
        let mut line = match &inputs[..] {
            [] if self.failures > 0 => "nothing was checked".to_owned(),
            [] => format!("{findings}, because there was nothing to check"),
            [only] => format!("{findings} in {only}"),
            [others @ .., last] => format!("{findings} in {} and {last}", join(others, ", ")),
        };
        if !titles.is_empty() && !inputs.is_empty() {
            line += &format!(", checked against {}", join(titles, " and "));
        }
        if self.has_only_trees && self.trees > 0 {
            line += "; no built files were given";
        }
        if self.failures > 0 {
            line += &format!("; could not read {}", count(self.failures, "file"));
        }
        if self.unread > 0 {
            line += &format!("; {} not examined", count(self.unread, "file"));
        }
        if !self.unchecked.is_empty() {
            line += &format!("; did not check {}", some_of(&self.unchecked));
        }
        line
    }
}
