//! Lint codes and findings. Users write lint codes in their overrides, so a code is never renamed
//! or reused.

use std::fmt;

use clap::ValueEnum;

use crate::diagnostic::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[expect(
    clippy::enum_variant_names,
    reason = "the variants spell the public codes"
)]
pub enum Code {
    HardcodedTargets,
    UnpinnedTargets,
    UnquotedTargetList,
    WrongSeparator,
    IgnoredVariable,
    DeprecatedAmdgpuTargets,
    UncheckedShellCall,
    MissingBuildDependency,
    MisspelledArchitectureField,
    MissingSubstvar,
    MissingArchitectureField,
    MissingDeviceCode,
    UndeclaredDeviceCode,
    FieldWithoutDeviceCode,
    StaleTargets,
    NonstandardList,
    NoDeviceCode,
    InvalidOptions,
    UnusedTargetList,
    UnusedOverride,
    UnreadDeviceCode,
    NarrowerDependency,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

impl Code {
    pub fn severity(self) -> Severity {
        match self {
            Self::UnquotedTargetList
            | Self::WrongSeparator
            | Self::MissingBuildDependency
            | Self::MisspelledArchitectureField
            | Self::MissingSubstvar
            | Self::InvalidOptions
            | Self::UnusedTargetList
            | Self::MissingDeviceCode => Severity::Error,
            Self::HardcodedTargets
            | Self::UnpinnedTargets
            | Self::IgnoredVariable
            | Self::MissingArchitectureField
            | Self::UndeclaredDeviceCode
            | Self::FieldWithoutDeviceCode
            | Self::NoDeviceCode
            | Self::StaleTargets
            | Self::UnreadDeviceCode
            | Self::NonstandardList => Severity::Warning,
            Self::DeprecatedAmdgpuTargets
            | Self::UncheckedShellCall
            | Self::UnusedOverride
            | Self::NarrowerDependency => Severity::Info,
        }
    }

    /// True if this code is about built files, so that a source tree alone cannot show that an
    /// override for it is unused.
    pub fn is_about_built_code(self) -> bool {
        matches!(
            self,
            Self::MissingDeviceCode
                | Self::UndeclaredDeviceCode
                | Self::FieldWithoutDeviceCode
                | Self::MissingArchitectureField
                | Self::NoDeviceCode
                | Self::StaleTargets
                | Self::UnreadDeviceCode
                | Self::NarrowerDependency
        )
    }

    /// Makes a finding. The message gives the fault, then a semicolon, then the remedy.
    pub fn at(self, place: Place, message: impl Into<String>) -> Finding {
        Finding {
            code: self,
            severity: self.severity(),
            place,
            message: message.into(),
            fixable: false,
            fault_of_list: None,
            subjects: Vec::new(),
        }
    }

    /// Makes a finding on a whole file or directory.
    pub fn on(self, path: &str, message: impl Into<String>) -> Finding {
        self.at(Place::new(path, None), message)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().unwrap_or_default().get_name())
    }
}

#[derive(Debug, serde::Serialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
    /// True if `lint --fix` without options would clear this finding.
    pub fixable: bool,
    /// For a hardcoded list, the message without its remedy. If `--fix` can convert the list, the
    /// remedy is replaced by the command that does so.
    #[serde(skip)]
    pub fault_of_list: Option<String>,
    /// The paths within the package or the source tree that the finding is about. An override
    /// applies if its glob matches any of them.
    #[serde(skip)]
    pub subjects: Vec<String>,
}

impl Finding {
    pub fn about(self, subject: &str) -> Self {
        Self {
            subjects: vec![subject.to_owned()],
            ..self
        }
    }
}
