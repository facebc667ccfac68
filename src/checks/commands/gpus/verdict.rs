//! The verdict for one GPU: does the list include the GPU, or does the given GPU code run on it?

use std::path::PathBuf;

use super::runtime::{OLDEST_HIP, Runtimes, refuses};
use crate::checks::container::{Container, Member, Shape, Walk, note_unread};
use crate::checks::debian::package_of;
use crate::checks::machine::Gpu;
use crate::checks::targets::{Image, best_for, each_state, is_fallback_for};
use crate::checks::verify::{
    BuiltFiles, Coverage, Fault, Requirement, Scope, connect_loose, connect_packages,
};
use crate::diagnostic::Notes;
use crate::targets::{Target, TargetList, Vendor, refusing_release};

/// What `gpus` was asked about: either a list of targets, or the built files at some paths.
#[derive(Default)]
pub struct Subject {
    /// The name of the list in messages, such as "sid's list". It is `None` for built files.
    pub list_title: Option<String>,
    pub containers: Vec<BuiltFiles>,
    pub runtimes: Runtimes,
}

#[derive(Debug)]
pub enum Verdict {
    /// The code runs. The image is the best one that the runtime would load for the GPU.
    Runs(Image),
    /// Some files have code for the GPU, and others do not.
    Partly(Coverage),
    /// No file has code for the GPU.
    No(Coverage),
    /// There is no code at all for the GPU's vendor.
    Unused,
    Unknown(Reason),
    /// An environment variable hides the GPU from programs.
    Hidden,
}

/// Why the verdict is "cannot tell".
#[derive(Debug)]
pub enum Reason {
    /// The only files that may contain code for the GPU's vendor were not examined.
    Unread,
    Damaged,
    /// Only SPIR-V would run on the GPU, and not every build of HIP can translate SPIR-V.
    Spirv,
    /// The files link to a release of HIP whose Debian build refuses the code. Another build of
    /// that release may accept the code.
    Runtime,
    /// `HSA_OVERRIDE_GFX_VERSION` selects a processor whose instructions the GPU may lack.
    GfxVersion,
    /// The code runs only if the GPU has the features of this target, and the state of those
    /// features is not known.
    Features(Target),
}

impl Subject {
    /// Represents a list as one file that has code for every target of the list, so that lists and
    /// built files share one set of rules.
    pub fn of_list(list: &TargetList, title: String) -> Self {
        let mut file = Member::default();
        for vendor in Vendor::BOTH {
            file.code.bundles.insert(
                list.of_vendor(vendor)
                    .iter()
                    .cloned()
                    .map(Image::Object)
                    .collect(),
                1,
            );
        }
        Self {
            list_title: Some(title),
            containers: vec![BuiltFiles::alone(Container {
                members: vec![file],
                ..Container::default()
            })],
            ..Self::default()
        }
    }

    pub fn read(paths: &[PathBuf], walk: Walk, notes: &mut Notes) -> Self {
        let (mut packages, mut debs, mut containers) = (Vec::new(), Vec::new(), Vec::new());
        for container in paths.iter().flat_map(|path| walk.path(path).flatten()) {
            container.note_damage(notes);
            if let Shape::Package(control) = &container.shape {
                packages.push(package_of(control));
                debs.push(container);
            } else {
                containers.push(container);
            }
        }
        let mut containers = connect_loose(containers, walk, notes);
        containers.extend(connect_packages(debs, Scope::AllInstalled));
        let files = containers.iter().flat_map(|container| container.files());
        note_unread(files.clone(), notes);

        Self {
            list_title: None,
            runtimes: Runtimes::new(&packages, files),
            containers,
        }
    }

    pub fn unread_kernels(&self) -> Option<String> {
        self.containers.iter().find_map(BuiltFiles::unread_kernels)
    }

    pub fn needed_variables(&self) -> impl Iterator<Item = String> {
        self.containers
            .iter()
            .flat_map(BuiltFiles::needed_variables)
    }

