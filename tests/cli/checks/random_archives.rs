//! `--reduce`, dh_rocm, lint and rebuild must agree on what a package's dependencies allow. They are
//! compared on random archives.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::SID;
use crate::support::dh_rocm::DhRocm;
use crate::support::fixtures::{deb, library};
use crate::support::packaging::installed;
use crate::support::sandbox::{Outcome, Sandbox};

/// All of these keep gfx1030, so that no wrapper is left without a target.
const OPTIONS: [&str; 5] = [
    "--dist sid",
    "--dist sid",
    "--exclude gfx803",
    "--only rdna",
    "--add gfx1200 --exclude cdna",
];

/// The options of `dh_rocm -p` for the two flavours of a library.
const FLAVOURS: [&str; 2] = ["--only cdna,gfx1030", "--only rdna"];

#[derive(Default)]
struct Source {
    options: String,
    build_depends: String,
}

#[derive(Default)]
struct Package {
    name: String,
    source: usize,
    has_code: bool,
    is_independent: bool,
    /// The options of a flavour, which replace those of the source.
    own_options: Option<&'static str>,
    depends: String,
    /// The targets of its GPU code, once it is built.
    code: String,
    /// Its targets field and its options field, once it is built.
    fields: [String; 2],
}

struct Archive {
    tree: Sandbox,
    sources: Vec<Source>,
    packages: Vec<Package>,
}

impl Package {
    fn stanza(&self) -> String {
        let architecture = if self.is_independent { "all" } else { "amd64" };
        format!(
            "Source: s{}\nArchitecture: {architecture}\nDepends: {}",
            self.source, self.depends
        )
    }

    fn control(&self) -> String {
        let [targets, options] = &self.fields;
        let fields = format!("X-Rocm-Gpu-Architecture: {targets}\nX-Rocm-Gpu-Options: {options}");
        format!("{}\n{fields}", self.stanza())
    }

    fn deb(&self) -> Vec<u8> {
        let files = [("usr/lib/a.so", library(&[&self.code]))];
        let control = format!("Package: {}\n{}", self.name, self.control());
        deb(&control, &files[..self.has_code.into()])
    }
}

/// Returns up to two relations on these packages, some of them with an alternative.
fn relations(rng: &mut Rng, packages: &[Package]) -> Vec<String> {
    let count = if packages.is_empty() {
        0
    } else {
        rng.usize(..3)
    };
    let relation = |_| {
        let alternatives = if rng.u8(..4) == 0 { 2 } else { 1 };
        let names = packages.iter().map(|it| it.name.as_str());
        rng.choose_multiple(names, alternatives).join(" | ")
    };
    (0..count).map(relation).collect()
}

impl Archive {
    /// Each package depends on earlier ones, of any source.
    ///
    /// An index cannot show whether a package that links the HIP runtime has GPU code, so such wrappers
    /// occur only in the archives that do not `use_reduce`.
    fn random(rng: &mut Rng, use_reduce: bool) -> Self {
        let (mut sources, mut packages) = (Vec::new(), Vec::<Package>::new());
        for source in 0..4 {
            let reduce = if use_reduce && rng.bool() {
                " --reduce"
            } else {
                ""
            };
            let build_depends = [vec!["dh-sequence-rocm".into()], relations(rng, &packages)];
            sources.push(Source {
                options: format!("{}{reduce}", rng.choice(OPTIONS).unwrap()),
                build_depends: build_depends.concat().join(", "),
            });
            for _ in 0..rng.usize(1..4) {
                let (mut new, first) = (Vec::new(), packages.len());
                if rng.u8(..4) == 0 {
                    new.extend(FLAVOURS.map(|options| Package {
                        has_code: true,
                        own_options: Some(options),
                        ..Package::default()
                    }));
                    new.push(Package {
                        depends: format!("p{first} | p{}, ", first + 1),
                        ..Package::default()
                    });
                } else {
                    new.push(Package {
                        has_code: packages.is_empty() || rng.u8(..4) == 0,
                        is_independent: rng.u8(..5) == 0,
                        ..Package::default()
                    });
                }
                for mut package in new {
                    let mut depends = relations(rng, &packages[..first]);
                    depends.push("libc6".into());
                    if package.has_code || !use_reduce && rng.u8(..4) == 0 {
                        depends.push("libamdhip64-6".into());
                    }
                    package.depends += &depends.join(", ");
                    (package.name, package.source) = (format!("p{}", packages.len()), source);
                    packages.push(package);
                }
            }
        }
        let mut archive = Self {
            tree: Sandbox::new(),
            sources,
            packages,
        };
        archive.tree.changelog("sid").write("empty/status", "");
        (0..archive.sources.len()).for_each(|source| archive.build(source));
        archive
    }

