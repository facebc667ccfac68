//! The processor table, from data/amdgpu.tsv and data/nvidia.tsv, which explain their columns.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

/// A release of LLVM (`21`) or of CUDA (`12.9`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub major: u16,
    pub minor: Option<u16>,
}

impl FromStr for Release {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (major, minor) = match text.split_once('.') {
            Some((major, minor)) => (major.parse()?, Some(minor.parse()?)),
            None => (text.parse()?, None),
        };
        Ok(Self { major, minor })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.minor {
            Some(minor) => write!(f, "{}.{minor}", self.major),
            None => write!(f, "{}", self.major),
        }
    }
}

/// The first and the last release that support a processor or a feature. The default is all
/// releases.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub first: Release,
    pub last: Option<Release>,
}

/// One row of a table. Every run of the program reads all the rows, so a cell is parsed only when
/// it is needed.
#[derive(Debug)]
pub struct Processor {
    pub name: &'static str,
    /// The generic target of which the processor is a member. This is empty if there is none.
    pub generic: &'static str,
    /// The other names of the processor, with commas between them.
    pub aliases: &'static str,
    columns: &'static [&'static str],
    cells: Vec<&'static str>,
}

const AMD_COLUMNS: [&str; 12] = [
    "name", "mach", "sramecc", "xnack", "releases", "family", "groups", "generic", "aliases",
    "override", "fallback", "products",
];
const NVIDIA_COLUMNS: [&str; 8] = [
    "name",
    "releases",
    "family",
    "groups",
    "runs_on",
    "aliases",
    "buck_cuda",
    "products",
];

pub static PROCESSORS: LazyLock<Vec<Processor>> = LazyLock::new(|| {
    let amd = rows(include_str!("../../data/amdgpu.tsv"), &AMD_COLUMNS);
    let nvidia = rows(include_str!("../../data/nvidia.tsv"), &NVIDIA_COLUMNS);
    amd.chain(nvidia).collect()
});

pub fn find(name: &str) -> Option<&'static Processor> {
    PROCESSORS.iter().find(|row| row.name == name)
}

fn rows(table: &'static str, columns: &'static [&'static str]) -> impl Iterator<Item = Processor> {
    let lines = table.lines().filter(|line| !line.starts_with('#'));
    lines.map(move |line| {
        let mut cells = Vec::with_capacity(columns.len());
        // A set of characters is quicker than memchr over such short cells.
        cells.extend(line.split(['\t']));
        Processor {
            name: cells[0],
            generic: cell_in(columns, &cells, "generic"),
            aliases: cell_in(columns, &cells, "aliases"),
            columns,
            cells,
        }
    })
}

fn cell_in(columns: &[&str], cells: &[&'static str], column: &str) -> &'static str {
    match columns.iter().zip(cells).find(|(name, _)| **name == column) {
        None | Some((_, &"-")) => "",
        Some((_, cell)) => cell,
    }
}

impl Processor {
    /// Returns the text of a cell. The text is empty if the cell is `-`, or if the table has no
    /// such column.
    pub fn cell(&self, column: &str) -> &'static str {
        cell_in(self.columns, &self.cells, column)
    }

    /// Returns the releases of LLVM or CUDA that accept the processor (column "releases") or one of
    /// its features (column "sramecc" or "xnack"). Returns `None` if no release does.
    pub fn span(&self, column: &str) -> Option<Span> {
        let cell = self.cell(column);
        if cell == "yes" {
            return Some(Span::default());
        }
        let (first, last) = cell.split_once("..")?;
        Some(Span {
            first: first.parse().ok()?,
            last: last.parse().ok(),
        })
    }

    pub fn has(&self, feature: &str) -> bool {
        !matches!(self.cell(feature), "" | "no")
    }

    /// Returns the names of the families that select the processor in a filter.
    pub fn groups(&self) -> impl Iterator<Item = &'static str> {
        self.cell("groups").split_terminator(',')
    }

    /// Returns the name of the processor, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.split_terminator(','))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn every_row_has_all_its_cells_and_well_formed_releases() {
        for row in PROCESSORS.iter() {
            assert_eq!(row.cells.len(), row.columns.len(), "{row:?}");
            for column in ["releases", "sramecc", "xnack"] {
                let has_last = row.cell(column).ends_with(|c: char| c.is_ascii_digit());
                let expected = row.has(column).then_some(has_last);
                assert_eq!(row.span(column).map(|span| span.last.is_some()), expected);
            }
        }
    }

    #[test]
    fn names_and_machine_numbers_are_unique() {
        let (mut names, mut machs) = (HashSet::new(), HashSet::new());
        for row in PROCESSORS.iter() {
            assert!(row.names().all(|name| names.insert(name)), "{row:?}");
            let mach = row.cell("mach");
            assert!(
                mach.is_empty() || mach.len() == 4 && machs.insert(mach),
                "{row:?}"
            );
        }
    }

    #[test]
    fn cells_that_name_processors_name_rows() {
        for row in PROCESSORS.iter() {
            for cell in
                ["generic", "override", "fallback", "runs_on"].map(|column| row.cell(column))
            {
                let known = cell.split_terminator(',').all(|name| find(name).is_some());
                assert!(known, "{row:?}");
            }
        }
    }

    /// When members replace a generic target, they take over its features.
    #[test]
    fn members_have_every_feature_of_their_generic() {
        for member in PROCESSORS.iter() {
            if let Some(generic) = find(member.generic) {
                assert!(!generic.has("xnack") || member.has("xnack"));
                assert!(!generic.has("sramecc") || member.has("sramecc"));
            }
        }
    }
}
