//! dh_rocm declares only the targets that some GPU code serves, and a harmless file never stops the
//! build.

use crate::support::SID;
use crate::support::fixtures::{Files, bundle, deb, elf, library, sample};
use crate::support::packaging::installed;
use crate::support::sandbox::{Outcome, Sandbox, repository};

const LIST: &str = "gfx900 gfx1030";

fn staged(files: Files) -> Sandbox {
    let tree = Sandbox::new();
    tree.write(
        "debian/control",
        "Source: a\n\nPackage: a\nArchitecture: any\nDepends: libblas4\n",
    )
    .write("status", "");
    for (name, contents) in files {
        tree.write(&format!("debian/a/{name}"), contents);
    }
    tree
}

fn dh_rocm(tree: &Sandbox) -> Outcome {
    tree.dh_rocm("--only gfx900,gfx1030 --dist sid", &["a"])
}

#[track_caller]
fn assert_declares(outcome: &Outcome, targets: &str) {
    let reply = outcome.json();
    assert!(reply["stop"].is_null(), "{outcome:#?}");
    assert_eq!(reply["declarations"][0]["targets"], targets, "{outcome:#?}");
}

#[track_caller]
fn assert_stops(outcome: &Outcome, code: &str) {
    assert!(
        outcome.shows(&[code]).json()["stop"].is_string(),
        "{outcome:#?}"
    );
}

#[test]
fn an_override_never_makes_the_field_claim_more() {
    let tree = staged(&[("a.so", library(&["gfx1030"]))]);
    assert_stops(&dh_rocm(&tree), "missing-device-code");
    tree.write("debian/rocm-overrides", "missing-device-code\n");
    assert_declares(
        dh_rocm(&tree).shows(&["does not declare gfx900"]),
        "gfx1030",
    );
    tree.write("debian/a/b.so", library(&[LIST]));
    assert_declares(&dh_rocm(&tree), LIST);
}

#[test]
fn documentation_is_not_checked() {
    let tree = staged(&[
        ("a.so", library(&[LIST])),
        ("usr/share/doc/a/example.co", bundle("gfx906")),
    ]);
    assert_declares(&dh_rocm(&tree), LIST);
}

#[test]
fn spirv_serves_no_processor() {
    assert_stops(
        &dh_rocm(&staged(&[("a.so", library(&["amdgcnspirv"]))])),
        "missing-device-code",
    );
}

#[test]
fn bitcode_counts_only_if_it_may_be_for_amd_gpus() {
    for bitcode in ["cpu.bc", "nvptx.bc"] {
        let tree = staged(&[("a.o", sample("nokernel.o")), ("a.bc", sample(bitcode))]);
        assert_stops(&dh_rocm(&tree), "no-device-code");
        tree.run("lint --targets gfx900 debian/a")
            .finds(&["debian/a no-device-code"]);
    }
    for unread in [sample("lto.o"), elf(".gnu.offload_funcs", b"12345678")] {
        let tree = staged(&[("a.o", unread)]);
        assert_stops(
            dh_rocm(&tree).says(&["a.o: not examined"]),
            "unread-device-code",
        );
        tree.run("lint --targets gfx900 debian/a")
            .finds(&["debian/a unread-device-code"]);
        tree.write("debian/rocm-overrides", "unread-device-code");
        assert_declares(&dh_rocm(&tree), LIST);
    }
}

#[test]
fn a_damaged_file_stops_the_build_even_if_another_file_is_intact() {
    let mut zeroed = sample("ccob2.so");
    let half = zeroed.len() / 2;
    zeroed[half..].fill(0);
    let mut stripped = sample("bare.hsaco");
    let name = memchr::memmem::find(&stripped, b"\0.strtab").unwrap();
    stripped[name + 2] = b'x';
    for (damaged, reason) in [(zeroed, "damaged"), (stripped, "do not strip it")] {
        dh_rocm(&staged(&[("a.so", library(&[LIST])), ("b.so", damaged)]))
            .fails(2, &["b.so", reason]);
    }
}

