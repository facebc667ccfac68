//! Advice for a GPU's line: what the user can try, and where Debian's HIP runtime behaves
//! differently from the verdict.

use std::collections::BTreeSet;

use super::runtime::OLDEST_HIP;
use super::verdict::{Reason, Subject, Verdict};
use crate::checks::machine::Gpu;
use crate::checks::targets::{Image, can_stand_in_for, each_state, features};
use crate::diagnostic::join;
use crate::machine::card::GFX_VERSION;
use crate::targets::{Release, Target, Vendor};

/// The releases that refuse SPIR-V, as Debian builds comgr without its translator.
pub const HIP_WITHOUT_SPIRV: &str = "6.4 and 7.2";

/// A setting or a driver under which a GPU would run the code.
pub enum Hint {
    Plain(String),
    /// `HSA_OVERRIDE_GFX_VERSION` with its value.
    GfxVersion(String),
}

/// Returns what the user can try if the code does not run on `gpu`. A hint is given only if the
/// verdict with that hint applied would be "runs".
pub fn hint(subject: &Subject, gpu: &Gpu, verdict: &Verdict, all: &[Gpu]) -> Option<Hint> {
    if let Some(variable) = gpu.empty_gfx_version() {
        return verdict
            .lacks_code()
            .then(|| Hint::Plain(format!("unset {variable}")));
    }
    match verdict {
        Verdict::Unknown(Reason::Features(device)) => Some(Hint::Plain(setting_for(gpu, device))),
        Verdict::Partly(_)
        | Verdict::No(_)
        | Verdict::Unknown(Reason::GfxVersion | Reason::Spirv) => {
            let plain =
                newer_driver(subject, gpu, Verdict::runs).or_else(|| other_xnack(subject, gpu));
            plain
                .map(Hint::Plain)
                .or_else(|| other_gfx_version(subject, gpu, all))
        }
        _ => None,
    }
}

/// Returns the setting that gives `gpu` the features of `device`. No variable changes the
/// hardware's sramecc, so for sramecc the user can only describe the GPU more exactly.
fn setting_for(gpu: &Gpu, device: &Target) -> String {
    match (features(&gpu.device), features(device)) {
        ((None, _), (Some(_), _)) => {
            format!("--gpu {device}, if rocminfo prints that target for your GPU")
        }
        (_, (_, xnack)) => format!("HSA_XNACK={}", u8::from(xnack == Some(true))),
    }
}

fn other_xnack(subject: &Subject, gpu: &Gpu) -> Option<String> {
    let (sramecc, xnack) = features(&gpu.device);
    let device = gpu.device.with_features(sramecc, Some(!xnack?));
    let hint = setting_for(gpu, &device);
    (gpu.may_have_xnack() && subject.verdict(&gpu.with_device(device)).runs()).then_some(hint)
}

/// Returns the oldest NVIDIA driver that the code needs, if the code runs on `gpu` and the driver
/// is not known. A wheel may have a library for each release of CUDA and load only one, so a driver
/// that can load any of the libraries is enough.
pub fn needed_driver(subject: &Subject, gpu: &Gpu, verdict: &Verdict) -> Option<String> {
    if gpu.driver.is_some() || gpu.device.vendor() == Vendor::Amd || !verdict.runs() {
        return None;
    }
    let runs_some = |verdict: &Verdict| !matches!(verdict, Verdict::No(_));
    let with_oldest = gpu.with_driver(Some(Release::default()));
    if runs_some(&subject.verdict(&with_oldest)) {
        return None;
    }
    newer_driver(subject, &with_oldest, runs_some)
}

/// Returns the oldest driver that is newer than the driver of `gpu`, and that gives a verdict for
/// which `is_good` is true.
fn newer_driver(subject: &Subject, gpu: &Gpu, is_good: fn(&Verdict) -> bool) -> Option<String> {
    let for_ptx = subject
        .files()
        .flat_map(|file| file.code.images())
        .map(Image::needed_driver);
    let needs = for_ptx.chain(subject.files().map(|file| file.code.cuda_runtime));
    let newer: BTreeSet<_> = needs
        .filter(|release| !gpu.has_driver_for(*release))
        .collect();
    let is_enough = |&driver: &Option<Release>| is_good(&subject.verdict(&gpu.with_driver(driver)));
    let release = newer.into_iter().find(is_enough)??;
    Some(format!("a driver for CUDA {release} or later"))
}

/// Returns a processor that `HSA_OVERRIDE_GFX_VERSION` could select to make the verdict "runs".
fn override_processor(subject: &Subject, gpu: &Gpu) -> Option<Target> {
    let (hardware, images) = (gpu.hardware.as_ref()?, subject.images(Vendor::Amd));
    let mut candidates = images
        .iter()
        .map(Image::target)
        .filter(|code| can_stand_in_for(code, hardware));
    candidates
        .find(|code| subject.verdict(&gpu.treated_as(code)).runs())
        .cloned()
}

fn other_gfx_version(subject: &Subject, gpu: &Gpu, all: &[Gpu]) -> Option<Hint> {
    if let (Some((variable, _)), Some(hardware)) = (gpu.gfx_version(), &gpu.hardware)
        && subject.verdict(&gpu.treated_as(hardware)).runs()
    {
        return Some(Hint::Plain(format!("unset {variable}")));
    }
    let version = join(override_processor(subject, gpu)?.version()?, ".");
    // The plain variable applies to every AMD GPU, so it could break a different GPU. It also has
    // no effect on a GPU whose own variable, with the node's number, is set.
    let differs =
        |other: &Gpu| other.device.vendor() == Vendor::Amd && other.hardware != gpu.hardware;
    let is_by_node = |(variable, _): &(String, String)| variable != GFX_VERSION;
    Some(Hint::GfxVersion(match gpu.node {
        Some(node) if gpu.gfx_version().is_some_and(is_by_node) || all.iter().any(differs) => {
            format!("{GFX_VERSION}_{node}={version}")
        }
        _ => format!("{GFX_VERSION}={version}"),
    }))
}

/// Returns a remark if a release of Debian's HIP refuses code that should run, or loads code that
/// should not.
pub fn remark_on_debian_hip(subject: &Subject, gpu: &Gpu, verdict: &Verdict) -> Option<String> {
    if !matches!(verdict, Verdict::Hidden)
        && let Some(refusal) = subject.refusal(gpu)
    {
        return Some(refusal);
    }
    let could_fall_back = subject.list_title.is_none()
        && gpu.gfx_version().is_none()
        && subject.runtimes.possible().contains(&OLDEST_HIP);
    if !could_fall_back || !matches!(verdict, Verdict::No(_)) {
        return None;
    }
    let mut states = each_state(&gpu.device).into_iter();
    let fallback = states.find_map(|device| subject.fallback_for(&gpu.with_device(device)))?;
    let fallback = fallback.processor();
    Some(format!(
        "Debian's HIP {OLDEST_HIP} would fall back to the code for {fallback}"
    ))
}
