//! Whether a list or some code serves one GPU.

use std::path::PathBuf;

use crate::checks::container::{Container, Member, Walk, note_unread};
use crate::checks::machine::Gpu;
use crate::checks::targets::{Image, best_for};
use crate::checks::verify::{Coverage, Demand, Fault, follow_links};
use crate::diagnostic::Notes;
use crate::targets::{Target, TargetList, Vendor};

/// What the GPUs are held against.
pub struct Subject {
    /// What a sentence calls the list, if it is a list.
    pub list: Option<String>,
    containers: Vec<Container>,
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
    Spirv,
    Override,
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
        }
    }

    pub fn read(paths: &[PathBuf], walk: Walk, notes: &mut Notes) -> Self {
        let mut containers: Vec<Container> = paths
            .iter()
            .flat_map(|path| walk.path(path).flatten())
            .collect();
        follow_links(&mut Vec::from_iter(&mut containers));
        let errors = containers.iter().flat_map(|container| &container.errors);
        errors.for_each(|error| notes.fail(error.clone()));
        let subject = Self {
            list: None,
            containers,
        };
        note_unread(subject.files(), notes);
        subject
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
        if !self.files().any(|file| file.code.holds(vendor)) {
            let is_unknown = |container: &Container| {
                container.has_unread(vendor) || !container.errors.is_empty()
            };
            return if self.containers.iter().any(is_unknown) {
                Verdict::Unknown(Reason::Unread)
            } else {
                Verdict::Unused
            };
        }
        if gpu.empty_override().is_some() {
            return Verdict::No(Coverage::default());
        }

        let states = gpu.device.each_state();
        let verdicts = states.iter().map(|device| {
            (
                device,
                self.under(&Gpu {
                    device: device.clone(),
                    ..gpu.clone()
                }),
            )
        });
        let (mut good, mut bad): (Vec<_>, Vec<_>) =
            verdicts.partition(|(_, verdict)| verdict.runs());
        match (good.pop(), bad.pop()) {
            (Some(_), _) if gpu.has_doubtful_override() => Verdict::Unknown(Reason::Override),
            (Some((device, _)), Some(_)) => Verdict::Unknown(Reason::Features(device.clone())),
            (None, Some(_))
                if vendor == Vendor::Amd
                    && self
                        .under(&Gpu {
                            compiles_portable_code: true,
                            ..gpu.clone()
                        })
                        .runs() =>
            {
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
            Fault::Bundles { .. } | Fault::Set { .. } => true,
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
