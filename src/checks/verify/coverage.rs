//! Where a container's code fails to serve some targets, which means to run on all their GPUs. lint,
//! dh_rocm and gpus all ask this.

use indexmap::{IndexMap, IndexSet};

use super::built_files::{Absence, BuiltFiles, MissingKernels};
use super::missing_targets::MissingTargets;
use super::per_gpu::{self, Named, Set, images_named_by, named_by, processors_in};
use super::tensile::{Flaw, TensileFiles};
use super::tensile_files::LAZY_CATALOG;
use crate::checks::container::{Member, Shape};
use crate::checks::targets::Image;
use crate::targets::{Target, TargetList, Vendor};

/// What is asked of the code of one vendor.
pub struct Requirement<'a> {
    pub vendor: Vendor,
    pub wanted: &'a TargetList,
    /// Whether some images together serve a target.
    pub is_served: &'a dyn Fn(&[Image], &Target) -> bool,
    /// Whether the file around them can be loaded at all.
    pub can_load: &'a dyn Fn(&Member) -> bool,
    /// Whether a package must serve them by itself, even with a part of another's kernel directory.
    pub is_of_each_package: bool,
}

#[derive(Debug, Default)]
pub struct Coverage {
    /// How many files have the vendor's code. A set of per-GPU files counts as one.
    pub parts: usize,
    pub gaps: Vec<Gap>,
}

/// A file or a directory that falls short.
#[derive(Debug)]
pub struct Gap {
    pub path: String,
    /// Its own path within the container, and then those of the files of its set.
    pub inner_paths: Vec<String>,
    /// What it does have code for.
    pub held: Vec<Image>,
    pub fault: Fault,
}

#[derive(Debug)]
pub enum Fault {
    /// What some of a file's bundles lack, each with the number of bundles that lack it.
    Bundles {
        short: Vec<(MissingTargets, usize)>,
        all: usize,
    },
    /// The path names these GPUs, and some bundle has no code for them.
    Misnamed { named: TargetList },
    /// A set of per-GPU files has no code for `missing`, and for other targets it lacks the files
    /// whose names start with these prefixes, or has these flaws.
    Set {
        missing: MissingTargets,
        entry_files: Vec<(&'static str, TargetList)>,
        flaws: IndexMap<Flaw, Vec<Target>>,
    },
    /// A library looks for Tensile's kernels in this directory, and in vain.
    Kernels { place: String },
    /// The link to such a library leads to none.
    NoLibrary,
    /// A directory for `named` lacks libraries that the directories for other GPUs have.
    Libraries {
        named: TargetList,
        absent: Vec<String>,
    },
}

fn without_kernels(library: &MissingKernels) -> Option<Gap> {
    let fault = match &library.cause {
        Absence::NotAt(place) => Fault::Kernels {
            place: place.trim_start_matches('/').to_owned(),
        },
        Absence::NoLibrary => Fault::NoLibrary,
        Absence::NotAtHand => return None,
    };
    Some(Gap {
        path: library.path.clone(),
        inner_paths: vec![library.inner_path.clone()],
        held: Vec::new(),
        fault,
    })
}

impl Requirement<'_> {
    pub fn coverage(&self, container: &BuiltFiles) -> Coverage {
        let grouped = per_gpu::group(container);
        let mut coverage = Coverage::default();
        for file in grouped
            .general
            .iter()
            .filter(|file| file.code.holds(self.vendor))
        {
            coverage.parts += 1;
            coverage.gaps.extend(self.in_bundles(file));
        }
        // A set is judged only if all of it was read: not for a single file, nor beside damage.
        let is_whole = container.errors.is_empty() && !matches!(container.shape, Shape::File);
        let tensile = TensileFiles::new(container);
        for (directory, set) in &grouped.sets {
            if !self.is_of_each_package && container.is_checked_elsewhere(directory) {
                continue;
            }
            let is_opened = container
                .opened_directories()
                .any(|it| it.path == *directory);
            let is_needed = is_opened || set.entry_files.contains_key(LAZY_CATALOG);
            if is_needed && self.vendor == Vendor::Amd
                || set.files.iter().any(|file| file.code.holds(self.vendor))
            {
                coverage.parts += 1;
                let files = set.files.iter();
                coverage
                    .gaps
                    .extend(files.filter_map(|file| self.against_name(file, set)));
                if is_whole {
                    coverage
                        .gaps
                        .extend(self.in_set(container, directory, set, &tensile));
                }
            }
        }
        if self.vendor == Vendor::Amd && container.errors.is_empty() {
            coverage
                .gaps
                .extend(container.missing_kernels().filter_map(without_kernels));
        }
        coverage
    }

    fn unserved(&self, images: &[Image]) -> TargetList {
        self.wanted
            .filtered(|target| !(self.is_served)(images, target))
    }

    /// HIP gives every source file the same list, so each bundle must serve it. NVIDIA's libraries
    /// have fatbins for single GPUs and choose at run time, so any one will do.
    fn in_bundles(&self, file: &Member) -> Option<Gap> {
        let together = Vec::from_iter(file.code.images().cloned());
        let bundles = match self.vendor {
            _ if !(self.can_load)(file) => vec![(&[][..], 1)],
            Vendor::Amd => file.code.bundles_of(Vendor::Amd).collect(),
            Vendor::Nvidia => vec![(&together[..], 1)],
        };
        let mut short: IndexMap<MissingTargets, usize> = IndexMap::new();
        for (images, count) in &bundles {
            let missing = self.unserved(images);
            if !missing.is_empty() {
                let missing = MissingTargets::new(&missing, images.iter().map(Image::target));
                *short.entry(missing).or_default() += count;
            }
        }
        if short.is_empty() {
            return None;
        }
        let short = short.into_iter().collect();
        let all = bundles.iter().map(|(_, count)| count).sum();
        Some(self.gap_in(file, Fault::Bundles { short, all }))
    }