    /// Returns the related processor whose code Debian's HIP 5.7 would load for `gpu`, as it loads
    /// gfx1030 code for a gfx1035.
    pub fn fallback_for(&self, gpu: &Gpu) -> Option<Target> {
        let mut images = self.images(Vendor::Amd).into_iter();
        images.find_map(|image| {
            let code = image.target();
            let runs = is_fallback_for(code, &gpu.device)
                && !refuses(OLDEST_HIP, code, &gpu.device)
                && !self.is_compressed()
                && self.verdict_under(&gpu.treated_as(code), &[]).runs();
            runs.then(|| code.clone())
        })
    }

    fn is_compressed(&self) -> bool {
        self.files().any(|file| file.code.is_compressed)
    }

    pub fn files(&self) -> impl Iterator<Item = &Member> {
        self.containers
            .iter()
            .flat_map(|container| container.files())
    }

    pub fn images(&self, vendor: Vendor) -> Vec<Image> {
        Image::of_vendor(vendor, self.files().flat_map(|file| file.code.images()))
    }

    /// True if there are compiled files and none of them has GPU code, as in a wrapper.
    pub fn has_only_cpu_code(&self) -> bool {
        self.files().next().is_none()
            && self
                .containers
                .iter()
                .any(|container| container.has_compiled_files)
    }

    pub fn verdict(&self, gpu: &Gpu) -> Verdict {
        let vendor = gpu.device.vendor();
        if gpu.hidden_by.is_some() {
            return Verdict::Hidden;
        }
        let is_damaged = self
            .containers
            .iter()
            .any(|container| !container.errors.is_empty());
        if !self.files().any(|file| file.code.holds(vendor)) {
            let coverage = self.coverage(gpu, &|_| false, &|_| true);
            let has_unread = self
                .containers
                .iter()
                .any(|container| container.has_unread(vendor));
            return match vendor {
                _ if is_damaged => Verdict::Unknown(Reason::Damaged),
                _ if has_unread => Verdict::Unknown(Reason::Unread),
                Vendor::Amd if self.unread_kernels().is_some() => Verdict::Unknown(Reason::Unread),
                _ if coverage.gaps.is_empty() => Verdict::Unused,
                _ => Verdict::No(coverage),
            };
        }
        if gpu.empty_gfx_version().is_some() {
            return Verdict::No(Coverage::default());
        }

        // The state of xnack or sramecc may be unknown, so each possible state gets a verdict.
        let in_state = |device: Target| {
            let gpu = gpu.with_device(device);
            let verdict = self.verdict_under_depends(&gpu);
            if self.runtimes.from_depends == [OLDEST_HIP]
                && !verdict.runs()
                && let Some(fallback) = self.fallback_for(&gpu)
            {
                return (gpu.device, Verdict::Runs(Image::Object(fallback)));
            }
            (gpu.device, verdict)
        };
        let verdicts = each_state(&gpu.device).into_iter().map(in_state);
        let (mut running, mut failing): (Vec<_>, Vec<_>) =
            verdicts.partition(|(_, verdict)| verdict.runs());
        let with_spirv = Gpu {
            compiles_portable_code: true,
            ..gpu.clone()
        };
        let may_be_refused = || {
            self.runtimes.from_depends.is_empty()
                && self.runtimes.is_known()
                && self.refusal(gpu).is_some()
        };
        match (running.pop(), failing.pop()) {
            (Some(_), _) if is_damaged => Verdict::Unknown(Reason::Damaged),
            (Some(_), _) if gpu.has_doubtful_gfx_version() => Verdict::Unknown(Reason::GfxVersion),
            (Some((device, _)), Some(_)) => Verdict::Unknown(Reason::Features(device)),
            (Some(_), None) if may_be_refused() => Verdict::Unknown(Reason::Runtime),
            (None, Some(_))
                if vendor == Vendor::Amd
                    && self.runtimes.from_depends.is_empty()
                    && self.verdict_under_depends(&with_spirv).runs() =>
            {
                Verdict::Unknown(Reason::Spirv)
            }
            (running, failing) => running
                .or(failing)
                .map_or(Verdict::Unused, |(_, verdict)| verdict),
        }
    }

