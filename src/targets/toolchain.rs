//! Says which targets a release of a compiler builds, and which GPU code Debian's HIP runtimes
//! refuse. The answers come from tables, and no program is run.

use std::fmt;
use std::str::FromStr;

use super::id::{Target, Vendor};
use super::table::{PROCESSORS, Release};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Toolchain {
    pub vendor: Vendor,
    pub release: Release,
}

impl Toolchain {
    /// The compiler behind sid's hipcc.
    pub const SID: Self = Self {
        vendor: Vendor::Amd,
        release: Release {
            major: 21,
            minor: None,
        },
    };

    /// Returns why this compiler cannot build `target`, if the table has a reason. A target that is
    /// not in the table passes, and the real compiler decides.
    pub fn objection(&self, target: &Target) -> Option<String> {
        if target.vendor() != self.vendor {
            return None;
        }
        let row = target.row()?;
        let product = match self.vendor {
            Vendor::Amd => "LLVM",
            Vendor::Nvidia => "CUDA",
        };
        let spans = [
            row.span("releases"),
            target.sramecc.and(row.span("sramecc")),
            target.xnack.and(row.span("xnack")),
        ];
        spans.into_iter().flatten().find_map(|span| {
            if self.release < span.first {
                return Some(format!("needs {product} {} or later", span.first));
            }
            let last = span.last.filter(|&last| last < self.release)?;
            Some(format!("needs {product} {last} or earlier"))
        })
    }

    /// Returns what else a build must do before this compiler can build `target`.
    pub fn caveat(&self, target: &Target) -> Option<&'static str> {
        // Generic targets need code object v6, which is the default only from LLVM 21.
        let defaults_to_v5 = self.vendor == Vendor::Amd && self.release.major < 21;
        (defaults_to_v5 && target.is_generic())
            .then_some("needs the compiler option -mcode-object-version=6 before LLVM 21")
    }
}

impl FromStr for Toolchain {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_ascii_lowercase();
        let (name, release) = lower.split_once('-').unwrap_or_default();
        let (vendor, release) = match (name, release.parse::<Release>()) {
            ("llvm", Ok(release)) if release.minor.is_none() => (Vendor::Amd, release),
            ("cuda", Ok(release)) if release.minor.is_some() => (Vendor::Nvidia, release),
            _ => return Err("write llvm-N or cuda-X.Y, as in llvm-21 or cuda-12.9".into()),
        };
        // LLVM's releases have no minor number and CUDA's all have one.
        let firsts = PROCESSORS
            .iter()
            .filter_map(|row| Some(row.span("releases")?.first));
        match firsts
            .filter(|r| r.minor.is_some() == release.minor.is_some())
            .min()
        {
            Some(oldest) if release < oldest => Err(format!(
                "this program knows no release before {name}-{oldest}; \
                 for an older compiler, choose the targets with --only"
            )),
            _ => Ok(Self { vendor, release }),
        }
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.vendor {
            Vendor::Amd => write!(f, "llvm-{}", self.release),
            Vendor::Nvidia => write!(f, "cuda-{}", self.release),
        }
    }
}

/// Returns the release of HIP that refuses to load GPU code for the target `code` on `gpu`,
/// although LLVM's rules allow it.
pub fn refusing_release(code: &Target, gpu: &Target) -> Option<&'static str> {
    let mut rows = include_str!("../../data/hip-refusals.tsv").lines();
    rows.find_map(|row| {
        row.strip_prefix(code.processor())?
            .strip_prefix('\t')?
            .strip_prefix(gpu.processor())?
            .strip_prefix('\t')
    })
}
