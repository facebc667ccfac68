//! The wording of one GPU's line in the report, and the same facts for JSON.

use std::fmt;

use super::advice::{HIP_WITHOUT_SPIRV, Hint, hint, needed_driver, remark_on_debian_hip};
use super::declared::remarks_on_fields;
use super::verdict::{Reason, Subject, Verdict};
use crate::checks::machine::Gpu;
use crate::checks::messages::{all_targets, count};
use crate::checks::paths::file_name;
use crate::checks::targets::{Image, features};
use crate::checks::verify::{Coverage, Fault};
use crate::diagnostic::{join, printable};
use crate::targets::{Target, Vendor};

#[derive(Debug, serde::Serialize)]
pub struct GpuRow {
    index: usize,
    /// The processor that the runtime treats the GPU as.
    target: Target,
    hardware: Option<Target>,
    name: String,
    verdict: &'static str,
    covered_by: Option<Target>,
    /// A setting or a driver with which the code would run.
    hint: Option<String>,
    runs: Option<bool>,
    lacking: Vec<String>,
    /// The text of the line after the target.
    #[serde(skip)]
    text: String,
}

/// Returns a row for each GPU, and true if the exit status should be 1.
pub fn rows(subject: &Subject, gpus: &[Gpu]) -> (Vec<GpuRow>, bool) {
    let verdicts: Vec<Verdict> = gpus.iter().map(|gpu| subject.verdict(gpu)).collect();
    // If one visible GPU has no code, HIP may fail on the other GPUs too.
    let gpu_without_code = gpus
        .iter()
        .zip(&verdicts)
        .position(|(gpu, verdict)| gpu.setting_to_hide_others.is_some() && verdict.lacks_code());

    let mut rows = Vec::new();
    for (index, (gpu, verdict)) in gpus.iter().zip(&verdicts).enumerate() {
        let mut clauses = vec![verdict_text(subject, gpu, verdict)];
        clauses.extend(differing_features(subject, gpu, verdict));
        clauses.extend(remarks_on_fields(subject, gpu, verdict));
        if matches!(verdict, Verdict::Unused) && subject.has_only_cpu_code() {
            clauses.push("to check the libraries that these files use, add their paths".to_owned());
        }
        clauses.extend(remark_on_debian_hip(subject, gpu, verdict));
        clauses.extend(
            needed_driver(subject, gpu, verdict).map(|driver| format!("the code needs {driver}")),
        );
        let mut hint = hint(subject, gpu, verdict, gpus);
        if let (Some(gpu_without_code), Some(setting)) =
            (gpu_without_code, &gpu.setting_to_hide_others)
            && verdict.runs()
            && subject.list_title.is_none()
        {
            clauses.push(format!(
                "GPU {gpu_without_code} lacks code, which may make HIP fail on this GPU too"
            ));
            hint = Some(Hint::Plain(setting.clone()));
        }
        if gpu.device.vendor() == Vendor::Amd && verdict.runs() {
            clauses.extend(subject.needed_variables());
            let unread = subject.unread_kernels();
            clauses.extend(unread.map(|kernels| {
                format!("{kernels} was not checked, so add the package that contains it")
            }));
        }
        clauses.extend(hint.as_ref().map(|hint| match hint {
            Hint::Plain(text) => format!("try {text}"),
            Hint::GfxVersion(setting) => format!("try {setting}, which AMD does not support"),
        }));

        let under = match (gpu.gfx_version(), &gpu.hardware) {
            (Some((name, value)), Some(real)) => {
                format!(" (really a {real}, but {name}={value} is set)")
            }
            (Some((name, value)), None) => format!(" ({name}={value} is set)"),
            (None, _) => String::new(),
        };
        let is_decided = subject.list_title.is_none() && (verdict.runs() || verdict.lacks_code());
        rows.push(GpuRow {
            index,
            target: gpu.processor(),
            hardware: gpu.hardware.clone(),
            name: gpu.name.clone(),
            verdict: verdict.name(),
            covered_by: match verdict {
                Verdict::Runs(image) => Some(image.target().clone()),
                _ => None,
            },
            hint: hint.map(|(Hint::Plain(text) | Hint::GfxVersion(text))| text),
            runs: is_decided.then(|| verdict.runs()),
            lacking: lacking(subject, gpu, verdict),
            text: format!("{}{under}  {}", gpu.name, clauses.join("; ")),
        });
    }
    (rows, is_negative(subject, &verdicts))
}

