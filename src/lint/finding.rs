//! Lint codes and findings. A code is public API: it is never renamed or reused.

use std::fmt;

use clap::ValueEnum;

use crate::diagnostic::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, serde::Serialize)]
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
            | Self::MissingDeviceCode => Severity::Error,
            Self::HardcodedTargets
            | Self::UnpinnedTargets
            | Self::IgnoredVariable
            | Self::MissingArchitectureField
            | Self::UndeclaredDeviceCode
            | Self::FieldWithoutDeviceCode
            | Self::StaleTargets
            | Self::NonstandardList => Severity::Warning,
            Self::DeprecatedAmdgpuTargets | Self::UncheckedShellCall => Severity::Info,
        }
    }

    /// A finding on `line` of `path`. The message gives expected, found and the fix.
    pub fn at(
        self,
        path: &str,
        line: impl Into<Option<usize>>,
        message: impl Into<String>,
    ) -> Finding {
        Finding {
            code: self,
            severity: self.severity(),
            path: path.to_owned(),
            line: line.into(),
            message: message.into(),
        }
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
    pub path: String,
    pub line: Option<usize>,
    pub message: String,
}

impl Finding {
    pub fn to_line(&self, colour: bool) -> String {
        let (name, ansi) = match self.severity {
            Severity::Error => ("error", 31),
            Severity::Warning => ("warning", 33),
            Severity::Info => ("info", 36),
        };
        let severity = if colour {
            format!("\x1b[1;{ansi}m{name}\x1b[0m")
        } else {
            name.to_owned()
        };
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!(
            "{}{line}: {severity}: {}: {}",
            printable(&self.path),
            self.code,
            printable(&self.message)
        )
    }
}
