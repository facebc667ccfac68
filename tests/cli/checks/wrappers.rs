//! The wrapper rule. dh_rocm, lint and rebuild are held to each other on random archives.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::fixtures::{deb, library};
use crate::support::packaging::installed;
use crate::support::sandbox::{Outcome, Sandbox};

/// All of them keep gfx1030, so that no wrapper is left without a target.
const OPTIONS: [&str; 5] = [
    "",
    "",
    "--exclude gfx803",
    "--only rdna",
    "--add gfx1200 --exclude cdna",
];

struct Package {
    name: String,
    source: usize,
    holds_code: bool,
    depends: Vec<String>,
    /// The targets of its code, and the fields that dh_rocm has given it.
    built: (String, String),
}

struct Archive {
    tree: Sandbox,
    /// Those of each source.
    options: Vec<&'static str>,
    packages: Vec<Package>,
}

impl Package {
    fn fields(&self) -> String {
        let (source, depends) = (self.source, self.depends.join(", "));
        format!(
            "Source: s{source}\nArchitecture: amd64\nDepends: {depends}{}",
            self.built.1
        )
    }

    fn deb(&self) -> Vec<u8> {
        let files = [("usr/lib/a.so", library(&[&self.built.0]))];
        let fields = format!("Package: {}\n{}", self.name, self.fields());
        deb(&fields, &files[..self.holds_code.into()])
    }
}

impl Archive {
    /// A package depends on earlier ones, of any source. Some that hold no code link HIP's runtime.
    fn random(rng: &mut Rng) -> Self {
        let options = Vec::from_iter((0..4).map(|_| rng.choice(OPTIONS).unwrap()));
        let mut packages: Vec<Package> = Vec::new();
        for source in 0..options.len() {
            for _ in 0..rng.usize(1..4) {
                let holds_code = packages.is_empty() || rng.u8(..4) == 0;
                let (earlier, count) = (
                    packages.iter().map(|other| other.name.clone()),
                    rng.usize(..3),
                );
                let mut depends = rng.choose_multiple(earlier, count);
                depends.push("libc6".into());
                if holds_code || rng.u8(..4) == 0 {
                    depends.push("libamdhip64-6".into());
                }
                let name = format!("p{}", packages.len());
                packages.push(Package {
                    name,
                    source,
                    holds_code,
                    depends,
                    built: Default::default(),
                });
            }
        }
        let mut archive = Self {
            tree: Sandbox::new(),
            options,
            packages,
        };
        archive.tree.changelog("sid").write("empty/status", "");
        (0..archive.options.len()).for_each(|source| archive.build(source));
        archive
    }

    /// Runs dh_rocm on a source, with the earlier ones installed, and publishes its packages.
    fn build(&mut self, source: usize) {
        let (tree, options) = (&self.tree, self.options[source]);
        let list = tree.run(options).stdout;
        let (mut control, mut status, mut staged) =
            ("Source: s\n".to_owned(), String::new(), Vec::new());
        for package in &self.packages {
            let name = &package.name;
            if package.source < source {
                status += &installed(name, &package.fields());
            } else if package.source == source {
                control += &format!(
                    "\nPackage: {name}\nDepends: {}\n",
                    package.depends.join(", ")
                );
                if package.holds_code {
                    tree.write(&format!("debian/{name}/a.so"), library(&[&list]));
                }
                staged.push(name.as_str());
            }
        }
        tree.write("debian/control", control)
            .write("status", status);
        let reply = tree.dh_rocm(options, &staged).json();
        assert_eq!(reply["stop"], Value::Null);

        let own = self
            .packages
            .iter_mut()
            .filter(|package| package.source == source);
        for (package, declared) in own.zip(reply["declarations"].as_array().unwrap()) {
            let [targets, options] =
                ["targets", "options"].map(|key| declared[key].as_str().unwrap());
            let fields =
                format!("\nX-Rocm-Gpu-Architecture: {targets}\nX-Rocm-Gpu-Options: {options}");
            package.built = (list.clone(), fields);
            tree.write(&format!("{}.deb", package.name), package.deb());
        }
        let entry = |package: &Package| installed(&package.name, &package.fields());
        let source = |number| {
            format!(
                "Package: s{number}\nBinary: p\nVersion: 1.0\nArchitecture: any\nBuild-Depends: dh-sequence-rocm\n\n"
            )
        };
        tree.write(
            "Packages",
            String::from_iter(self.packages.iter().map(entry)),
        )
        .write(
            "Sources",
            String::from_iter((0..self.options.len()).map(source)),
        );
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.tree.sh(&format!(
            "DPKG_ADMINDIR=empty rocm-target-archs {arguments}"
        ))
    }

