//! Finds the files and directories of a container whose GPU code does not serve the wanted targets.
//! lint, dh_rocm and gpus all use this check.
//!
//! An ordinary file must serve every target by itself. Per-GPU files are checked as a set, which
//! `per_gpu` explains.

use indexmap::{IndexMap, IndexSet};

use super::built_files::{Absence, BuiltFiles, MissingKernels};
use super::missing_targets::MissingTargets;
use super::per_gpu::{self, PathTargets, Set, images_from_path, path_targets, processors_in};
use super::tensile::{Flaw, TensileFiles};
use super::tensile_files::LAZY_CATALOG;
use crate::checks::container::{Member, Shape};
use crate::checks::targets::Image;
use crate::targets::{Target, TargetList, Vendor};

/// What the GPU code of one vendor must serve, and under which runtime.
pub struct Requirement<'a> {
    pub vendor: Vendor,
    pub wanted: &'a TargetList,
    /// Returns true if the images together serve the target.
    pub is_served: &'a dyn Fn(&[Image], &Target) -> bool,
    /// Returns true if the runtime can load the file at all.
    pub can_load: &'a dyn Fn(&Member) -> bool,
    /// True if a package must serve the wanted targets by itself, even if its files are a part of
    /// another package's kernel directory. gpus sets this to false, because all the packages are
    /// installed together.
    pub is_of_each_package: bool,
}

#[derive(Debug, Default)]
pub struct Coverage {
    /// The number of files that have the vendor's GPU code. A set of per-GPU files counts as one.
    pub parts: usize,
    pub gaps: Vec<Gap>,
}

/// A file or a directory that does not meet the requirement.
#[derive(Debug)]
pub struct Gap {
    pub path: String,
    /// The path of the file or directory within the container. For a set of per-GPU files, the
    /// paths of those files follow, so that an override can match any of them.
    pub inner_paths: Vec<String>,
    /// The GPU code that the file or directory does have.
    pub held: Vec<Image>,
    pub fault: Fault,
}

