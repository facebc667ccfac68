//! `lint` on source trees.

use crate::support::sandbox::{Outcome, Sandbox};

const FIELD: &str = "XB-X-ROCm-GPU-Architecture: ${rocm:GPU-Architecture}";
const INCLUDE: &str = "include /usr/share/rocm-target-archs/rocm-target-archs.mk\n";
const CONFIGURE: &str = "override_dh_auto_configure:\n\tdh_auto_configure --";

/// The field, if any, is on line 5 of debian/control.
fn tree(build_depends: &str, field: &str, rules: &str) -> Sandbox {
    let tree = Sandbox::new();
    let control = format!("Source: foo\nBuild-Depends: {build_depends}\n\nPackage: foo\n{field}\n");
    tree.changelog("sid")
        .write("debian/control", control)
        .write("debian/rules", rules);
    tree
}

/// Lints rules in a tree that is otherwise sound. `ARGS` starts the arguments for CMake.
fn lint(rules: &str) -> Outcome {
    let rules = rules
        .replace("INCLUDE\n", INCLUDE)
        .replace("ARGS", CONFIGURE);
    let mut outcome = tree("dh-sequence-rocm, pkg-rocm-tools", FIELD, &rules).run("lint");
    outcome.script = rules;
    outcome
}

/// Each of `cases` has one finding, with this code, on the line that is given with it.
#[track_caller]
fn assert_fires(code: &str, cases: &[(usize, &str)]) {
    for (line, rules) in cases {
        lint(rules).finds(&[&format!("debian/rules:{line} {code}")]);
    }
}

#[track_caller]
fn assert_quiet(cases: &[&str]) {
    cases.iter().for_each(|rules| lint(rules).is_silent());
}

#[test]
fn packages_that_use_the_fragment_are_sound() {
    assert_quiet(&[
        "INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = --reduce --exclude gfx803\n%:\n\tdh $@\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        "INCLUDE\nARGS -DGPU_TARGETS=\"$(ROCM_TARGET_ARCHS_CMAKE)\"",
        "INCLUDE\nexport HIPFLAGS = $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)",
    ]);
}

#[test]
fn hardcoded_targets() {
    assert_fires(
        "hardcoded-targets",
        &[
            (3, "ARGS -DA=1 \\\n\t\t-DGPU_TARGETS=\"gfx900;gfx906\""),
            (2, "ARGS -D CMAKE_HIP_ARCHITECTURES:STRING=gfx90a:xnack-"),
            (3, "LIST = gfx900;gfx906\nARGS -DGPU_TARGETS='${LIST}'"),
            (
                2,
                "FLAGS = -DA=1\nFLAGS += -DGPU_TARGETS=gfx900\nARGS $(FLAGS)",
            ),
            (
                2,
                "L := gfx900 gfx906\nexport HIPFLAGS = $(foreach a,$(L),--offload-arch=$(a))",
            ),
            (
                2,
                "L = gfx900 gfx906\nexport F = $(patsubst %,--offload-arch=%,$(L))",
            ),
            (2, "L = gfx900 gfx906\nexport F = $(L:%=--offload-arch=%)"),
            (1, "export GPU_TARGETS = gfx900"),
            (
                2,
                "ifeq ($(DEB_HOST_ARCH),amd64)\nF = -DGPU_TARGETS=gfx900\nelse\nF =\nendif\nARGS $(F)",
            ),
            (
                2,
                "a:\n\tdh_gencontrol -- -Vrocm:GPU-Architecture=\"gfx900 gfx906\"",
            ),
        ],
    );
    assert_quiet(&[
        "# -DGPU_TARGETS=gfx900\nARGS -DA=1 # -DGPU_TARGETS=gfx900",
        "INCLUDE\nexport ROCM_TARGET_ARCH_FIXED = gfx900\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        "INCLUDE\nARGS -DGPU_TARGETS=\"$(subst $() ,;,$(filter-out gfx803,$(ROCM_TARGET_ARCHS)))\"",
        "a:\n\trm -f Tensile_gfx900.co\n\tsed -i s/--offload-arch=gfx900// Makefile",
        "ARGS -DMY_GPU_TARGETS=gfx900",
    ]);
    tree("dh-sequence-rocm", "XB-X-ROCm-GPU-Architecture: gfx900", "")
        .run("lint")
        .finds(&["debian/control:5 hardcoded-targets"]);
    lint("export F = --offload-arch=gfx900 --offload-arch=gfx906").shows(&["gfx900 gfx906"]);
}