    /// The sources that lint asks to be rebuilt. It may ask for nothing else.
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

    fn named_by_rebuild(&self) -> BTreeSet<String> {
        let plan = self.run("rebuild --format json Packages Sources").json();
        let steps = plan["sources"].as_array().unwrap().iter();
        let pending = steps.filter(|step| step["action"] != json!("none"));
        pending
            .map(|step| step["source"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    fn assert_settled(&self) {
        let (nothing, index) = (BTreeSet::new(), self.tree.read("Packages"));
        assert_eq!(self.named_by_rebuild(), nothing, "{index}");
        let last_alone = format!("{}.deb", self.packages.last().unwrap().name);
        for arguments in ["--packages Packages", "p*.deb", &last_alone] {
            assert_eq!(
                self.named_by_lint(arguments),
                nothing,
                "{arguments}\n{index}"
            );
        }
    }
}

#[test]
fn what_dh_rocm_declares_is_left_alone_until_a_library_below_changes() {
    let mut disturbed = 0;
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut archive = Archive::random(rng);
        archive.assert_settled();

        archive.options[0] = rng.choice(OPTIONS).unwrap();
        archive.build(0);
        let named = archive.named_by_rebuild();
        assert_eq!(
            archive.named_by_lint("--packages Packages"),
            named,
            "seed {seed}"
        );
        assert!(
            archive.named_by_lint("p*.deb").is_superset(&named),
            "seed {seed}"
        );
        disturbed += usize::from(!named.is_empty());

        (1..archive.options.len()).for_each(|source| archive.build(source));
        archive.assert_settled();
    }
    assert!(disturbed > 10, "{disturbed}");
}

#[test]
fn a_wrapper_may_not_declare_what_its_sibling_lacks() {
    let fields = |targets| {
        format!("X-Rocm-Gpu-Architecture: {targets}\nX-Rocm-Gpu-Options: --targets {targets}")
    };
    let wrapper = format!(
        "Package: tools\nDepends: libfoo1\n{}",
        fields("gfx900,gfx906")
    );
    Sandbox::new()
        .write(
            "lib.deb",
            deb(&fields("gfx900"), &[("a.so", library(&["gfx900"]))]),
        )
        .write("tools.deb", deb(&wrapper, &[]))
        .run("lint lib.deb tools.deb")
        .finds(&["tools.deb stale-targets"])
        .shows(&["tools declares gfx906, but its dependency libfoo1"]);
}

#[test]
fn a_library_may_be_wrapped_through_an_installed_package_with_no_field() {
    let app =
        "Package: app\nDepends: libmid1\nX-Rocm-Gpu-Architecture: gfx900\nX-Rocm-Gpu-Options: none";
    let tree = Sandbox::new();
    let lint = |status: String| {
        tree.write("app.deb", deb(app, &[]))
            .write("status", status)
            .sh("DPKG_ADMINDIR=. DEB_BUILD_ARCH=amd64 rocm-target-archs lint --dist sid app.deb")
    };
    let middle = installed("libmid1", "Depends: libbase1");
    lint(middle.clone() + &installed("libbase1", "X-Rocm-Gpu-Architecture: gfx900")).is_silent();
    lint(middle + &installed("libbase1", ""))
        .finds(&["app.deb field-without-device-code", "app.deb stale-targets"]);
    lint(String::new()).finds(&[]).says(&[
        "those of libmid1, which is neither named nor installed",
        "did not check the libraries below app",
    ]);
}