#[test]
fn a_dependency_that_lacks_a_target_is_reported() {
    let tree = staged(&[("a.so", library(&[LIST]))]);
    let narrow = "X-Rocm-Gpu-Architecture: gfx10-3-generic";
    tree.write("status", installed("libblas4", narrow));
    assert_declares(
        dh_rocm(&tree).shows(&["narrower-dependency: a declares gfx900,"]),
        LIST,
    );

    let fields = format!("Depends: libblas4\nX-Rocm-Gpu-Architecture: {LIST}");
    tree.write("a.deb", deb(&fields, &[("a.so", library(&[LIST]))]))
        .write(
            "b.deb",
            deb(
                &format!("Package: libblas4\n{narrow}"),
                &[("b.so", library(&["gfx10-3-generic"]))],
            ),
        )
        .run("lint --targets gfx1030 a.deb b.deb")
        .finds(&["a.deb narrower-dependency"]);
}

#[test]
fn a_library_that_came_out_empty_stops_the_build() {
    let tree = staged(&[("liba.so.1.0", Vec::new())]);
    tree.sh("ln -s liba.so.1.0 debian/a/liba.so.1").is_silent();
    assert_stops(&dh_rocm(&tree), "no-device-code");
}

#[test]
fn a_wrappers_lost_targets_are_reported_and_losing_all_stops_the_build() {
    let tree = staged(&[("a.o", sample("nokernel.o"))]);
    let dependency =
        |targets| installed("libblas4", &format!("X-Rocm-Gpu-Architecture: {targets}"));
    tree.write("status", dependency("gfx1030"));
    assert_declares(
        dh_rocm(&tree).shows(&["does not declare gfx900, because libblas4 lacks gfx900"]),
        "gfx1030",
    );
    tree.write("status", dependency("gfx906"));
    assert_stops(&dh_rocm(&tree), "libblas4 lacks gfx900 gfx1030");
}

#[test]
fn only_the_options_that_the_rules_set_are_recorded() {
    let fragment = repository("data/rocm-target-archs.mk");
    let tree = staged(&[("a.so", library(&[SID]))]);
    dh_rocm(tree.changelog("sid"));
    let outside = "ROCM_TARGET_ARCHS_OPTIONS='--only rdna'";
    for (line, command, recorded) in [
        ("", format!("{outside} make"), "none"),
        ("= --exclude gcn", format!("make {outside}"), "none"),
        (
            "= --exclude gcn",
            format!("{outside} make"),
            "--exclude gcn",
        ),
        (
            "+= --exclude gcn",
            format!("{outside} make"),
            "--exclude gcn",
        ),
        (
            "?= --exclude gcn\nexport ROCM_TARGET_ARCHS_OPTIONS",
            "make".into(),
            "--exclude gcn",
        ),
    ] {
        let line = if line.is_empty() {
            String::new()
        } else {
            format!("ROCM_TARGET_ARCHS_OPTIONS {line}")
        };
        let recipes =
            "direct:\n\t@rocm-target-archs dh-rocm <request\nnested:\n\t@make -s direct\n";
        tree.write(
            "Makefile",
            format!("include {}\n{line}\n{recipes}", fragment.display()),
        );
        for goal in ["direct", "nested"] {
            let reply = tree.sh(&format!("{command} {goal}")).json();
            assert_eq!(
                reply["declarations"][0]["options"], recorded,
                "{line} {command} {goal}"
            );
        }
    }
    let without_fragment = dh_rocm(tree.write("debian/rules", "%:\n\tdh $@\n"));
    assert_eq!(
        without_fragment.json()["declarations"][0]["options"],
        "none"
    );
}

#[test]
fn a_target_whose_code_needs_a_feature_is_reported_with_that_feature() {
    let tree = staged(&[("a.so", library(&["gfx900:xnack- gfx1030"]))]);
    assert_stops(
        dh_rocm(&tree).shows(&["its gfx900 code needs xnack off"]),
        "lacks gfx900, which",
    );
    let field = "X-Rocm-Gpu-Architecture: gfx900:xnack-";
    tree.write(
        "a.deb",
        deb(field, &[("a.so", library(&["gfx900:xnack-"]))]),
    )
    .run("lint --targets gfx900 a.deb")
    .shows(&[
        "stale-targets: libfoo1 lacks gfx900, which",
        "has; its gfx900 code needs xnack off; ",
    ]);
}