    /// Installs the packages of the earlier sources, and returns the start of debian/control.
    fn prepare(&self, source: usize, build_depends: &str) -> String {
        let earlier = self.packages.iter().filter(|it| it.source < source);
        let system = ["libc6", "libamdhip64-6", "dh-sequence-rocm"].map(|name| installed(name, ""));
        let status = earlier.map(|it| installed(&it.name, &it.control()));
        self.tree
            .write("status", String::from_iter(status.chain(system)));
        format!("Source: s{source}\nBuild-Depends: {build_depends}\n")
    }

    /// Builds a source with dh_rocm, and publishes its packages.
    fn build(&mut self, source: usize) {
        let Source {
            options,
            build_depends,
        } = &self.sources[source];
        let mut control = self.prepare(source, build_depends);
        let tree = &self.tree;
        let mut own = Vec::from_iter(self.packages.iter_mut().filter(|it| it.source == source));
        for package in &own {
            control += &format!("\nPackage: {}\n{}\n", package.name, package.stanza());
        }
        tree.write("debian/control", control);
        for package in own.iter_mut().filter(|it| it.has_code) {
            let options = package.own_options.unwrap_or(options);
            package.code = tree
                .sh(&format!("DEB_BUILD_ARCH=amd64 rocm-target-archs {options}"))
                .stdout;
            tree.write(
                &format!("debian/{}/a.so", package.name),
                library(&[&package.code]),
            );
        }

        let names = Vec::from_iter(own.iter().map(|it| it.name.as_str()));
        let (flavours, rest): (Vec<_>, Vec<_>) =
            own.iter().partition(|it| it.own_options.is_some());
        tree.gencontrol(&names);
        for flavour in flavours {
            let run = DhRocm {
                options: flavour.own_options.unwrap(),
                only: &[&flavour.name],
                ..DhRocm::default()
            };
            tree.declare(&run, &names);
        }
        let remaining = DhRocm {
            options,
            only: &Vec::from_iter(rest.iter().map(|it| it.name.as_str())),
            ..DhRocm::default()
        };
        tree.declare(&remaining, &names);

        for package in own {
            package.fields = tree.staged_fields(&package.name);
            assert!(package.has_code || !package.is_independent || package.fields[0].is_empty());
            tree.write(&format!("{}.deb", package.name), package.deb());
        }
        self.publish();
    }

    fn publish(&self) {
        let packages = self
            .packages
            .iter()
            .map(|it| installed(&it.name, &it.control()));
        let sources = self.sources.iter().enumerate().map(|(number, source)| {
            format!(
                "Package: s{number}\nBinary: p\nVersion: 1.0\nArchitecture: any\nBuild-Depends: {}\n\n",
                source.build_depends
            )
        });
        self.tree
            .write("Packages", String::from_iter(packages))
            .write("Sources", String::from_iter(sources));
    }

    /// Runs the program on a system that has none of the packages installed.
    fn run(&self, arguments: &str) -> Outcome {
        self.tree.sh(&format!(
            "DPKG_ADMINDIR=empty DEB_BUILD_ARCH=amd64 rocm-target-archs {arguments}"
        ))
    }

    /// Returns the sources that lint wants rebuilt. lint may ask for nothing else.
    fn named_by_lint(&self, arguments: &str) -> BTreeSet<String> {
        let outcome = self.run(&format!("lint {arguments}"));
        let faults = outcome
            .stdout
            .lines()
            .filter(|line| !line.contains(": info: "));
        let sources = faults.map(|line| line.split_once("rebuild source package ").expect(line).1);
        assert!(matches!(outcome.status, Some(0 | 1)), "{outcome:#?}");
        sources.map(|rest| rest[..2].to_owned()).collect()
    }

    fn plan(&self) -> Vec<Value> {
        let plan = self.run("rebuild --format json Packages Sources").json();
        plan["sources"].as_array().unwrap().clone()
    }

