//! Selectors, which are the values of `--only`, `--exclude` and `--generic`. A selector is a union
//! of terms. Each term is a target or a group of targets.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::devices::Devices;
use super::id::{ParseError, Target, Vendor};
use super::list::is_separator;
use super::suggest;
use super::table::{PROCESSORS, Processor};
use super::version::Version;
use crate::diagnostic::{join, quote};

/// The terms of a selector, each with the text that the user wrote for it.
#[derive(Clone, Debug)]
pub struct Selector(Vec<(String, Term)>);

#[derive(Clone, Debug)]
enum Term {
    Target(Target),
    Vendor(Vendor),
    Family(String),
    Range(Vendor, RangeInclusive<Version>),
    /// `generic`, which picks the entries of a list that are generic targets.
    GenericEntries,
}

/// How much of a target a selector picks.
#[derive(Debug, PartialEq, Eq)]
pub enum Picked {
    All,
    Nothing,
    Part,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectorError {
    #[error("the selector is empty; write a target, a vendor, a family or a range")]
    Empty,
    #[error("{} is not a target, vendor, family or range; {remedy}", quote(.text))]
    Unknown { text: String, remedy: String },
    #[error("{} is not a range; write LOW..HIGH, as in gfx900..gfx90a or sm_70.., \
             where the ends are processors of one vendor and have no features", quote(.0))]
    Range(String),
    #[error(transparent)]
    Target(#[from] ParseError),
}

impl Selector {
    pub fn union(selectors: &[Self]) -> Self {
        Self(selectors.iter().flat_map(|s| s.0.clone()).collect())
    }

    /// Returns the targets that the selector names one by one.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.0.iter().filter_map(|(_, term)| match term {
            Term::Target(target) => Some(target),
            _ => None,
        })
    }

    /// Returns only the vendors, families and ranges, and the word `generic`.
    pub fn groups(&self) -> Self {
        self.keeping(|term| !matches!(term, Term::Target(_)))
    }

    pub fn has_group(&self) -> bool {
        !self.groups().0.is_empty()
    }

    /// Returns the terms with which `--exclude` removes all or part of `entry`. In `--exclude`, the
    /// name of a generic target means that entry of the list, and not the processors that are its
    /// members.
    pub fn excluding(&self, entry: &Target) -> Self {
        self.keeping(|term| match term {
            Term::Target(named) if named.is_generic() && !named.has_processor_of(entry) => false,
            _ => Self(vec![(String::new(), term.clone())]).choose(entry) != Picked::Nothing,
        })
    }

    fn keeping(&self, keep: impl Fn(&Term) -> bool) -> Self {
        let terms = self.0.iter().filter(|(_, term)| keep(term));
        Self(terms.cloned().collect())
    }

    /// True if the selector has a family of this vendor's GPUs.
    pub fn has_family_of(&self, vendor: Vendor) -> bool {
        let families = self.keeping(|term| matches!(term, Term::Family(_)));
        let mut known = PROCESSORS.iter().map(|row| Target::named(row.name));
        known.any(|gpu| gpu.vendor() == vendor && families.choose(&gpu) == Picked::All)
    }

    /// Returns the GPUs that the selector picks, as far as they matter to one entry of a list.
    pub fn devices_for(&self, entry: &Target) -> Devices {
        let mut members = entry.members();
        members.retain(|member| {
            self.0
                .iter()
                .any(|(_, term)| term.has_in_group(member, entry))
        });
        Devices::of(self.targets().chain(&members))
    }

    /// Returns how much of one entry of a list the selector picks.
    pub fn choose(&self, entry: &Target) -> Picked {
        let picked = self.devices_for(entry);
        if picked.covers(entry) {
            Picked::All
        } else if picked.meets(entry) {
            Picked::Part
        } else {
            Picked::Nothing
        }
    }
}

impl Term {
    /// True if this term is a group that includes `processor`, which is one of the GPUs of `entry`.
    fn has_in_group(&self, processor: &Target, entry: &Target) -> bool {
        match self {
            Self::Target(_) => false,
            Self::GenericEntries => entry.is_generic(),
            Self::Vendor(vendor) => processor.vendor() == *vendor,
            Self::Family(name) => processor
                .family_row()
                .is_some_and(|row| row.groups().any(|group| group == name)),
            Self::Range(vendor, range) => {
                processor.vendor() == *vendor
                    && processor.version().is_some_and(|v| range.contains(&v))
            }
        }
    }

    fn parse(text: &str) -> Result<Self, SelectorError> {
        if let Some((low, high)) = text.split_once("..") {
            return Self::range(low, high)?.ok_or_else(|| SelectorError::Range(text.to_owned()));
        }
        let name = text.to_ascii_lowercase();
        let families = || PROCESSORS.iter().flat_map(Processor::groups);
        match (name.as_str(), text.parse()) {
            ("amd", _) => Ok(Self::Vendor(Vendor::Amd)),
            ("nvidia", _) => Ok(Self::Vendor(Vendor::Nvidia)),
            ("generic", _) => Ok(Self::GenericEntries),
            (_, Ok(target)) => Ok(Self::Target(target)),
            _ if families().any(|family| family == name) => Ok(Self::Family(name)),
            (_, Err(ParseError::Unknown(text))) => {
                let groups = ["amd", "nvidia", "generic"].into_iter().chain(families());
                let remedy = suggest::remedy(&name)
                    .or_else(|| suggest::misspelt(&name, groups))
                    .unwrap_or_else(|| {
                        "write a selector such as gfx1030, amd, rdna3 or gfx1030..".into()
                    });
                Err(SelectorError::Unknown { text, remedy })
            }
            (_, Err(error)) => Err(error.into()),
        }
    }

    /// Parses the two ends of a range, one of which may be empty. Returns `None` if the ends do not
    /// make a range.
    fn range(low: &str, high: &str) -> Result<Option<Self>, ParseError> {
        let end = |text: &str| {
            (!text.is_empty())
                .then(|| text.parse::<Target>())
                .transpose()
        };
        let (low, high) = (end(low)?, end(high)?);
        let Some(vendor) = low.as_ref().or(high.as_ref()).map(Target::vendor) else {
            return Ok(None);
        };
        let bound = |end: Option<Target>, open| match end {
            Some(end) if end.has_features() || end.vendor() != vendor => None,
            Some(end) => end.version(),
            None => Some(open),
        };
        Ok(match (bound(low, [0; 3]), bound(high, [u8::MAX; 3])) {
            (Some(low), Some(high)) if low <= high => Some(Self::Range(vendor, low..=high)),
            _ => None,
        })
    }
}

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<Self, SelectorError> {
        let terms: Vec<_> = text
            .split(is_separator)
            .filter(|item| !item.is_empty())
            .map(|item| Ok((item.to_owned(), Term::parse(item)?)))
            .collect::<Result<_, SelectorError>>()?;
        if terms.is_empty() {
            return Err(SelectorError::Empty);
        }
        Ok(Self(terms))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&join(self.0.iter().map(|(text, _)| text), ","))
    }
}
