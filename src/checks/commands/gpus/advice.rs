//! What a user can do about a verdict, and where a real runtime does otherwise.

use std::collections::BTreeSet;

use super::verdict::{Reason, Subject, Verdict};
use crate::checks::machine::Gpu;
use crate::checks::targets::Image;
use crate::diagnostic::join;
use crate::machine::card::OVERRIDE_VARIABLE;
use crate::targets::{Release, Target, Vendor, refusing_release};

/// The releases that refuse SPIR-V, as Debian builds comgr without its translator.
pub const HIP_WITHOUT_SPIRV: &str = "6.4 and 7.2";

/// The release that loads a relative's code with no override, as the processor table has it.
pub const HIP_WITH_FALLBACK: &str = "5.7";

/// A setting or a driver under which `gpu` would run the code. It is tried before it is given.
pub fn hint(subject: &Subject, gpu: &Gpu, verdict: &Verdict, all: &[Gpu]) -> Option<String> {
    if let Some(variable) = gpu.empty_override() {
        return verdict.lacks_code().then(|| format!("unset {variable}"));
    }
    match verdict {
        Verdict::Unknown(Reason::Features(device)) => Some(features(gpu, device)),
        Verdict::Partly(_)
        | Verdict::No(_)
        | Verdict::Unknown(Reason::Override | Reason::Spirv) => newer_driver(subject, gpu)
            .or_else(|| other_xnack(subject, gpu))
            .or_else(|| an_override(subject, gpu, all)),
        _ => None,
    }
}

/// The setting that gives `gpu` the features of `device`. No setting changes the hardware's sramecc.
fn features(gpu: &Gpu, device: &Target) -> String {
    match (gpu.device.features(), device.features()) {
        ((None, _), (Some(_), _)) => format!("--gpu {device}, if that is how rocminfo names it"),
        (_, (_, xnack)) => format!("HSA_XNACK={}", u8::from(xnack == Some(true))),
    }
}

fn runs_as(subject: &Subject, gpu: &Gpu, device: Target) -> bool {
    subject
        .verdict(&Gpu {
            device,
            ..gpu.clone()
        })
        .runs()
}

fn other_xnack(subject: &Subject, gpu: &Gpu) -> Option<String> {
    let (sramecc, xnack) = gpu.device.features();
    let device = gpu.device.with_features(sramecc, Some(!xnack?));
    (gpu.may_have_xnack() && runs_as(subject, gpu, device.clone())).then(|| features(gpu, &device))
}

/// The oldest driver that would do, for a GPU that runs the code and whose driver is not known.
pub fn needed_driver(subject: &Subject, gpu: &Gpu, verdict: &Verdict) -> Option<String> {
    if gpu.driver.is_some() || gpu.device.vendor() == Vendor::Amd || !verdict.runs() {
        return None;
    }
    let with_oldest = Gpu {
        driver: Some(Release::default()),
        ..gpu.clone()
    };
    if subject.verdict(&with_oldest).runs() {
        return None;
    }
    newer_driver(subject, &with_oldest)
}

fn newer_driver(subject: &Subject, gpu: &Gpu) -> Option<String> {
    let needs = subject.files().flat_map(|file| {
        file.code
            .images()
            .map(Image::needed_driver)
            .chain([file.code.cuda_runtime])
    });
    let newer: BTreeSet<_> = needs
        .filter(|release| !gpu.has_driver_for(*release))
        .collect();
    let release = newer.into_iter().find(|&driver| {
        subject
            .verdict(&Gpu {
                driver,
                ..gpu.clone()
            })
            .runs()
    })??;
    Some(format!("a driver for CUDA {release} or later"))
}

/// A processor whose code `gpu` can run in place of its own, and for which there is code.
fn stand_in(subject: &Subject, gpu: &Gpu) -> Option<Target> {
    let hardware = gpu.hardware.as_ref()?;
    let (sramecc, xnack) = gpu.device.features();
    let images = subject.images(Vendor::Amd);
    let mut stand_ins = images
        .iter()
        .map(Image::target)
        .filter(|target| target.can_stand_in_for(hardware));
    stand_ins
        .find(|target| runs_as(subject, gpu, target.with_features(sramecc, xnack)))
        .cloned()
}

fn an_override(subject: &Subject, gpu: &Gpu, all: &[Gpu]) -> Option<String> {
    if let (Some((variable, _)), Some(hardware)) = (gpu.overridden_by(), &gpu.hardware) {
        let (sramecc, xnack) = gpu.device.features();
        if runs_as(subject, gpu, hardware.with_features(sramecc, xnack)) {
            return Some(format!("unset {variable}"));
        }
    }
    let version = join(stand_in(subject, gpu)?.version()?, ".");
    // The plain variable holds for every AMD GPU, and loses to one for a node.
    let differs =
        |other: &Gpu| other.device.vendor() == Vendor::Amd && other.hardware != gpu.hardware;
    let is_by_node = |(variable, _): &(String, String)| variable != OVERRIDE_VARIABLE;
    Some(match gpu.node {
        Some(node) if gpu.overridden_by().is_some_and(is_by_node) || all.iter().any(differs) => {
            format!("{OVERRIDE_VARIABLE}_{node}={version}")
        }
        _ => format!("{OVERRIDE_VARIABLE}={version}"),
    })
}

/// The release of Debian's HIP that does otherwise than the verdict says, and what it does.
pub fn differing_release(subject: &Subject, gpu: &Gpu, verdict: &Verdict) -> Option<String> {
    if verdict.runs() {
        let refusal = |image: &Image| refusing_release(image.target(), &gpu.device);
        let images = subject.images(Vendor::Amd);
        let (image, release) = images
            .iter()
            .find_map(|image| Some((image, refusal(image)?)))?;
        let without = subject.coverage(gpu, &|image| gpu.loads(image) && refusal(image).is_none());
        return (!without.gaps.is_empty())
            .then(|| format!("Debian's HIP {release} refuses {image} on it"));
    }
    if subject.list.is_some() || gpu.overridden_by().is_some() || !matches!(verdict, Verdict::No(_))
    {
        return None;
    }
    let states = gpu.device.each_state();
    let relative = states.into_iter().find_map(|device| {
        stand_in(
            subject,
            &Gpu {
                device,
                ..gpu.clone()
            },
        )
    })?;
    Some(format!(
        "Debian's HIP {HIP_WITH_FALLBACK} would take the code for {}",
        relative.processor()
    ))
}
