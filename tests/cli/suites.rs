//! Tests which suite's list applies. The rules that depend on os-release are tested in
//! src/query/suite.rs.

use crate::support::packaging::installed;
use crate::support::sandbox::{Sandbox, repository, run};
use crate::support::{EXPERIMENTAL, RESOLUTE, SID};

/// Returns a tree whose changelog has an entry for each of these suites, the newest first.
fn tree(suites: &[&str]) -> Sandbox {
    let entry = |suite| format!("a (1) {suite}; urgency=low\n\n  * b (2) bookworm; c\n\n");
    let tree = Sandbox::new();
    tree.write(
        "debian/changelog",
        String::from_iter(suites.iter().map(entry)),
    );
    tree
}

#[test]
fn every_directory_of_a_tree_gets_its_list_and_its_build_dependencies() {
    let tree = tree(&["experimental"]);
    let library = installed("b", "Architecture: all\nX-Rocm-Gpu-Architecture: gfx942");
    tree.write("debian/control", "Source: a\nBuild-Depends: b\n")
        .write("status", library);
    for directory in ["debian", "build/a/b"] {
        let there = format!("export DPKG_ADMINDIR=$PWD; mkdir -p {directory}; cd {directory}");
        tree.sh(&format!("{there}; rocm-target-archs"))
            .prints(EXPERIMENTAL);
        tree.sh(&format!("{there}; rocm-target-archs --reduce"))
            .gives(0, "gfx942");
    }
    tree.write("build/debian/changelog", "b (1) resolute; urgency=low\n")
        .sh("cd build/a; rocm-target-archs")
        .prints(RESOLUTE);
}

#[test]
fn only_the_top_heading_is_read() {
    for (suites, list) in [
        (&["UNRELEASED", "experimental", "sid"][..], SID),
        (&["UNRELEASED-wait", "unreleased", "resolute"], SID),
        (&["experimental", "unstable"], EXPERIMENTAL),
    ] {
        tree(suites).run("").prints(list);
        tree(suites).run("--dist UNRELEASED").prints(list);
    }
    let changes = "  * A change.\n".repeat(100_000);
    Sandbox::new()
        .write("debian/changelog", format!("a (2) UNRELEASED;\n{changes}"))
        .run("")
        .prints(SID);
}

#[test]
fn the_shipped_list_for_ubuntu_has_its_generic_targets() {
    for name in ["stonking", "ubuntu-devel", "devel", "tenacious"] {
        let outcome = Sandbox::new().sh(&format!(
            "ROCM_TARGET_ARCHS_DIR='{}' rocm-target-archs --dist {name}",
            repository("data/targets").display()
        ));
        outcome.shows(&["gfx950", "gfx10-3-generic", "gfx11-generic"]);
    }
}

#[test]
fn case_and_pockets_do_not_change_the_suite() {
    for name in [
        "Resolute",
        "resolute-fasttrack",
        "RESOLUTE-proposed-updates",
    ] {
        tree(&[name]).run("").prints(RESOLUTE);
        run(&format!("--dist {name}")).prints(RESOLUTE);
    }
    run("--dist rc-buggy-staging").prints(EXPERIMENTAL);
}

#[test]
fn ubuntus_older_suites_and_devel_have_lists() {
    for (name, suite) in [
        ("noble", "trixie"),
        ("focal-updates", "trixie"),
        ("devel", "stonking"),
    ] {
        let ask = "ROCM_TARGET_ARCHS_DIR=d rocm-target-archs";
        tree(&[name])
            .write(&format!("d/{suite}"), "gfx950")
            .sh(ask)
            .prints("gfx950");
    }
}

#[test]
fn a_directory_of_lists_replaces_the_embedded_ones() {
    let tree = Sandbox::new();
    tree.write("d/sid", "gfx900")
        .write("d/trixie", "gfx906")
        .write("d/trixie-backports", "gfx908")
        .write("d/Mine", "gfx90a");
    let ask = |name| {
        tree.sh(&format!(
            "ROCM_TARGET_ARCHS_DIR=d rocm-target-archs --dist {name}"
        ))
    };
    ask("trixie-backports").prints("gfx908");
    ask("stable-security").prints("gfx906");
    ask("Mine").prints("gfx90a");
    ask("experimental").fails(2, &["'experimental' has no list in d"]);
    tree.sh("ln -s gone d/forky").is_silent();
    ask("forky").fails(2, &["d/forky"]);
}

