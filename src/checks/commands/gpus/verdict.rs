//! Whether a list or some code serves one GPU.

use std::path::PathBuf;

use super::runtime::{OLDEST, Runtimes, refuses};
use crate::checks::container::{Container, Member, Shape, Walk, note_unread};
use crate::checks::debian::package::may_have_same_source;
use crate::checks::debian::package_of;
use crate::checks::lint::built::{needed_variables, unread_kernels};
use crate::checks::machine::Gpu;
use crate::checks::targets::{Image, best_for, each_state, is_fallback_for};
use crate::checks::verify::{
    Coverage, Fault, Requirement, connect_loose, connect_packages, install_together,
};
use crate::diagnostic::Notes;
use crate::targets::{Target, TargetList, Vendor, refusing_release};

/// What the GPUs are held against.
#[derive(Default)]
pub struct Subject {
    /// What a sentence calls the list, if it is a list.
    pub list: Option<String>,
    containers: Vec<Container>,
    pub runtimes: Runtimes,
}

#[derive(Debug)]
pub enum Verdict {
    /// By this image, for one.
    Runs(Image),
    Partly(Coverage),
    No(Coverage),
    Unused,
    Unknown(Reason),
    Hidden,
}

/// Why it cannot be told.
#[derive(Debug)]
pub enum Reason {
    /// All the code that may be its vendor's is unread.
    Unread,
    Damaged,
    Spirv,
    /// It links a release of HIP, of which Debian's build refuses it.
    Runtime,
    /// `HSA_OVERRIDE_GFX_VERSION` names a processor that may have other instructions.
    GfxVersion,
    /// It runs only if the GPU has these features, whose state is not known.
    Features(Target),
}

impl Subject {
    /// A list is judged as a file with code for all of it would be.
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
            list: Some(title),
            containers: vec![Container {
                members: vec![file],
                ..Container::default()
            }],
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
        connect_packages(&mut Vec::from_iter(&mut debs), may_have_same_source);
        install_together(&mut debs);
        connect_loose(&mut containers, walk, notes);
        containers.append(&mut debs);
        let files = containers.iter().flat_map(Container::files);
        note_unread(files.clone(), notes);

        Self {
            list: None,
            runtimes: Runtimes::new(&packages, files),
            containers,
        }
    }

    pub fn unread_kernels(&self) -> Option<String> {
        self.containers.iter().find_map(unread_kernels)
    }

    pub fn needed_variables(&self) -> impl Iterator<Item = String> {
        self.containers.iter().flat_map(needed_variables)
    }

    /// A processor whose code `gpu` runs under Debian's HIP 5.7, in place of its own.
    pub fn relative_for(&self, gpu: &Gpu) -> Option<Target> {
        let mut images = self.images(Vendor::Amd).into_iter();
        images.find_map(|image| {
            let relative = Some(image.target()).filter(|code| {
                is_fallback_for(code, &gpu.device) && !refuses(OLDEST, code, &gpu.device)
            })?;
            let runs = !self.is_compressed() && self.judged(&gpu.taken_for(relative), &[]).runs();
            runs.then(|| relative.clone())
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

    /// Whether it is compiled code with no device code at all, as a wrapper is.
    pub fn may_be_wrapper(&self) -> bool {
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

        let in_state = |device: Target| {
            let gpu = gpu.as_device(device);
            let verdict = self.under(&gpu);
            let relative =
                (self.runtimes.own == [OLDEST] && !verdict.runs()).then(|| self.relative_for(&gpu));
            match relative.flatten() {
                Some(relative) => (gpu.device, Verdict::Runs(Image::Object(relative))),
                None => (gpu.device, verdict),
            }
        };
        let verdicts = each_state(&gpu.device).into_iter().map(in_state);
        let (mut good, mut bad): (Vec<_>, Vec<_>) =
            verdicts.partition(|(_, verdict)| verdict.runs());
        let with_spirv = Gpu {
            compiles_portable_code: true,
            ..gpu.clone()
        };
        let may_be_refused = || {
            self.runtimes.own.is_empty() && self.runtimes.is_known() && self.refusal(gpu).is_some()
        };
        match (good.pop(), bad.pop()) {
            (Some(_), _) if is_damaged => Verdict::Unknown(Reason::Damaged),
            (Some(_), _) if gpu.has_doubtful_gfx_version() => Verdict::Unknown(Reason::GfxVersion),
            (Some((device, _)), Some(_)) => Verdict::Unknown(Reason::Features(device)),
            (Some(_), None) if may_be_refused() => Verdict::Unknown(Reason::Runtime),
            (None, Some(_))
                if vendor == Vendor::Amd
                    && self.runtimes.own.is_empty()
                    && self.under(&with_spirv).runs() =>
            {
                Verdict::Unknown(Reason::Spirv)
            }
            (good, bad) => good.or(bad).map_or(Verdict::Unused, |(_, verdict)| verdict),
        }
    }

    /// A clause on a release of Debian's HIP that refuses the code, though LLVM's rules would run it.
    pub fn refusal(&self, gpu: &Gpu) -> Option<String> {
        let images = self.images(Vendor::Amd);
        let loaded = Vec::from_iter(
            images
                .iter()
                .filter(|image| gpu.loads(image))
                .map(Image::target),
        );
        let mut releases = self
            .runtimes
            .possible()
            .into_iter()
            .filter(|_| !loaded.is_empty());
        releases.find_map(|release| {
            // Of code that names no runtime, nobody expects that an old one knows a new GPU.
            let is_refused = |code: &&&Target| match self.runtimes.is_known() {
                true => refuses(release, code, &gpu.device),
                false => refusing_release(code, &gpu.device) == Some(release),
            };
            let is_compressed =
                release == OLDEST && self.runtimes.is_known() && self.is_compressed();
            let code = loaded
                .iter()
                .find(is_refused)
                .map(|code| format!("{code} on it"));
            let code = code.or(is_compressed.then(|| "compressed bundles".to_owned()))?;
            (self.judged(gpu, &[]).runs() && !self.judged(gpu, &[release]).runs())
                .then(|| format!("Debian's HIP {release} refuses {code}"))
        })
    }

    fn under(&self, gpu: &Gpu) -> Verdict {
        self.judged(gpu, &self.runtimes.own)
    }

    /// The verdict by the rules of the loader, and of these releases of Debian's HIP.
    fn judged(&self, gpu: &Gpu, releases: &[&str]) -> Verdict {
        let loads = |image: &Image| {
            gpu.loads(image)
                && !releases
                    .iter()
                    .any(|release| refuses(release, image.target(), &gpu.device))
        };
        let can_load = |file: &Member| {
            gpu.has_driver_for(file.code.cuda_runtime)
                && !(file.code.is_compressed && releases.contains(&OLDEST))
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

    /// The gaps are the files and directories in which the runtime would find nothing that it `loads`.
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
        // A fault in the files for another GPU is not this one's.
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

    /// Its name in JSON.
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