    fn against_name(&self, file: &Member, set: &Set) -> Option<Gap> {
        let runs = |images: &[Image], gpu: &Target| images.iter().any(|image| image.runs_on(gpu));
        let (named, needed) = match named_by(&file.inner_path)? {
            Named::Processors(named) => (named.clone(), named),
            // Few libraries serve a whole family. The directory's other files show how much of it is meant.
            Named::Family(directory, members) => {
                let beside = set
                    .family_images
                    .get(directory)
                    .map_or(Vec::new(), |images| images.iter().cloned().collect());
                (
                    members.clone(),
                    members.filtered(|member| runs(&beside, member)),
                )
            }
        };
        let is_wanted = |gpu: &Target| {
            self.wanted
                .iter()
                .any(|target| Image::Object(gpu.clone()).runs_on(target))
        };
        let mut lacking = Vec::new();
        for (images, _) in file.code.bundles_of(Vendor::Amd) {
            if self.vendor != Vendor::Amd || self.unserved(images).is_empty() {
                continue;
            }
            if named.iter().any(|gpu| runs(images, gpu)) {
                lacking.extend(
                    needed
                        .iter()
                        .filter(|gpu| is_wanted(gpu) && !runs(images, gpu)),
                );
            } else {
                lacking.extend(&named);
            }
        }
        let named: TargetList = lacking.into_iter().cloned().collect();
        (!named.is_empty()).then(|| self.gap_in(file, Fault::Misnamed { named }))
    }

    /// The images of some files of a set. An unread file has had a warning, and a misnamed one has a
    /// gap of its own. Each counts for the GPU in its name, or the same fault would be told twice.
    fn images_of(&self, files: &[&Member], set: &Set) -> Vec<Image> {
        let mut images: IndexSet<Image> = IndexSet::new();
        for file in files {
            images.extend(file.code.images().cloned());
            if file.code.has_unread(self.vendor) || self.against_name(file, set).is_some() {
                images.extend(images_named_by(&file.inner_path));
            }
        }
        images.into_iter().collect()
    }

    fn in_set(
        &self,
        container: &BuiltFiles,
        directory: &str,
        set: &Set,
        tensile: &TensileFiles,
    ) -> Vec<Gap> {
        let images = self.images_of(&set.files, set);
        let missing = self.unserved(&images);
        let (mut entry_files, mut flaws) = (Vec::new(), IndexMap::<Flaw, Vec<Target>>::new());
        if self.vendor == Vendor::Amd && !container.is_checked_elsewhere(directory) {
            for (prefix, targets) in &set.entry_files {
                let images: Vec<Image> = targets.iter().cloned().map(Image::Object).collect();
                let lacking = self
                    .unserved(&images)
                    .filtered(|target| !missing.contains(target));
                if !lacking.is_empty() {
                    entry_files.push((*prefix, lacking));
                }
            }
            for target in self
                .wanted
                .iter()
                .filter(|target| set.is_tensiles && !missing.contains(target))
            {
                let is_served = |code: &[&Member], target: &Target| {
                    (self.is_served)(&self.images_of(code, set), target)
                };
                for flaw in tensile.flaws(directory, target, &is_served) {
                    flaws.entry(flaw).or_default().push(target.clone());
                }
            }
        }

        let mut gaps = Vec::new();
        for (name, absent) in set.absent_libraries() {
            let named = processors_in(name).of_vendor(self.vendor);
            if named.iter().any(|target| !missing.contains(target)) {
                let absent = absent.into_iter().map(String::from).collect();
                gaps.push(self.gap_below(
                    container,
                    &format!("{directory}{name}"),
                    set,
                    Fault::Libraries { named, absent },
                ));
            }
        }
        if !missing.is_empty() || !entry_files.is_empty() || !flaws.is_empty() {
            gaps.push(self.gap_below(
                container,
                directory,
                set,
                Fault::Set {
                    missing: MissingTargets::new(&missing, images.iter().map(Image::target)),
                    entry_files,
                    flaws,
                },
            ));
        }
        gaps
    }

    fn held_by(&self, files: &[&Member]) -> Vec<Image> {
        Image::of_vendor(
            self.vendor,
            files.iter().flat_map(|file| file.code.images()),
        )
    }

    fn gap_in(&self, file: &Member, fault: Fault) -> Gap {
        Gap {
            path: file.path.clone(),
            inner_paths: vec![file.inner_path.clone()],
            held: self.held_by(&[file]),
            fault,
        }
    }

    fn gap_below(&self, container: &BuiltFiles, directory: &str, set: &Set, fault: Fault) -> Gap {
        let directory = directory.trim_end_matches(['/', ':']);
        let files = set.files.iter().map(|file| file.inner_path.clone());
        Gap {
            path: container.path_of(directory),
            inner_paths: [directory.to_owned()].into_iter().chain(files).collect(),
            held: self.held_by(&set.files),
            fault,
        }
    }
}
