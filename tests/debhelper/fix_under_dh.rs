//! `lint --fix` on generated rules with overrides, where the real dh decides which commands run.

use fastrand::Rng;

use crate::support::sandbox::{Sandbox, repository};

const CONTROL: &str = "\
Source: hello
Maintainer: A <a@example.org>
Build-Depends: debhelper-compat (= 13), pkg-rocm-tools

Package: hello
Architecture: any
Description: one ${note}

Package: hello-doc
Architecture: all
Description: two ${note}
";

/// Lines that mention the override of dh_gencontrol. The test tries each in turn.
const MENTIONS: [&str; 9] = [
    "",
    ".PHONY: TARGET\n",
    ".PHONY: clean \\\n\tTARGET\n",
    "PHONIES = TARGET\n.PHONY: $(PHONIES)\n",
    ".PHONY: $(addprefix override_,SHORT)\n",
    "execute_after_dh_auto_install: TARGET\n",
    "TARGET: note\nnote:\n\t@echo ran note\n",
    "TARGET: DH_QUIET = 1\n",
    "override_dh_gencontrol:\n\tdh_gencontrol -- -Vnote=plain\n",
];

fn rules(rng: &mut Rng, mention: &str) -> String {
    let short = match mention.starts_with("override") {
        true => "dh_gencontrol-arch",
        false => ["dh_gencontrol", "dh_gencontrol-arch"][rng.usize(..2)],
    };
    let mut parts = [
        "override_dh_auto_configure:\n\t@cmake -DA=\"$(shell rocm-target-arch --sep ';')\"\n",
        "TARGET:\n\tdh_gencontrol -- -Vrocm:GPU-Architecture=\"$(shell rocm-target-arch)\"\n",
        mention,
    ];
    rng.shuffle(&mut parts);
    format!("#!/usr/bin/make -f\n%:\n\tdh $@\n\n{}", parts.join("\n"))
        .replace("TARGET:", &format!("override_{short}:"))
        .replace(" TARGET\n", &format!(" override_{short}\n"))
        .replace("\tTARGET\n", &format!("\toverride_{short}\n"))
        .replace("SHORT", short)
}

/// Builds a copy of the tree. Returns what the recipes printed, and the control files that the real
/// dh_gencontrol made.
fn build(tree: &Sandbox) -> String {
    let script = format!(
        "rm -rf copy; mkdir copy; cp -R debian copy; cd copy
         sed -i 's|/usr/share/rocm-target-archs|{}|' debian/rules; chmod +x debian/rules
         PERL5LIB=../perl debian/rules binary | grep '^ran '; cat debian/*/DEBIAN/control",
        repository("data").display()
    );
    tree.sh(&script).stdout
}

#[test]
fn dh_runs_the_same_commands_afterwards() {
    let tree = Sandbox::new();
    let addon = std::fs::read(repository("data/rocm.pm")).unwrap();
    tree.changelog("sid")
        .write("perl/Debian/Debhelper/Sequence/rocm.pm", addon)
        .program("rocm-target-arch", "rocm-target-archs \"$@\"")
        .program("cmake", "echo ran cmake \"$@\"")
        .program("dh_rocm", "");
    // The other helpers would only take time.
    tree.sh(
        "for path in /usr/bin/dh_*; do ln -s dh_rocm bin/${path##*/}; done; rm bin/dh_gencontrol",
    )
    .is_silent();

    let mut with_addon = 0;
    for (seed, mention) in (0..).zip([MENTIONS, MENTIONS].concat()) {
        let rules = rules(&mut Rng::with_seed(seed), mention);
        tree.write("debian/rules", &rules)
            .write("debian/control", CONTROL);
        let before = build(&tree);
        assert!(
            before.contains("Package: hello\n") && before.contains("ran cmake"),
            "{rules}{before}"
        );
        tree.run("lint --fix");
        assert_eq!(build(&tree), before, "{rules}{}", tree.read("debian/rules"));
        with_addon += usize::from(tree.read("debian/control").contains("dh-sequence-rocm"));
    }
    assert!(with_addon >= 16, "{with_addon}");
}
