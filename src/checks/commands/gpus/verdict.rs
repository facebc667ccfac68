//! Whether a list or some code serves one GPU.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::checks::container::{Container, Member, Shape, Walk, note_unread};
use crate::checks::debian::package_of;
use crate::checks::machine::Gpu;
use crate::checks::targets::{Image, best_for, can_stand_in_for, each_state};
use crate::checks::verify::{
    Coverage, Demand, Fault, Joining, connect_loose, connect_packages, is_from_same_source,
    unread_kernels,
};
use crate::debian::package::Package;
use crate::debian::relation::name_in;
use crate::diagnostic::Notes;
use crate::targets::{Target, TargetList, Vendor};

/// What the GPUs are held against.
#[derive(Default)]
pub struct Subject {
    /// What a sentence calls the list, if it is a list.
    pub list: Option<String>,
    containers: Vec<Container>,
    /// The major releases of HIP that the code needs, as far as it says.
    hip_releases: BTreeSet<u16>,
    /// Whether that is Debian's HIP 5.7, which loads a close relative's code.
    has_fallback: bool,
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
        let at_hand = packages.iter().cloned().zip(&mut debs);
        connect_packages(at_hand.collect(), Joining::All, is_from_same_source);
        connect_loose(&mut containers);
        containers.append(&mut debs);
        let files = containers.iter().flat_map(Container::files);
        note_unread(files.clone(), notes);

        // libamdhip64-5 is the package of HIP 5.
        let entries = packages.iter().flat_map(Package::dependencies).map(name_in);
        let in_debian = Vec::from_iter(
            entries.filter_map(|name| name.strip_prefix("libamdhip64-")?.parse().ok()),
        );
        let linked = files.filter_map(|file| file.code.hip_runtime);
        let hip_releases: BTreeSet<u16> = linked.chain(in_debian.iter().copied()).collect();
        let has_fallback = in_debian.contains(&5) && hip_releases.len() == 1;
        Self {
            list: None,
            containers,
            hip_releases,
            has_fallback,
        }
    }

    /// Whether the code could be used with a release of HIP, such as "6.4".
    pub fn may_use_hip(&self, release: &str) -> bool {
        let is_it = |major: &u16| release.starts_with(&format!("{major}."));
        self.hip_releases.is_empty() || self.hip_releases.iter().any(is_it)
    }

    pub fn unread_kernels(&self) -> Option<String> {
        self.containers.iter().find_map(unread_kernels)
    }

    /// A processor whose code `gpu` runs under Debian's HIP 5.7, in place of its own.
    pub fn relative_for(&self, gpu: &Gpu) -> Option<Target> {
        let mut images = self.images(Vendor::Amd).into_iter();
        images.find_map(|image| {
            let relative =
                Some(image.target()).filter(|code| can_stand_in_for(code, &gpu.device))?;
            let runs = self.under(&gpu.taken_for(relative)).runs();
            runs.then(|| relative.clone())
        })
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
            let coverage = self.coverage(gpu, &|_| false);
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
            let relative = (self.has_fallback && !verdict.runs()).then(|| self.relative_for(&gpu));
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
        match (good.pop(), bad.pop()) {
            (Some(_), _) if is_damaged => Verdict::Unknown(Reason::Damaged),
            (Some(_), _) if gpu.has_doubtful_gfx_version() => Verdict::Unknown(Reason::GfxVersion),
            (Some((device, _)), Some(_)) => Verdict::Unknown(Reason::Features(device)),
            (None, Some(_)) if vendor == Vendor::Amd && self.under(&with_spirv).runs() => {
                Verdict::Unknown(Reason::Spirv)
            }
            (good, bad) => good.or(bad).map_or(Verdict::Unused, |(_, verdict)| verdict),
        }
    }

    /// The verdict by the rules of the loader alone.
    fn under(&self, gpu: &Gpu) -> Verdict {
        let coverage = self.coverage(gpu, &|image| gpu.loads(image));
        let loadable = self
            .files()
            .filter(|file| gpu.has_driver_for(file.code.cuda_runtime));
        let images = loadable
            .flat_map(|file| file.code.images())
            .filter(|image| gpu.loads(image));
        match best_for(images, &gpu.device) {
            Some(image) if coverage.gaps.is_empty() => Verdict::Runs(image.clone()),
            Some(_) => Verdict::Partly(coverage),
            None => Verdict::No(coverage),
        }
    }

    /// The gaps are the files and folders in which the runtime would find nothing that it `loads`.
    pub fn coverage(&self, gpu: &Gpu, loads: &dyn Fn(&Image) -> bool) -> Coverage {
        let demand = Demand {
            vendor: gpu.device.vendor(),
            wanted: &TargetList::from_iter([gpu.device.clone()]),
            is_served: &|images, _| images.iter().any(loads),
            can_load: &|file| gpu.has_driver_for(file.code.cuda_runtime),
        };
        let mut all = Coverage::default();
        for coverage in self
            .containers
            .iter()
            .map(|container| demand.coverage(container))
        {
            all.parts += coverage.parts;
            all.gaps.extend(coverage.gaps);
        }
        // A fault in the files for another GPU is not this one's.
        all.gaps.retain(|gap| match &gap.fault {
            Fault::Misnamed { named } | Fault::Libraries { named, .. } => named
                .iter()
                .any(|target| loads(&Image::Object(target.clone()))),
            Fault::Bundles { .. } | Fault::Set { .. } | Fault::Kernels { .. } => true,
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
