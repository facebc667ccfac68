//! Lists of targets. rocm-target-lst(5) describes the text that is accepted.

use std::collections::HashMap;
use std::fmt;

use indexmap::IndexSet;

use super::devices;
use super::id::{ParseError, Target, Vendor};
use crate::diagnostic::join;

/// Targets in the order in which they were written, without duplicates. Equality ignores the order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetList(IndexSet<Target>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ListError {
    #[error("{error}")]
    Item { line: usize, error: ParseError },
    #[error(
        "{first} and {second} cannot be built together; \
         all the targets for one processor must mention the same features"
    )]
    Conflict {
        line: usize,
        first: Target,
        second: Target,
    },
    #[error("the list has no GPU target; write at least one, such as gfx1030")]
    Empty,
}

impl ListError {
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Item { line, .. } | Self::Conflict { line, .. } => Some(*line),
            Self::Empty => None,
        }
    }
}

impl TargetList {
    /// Parses a list to build for. The list must have a target, and clang must accept its targets
    /// together.
    pub fn parse(text: &str) -> Result<Self, ListError> {
        let mut list = IndexSet::new();
        let mut first_of_processor = HashMap::new();
        for item in items(text) {
            let (line, target) = item?;
            let first = first_of_processor.entry(target.name.clone());
            let first = first.or_insert_with(|| target.clone());
            if clash(first, &target) {
                let (first, second) = (first.clone(), target);
                return Err(ListError::Conflict {
                    line,
                    first,
                    second,
                });
            }
            list.insert(target);
        }
        if list.is_empty() {
            return Err(ListError::Empty);
        }
        Ok(Self(list))
    }

    /// Parses the value of a targets field. A package may be the work of several compilations, so
    /// clang need not accept these targets together. The list may be empty.
    pub fn parse_field(text: &str) -> Result<Self, ListError> {
        items(text).map(|item| Ok(item?.1)).collect()
    }

    /// Returns a list for the same devices as `targets` that clang accepts. Narrowing a valid list,
    /// or reading built files, can give targets that clang refuses together, such as gfx90a and
    /// gfx90a:xnack+. Those are merged.
    pub fn buildable(targets: Vec<Target>) -> Self {
        let mut by_processor: HashMap<&str, Vec<&Target>> = HashMap::new();
        for target in &targets {
            by_processor
                .entry(target.processor())
                .or_default()
                .push(target);
        }
        let respell = |target: &Target| match &by_processor[target.processor()] {
            ids if ids.iter().any(|id| clash(id, target)) => devices::merge(ids),
            _ => vec![target.clone()],
        };
        targets.iter().flat_map(respell).collect()
    }

    pub fn iter(&self) -> indexmap::set::Iter<'_, Target> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, target: &Target) -> bool {
        self.0.contains(target)
    }

    pub fn of_vendor(&self, vendor: Vendor) -> Self {
        self.filtered(|target| target.vendor() == vendor)
    }

    pub fn filtered(&self, keep: impl Fn(&Target) -> bool) -> Self {
        self.iter().filter(|target| keep(target)).cloned().collect()
    }

    /// Returns a target such as sm_100f if the list also has sm_100. nvcc refuses such a pair.
    pub fn family_twin(&self) -> Option<&Target> {
        self.iter().find(|target| {
            let plain = target.processor().strip_suffix('f');
            let plain = plain.and_then(|name| name.parse().ok());
            target.vendor() == Vendor::Nvidia && plain.is_some_and(|plain| self.contains(&plain))
        })
    }
}

impl FromIterator<Target> for TargetList {
    fn from_iter<I: IntoIterator<Item = Target>>(targets: I) -> Self {
        Self(targets.into_iter().collect())
    }
}

impl<'a> IntoIterator for &'a TargetList {
    type Item = &'a Target;
    type IntoIter = indexmap::set::Iter<'a, Target>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for TargetList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&join(self, " "))
    }
}

impl serde::Serialize for TargetList {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

/// True if `c` separates the items of a list. A byte order mark is a separator, so that files which
/// were joined with cat(1) can still be read.
pub fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ';' | ',' | '\u{feff}')
}

/// Returns the lines of a list, with their numbers. A byte order mark is kept, so that lint can
/// report it. A lone CR ends a line too, because otherwise a comment at the top would hide the
/// whole list.
pub fn list_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

fn items(text: &str) -> impl Iterator<Item = Result<(usize, Target), ListError>> {
    list_lines(text).flat_map(|(line, text)| {
        let (text, _comment) = text.split_once('#').unwrap_or((text, ""));
        text.split(is_separator)
            // gfx000 is rocm_agent_enumerator's name for the CPU.
            .filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("gfx000"))
            .map(move |item| match item.parse() {
                Ok(target) => Ok((line, target)),
                Err(error) => Err(ListError::Item { line, error }),
            })
    })
}

/// True if clang refuses the two targets together. That is so if they have the same processor, and
/// one mentions a feature that the other does not.
pub fn clash(a: &Target, b: &Target) -> bool {
    let named = |id: &Target| (id.sramecc.is_some(), id.xnack.is_some());
    a.name == b.name && named(a) != named(b)
}