    fn named_by_rebuild(&self) -> BTreeSet<String> {
        let steps = self.plan().into_iter();
        let rebuilds = steps.filter(|step| step["action"] == json!("rebuild"));
        rebuilds
            .map(|step| step["source"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Returns each source's name, with the GPUs that each of its packages declares.
    fn declared(&self) -> BTreeSet<(String, String, BTreeSet<String>)> {
        let row = |it: &Package| {
            (
                format!("s{}", it.source),
                it.name.clone(),
                words(&it.fields[0]),
            )
        };
        self.packages.iter().map(row).collect()
    }

    #[track_caller]
    fn assert_up_to_date(&self) {
        let (nothing, index) = (BTreeSet::new(), self.tree.read("Packages"));
        assert_eq!(self.named_by_rebuild(), nothing, "{index}");
        for arguments in ["--packages Packages", "p*.deb"] {
            assert_eq!(
                self.named_by_lint(arguments),
                nothing,
                "{arguments}\n{index}"
            );
        }
    }
}

fn words(text: &str) -> BTreeSet<String> {
    text.split_whitespace().map(String::from).collect()
}

#[test]
fn what_dh_rocm_declares_is_left_alone_until_a_library_changes() {
    let mut disturbed = 0;
    for seed in 0..40 {
        let (rng, use_reduce) = (&mut Rng::with_seed(seed), seed % 2 == 0);
        let mut archive = Archive::random(rng, use_reduce);
        archive.assert_up_to_date();

        archive.sources[0].options = rng.choice(OPTIONS).unwrap().to_owned();
        archive.build(0);
        let (planned, before) = (archive.named_by_rebuild(), archive.declared());
        let by_lint = archive.named_by_lint("--packages Packages");
        let by_debs = archive.named_by_lint("p*.deb");
        disturbed += usize::from(!planned.is_empty());

        (1..archive.sources.len()).for_each(|source| archive.build(source));
        archive.assert_up_to_date();
        let changed = &archive.declared() - &before;
        let changed = BTreeSet::from_iter(changed.into_iter().map(|(source, ..)| source));
        if use_reduce {
            // lint cannot work out --reduce without the source tree, and rebuild can.
            assert_eq!(planned, changed, "seed {seed}");
            assert!(planned.is_superset(&by_lint), "seed {seed}");
        } else {
            assert_eq!(by_lint, planned, "seed {seed}");
            assert_eq!(by_debs, changed, "seed {seed}");
        }
    }
    assert!(disturbed > 10, "{disturbed}");
}

#[test]
fn all_four_commands_allow_the_same_targets() {
    let mut answers = BTreeSet::new();
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut archive = Archive::random(rng, true);
        let last = archive.packages.iter().rfind(|it| !it.fields[0].is_empty());
        let depends = [
            vec![last.unwrap().name.clone()],
            relations(rng, &archive.packages),
        ];
        let (depends, source) = (depends.concat().join(", "), archive.sources.len());

        let control = archive.prepare(source, &depends);
        let reduce = "DEB_BUILD_ARCH=amd64 rocm-target-archs --reduce";
        let reduced = archive
            .tree
            .write("debian/control", control)
            .sh(reduce)
            .stdout;
        let context = format!("seed {seed}: {depends}\n{}", archive.tree.read("Packages"));
        answers.insert(reduced.clone());

        // A wrapper with the same dependencies declares the same targets.
        archive.sources.push(Source {
            options: "--dist sid".into(),
            build_depends: "dh-sequence-rocm".into(),
        });
        archive.packages.push(Package {
            name: "probe".into(),
            source,
            depends,
            ..Package::default()
        });
        archive.build(source);
        assert_eq!(
            archive.tree.staged_fields("probe")[0],
            reduced.trim(),
            "{context}"
        );

        // lint and rebuild want exactly those targets of it.
        for field in [reduced.trim(), "gfx1030", SID] {
            let probe = archive.packages.last_mut().unwrap();
            probe.fields[0] = field.to_owned();
            archive.tree.write("probe.deb", probe.deb());
            archive.publish();
            let (has, wanted) = (words(field), words(&reduced));
            let stale = BTreeSet::from_iter((has != wanted).then(|| format!("s{source}")));
            assert_eq!(
                archive.named_by_lint("--packages Packages"),
                stale,
                "{context}"
            );
            assert_eq!(archive.named_by_lint("p*.deb"), stale, "{context}");
            let plan = archive.plan();
            let step = plan
                .iter()
                .find(|it| it["source"] == format!("s{source}"))
                .unwrap();
            let listed =
                |key| serde_json::from_value::<BTreeSet<String>>(step[key].clone()).unwrap();
            assert_eq!(
                [listed("adds"), listed("drops")],
                [&wanted - &has, &has - &wanted],
                "{context}"
            );
        }
    }
    assert!(answers.len() > 4, "{answers:?}");
}
