//! Parses and prints targets. A target is a processor and, for AMD, the state of two features.
//! LLVM's AMDGPUUsage calls this a target ID.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use super::suggest;
use super::table::{self, PROCESSORS, Processor};
use super::version::{Version, amd_version, is_well_formed, nvidia_version};
use crate::diagnostic::quote;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vendor {
    Amd,
    Nvidia,
}

impl Vendor {
    pub const BOTH: [Self; 2] = [Self::Amd, Self::Nvidia];
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Amd => "AMD",
            Self::Nvidia => "NVIDIA",
        })
    }
}

/// A valid target ID in canonical form. A feature that is `None` may be on or off.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub(super) name: Cow<'static, str>,
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("{} is not a GPU target; {}", quote(.0), remedy(.0))]
    Unknown(String),
    #[error("{} is not UTF-8 text; save the list as UTF-8 or ASCII", quote(.0))]
    NotText(String),
    #[error(
        "'{0}' is not a GPU target, because its meaning depends on the machine or the compiler; \
             write out the targets, or use --native for this machine's GPUs"
    )]
    Unpinned(String),
    #[error("{} has a malformed feature; \
             write each feature at most once, as :sramecc+, :sramecc-, :xnack+ or :xnack-", quote(.0))]
    MalformedFeature(String),
    #[error("{processor} has no {feature} feature; remove the feature from '{text}'")]
    UnsupportedFeature {
        text: String,
        processor: String,
        feature: &'static str,
    },
}

impl Target {
    /// The target for SPIR-V, an intermediate code that is not tied to one AMD processor.
    pub const SPIRV: Self = Self {
        name: Cow::Borrowed("amdgcnspirv"),
        sramecc: None,
        xnack: None,
    };

    /// Returns the target for a processor, with its features in any state.
    pub fn named(name: impl Into<Cow<'static, str>>) -> Self {
        Self {
            name: name.into(),
            sramecc: None,
            xnack: None,
        }
    }

    /// Returns the AMD processor with this version, if the version makes a well-formed name.
    pub fn from_amd_version([major, minor, stepping]: Version) -> Option<Self> {
        let target: Self = format!("gfx{major}{minor:x}{stepping:x}").parse().ok()?;
        (target.version() == Some([major, minor, stepping])).then_some(target)
    }

    /// Returns the same processor with the given features. A feature that the processor lacks is
    /// left out.
    pub fn with_features(&self, sramecc: Option<bool>, xnack: Option<bool>) -> Self {
        // An AMD processor that is newer than the table may have either feature.
        let (has_sramecc, has_xnack) = match self.row() {
            Some(row) => (row.has("sramecc"), row.has("xnack")),
            None => (self.vendor() == Vendor::Amd, self.vendor() == Vendor::Amd),
        };
        Self {
            name: self.name.clone(),
            sramecc: if has_sramecc { sramecc } else { None },
            xnack: if has_xnack { xnack } else { None },
        }
    }

    /// Returns the name without features.
    pub fn processor(&self) -> &str {
        &self.name
    }

    pub fn has_processor_of(&self, other: &Self) -> bool {
        self.name == other.name
    }

    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// Returns the target's row in the processor table. A GPU that is newer than this program has
    /// no row.
    pub fn row(&self) -> Option<&'static Processor> {
        table::find(&self.name)
    }

    /// Returns the row that gives the target's family. An unknown GPU takes the family of the known
    /// GPUs with the same major and minor number, if those are all in one family.
    pub fn family_row(&self) -> Option<&'static Processor> {
        self.row().or_else(|| {
            let series = |gpu: &Self| Some((gpu.vendor(), *gpu.version()?.first_chunk::<2>()?));
            let own = Some(series(self)?);
            let mut same_series = PROCESSORS
                .iter()
                .filter(|row| series(&Self::named(row.name)) == own);
            let first = same_series.next()?;
            same_series
                .all(|row| row.groups().eq(first.groups()))
                .then_some(first)
        })
    }

    pub fn vendor(&self) -> Vendor {
        if self.name.starts_with("sm_") {
            Vendor::Nvidia
        } else {
            Vendor::Amd
        }
    }

    /// True if the target is amdgcnspirv.
    pub fn is_spirv(&self) -> bool {
        self.name == Self::SPIRV.name
    }

    /// Returns the generic target whose code runs on this processor, if there is one.
    pub fn generic(&self) -> Option<Self> {
        Some(Self::named(table::find(self.row()?.generic)?.name))
    }

    pub fn has_features(&self) -> bool {
        self.sramecc.is_some() || self.xnack.is_some()
    }

    /// Returns the version by which ranges order the target. Generic targets and amdgcnspirv have
    /// no version.
    pub fn version(&self) -> Option<Version> {
        match self.vendor() {
            Vendor::Nvidia => nvidia_version(&self.name),
            Vendor::Amd if self.is_generic() => None,
            Vendor::Amd => amd_version(self.name.split('-').next()?),
        }
    }

    /// Returns the members of a generic target, each with the target's features. For any other
    /// target, returns the target itself.
    pub fn members(&self) -> Vec<Self> {
        let members: Vec<_> = PROCESSORS
            .iter()
            .filter(|row| row.generic == self.name)
            .map(|row| Self::named(row.name).with_features(self.sramecc, self.xnack))
            .collect();
        if members.is_empty() {
            vec![self.clone()]
        } else {
            members
        }
    }
}