#[derive(Debug)]
pub enum Fault {
    /// Some of a file's `all` bundles lack targets. `short` has each group of missing targets, with
    /// the number of bundles that lack that group.
    Bundles {
        short: Vec<(MissingTargets, usize)>,
        all: usize,
    },
    /// The file's path says that the file is for these GPUs, but a bundle has no code for them.
    Misnamed { named: TargetList },
    /// A set of per-GPU files does not serve every target.
    Set {
        /// The targets for which the set has no GPU code.
        missing: MissingTargets,
        /// The name prefix of each file that a library opens first, with the other targets that
        /// lack that file.
        entry_files: Vec<(&'static str, TargetList)>,
        /// The flaws of a kernel directory, each with the targets that the flaw affects.
        flaws: IndexMap<Flaw, Vec<Target>>,
    },
    /// A library looks for its kernel directory in this place, and finds no kernels there.
    Kernels { place: String },
    /// A link such as librocblas.so.4 leads to no library.
    NoLibrary,
    /// The directory for the GPUs `named` lacks libraries that the directories for other GPUs have.
    Libraries {
        named: TargetList,
        absent: Vec<String>,
    },
}

fn gap_without_kernels(library: &MissingKernels) -> Option<Gap> {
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
            coverage.gaps.extend(self.check_bundles(file));
        }
        // A set would look incomplete if only one of its files was given, or if a file is damaged.
        let can_check_sets = container.errors.is_empty() && !matches!(container.shape, Shape::File);
        let tensile = TensileFiles::new(container);
        for (directory, set) in &grouped.sets {
            if !self.is_of_each_package && container.is_checked_elsewhere(directory) {
                continue;
            }
            let is_opened = container
                .opened_directories()
                .any(|it| it.path == *directory);
            let must_have_amd_code = is_opened || set.entry_files.contains_key(LAZY_CATALOG);
            if must_have_amd_code && self.vendor == Vendor::Amd
                || set.files.iter().any(|file| file.code.holds(self.vendor))
            {
                coverage.parts += 1;
                let files = set.files.iter();
                coverage
                    .gaps
                    .extend(files.filter_map(|file| self.check_against_path(file, set)));
                if can_check_sets {
                    coverage
                        .gaps
                        .extend(self.check_set(container, directory, set, &tensile));
                }
            }
        }
        if self.vendor == Vendor::Amd && container.errors.is_empty() {
            coverage
                .gaps
                .extend(container.missing_kernels().filter_map(gap_without_kernels));
        }
        coverage
    }

    fn unserved(&self, images: &[Image]) -> TargetList {
        self.wanted
            .filtered(|target| !(self.is_served)(images, target))
    }

    /// Checks an ordinary file. HIP compiles every source file for the same list, so each bundle
    /// must serve the whole list. NVIDIA's libraries have bundles for single GPUs and choose among
    /// them at run time, so there one bundle for each target is enough.
    fn check_bundles(&self, file: &Member) -> Option<Gap> {
        let together = Vec::from_iter(file.code.images().cloned());
        let bundles = if !(self.can_load)(file) {
            vec![(&[][..], 1)]
        } else if self.vendor == Vendor::Amd {
            file.code.bundles_of(Vendor::Amd).collect()
        } else {
            vec![(&together[..], 1)]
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
        Some(self.gap_in_file(file, Fault::Bundles { short, all }))
    }

    /// Checks that each bundle of a per-GPU file has code for the GPUs in the file's path. A bundle
    /// that serves every wanted target passes, whatever the path says.
    fn check_against_path(&self, file: &Member, set: &Set) -> Option<Gap> {
        let runs = |images: &[Image], gpu: &Target| images.iter().any(|image| image.runs_on(gpu));
        let (named, needed) = match path_targets(&file.inner_path)? {
            PathTargets::Processors(named) => (named.clone(), named),
            // Few libraries serve a whole family. So a file needs only those members for which some
            // file in the family's directory has code.
            PathTargets::Family(directory, members) => {
                let in_directory = set
                    .family_images
                    .get(directory)
                    .map_or(Vec::new(), |images| images.iter().cloned().collect());
                (
                    members.clone(),
                    members.filtered(|member| runs(&in_directory, member)),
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
        (!named.is_empty()).then(|| self.gap_in_file(file, Fault::Misnamed { named }))
    }

    /// Returns the images that some files of a set count as having. A file that was not examined
    /// already has a warning, and a file that does not match its path already has a gap. Such a
    /// file counts as having code for the GPUs in its path, so that one fault is not reported
    /// twice.
    fn assumed_images(&self, files: &[&Member], set: &Set) -> Vec<Image> {
        let mut images: IndexSet<Image> = IndexSet::new();
        for file in files {
            images.extend(file.code.images().cloned());
            if file.code.has_unread(self.vendor) || self.check_against_path(file, set).is_some() {
                images.extend(images_from_path(&file.inner_path));
            }
        }
        images.into_iter().collect()
    }

    /// Checks that the files of a set together serve every wanted target, and that a library could
    /// load those files.
    fn check_set(
        &self,
        container: &BuiltFiles,
        directory: &str,
        set: &Set,
        tensile: &TensileFiles,
    ) -> Vec<Gap> {
        let images = self.assumed_images(&set.files, set);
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
                .filter(|target| set.is_kernel_directory && !missing.contains(target))
            {
                let is_served = |code: &[&Member], target: &Target| {
                    (self.is_served)(&self.assumed_images(code, set), target)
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
                gaps.push(self.gap_in_directory(
                    container,
                    &format!("{directory}{name}"),
                    set,
                    Fault::Libraries { named, absent },
                ));
            }
        }
        if !missing.is_empty() || !entry_files.is_empty() || !flaws.is_empty() {
            gaps.push(self.gap_in_directory(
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

    fn images_in(&self, files: &[&Member]) -> Vec<Image> {
        Image::of_vendor(
            self.vendor,
            files.iter().flat_map(|file| file.code.images()),
        )
    }

    fn gap_in_file(&self, file: &Member, fault: Fault) -> Gap {
        Gap {
            path: file.path.clone(),
            inner_paths: vec![file.inner_path.clone()],
            held: self.images_in(&[file]),
            fault,
        }
    }

    fn gap_in_directory(
        &self,
        container: &BuiltFiles,
        directory: &str,
        set: &Set,
        fault: Fault,
    ) -> Gap {
        let directory = directory.trim_end_matches(['/', ':']);
        let files = set.files.iter().map(|file| file.inner_path.clone());
        Gap {
            path: container.path_of(directory),
            inner_paths: [directory.to_owned()].into_iter().chain(files).collect(),
            held: self.images_in(&set.files),
            fault,
        }
    }
}