/// True if the exit status should be 1. Built files must run on at least one GPU. A list passes
/// even if all its targets are for the other vendor.
fn is_negative(subject: &Subject, verdicts: &[Verdict]) -> bool {
    let passes = |verdict: &Verdict| match verdict {
        Verdict::Unused => subject.list_title.is_some(),
        _ => verdict.runs(),
    };
    let fails = |verdict: &Verdict| verdict.lacks_code() || matches!(verdict, Verdict::Unknown(_));
    verdicts.iter().any(fails) || !verdicts.iter().any(passes)
}

fn lacking(subject: &Subject, gpu: &Gpu, verdict: &Verdict) -> Vec<String> {
    match verdict {
        _ if subject.list_title.is_some() || gpu.empty_gfx_version().is_some() => Vec::new(),
        // If every file is a per-GPU file for another GPU, no single file is at fault, so all of
        // them are listed.
        Verdict::No(coverage) if coverage.gaps.is_empty() => {
            let files = subject
                .files()
                .filter(|file| file.code.holds(gpu.device.vendor()));
            files.map(|file| file.path.clone()).collect()
        }
        Verdict::No(coverage) | Verdict::Partly(coverage) => {
            coverage.gaps.iter().map(|gap| gap.path.clone()).collect()
        }
        _ => Vec::new(),
    }
}

fn verdict_text(subject: &Subject, gpu: &Gpu, verdict: &Verdict) -> String {
    let vendor = gpu.device.vendor();
    match (verdict, &subject.list_title) {
        (Verdict::Hidden, _) => {
            format!("hidden by {}", gpu.hidden_by.as_deref().unwrap_or_default())
        }
        (Verdict::No(_), _) if gpu.empty_gfx_version().is_some() => {
            "does not run: AMD's runtime refuses an empty HSA_OVERRIDE_GFX_VERSION".to_owned()
        }
        (Verdict::Unknown(reason), _) => format!("cannot tell: {}", reason_text(gpu, reason)),

        (Verdict::Runs(image), Some(_)) => format!("covered by {image}"),
        (Verdict::Unused, Some(title)) => format!("{title} has no {vendor} target"),
        (_, Some(title)) => format!("not covered by {title}"),

        (Verdict::Runs(image), None) => runs_text(subject, gpu, image),
        (Verdict::Partly(Coverage { gaps, .. }) | Verdict::No(Coverage { gaps, .. }), None)
            if gaps
                .iter()
                .all(|gap| matches!(gap.fault, Fault::Kernels { .. }))
                && !gaps.is_empty() =>
        {
            let word = if matches!(verdict, Verdict::No(_)) {
                "does not run"
            } else {
                "partly"
            };
            format!(
                "{word}: {} has no Tensile kernels for this GPU",
                file_name(&gaps[0].path)
            )
        }
        (Verdict::Partly(coverage), None) => partly_text(coverage),
        (Verdict::No(_), None) => {
            let needed = subject
                .files()
                .map(|file| file.code.cuda_runtime)
                .find(|release| !gpu.has_driver_for(*release));
            match needed.flatten() {
                Some(release) => format!(
                    "does not run: the code needs libcudart.so.{}, which is too new for the driver",
                    release.major
                ),
                None if subject.images(vendor).is_empty() => {
                    "does not run: the files with the GPU code are missing".to_owned()
                }
                None => format!(
                    "does not run: the code is for {}",
                    all_targets(subject.images(vendor))
                ),
            }
        }

        (Verdict::Unused, None) => format!("unused: no code for {vendor} GPUs was found"),
    }
}

fn reason_text(gpu: &Gpu, reason: &Reason) -> String {
    match reason {
        Reason::Unread => "the files that may have code for this GPU were not examined".to_owned(),
        Reason::Runtime => "the answer depends on which build of HIP loads the code".to_owned(),
        Reason::Damaged => "some of the files are damaged".to_owned(),
        Reason::Spirv => {
            format!(
                "the only code for this GPU is SPIR-V, which Debian's HIP {HIP_WITHOUT_SPIRV} refuse"
            )
        }
        Reason::GfxVersion => {
            format!(
                "code for {} may use instructions that this GPU lacks",
                gpu.processor()
            )
        }
        Reason::Features(device) => {
            let unknown = compare_features(device, gpu).filter(|(_, _, actual)| actual.is_none());
            let needed = unknown.map(|(name, needed, _)| feature_state(name, needed));
            format!(
                "the code needs {}, and this GPU's setting is not known",
                join(needed, " and ")
            )
        }
    }
}