#[test]
fn unpinned_targets() {
    assert_fires(
        "unpinned-targets",
        &[
            (1, "export HIPFLAGS = -O2 --offload-arch=native"),
            (2, "ARGS -DGPU_TARGETS=all"),
            (2, "ARGS -DCMAKE_HIP_ARCHITECTURES=OFF"),
            (2, "ARGS -DGPU_TARGETS= -DA=1"),
            (3, "LIST =\nARGS -DGPU_TARGETS=\"$(LIST)\""),
            (2, "INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = --native"),
            (2, "ARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)"),
        ],
    );
    assert_quiet(&[
        "ARGS -DGPU_TARGETS=\"$(FROM_THE_ENVIRONMENT)\" -DCMAKE_CXX_FLAGS=-march=native",
        "ARGS -DGPU_TARGETS=\"$(shell cat debian/targets)\"",
        "ARGS -DGPU_TARGETS=\"$$targets\"",
    ]);
}

#[test]
fn unquoted_target_list() {
    assert_fires(
        "unquoted-target-list",
        &[
            (3, "INCLUDE\nARGS -DGPU_TARGETS=$(ROCM_TARGET_ARCHS_CMAKE)"),
            (
                2,
                "INCLUDE\nF = -DGPU_TARGETS=$(ROCM_TARGET_ARCHS_CMAKE)\nARGS $(F)",
            ),
        ],
    );
    lint("ARGS $(shell rocm-target-archs --format GPU_TARGETS)").finds(&[
        "debian/rules:2 unquoted-target-list",
        "debian/rules:2 unchecked-shell-call",
    ]);
    assert_quiet(&[
        "INCLUDE\nF = -DGPU_TARGETS=$(ROCM_TARGET_ARCHS_CMAKE)\nARGS \"$(F)\"",
        "ARGS -DGPU_TARGETS=$$(rocm-target-archs --format cmake); true",
        "INCLUDE\nexport GPU_TARGETS = $(ROCM_TARGET_ARCHS_CMAKE)",
    ]);
    lint(r"ARGS -DGPU_TARGETS=gfx900\;gfx906").finds(&["debian/rules:2 hardcoded-targets"]);
}

#[test]
fn wrong_separator() {
    assert_fires(
        "wrong-separator",
        &[
            (3, "INCLUDE\nARGS -DGPU_TARGETS=\"$(ROCM_TARGET_ARCHS)\""),
            (3, "INCLUDE\nARGS -DGPU_TARGETS=$(ROCM_TARGET_ARCHS)"),
            (2, "ARGS -DGPU_TARGETS=\"`rocm-target-arch --sep ,`\""),
            (
                2,
                "a:\n\thipcc --offload-arch=$$(rocm-target-archs --sep=,) a.hip",
            ),
        ],
    );
    assert_quiet(&[
        "a:\n\tHCC_AMDGPU_TARGET=$$(rocm-target-archs --sep ,) hipcc a.hip",
        "ARGS -DGPU_TARGETS=\"$$(rocm-target-archs | tr ' ' ';')\"",
        "ARGS -DGPU_TARGETS=\"$$(rocm-target-archs $(OPTIONS))\"",
    ]);
}

#[test]
fn ignored_variable() {
    let device = "target_link_libraries(foo hip::device)";
    let forwarding = "set(CMAKE_HIP_ARCHITECTURES ${GPU_TARGETS})\nenable_language(HIP)";
    for (upstream, variable, fires) in [
        (device, "CMAKE_HIP_ARCHITECTURES", true),
        ("enable_language(HIP)", "GPU_TARGETS", true),
        (
            "project(foo LANGUAGES CXX HIP) # not GPU_TARGETS",
            "GPU_TARGETS",
            true,
        ),
        (device, "GPU_TARGETS", false),
        ("project(foo HIP)", "CMAKE_HIP_ARCHITECTURES", false),
        (forwarding, "GPU_TARGETS", false),
        ("project(foo CXX)", "GPU_TARGETS", false),
    ] {
        let rules = format!("{INCLUDE}{CONFIGURE} -D{variable}=\"$(ROCM_TARGET_ARCHS_CMAKE)\"");
        let tree = tree("dh-sequence-rocm", FIELD, &rules);
        let findings = &["debian/rules:3 ignored-variable"][..fires.into()];
        tree.write("src/CMakeLists.txt", upstream)
            .run("lint")
            .finds(findings);
    }
}

#[test]
fn deprecated_amdgpu_targets() {
    let old = "INCLUDE\nARGS -DAMDGPU_TARGETS=\"$(ROCM_TARGET_ARCHS_CMAKE)\"";
    assert_fires("deprecated-amdgpu-targets", &[(3, old)]);
    assert_quiet(&[&format!(
        "{old} -DGPU_TARGETS=\"$(ROCM_TARGET_ARCHS_CMAKE)\""
    )]);
}

