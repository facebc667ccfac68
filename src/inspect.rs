//! `inspect`: the targets of each built file, as rows to print.

use std::fmt;
use std::path::PathBuf;

use crate::device_code::{Progress, scan};
use crate::diagnostic::{Notes, printable};
use crate::targets::TargetList;

#[derive(Debug, serde::Serialize)]
pub struct Row {
    path: String,
    targets: TargetList,
    unread: Option<String>,
}

/// A row for each file that holds device code or may, and one for a path that has no such file.
pub fn rows(paths: &[PathBuf], progress: Progress, notes: &mut Notes) -> Vec<Row> {
    let mut rows = Vec::new();
    for path in paths {
        let containers = scan(path, progress, notes);
        if containers
            .iter()
            .all(|c| c.files.is_empty() && !c.has_damage)
        {
            let (path, targets) = (path.display().to_string(), TargetList::default());
            rows.push(Row {
                path,
                targets,
                unread: None,
            });
        }
        let files = containers.into_iter().flat_map(|container| container.files);
        rows.extend(files.map(|file| Row {
            path: file.path,
            targets: file.code.targets(),
            unread: file.code.unread,
        }));
    }
    rows
}

/// The targets of all the rows together. That has no place for unread files, so they are noted.
pub fn union(rows: &[Row], notes: &mut Notes) -> TargetList {
    for row in rows.iter().filter(|row| row.unread.is_some()) {
        notes.warn(row.to_string());
    }
    rows.iter()
        .flat_map(|row| &row.targets)
        .cloned()
        .collect::<TargetList>()
        .sorted()
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: ", printable(&self.path))?;
        match (self.targets.is_empty(), &self.unread) {
            (true, None) => f.write_str("no device code"),
            (true, Some(reason)) => write!(f, "unread: {reason}"),
            (false, None) => write!(f, "{}", self.targets),
            (false, Some(reason)) => write!(f, "{}; partly unread: {reason}", self.targets),
        }
    }
}