/// Returns each feature that `code` requires: its name, the required state, and the state on `gpu`.
fn compare_features(
    code: &Target,
    gpu: &Gpu,
) -> impl Iterator<Item = (&'static str, bool, Option<bool>)> + use<> {
    let (needed, actual) = (features(code), features(&gpu.device));
    [
        ("sramecc", needed.0, actual.0),
        ("xnack", needed.1, actual.1),
    ]
    .into_iter()
    .filter_map(|(name, needed, actual)| Some((name, needed?, actual)))
}

fn feature_state(name: &str, is_on: bool) -> String {
    format!("{name} {}", if is_on { "on" } else { "off" })
}

/// Returns a remark if there is code for the GPU's processor, but only for another state of xnack or
/// sramecc. Without the remark, "the code is for gfx90a:xnack+" on a gfx90a looks like a
/// contradiction.
fn differing_features(subject: &Subject, gpu: &Gpu, verdict: &Verdict) -> Option<String> {
    let images = match verdict {
        Verdict::No(_) => subject.images(gpu.device.vendor()),
        Verdict::Partly(coverage) => coverage.gaps.first()?.held.clone(),
        _ => return None,
    };
    if images.iter().any(|image| gpu.loads(image)) {
        return None;
    }
    let differences = |code: &Target| {
        let features = compare_features(code, gpu);
        Vec::from_iter(features.filter(|(_, needed, actual)| *actual == Some(!needed)))
    };
    let for_processor = images
        .iter()
        .filter(|image| !image.is_portable() && image.runs_on(&gpu.processor()));
    let code = for_processor
        .map(Image::target)
        .min_by_key(|code| differences(code).len())?;
    let states = |are_needed: bool| {
        let states = differences(code)
            .into_iter()
            .map(|(name, needed, _)| feature_state(name, needed == are_needed));
        join(states, " and ")
    };
    Some(format!(
        "{code} needs {}, but this GPU has {}",
        states(true),
        states(false)
    ))
}

fn runs_text(subject: &Subject, gpu: &Gpu, image: &Image) -> String {
    let mut text = format!("runs, with code for {image}");
    if gpu.device.vendor() == Vendor::Amd {
        return text;
    }
    let is_compiled = |bundle: &[Image]| {
        bundle
            .iter()
            .filter(|image| gpu.loads(image))
            .map(Image::is_portable)
            .min()
            == Some(true)
    };
    if image.is_portable() {
        text += ", which the driver compiles on first use";
    } else if subject
        .files()
        .flat_map(|file| file.code.bundles_of(Vendor::Nvidia))
        .any(|(bundle, _)| is_compiled(bundle))
    {
        text += ", and some PTX that the driver compiles on first use";
    }

    let shares = subject.files().map(|file| {
        let bundles = Vec::from_iter(file.code.bundles_of(Vendor::Nvidia));
        let serving = bundles
            .iter()
            .filter(|(bundle, _)| bundle.iter().any(|image| gpu.loads(image)));
        (
            serving.map(|(_, count)| count).sum::<usize>(),
            bundles.iter().map(|(_, count)| count).sum::<usize>(),
            file,
        )
    });
    let lowest = shares
        .filter(|(serving, all, _)| serving < all)
        .min_by_key(|(serving, all, _)| serving * 1_000_000 / all);
    if let Some((serving, all, file)) = lowest {
        let name = file_name(&file.path);
        text += &format!(" ({serving} of the {all} bundles in {name} have code for this GPU)");
    }
    text
}

/// Names only the first file that lacks code. `--format json` lists all of them.
fn partly_text(Coverage { parts, gaps }: &Coverage) -> String {
    // A directory of per-GPU files needs more than its last component to be recognised, as in
    // rocblas/library.
    let names = if matches!(gaps[0].fault, Fault::Set { .. }) {
        3
    } else {
        1
    };
    let start = gaps[0].path.rmatch_indices(['/', ':']).nth(names - 1);
    let mut first = gaps[0].path[start.map_or(0, |(at, _)| at + 1)..].to_owned();
    if let Fault::Bundles { short, all } = &gaps[0].fault
        && short[0].1 < *all
    {
        first += &format!(" (in {} of its {all} bundles)", short[0].1);
    }
    if gaps.len() > 1 {
        first += &format!(" and from {}", count(gaps.len() - 1, "more file"));
    }
    match parts.saturating_sub(gaps.len()) {
        0 => format!("partly: code for this GPU is missing from {first}"),
        whole => format!(
            "partly: code for this GPU is complete in {whole} of {parts} files, but is missing from {first}"
        ),
    }
}

impl fmt::Display for GpuRow {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}  {}  {}",
            self.index,
            self.target,
            printable(&self.text)
        )
    }
}