#[test]
fn unchecked_shell_call() {
    assert_fires(
        "unchecked-shell-call",
        &[
            (
                2,
                "ARGS -DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';')\"",
            ),
            (
                1,
                "L := $(shell rocm-target-archs --exclude gfx803 --format cmake)\nARGS -DGPU_TARGETS=\"$(L)\"",
            ),
        ],
    );
    assert_quiet(&[
        "L := $(shell rocm-target-archs)\nifneq ($(.SHELLSTATUS),0)\n$(error no list)\nendif",
        "L = $(or $(shell rocm-target-archs),$(error no list))",
        "L = $(shell dpkg-architecture -qDEB_HOST_ARCH)",
    ]);
}

#[test]
fn missing_build_dependency() {
    for (rules, wrong, right) in [
        (INCLUDE, "pkg-rocm-tools", "rocm-target-archs (>= 0.1)"),
        (
            "a: ; rocm-target-archs",
            "pkg-rocm-tools",
            "dh-sequence-rocm",
        ),
        (
            "a: ; rocm-target-arch",
            "rocm-target-archs",
            "pkg-rocm-tools [amd64]",
        ),
        (
            "%: ; dh $@ --with python3,rocm",
            "debhelper",
            "rocm-target-archs",
        ),
    ] {
        let lint = |depends| tree(depends, FIELD, rules).run("lint --allow missing-substvar");
        lint(wrong).finds(&["debian/rules:1 missing-build-dependency"]);
        lint(right).is_silent();
    }
}

#[test]
fn misspelled_architecture_field() {
    let lint = |name| {
        tree(
            "dh-sequence-rocm",
            &format!("{name}: ${{rocm:GPU-Architecture}}"),
            "",
        )
        .run("lint")
    };
    for name in [
        "X-ROCm-GPU-Architecture",
        "XB-ROCm-GPU-Architecture",
        "XS-X-ROCm-GPU-Architecture",
        "XB-X-ROCm-GPU-Architectures",
    ] {
        lint(name).finds(&["debian/control:5 misspelled-architecture-field"]);
    }
    lint("xb-x-rocm-gpu-architecture").is_silent();
    lint("XBS-X-Rocm-Gpu-Architecture").is_silent();
}

#[test]
fn missing_substvar() {
    let set = "a:\n\tdh_gencontrol -- -Vrocm:GPU-Architecture=\"$$(rocm-target-archs)\"";
    for rules in [
        "",
        &set.replace("rocm:GPU", "rocm:Gpu"),
        &set.replace("dh_", "# dh_"),
    ] {
        tree("rocm-target-archs", FIELD, rules)
            .run("lint")
            .finds(&["debian/control:5 missing-substvar"]);
    }
    let append = "a:\n\techo \"rocm:GPU-Architecture=$$(rocm-target-archs)\" >>debian/substvars";
    for rules in [
        set,
        append,
        "%:\n\tdh $@ --with rocm",
        "include debian/more.mk",
    ] {
        tree("rocm-target-archs", FIELD, rules)
            .run("lint")
            .is_silent();
    }
    let misnamed = FIELD.replace("rocm:GPU-Architecture", "rocm:Targets");
    tree("dh-sequence-rocm", &misnamed, "")
        .run("lint")
        .finds(&["debian/control:5 missing-substvar"]);
}

#[test]
fn missing_architecture_field() {
    let rules = format!("{INCLUDE}{CONFIGURE} $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)");
    tree("rocm-target-archs", "", &rules)
        .run("lint")
        .finds(&["debian/control:4 missing-architecture-field"]);
    tree("hipcc", "", "%:\n\tdh $@").run("lint").is_silent();
}

#[test]
fn lint_carries_on_past_what_it_cannot_parse() {
    for odd in [
        "undefine A",
        "$(info a: b)",
        "vpath %.c src",
        ") stray (",
        "A = $(unclosed",
        "endif",
        "a b c",
        "\tstray recipe",
        "A = caf\u{e9} \\# b",
        "unexport A",
        "A = 'it",
    ] {
        assert_fires(
            "hardcoded-targets",
            &[(3, &format!("{odd}\nARGS -DGPU_TARGETS=gfx900"))],
        );
    }
}

#[test]
fn rules_as_people_save_them_give_the_clean_result() {
    let rules = b"\xef\xbb\xbf# caf\xe9\r\nL = \\\r\n  gfx900\r\na:\r\n\tcmake -DGPU_TARGETS=$(L)";
    let tree = tree("dh-sequence-rocm", FIELD, "");
    tree.write("debian/rules", rules)
        .run("lint")
        .finds(&["debian/rules:5 hardcoded-targets"]);
    lint("# old Mac\rARGS -DGPU_TARGETS=gfx900\r").finds(&["debian/rules:3 hardcoded-targets"]);
}

#[test]
fn packaging_is_never_run() {
    let rules = "A := $(shell touch ran)\nB != touch ran\n$(file >ran)\na:\n\t+touch ran";
    let tree = tree("dh-sequence-rocm", FIELD, rules);
    tree.run("lint .").is_silent();
    assert!(!tree.path("ran").exists());
}
