//! Findings and notes as text, in which one fault is one line.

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

    /// The first of the findings that differ only in the file or the member within one directory,
    /// with a message that stands for them all.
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
            let fixable = if finding.fixable {
                " (lint --fix mends this)"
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

/// What a run has looked at.
#[derive(Debug, Default)]
pub struct Tally {
    pub lists: usize,
    pub trees: usize,
    pub packages: usize,
    pub files: usize,
    pub unread: usize,
    /// What was read and could not be judged.
    pub unjudged: Vec<String>,
}

impl Tally {
    pub fn closing_line(&self, titles: &[&String]) -> String {
        let mut line = format!(
            "checked {}, {} and {} with device code",
            count(self.trees, "source tree"),
            count(self.packages, "package"),
            count(self.files, "file")
        );
        if !titles.is_empty() {
            line += &format!(" against {}", join(titles, " and "));
        }
        if self.lists > 0 {
            line += &format!("; checked {}", count(self.lists, "list file"));
        }
        if self.unread > 0 {
            line += &format!("; could not read {}", count(self.unread, "file"));
        }
        if !self.unjudged.is_empty() {
            line += &format!("; did not judge {}", some_of(&self.unjudged));
        }
        line
    }
}
