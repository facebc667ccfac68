//! Formats a list as text. Nothing is quoted or escaped, because no quoting is right both in a make
//! recipe and in a shell's `$(...)`. The caller adds double quotes.

use clap::builder::NonEmptyStringValueParser;

use crate::diagnostic::{Error, Result, join};
use crate::query::{Answer, Options};
use crate::targets::{
    AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES, GPU_TARGETS, Release, Target, TargetList, Toolchain,
    Vendor,
};

// The arguments of the query, whether typed or written in debian/rules. This is not a doc comment,
// because clap would show a doc comment in `--help`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Listing {
    /// Print the list in this format [default: plain]
    #[arg(long, value_name = "NAME", overrides_with = "format")]
    pub format: Option<Format>,

    /// Put STRING between the targets; STRING may contain \n, \t, \\ and \;
    #[arg(
        long,
        value_name = "STRING",
        overrides_with = "sep",
        conflicts_with = "format"
    )]
    #[arg(allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    pub sep: Option<String>,

    #[command(flatten)]
    pub options: Options,
}

impl Listing {
    /// Returns the value of `--sep`, with its escape sequences replaced.
    pub fn separator(&self) -> Option<String> {
        let unescape = |part: &str| {
            part.replace(r"\n", "\n")
                .replace(r"\t", "\t")
                .replace(r"\;", ";")
        };
        Some(join(self.sep.as_ref()?.split(r"\\").map(unescape), r"\"))
    }

    /// Returns the formatted list, without a final newline.
    pub fn render(&self, answer: &Answer) -> Result<String> {
        let list = &answer.targets;
        match self.format.unwrap_or(Format::Plain) {
            Format::Plain => Ok(join(list, self.separator().as_deref().unwrap_or(" "))),
            Format::Lines => Ok(join(list, "\n")),
            Format::Cmake => cmake(list),
            Format::GpuTargets => define(GPU_TARGETS, Vendor::Amd, list),
            Format::AmdgpuTargets => define(AMDGPU_TARGETS, Vendor::Amd, list),
            Format::CmakeHipArchitectures => define(CMAKE_HIP_ARCHITECTURES, Vendor::Amd, list),
            Format::CmakeCudaArchitectures => {
                define("CMAKE_CUDA_ARCHITECTURES", Vendor::Nvidia, list)
            }
            // Each target gets its own option, because clang 21 builds only the first target of
            // `--offload-arch=a,b`.
            Format::OffloadArch => Ok(join(
                list.iter().map(|t| format!("--offload-arch={t}")),
                " ",
            )),
            // JSON also gives the list's origin, and the targets that were dropped.
            Format::Json => json(answer),
            Format::Scram => scram(list),
            Format::Scale => scale(list),
            Format::Buck => buck(list, &self.options.filters.toolchain),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Plain,
    Lines,
    Cmake,
    #[value(name = "GPU_TARGETS", alias = "gpu-targets")]
    GpuTargets,
    #[value(name = "AMDGPU_TARGETS", alias = "amdgpu-targets")]
    AmdgpuTargets,
    #[value(name = "CMAKE_HIP_ARCHITECTURES", alias = "cmake-hip-architectures")]
    CmakeHipArchitectures,
    #[value(name = "CMAKE_CUDA_ARCHITECTURES", alias = "cmake-cuda-architectures")]
    CmakeCudaArchitectures,
    OffloadArch,
    Json,
    Scram,
    Scale,
    Buck,
}

pub fn json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|e| Error::at("--format json", e))
}

fn cmake(list: &TargetList) -> Result<String> {
    if list.of_vendor(Vendor::Nvidia).is_empty() {
        Ok(join(list, ";"))
    } else if list.of_vendor(Vendor::Amd).is_empty() {
        Ok(join(list, ";").replace("sm_", ""))
    } else {
        let problem = format!(
            "the list '{list}' has both AMD and NVIDIA targets, but a CMake variable takes only one kind; \
             add --only amd or --only nvidia"
        );
        Err(Error::at("--format cmake", problem))
    }
}

fn define(variable: &str, vendor: Vendor, list: &TargetList) -> Result<String> {
    let targets = list.of_vendor(vendor);
    if targets.is_empty() {
        return Err(Error::Negative(format!(
            "--format {variable}: the list '{list}' has no {vendor} target; \
             choose another list with --targets, --list or --native"
        )));
    }
    Ok(format!("-D{variable}={}", cmake(&targets)?))
}

/// scram ignores the rest of a list after a feature, but accepts a feature on a single target. So a
/// longer list loses its features. Code without features serves the same GPUs.
fn scram(list: &TargetList) -> Result<String> {
    let mut list = list.clone();
    if list.of_vendor(Vendor::Amd).iter().len() > 1 {
        list = list.iter().map(|t| t.with_features(None, None)).collect();
    }
    if let Some(target) = list.iter().find(|t| t.processor().contains('-')) {
        let problem = format!(
            "scram would cut the list at the '-' in {target}, and ignore the rest; \
             use only processors such as gfx1100 with scram"
        );
        return Err(Error::at("--format scram", problem));
    }
    let backend = |name, vendor| match list.of_vendor(vendor) {
        targets if targets.is_empty() => format!("disable-{name}"),
        targets => format!("enable-{name}:{}", join(&targets, ",")),
    };
    Ok(format!(
        "{} {}",
        backend("cuda", Vendor::Nvidia),
        backend("rocm", Vendor::Amd)
    ))
}

fn scale(list: &TargetList) -> Result<String> {
    let target = sole_target("scale", Vendor::Amd, list)?;
    if target.has_features() || target.version().is_none() {
        let problem = format!(
            "SCALE has a directory for each processor, but none for {target}; \
             give --targets one processor without features, such as gfx1100"
        );
        return Err(Error::at("--format scale", problem));
    }
    // The semicolons keep the lines apart even in an unquoted `eval $(...)`. SCALE presents
    // every AMD GPU as sm_86.
    Ok(format!(
        r#"export SCALE_PATH="${{SCALE_ROOT:-/opt/scale}}/targets/{target}";
export PATH="$SCALE_PATH/bin${{PATH:+:$PATH}}";
export LD_LIBRARY_PATH="$SCALE_PATH/lib${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}";
export CUDA_HOME="$SCALE_PATH";
export CUDA_PATH="$SCALE_PATH";
export CUDACXX="$SCALE_PATH/bin/nvcc";
export CUDAARCHS=86"#
    ))
}

fn buck(list: &TargetList, toolchains: &[Toolchain]) -> Result<String> {
    let fail = |problem: String| Error::at("--format buck", problem);
    let target = sole_target("buck", Vendor::Nvidia, list)?;
    // Buck's names are for the `a` variants, which are the same GPUs.
    let variant = format!("{}a", target.processor().trim_end_matches('a'));
    let row = (variant.parse::<Target>().ok())
        .and_then(|variant| variant.row())
        .filter(|row| !row.aliases.is_empty())
        .ok_or_else(|| {
            fail(format!(
                "this program knows no Buck name for {target}; \
                 it knows h100a (sm_90), b200a (sm_100) and b300a (sm_103)"
            ))
        })?;

    let name = row.aliases;
    let for_buck: Option<Release> = row.cell("buck_cuda").parse().ok();
    let minimum = for_buck.unwrap_or(row.span("releases").unwrap_or_default().first);
    let requested: Option<Release> = toolchains
        .iter()
        .rfind(|t| t.vendor == Vendor::Nvidia)
        .map(|t| t.release);
    match requested.or(for_buck) {
        None => Ok(format!("-c fbcode.nvcc_arch={name}")),
        Some(cuda) if cuda < minimum => Err(fail(format!(
            "{name} needs CUDA {minimum} or later; \
             replace --toolchain cuda-{cuda} with a later release"
        ))),
        Some(cuda) => Ok(format!(
            "-c fbcode.nvcc_arch={name} -c fbcode.platform010_cuda_version={cuda}"
        )),
    }
}

fn sole_target<'a>(format: &str, vendor: Vendor, list: &'a TargetList) -> Result<&'a Target> {
    let mut targets = list.iter();
    match (targets.next(), targets.next()) {
        (Some(target), None) if target.vendor() == vendor => Ok(target),
        _ => Err(Error::at(
            format!("--format {format}"),
            format!(
                "this format needs exactly one {vendor} target, but the list is '{list}'; \
                 choose one with --only, --targets or --native=NUMBER"
            ),
        )),
    }
}
