//! Makes source trees for the tests of lint.

use super::sandbox::{Outcome, Sandbox};

pub const FIELD: &str = "XB-X-ROCm-GPU-Architecture: ${rocm:GPU-Architecture}";
pub const INCLUDE: &str = "include /usr/share/rocm-target-archs/rocm-target-archs.mk\n";
pub const CONFIGURE: &str = "override_dh_auto_configure:\n\tdh_auto_configure --";

/// Returns a source tree for sid with one binary package. `field` becomes line 5 of debian/control.
pub fn tree(build_depends: &str, field: &str, rules: &str) -> Sandbox {
    let tree = Sandbox::new();
    let control = format!("Source: foo\nBuild-Depends: {build_depends}\n\nPackage: foo\n{field}\n");
    tree.changelog("sid")
        .write("debian/control", control)
        .write("debian/rules", rules);
    tree
}

/// Expands two abbreviations in debian/rules. `INCLUDE` becomes the line that includes the make fragment,
/// and `ARGS` becomes a call of dh_auto_configure, up to the arguments for CMake.
pub fn spelt_out(rules: &str) -> String {
    rules
        .replace("INCLUDE\n", INCLUDE)
        .replace("ARGS", CONFIGURE)
}

/// Runs lint on a source tree that has these rules and no other fault.
pub fn lint(rules: &str) -> Outcome {
    let rules = spelt_out(rules);
    let mut outcome = tree("dh-sequence-rocm, pkg-rocm-tools", FIELD, &rules).run("lint");
    outcome.script = rules;
    outcome
}

/// Asserts that each case has exactly one finding, with this lint code. A case is the line number of the
/// finding and the text of debian/rules.
#[track_caller]
pub fn assert_fires(code: &str, cases: &[(usize, &str)]) {
    for (line, rules) in cases {
        lint(rules).finds(&[&format!("debian/rules:{line} {code}")]);
    }
}

/// Asserts that lint has no finding for any of these texts of debian/rules.
#[track_caller]
pub fn assert_quiet(cases: &[&str]) {
    cases.iter().for_each(|rules| lint(rules).is_silent());
}

/// Returns a stanza of dpkg's status file. The package is installed, at version 1.0 and for amd64, unless
/// `fields` says otherwise.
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