impl FromStr for Target {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_ascii_lowercase();
        let mut parts = lower.split(':');
        let name = parts.next().unwrap_or_default();
        let row =
            table::find(name).or_else(|| PROCESSORS.iter().find(|r| r.names().any(|n| n == name)));
        let mut target = match row {
            Some(row) => Self::named(row.name),
            None if is_well_formed(name) => Self::named(name.to_owned()),
            None => return Err(reject_name(name, text)),
        };

        for part in parts {
            let (slot, on) = match part {
                "sramecc+" | "sramecc-" => (&mut target.sramecc, part.ends_with('+')),
                "xnack+" | "xnack-" => (&mut target.xnack, part.ends_with('+')),
                _ => return Err(ParseError::MalformedFeature(text.to_owned())),
            };
            if slot.replace(on).is_some() {
                return Err(ParseError::MalformedFeature(text.to_owned()));
            }
        }

        let supported = target.with_features(target.sramecc, target.xnack);
        if supported == target {
            return Ok(target);
        }
        Err(ParseError::UnsupportedFeature {
            text: text.to_owned(),
            processor: target.name.into_owned(),
            feature: if supported.xnack == target.xnack {
                "sramecc"
            } else {
                "xnack"
            },
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        for (feature, state) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = state {
                write!(f, ":{feature}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

impl serde::Serialize for Target {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn reject_name(name: &str, text: &str) -> ParseError {
    let text = text.to_owned();
    if matches!(name, "native" | "all") {
        ParseError::Unpinned(text)
    } else if name.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        ParseError::NotText(text)
    } else {
        ParseError::Unknown(text)
    }
}

/// Returns advice for a name that is not a target. The advice is worked out only when the error is
/// shown, because lint tries to parse many words that are not targets.
fn remedy(text: &str) -> String {
    let name = text.to_ascii_lowercase();
    let without_features = name.split(':').next().unwrap_or_default();
    suggest::remedy(without_features)
        .or_else(|| suggest::remedy(&name))
        .unwrap_or_else(|| "write names such as gfx1030, gfx90a:xnack- or sm_90".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(text: &str) -> String {
        text.parse::<Target>().unwrap().to_string()
    }

    fn error(text: &str) -> String {
        text.parse::<Target>().unwrap_err().to_string()
    }

    #[test]
    fn every_name_in_the_table_prints_as_its_row() {
        for row in PROCESSORS.iter() {
            row.names().for_each(|n| assert_eq!(canonical(n), row.name));
        }
    }

    #[test]
    fn printing_is_canonical() {
        assert_eq!(
            canonical("GFX90A:XNACK+:sramecc-"),
            "gfx90a:sramecc-:xnack+"
        );
        assert_eq!(canonical("Fiji"), "gfx803");
        assert_eq!(canonical("carrizo:xnack-"), "gfx801:xnack-");
        assert_eq!(canonical("b300a"), "sm_103a");
    }

    #[test]
    fn well_formed_names_need_no_row() {
        for name in [
            "gfx14a0",
            "gfx9900:xnack+",
            "gfx14-generic",
            "gfx14-2-generic",
            "sm_130f",
        ] {
            assert_eq!(canonical(name), name);
            assert!(name.parse::<Target>().unwrap().row().is_none());
        }
    }

    #[test]
    fn features_that_vary_by_release_are_accepted() {
        assert_eq!(
            canonical("gfx1250:sramecc+:xnack-"),
            "gfx1250:sramecc+:xnack-"
        );
    }

    #[test]
    fn malformed_names_are_refused() {
        let names = "gfx gfx11 gfx103 gfx500 gfx0900 gfx10300 gfx90g gfx+900 gfx9é gfx5-generic \
                     gfx11--generic gfx11-00-generic gfx900-strict sm_9 sm_80a sm_90f sm_090 \
                     :xnack+";
        for name in names.split(' ') {
            assert!(error(name).contains("is not a GPU target"), "{name}");
        }
    }

    #[test]
    fn bad_features_are_refused() {
        for id in [
            "gfx90a:",
            "gfx90a:xnack",
            "gfx90a:cumode+",
            "gfx90a:xnack+:xnack+",
        ] {
            assert!(error(id).contains("malformed feature"), "{id}");
        }
        assert!(error("gfx1030:xnack-").starts_with("gfx1030 has no xnack"));
        assert!(error("gfx900:sramecc+:xnack+").starts_with("gfx900 has no sramecc"));
        assert!(error("sm_130:xnack+").starts_with("sm_130 has no xnack"));
    }

    #[test]
    fn a_version_makes_a_name_only_if_it_reads_back() {
        let name = |version| Target::from_amd_version(version).map(|t| t.to_string());
        assert_eq!(name([9, 0, 10]).as_deref(), Some("gfx90a"));
        assert_eq!(name([9, 16, 0]), None);
        assert_eq!(name([0, 0, 0]), None);
    }
}
