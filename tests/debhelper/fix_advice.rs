//! Runs the command that a finding gives for a hardcoded list, on generated lists. Real make and dh
//! then show which targets the build gets.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::SID;
use crate::support::sandbox::{Sandbox, repository};

const CONTROL: &str = "Source: hello\nBuild-Depends: debhelper-compat (= 13)\n\n\
                       Package: hello\nArchitecture: any\n";

/// A GCN processor that has no generic target, and that no generated list has.
const NEW_TARGET: &str = "gfx802";

/// Returns a random part of sid's list in a random order, perhaps with other GPUs, features and
/// generic targets.
fn targets(rng: &mut Rng) -> Vec<&'static str> {
    let count = rng.usize(1..=10);
    let mut targets = rng.choose_multiple(SID.split(' '), count);
    for (entry, others) in [
        ("gfx906", &["gfx906:xnack-"][..]),
        ("gfx90a", &["gfx90a:xnack+", "gfx90a:xnack-"]),
        ("gfx1030", &["gfx10-3-generic"]),
    ] {
        if targets.contains(&entry) && rng.u8(..4) == 0 {
            targets.retain(|target| *target != entry);
            targets.extend(others);
        }
    }
    let count = rng.usize(..3);
    targets.extend(rng.choose_multiple(["gfx942", "gfx1151", "gfx1201"], count));
    rng.shuffle(&mut targets);
    targets
}

/// Returns a debian/rules with these targets. Its recipe prints the word "ran" and the targets that
/// it gets, or saves its environment.
fn rules(rng: &mut Rng, targets: &[&str]) -> String {
    let [spaces, semicolons, commas] = [" ", ";", ","].map(|separator| targets.join(separator));
    let flags = format!("--offload-arch={}", targets.join(" --offload-arch="));
    let (before, arguments) = match rng.u8(..10) {
        0 => (String::new(), format!("-DGPU_TARGETS=\"{semicolons}\"")),
        1 => (
            String::new(),
            format!("'-DAMDGPU_TARGETS={semicolons}' -DA=1"),
        ),
        // A single target is converted only in a setting whose separator is known.
        2 | 3 | 6 | 9 if targets.len() == 1 => (String::new(), format!("-DGPU_TARGETS={spaces}")),
        2 | 3 => (String::new(), format!("--with-rocm-arch={commas}")),
        4 => (
            format!("F = -DA=1 \\\n\t-DCMAKE_HIP_ARCHITECTURES=\"{semicolons}\"\n"),
            "$(F)".into(),
        ),
        5 => (
            format!("L := {semicolons}\n"),
            "-DGPU_TARGETS=\"$(L)\"".into(),
        ),
        6 => (
            format!("L = {}\n", targets.join(" \\\n    ")),
            "$(addprefix --offload-arch=,$(L))".into(),
        ),
        7 => (
            format!("export PYTORCH_ROCM_ARCH = {semicolons}\n"),
            "; printenv >../environment".into(),
        ),
        8 => (
            format!("export HIPFLAGS = -O2 {flags}\n"),
            "; printenv >../environment".into(),
        ),
        _ => (format!("L ?= {spaces} # GPUs\n"), "-DA=\"$(L)\"".into()),
    };
    format!(
        "#!/usr/bin/make -f\n{before}%:\n\tdh $@\n\noverride_dh_auto_configure:\n\t@echo ran {arguments}\n"
    )
}

/// Builds a copy of the tree, and returns the targets that the build got. `lists` may set a
/// variable that chooses another directory of lists.
fn built(tree: &Sandbox, lists: &str) -> BTreeSet<String> {
    let outcome = tree.sh(&format!(
        "rm -rf copy; mkdir copy; cp -R debian copy; cd copy
         sed -i 's|/usr/share/rocm-target-archs|{}|' debian/rules; chmod +x debian/rules
         {lists} PERL5LIB=../perl debian/rules build | grep '^ran '
         grep -sE '^(PYTORCH_ROCM_ARCH|HIPFLAGS)=' ../environment; rm -f ../environment",
        repository("data").display()
    ));
    let words = outcome.stdout.split([' ', ';', ',', '=', '\n']);
    words
        .filter(|word| word.starts_with("gfx"))
        .map(String::from)
        .collect()
}

#[test]
fn the_advised_command_keeps_the_targets_and_admits_the_suites_next_target() {
    let tree = Sandbox::new();
    let addon = std::fs::read(repository("data/rocm.pm")).unwrap();
    tree.changelog("sid")
        .write("perl/Debian/Debhelper/Sequence/rocm.pm", addon)
        .write("longer/sid", format!("{SID} {NEW_TARGET}"));
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let targets = targets(rng);
        let rules = rules(rng, &targets);
        tree.write("debian/rules", &rules)
            .write("debian/control", CONTROL);
        let mut expected = BTreeSet::from_iter(targets.iter().map(|target| target.to_string()));
        assert_eq!(built(&tree, ""), expected, "{rules}");

        let findings = tree.run("lint").stdout;
        let command = findings.split("run '").nth(1).expect(&findings);
        let command = command.split('\'').next().unwrap();
        tree.sh(command).never_says("warning");
        let context = format!("{rules}{command}\n{}", tree.read("debian/rules"));
        assert!(!tree.run("lint").stdout.contains("warning"), "{context}");
        assert_eq!(built(&tree, ""), expected, "{context}");

        // A package that keeps half of the list or more gets what the list gains, unless the
        // package leaves out the whole family of the new processor.
        let keeps = |entry: &&str| {
            let generic = entry.replace("gfx1030", "gfx10-3-generic");
            targets
                .iter()
                .any(|target| target.starts_with(entry) || *target == generic)
        };
        let keeps_gcn = ["gfx803", "gfx900", "gfx906"].iter().any(keeps);
        if SID.split(' ').filter(keeps).count() >= 5 && keeps_gcn {
            expected.insert(NEW_TARGET.to_owned());
        }
        assert_eq!(
            built(&tree, "ROCM_TARGET_ARCHS_DIR=../longer"),
            expected,
            "{context}"
        );
    }
}
