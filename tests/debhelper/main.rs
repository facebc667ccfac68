//! The tests that need debhelper. A plain `cargo test` leaves them out: run them with
//! `cargo test --test debhelper`.

mod fix_advice;
mod fix_generated;
mod fix_under_dh;
mod shown_output;
#[path = "../support/mod.rs"]
pub mod support;

use support::SID;
use support::manual::page;
use support::packaging::{installed, tree};
use support::replay::{needs_debhelper, replay};
use support::sandbox::{Sandbox, repository};

#[test]
fn what_dh_rocm_did_in_the_last_release_still_holds() {
    assert_eq!(replay(needs_debhelper), 6);
}

/// Returns a source tree with these rules, whose configure script prints its arguments.
fn configurable(rules: &str) -> Sandbox {
    let data = repository("data").display().to_string();
    let rules =
        format!("#!/usr/bin/make -f\n{rules}").replace("/usr/share/rocm-target-archs", &data);
    let tree = tree("debhelper-compat (= 13), b", "Architecture: any", &rules);
    tree.write("configure", "#!/bin/sh\necho \"$@\"\n")
        .write(
            "Debian/Debhelper/Sequence/rocm.pm",
            std::fs::read(repository("data/rocm.pm")).unwrap(),
        )
        .sh("chmod +x configure debian/rules")
        .is_silent();
    tree
}

#[test]
fn the_manuals_rules_file_configures_a_build() {
    let page = page("rocm-target-archs.mk.7");
    let (_, rest) = page.split_once("\n.EX\n").unwrap();
    let library = installed(
        "b",
        "Architecture: all\nX-Rocm-Gpu-Architecture: gfx908 gfx803",
    );
    let debhelper = installed("debhelper-compat", "Version: 13\nArchitecture: all");
    configurable(rest.split_once(".EE").unwrap().0)
        .write("status", library + &debhelper)
        .sh("debian/rules build")
        .shows(&[" -DGPU_TARGETS=gfx908 -DAMDGPU_TARGETS=gfx908 "]);
}

#[test]
fn the_readmes_packaging_passes_the_list_and_lints_clean() {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let block = |kind: &str| {
        readme
            .split(&format!("```{kind}\n"))
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let control = format!(
        "Source: hello\nBuild-Depends: debhelper-compat (= 13)\n{}\nPackage: hello\nArchitecture: any\n",
        block("debcontrol")
    );
    let tree = configurable(&format!("{}\n%:\n\tdh $@\n", block("make")));
    tree.write("debian/control", control)
        .run("lint")
        .is_silent();
    tree.sh("PERL5LIB=$PWD debian/rules build")
        .shows(&[&format!(" -DGPU_TARGETS={} ", SID.replace(' ', ";"))]);
}
