//! Selectors, the arguments of `--only` and `--exclude`: unions of targets and of groups.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::devices::Devices;
use super::id::{ParseError, Target, Vendor};
use super::list::{TargetList, is_separator};
use super::suggest;
use super::table::{PROCESSORS, Processor};
use super::version::Version;
use crate::diagnostic::{join, quote};

#[derive(Clone, Debug)]
pub struct Selector(Vec<(String, Term)>);

#[derive(Clone, Debug)]
enum Term {
    Target(Target),
    Vendor(Vendor),
    Family(String),
    Range(Vendor, RangeInclusive<Version>),
}

/// How much of a target a selector picks.
#[derive(Debug, PartialEq, Eq)]
pub enum Picked {
    All,
    Nothing,
    /// The part that the selector names target by target.
    Named(Vec<Target>),
    /// A part that only a family or a range picks.
    Cut,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectorError {
    #[error("the selector is empty; name a target, a vendor, a family or a range")]
    Empty,
    #[error("{} is not a target, vendor, family or range; {remedy}", quote(.text))]
    Unknown { text: String, remedy: String },
    #[error("{} is not a range; write one vendor's processors, \
             without features and the lower first, as in gfx900..gfx90a or sm_70..", quote(.0))]
    Range(String),
    #[error(transparent)]
    Target(#[from] ParseError),
}

impl Selector {
    pub fn union(selectors: &[Self]) -> Self {
        Self(selectors.iter().flat_map(|s| s.0.clone()).collect())
    }

    /// The targets that it names one by one.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.0.iter().filter_map(|(_, term)| match term {
            Term::Target(target) => Some(target),
            _ => None,
        })
    }

    /// Only the terms that name the processor of `target`.
    pub fn naming(&self, target: &Target) -> Self {
        self.keeping(|term| matches!(term, Term::Target(named) if named.has_processor_of(target)))
    }

    /// Without the terms that name a generic target which is in `list`.
    pub fn without_generics_in(&self, list: &TargetList) -> Self {
        let is_listed = |named: &Target| list.iter().any(|entry| entry.has_processor_of(named));
        self.keeping(
            |term| !matches!(term, Term::Target(named) if named.is_generic() && is_listed(named)),
        )
    }

    fn keeping(&self, keep: impl Fn(&Term) -> bool) -> Self {
        let terms = self.0.iter().filter(|(_, term)| keep(term));
        Self(terms.cloned().collect())
    }

    pub fn has_family_of(&self, vendor: Vendor) -> bool {
        let families = self.keeping(|term| matches!(term, Term::Family(_)));
        let mut known = PROCESSORS.iter().map(|row| Target::named(row.name));
        known.any(|gpu| gpu.vendor() == vendor && families.choose(&gpu) == Picked::All)
    }

    /// Only the terms that pick some of `target`.
    pub fn touching(&self, target: &Target) -> Self {
        let terms = self.0.iter().map(|term| Self(vec![term.clone()]));
        let touching: Vec<_> = terms
            .filter(|s| s.choose(target) != Picked::Nothing)
            .collect();
        Self::union(&touching)
    }

    pub fn choose(&self, target: &Target) -> Picked {
        let mut grouped = target.members();
        grouped.retain(|member| self.0.iter().any(|(_, term)| term.groups(member)));
        let named = Devices::of(self.targets());
        let picked = Devices::of(self.targets().chain(&grouped));
        if picked.covers(target) {
            Picked::All
        } else if !picked.meets(target) {
            Picked::Nothing
        } else if grouped.iter().all(|member| named.covers(member)) {
            Picked::Named(named.part_of(target))
        } else {
            Picked::Cut
        }
    }
}

impl Term {
    /// Whether this is a vendor, family or range that holds `processor`.
    fn groups(&self, processor: &Target) -> bool {
        match self {
            Self::Target(_) => false,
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
            (_, Ok(target)) => Ok(Self::Target(target)),
            _ if families().any(|family| family == name) => Ok(Self::Family(name)),
            (_, Err(ParseError::Unknown(text))) => {
                let groups = ["amd", "nvidia"].into_iter().chain(families());
                let remedy = suggest::remedy(&name)
                    .or_else(|| suggest::misspelt(&name, groups))
                    .unwrap_or_else(|| "write one such as gfx1030, amd, rdna3 or gfx1030..".into());
                Err(SelectorError::Unknown { text, remedy })
            }
            (_, Err(error)) => Err(error.into()),
        }
    }

    /// The range between two ends, either of which may be open. `None` if they make none.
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