#[test]
fn a_misspelt_suite_is_refused_with_the_nearest_names() {
    for (misspelt, meant) in [
        ("experimantal", "experimental"),
        ("sdi", "sid"),
        ("trixe-backports", "trixie"),
        ("UNRELASED", "UNRELEASED"),
    ] {
        let nearest = format!("nearest names are {meant}");
        run(&format!("--dist {misspelt}")).fails(2, &["--dist", &nearest]);
        let tree = tree(&[misspelt]);
        tree.run("").fails(2, &["debian/changelog", &nearest]);
        tree.run("--targets gfx900").prints("gfx900");
    }
    run("--dist nowhere").fails(2, &["'nowhere' has no list"]);
    run("--dist nowhere --targets gfx900").prints("gfx900");
}

#[test]
fn a_private_suite_takes_the_systems_list_with_a_note() {
    let ask = "ROCM_TARGET_ARCHS_DIR= PATH=bin rocm-target-archs";
    let systems = Sandbox::new().sh(ask).stdout;
    for name in ["local", "staging", "acme-nightly"] {
        tree(&[name])
            .sh(ask)
            .gives(0, systems.trim_end())
            .says(&["the running system's list is used"])
            .never_says("warning");
    }
}

#[test]
fn a_path_is_no_suite() {
    for name in ["''", "../sid", ".."] {
        run(&format!("--dist {name}")).fails(2, &["cannot be the name of a suite"]);
    }
    tree(&["a/b"])
        .run("")
        .fails(2, &["debian/changelog", "'a/b'"]);
}

#[test]
fn a_changelog_is_read_as_far_as_its_first_suite() {
    let tree = Sandbox::new();
    let heading = "\u{feff}\r\n# note\r\n/* note */\n$Id$\n\
                   libc++ (1:2~b+c-1) resolute trixie; urgency=low\r\n";
    tree.write(
        "debian/changelog",
        [heading.as_bytes(), &[0xff; 200_000]].concat(),
    );
    tree.run("").prints(RESOLUTE);
    tree.write("debian/changelog", "  * No heading.\n")
        .run("")
        .fails(2, &["debian/changelog:1"]);
    tree.write("debian/changelog", "")
        .run("")
        .fails(2, &["no heading", "--dist"]);
    tree.sh("ln -sf /dev/zero debian/changelog; rocm-target-archs")
        .fails(2, &["not a regular file"]);
    tree.run("--dist sid").prints(SID);
}

#[test]
fn unreleased_stands_for_the_suite_in_its_version() {
    let bookworm = run("--dist bookworm").stdout;
    let bookworm = bookworm.trim_end();
    for (version, change, previous_suite, list) in [
        ("2-1~exp1", "A.", "unstable", EXPERIMENTAL),
        ("2~exp1-1", "A.", "unstable", SID),
        ("2-1~deb12u1", "A.", "experimental", bookworm),
        ("2-1+deb13u1~bpo12+1", "A.", "experimental", bookworm),
        ("2-1~bpo12+1", "A.", "unstable", bookworm),
        ("2-1+deb12u3", "A.", "unstable", bookworm),
        ("2-1~bpo9+1", "A.", "experimental", SID),
        ("1-1", "Migrate to unstable.", "experimental", SID),
        ("2-1", "Upload to experimental.", "experimental", SID),
        ("2-1~exp2", "Upload to unstable.", "unstable", EXPERIMENTAL),
    ] {
        let text = format!(
            "a ({version}) UNRELEASED;\n\n  * {change}\n\na (1-1) {previous_suite};\n\n  * Upload to resolute.\n"
        );
        let tree = Sandbox::new();
        tree.write("debian/changelog", text)
            .run("--explain")
            .gives(0, list)
            .says(&["UNRELEASED"]);
    }
    tree(&["sid"]).run("--explain").never_says("UNRELEASED");
}

#[test]
fn the_search_for_a_changelog_skips_a_directory_that_all_users_share() {
    let tree = tree(&["experimental"]);
    let ask = |mode| {
        tree.sh(&format!(
            "chmod {mode} . && mkdir -p a/b && cd a/b && rocm-target-archs --dist UNRELEASED"
        ))
    };
    ask("1777").prints(SID);
    tree.run("").prints(EXPERIMENTAL);
    ask("00777").prints(EXPERIMENTAL);
}

#[test]
fn a_changelog_with_lone_crs_is_refused() {
    for start in ["", "# note\r"] {
        let text = format!("{start}a (2) UNRELEASED;\r\r  * A.\r\ra (1) experimental;\r");
        Sandbox::new()
            .write("debian/changelog", text)
            .run("")
            .fails(2, &["debian/changelog:1", "lone CR"]);
    }
}