    /// Returns a remark for the GPU's line if LLVM's rules say that the code runs, but a release of
    /// Debian's HIP refuses the code.
    pub fn refusal(&self, gpu: &Gpu) -> Option<String> {
        let images = self.images(Vendor::Amd);
        let loaded = Vec::from_iter(
            images
                .iter()
                .filter(|image| gpu.loads(image))
                .map(Image::target),
        );
        if loaded.is_empty() {
            return None;
        }
        self.runtimes.possible().into_iter().find_map(|release| {
            // If the files do not say which release of HIP they need, the remark would be noise for
            // an old release that merely predates the GPU. Only the refusals in the processor table
            // count then.
            let is_refused = |code: &&&Target| match self.runtimes.is_known() {
                true => refuses(release, code, &gpu.device),
                false => refusing_release(code, &gpu.device) == Some(release),
            };
            let is_compressed =
                release == OLDEST_HIP && self.runtimes.is_known() && self.is_compressed();
            let code = loaded
                .iter()
                .find(is_refused)
                .map(|code| format!("{code} code on this GPU"));
            let code = code.or(is_compressed.then(|| "compressed bundles".to_owned()))?;
            (self.verdict_under(gpu, &[]).runs() && !self.verdict_under(gpu, &[release]).runs())
                .then(|| format!("Debian's HIP {release} refuses {code}"))
        })
    }

    /// Returns the verdict under the releases of HIP that the given packages depend on.
    fn verdict_under_depends(&self, gpu: &Gpu) -> Verdict {
        self.verdict_under(gpu, &self.runtimes.from_depends)
    }

    /// Returns the verdict by LLVM's and CUDA's rules, leaving out the code that any of these
    /// `releases` of Debian's HIP refuses.
    fn verdict_under(&self, gpu: &Gpu, releases: &[&str]) -> Verdict {
        let loads = |image: &Image| {
            gpu.loads(image)
                && !releases
                    .iter()
                    .any(|release| refuses(release, image.target(), &gpu.device))
        };
        let can_load = |file: &Member| {
            gpu.has_driver_for(file.code.cuda_runtime)
                && !(file.code.is_compressed && releases.contains(&OLDEST_HIP))
        };
        let coverage = self.coverage(gpu, &loads, &can_load);
        let images = self
            .files()
            .filter(|file| can_load(file))
            .flat_map(|file| file.code.images());
        match best_for(images.filter(|image| loads(image)), &gpu.device) {
            Some(image) if coverage.gaps.is_empty() => Verdict::Runs(image.clone()),
            Some(_) => Verdict::Partly(coverage),
            None => Verdict::No(coverage),
        }
    }

    /// Finds the files and directories that have no code for `gpu`. `loads` says which images the
    /// runtime would load, and `can_load` says which files it can open at all.
    fn coverage(
        &self,
        gpu: &Gpu,
        loads: &dyn Fn(&Image) -> bool,
        can_load: &dyn Fn(&Member) -> bool,
    ) -> Coverage {
        let requirement = Requirement {
            vendor: gpu.device.vendor(),
            wanted: &TargetList::from_iter([gpu.device.clone()]),
            is_served: &|images, _| images.iter().any(loads),
            can_load,
            is_of_each_package: false,
        };
        let mut all = Coverage::default();
        for coverage in self
            .containers
            .iter()
            .map(|container| requirement.coverage(container))
        {
            all.parts += coverage.parts;
            all.gaps.extend(coverage.gaps);
        }
        // A fault in the per-GPU files of another GPU does not affect this GPU.
        all.gaps.retain(|gap| match &gap.fault {
            Fault::Misnamed { named } | Fault::Libraries { named, .. } => named
                .iter()
                .any(|target| loads(&Image::Object(target.clone()))),
            Fault::Bundles { .. }
            | Fault::Set { .. }
            | Fault::Kernels { .. }
            | Fault::NoLibrary => true,
        });
        all
    }
}

impl Verdict {
    pub fn runs(&self) -> bool {
        matches!(self, Self::Runs(_))
    }

    pub fn lacks_code(&self) -> bool {
        matches!(self, Self::Partly(_) | Self::No(_))
    }

    /// Returns the verdict's name in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Runs(_) => "runs",
            Self::Partly(_) => "partly",
            Self::No(_) => "no",
            Self::Unused => "unused",
            Self::Unknown(_) => "unknown",
            Self::Hidden => "hidden",
        }
    }
}
