//! Source trees to lint.

use super::sandbox::{Outcome, Sandbox};

pub const FIELD: &str = "XB-X-ROCm-GPU-Architecture: ${rocm:GPU-Architecture}";
pub const INCLUDE: &str = "include /usr/share/rocm-target-archs/rocm-target-archs.mk\n";
pub const CONFIGURE: &str = "override_dh_auto_configure:\n\tdh_auto_configure --";

/// The field, if any, is on line 5 of debian/control.
pub fn tree(build_depends: &str, field: &str, rules: &str) -> Sandbox {
    let tree = Sandbox::new();
    let control = format!("Source: foo\nBuild-Depends: {build_depends}\n\nPackage: foo\n{field}\n");
    tree.changelog("sid")
        .write("debian/control", control)
        .write("debian/rules", rules);
    tree
}

/// `INCLUDE` stands for the fragment's line, and `ARGS` starts the arguments for CMake.
pub fn spelt_out(rules: &str) -> String {
    rules
        .replace("INCLUDE\n", INCLUDE)
        .replace("ARGS", CONFIGURE)
}

/// Lints rules in a tree that is otherwise sound.
pub fn lint(rules: &str) -> Outcome {
    let rules = spelt_out(rules);
    let mut outcome = tree("dh-sequence-rocm, pkg-rocm-tools", FIELD, &rules).run("lint");
    outcome.script = rules;
    outcome
}

/// Each of `cases` has one finding, with this code, on the line that is given with it.
#[track_caller]
pub fn assert_fires(code: &str, cases: &[(usize, &str)]) {
    for (line, rules) in cases {
        lint(rules).finds(&[&format!("debian/rules:{line} {code}")]);
    }
}

#[track_caller]
pub fn assert_quiet(cases: &[&str]) {
    cases.iter().for_each(|rules| lint(rules).is_silent());
}

/// A stanza of dpkg's status file: installed, at version 1.0 and for amd64 unless `fields`
/// say otherwise.
pub fn installed(name: &str, fields: &str) -> String {
    let mut stanza = format!("Package: {name}\n");
    for (field, value) in [
        ("Status", "install ok installed"),
        ("Version", "1.0"),
        ("Architecture", "amd64"),
    ] {
        if !fields.lines().any(|line| line.starts_with(field)) {
            stanza += &format!("{field}: {value}\n");
        }
    }
    format!("{stanza}{fields}\n\n")
}
