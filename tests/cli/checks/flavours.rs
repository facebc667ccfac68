//! When a wrapper depends on several flavours of a library, dh_rocm, lint and rebuild all count the
//! flavours as one library.

use crate::support::dh_rocm::DhRocm;
use crate::support::fixtures::{deb, library};
use crate::support::packaging::installed;
use crate::support::sandbox::Sandbox;

const LIST: &str = "gfx908 gfx90a gfx1030";

/// Returns the fields that dh_rocm would give a library of the source package s.
fn fields(targets: &str) -> String {
    let only = targets.replace(' ', ",");
    format!(
        "Source: s\nDepends: libamdhip64-6\nX-Rocm-Gpu-Architecture: {targets}\nX-Rocm-Gpu-Options: --only {only}"
    )
}

/// Returns the targets that dh_rocm declares for a wrapper of the source package `source`, with the
/// packages a and b and `others` installed. If `source` is not s, asserts that `--reduce` gives the
/// same targets.
fn wrapper_targets(
    source: &str,
    depends: &str,
    [a, b]: [&str; 2],
    others: &str,
) -> (Sandbox, String) {
    let tree = Sandbox::new();
    let status = installed("a", &fields(a)) + &installed("b", &fields(b)) + others;
    let control =
        format!("Source: {source}\nBuild-Depends: {depends}\n\nPackage: dev\nDepends: {depends}\n");
    let reply = tree
        .write("status", status)
        .write("debian/control", control)
        .dh_rocm(&format!("--targets \"{LIST}\""), &["dev"])
        .json();
    let targets = reply["declarations"][0]["targets"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(reply["stop"].is_string(), targets.is_empty());
    if source != "s" {
        tree.write(
            "status",
            tree.read("status") + &installed("libamdhip64-6", ""),
        )
        .sh(&format!(
            "DEB_BUILD_ARCH=amd64 rocm-target-archs --targets '{LIST}' --reduce"
        ))
        .gives(targets.is_empty().into(), &targets);
    }
    (tree, targets)
}

#[test]
fn a_wrapper_of_flavours_declares_the_targets_of_them_all() {
    let disjoint = ["gfx908 gfx90a", "gfx1030"];
    let overlapping = ["gfx908 gfx90a", "gfx90a gfx1030"];
    for (depends, lists, expected) in [
        ("a, b", disjoint, LIST),
        ("a | b", disjoint, LIST),
        ("a | b", overlapping, LIST),
        ("a, b", overlapping, "gfx90a"),
    ] {
        let (tree, targets) = wrapper_targets("s", depends, lists, "");
        assert_eq!(targets, expected, "{depends}");

        let libraries = tree.read("status");
        for (name, list) in ["a", "b"].into_iter().zip(lists) {
            let control = format!("Package: {name}\nArchitecture: amd64\n{}", fields(list));
            tree.write(
                &format!("{name}.deb"),
                deb(&control, &[("a.so", library(&[list]))]),
            );
        }
        let source = "Package: s\nBinary: a, b, dev\nVersion: 1.0\nArchitecture: any\nBuild-Depends: dh-sequence-rocm\n";
        for (field, status) in [(expected, 0), ("gfx908", 1)] {
            let fields = format!(
                "Source: s\nArchitecture: amd64\nDepends: {depends}\nX-Rocm-Gpu-Architecture: {field}\nX-Rocm-Gpu-Options: none"
            );
            tree.write("dev.deb", deb(&format!("Package: dev\n{fields}"), &[]))
                .write("Packages", libraries.clone() + &installed("dev", &fields))
                .write("Sources", source)
                .write("list", LIST)
                .write("status", "");
            for command in [
                "lint *.deb",
                "lint --packages Packages",
                "rebuild --from list Packages Sources",
            ] {
                let outcome = tree.run(&format!("{command} --targets '{LIST}' --dist sid"));
                assert_eq!(outcome.status, Some(status), "{depends} {outcome:#?}");
            }
        }
    }
}

#[test]
fn libraries_of_another_source_are_flavours_only_if_one_of_its_packages_depends_on_both() {
    let disjoint = ["gfx908 gfx90a", "gfx1030"];
    assert_eq!(wrapper_targets("t", "a, b", disjoint, "").1, "");
    assert_eq!(wrapper_targets("t", "a | b", disjoint, "").1, disjoint[0]);
    let both = installed(
        "both",
        &format!("Source: s\nDepends: a, b\nX-Rocm-Gpu-Architecture: {LIST}"),
    );
    assert_eq!(wrapper_targets("t", "both", disjoint, &both).1, LIST);
}

#[test]
fn a_dev_package_without_the_field_still_shows_that_its_libraries_are_flavours() {
    let both = installed("both", "Source: s\nDepends: a, b");
    assert_eq!(
        wrapper_targets("t", "both", ["gfx908 gfx90a", "gfx1030"], &both).1,
        LIST
    );
}

#[test]
fn a_choice_between_flavours_counts_unless_one_of_them_is_needed_anyway() {
    let disjoint = ["gfx908 gfx90a", "gfx1030"];
    let choice = |depends| {
        let fields = format!("Source: s\nDepends: {depends}\nX-Rocm-Gpu-Architecture: {LIST}");
        installed("choice", &fields)
    };
    for source in ["s", "t"] {
        for (depends, expected) in [
            ("choice", LIST),
            ("a, choice", disjoint[0]),
            ("choice, b", disjoint[1]),
        ] {
            let targets = wrapper_targets(source, depends, disjoint, &choice("a | b")).1;
            assert_eq!(targets, expected, "{source}: {depends}");
        }
    }
    // The flavours conflict, so only one is installed.
    assert_eq!(
        wrapper_targets("t", "choice", disjoint, &choice("a | conflicting")).1,
        LIST
    );
    assert_eq!(
        wrapper_targets("t", "choice", disjoint, &choice("conflicting | b")).1,
        LIST
    );
    // Without alternatives, the library a limits the targets, although the package choice declares
    // more.
    assert_eq!(
        wrapper_targets("t", "choice", disjoint, &choice("a")).1,
        disjoint[0]
    );
}

#[test]
fn a_wrapper_gets_the_same_field_from_one_run_of_dh_rocm_or_from_two() {
    let packages = ["libcpu", "librocm", "dev"];
    let control = "Source: s\n\nPackage: libcpu\n\nPackage: librocm\n\nPackage: dev\nDepends: libcpu | librocm\n";
    for runs in [
        &[&packages[..]][..],
        &[&["librocm"], &["libcpu", "dev"]],
        &[&["dev"], &["librocm"]],
    ] {
        let tree = Sandbox::new();
        tree.write("debian/control", control)
            .write("status", "")
            .write("debian/librocm/a.so", library(&[LIST]))
            .gencontrol(&packages);
        for only in runs {
            let options = &format!("--targets {}", LIST.replace(' ', ","));
            tree.declare(
                &DhRocm {
                    options,
                    only,
                    ..DhRocm::default()
                },
                &packages,
            );
        }
        assert_eq!(tree.staged_fields("dev")[0], LIST, "{runs:?}");
    }
}
