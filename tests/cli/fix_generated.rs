//! `lint --fix` on generated packaging, judged by real make.

use fastrand::Rng;

use crate::SID;
use crate::support::manual::words;
use crate::support::packaging::INCLUDE;
use crate::support::sandbox::{Sandbox, repository};

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// The recipe of `all` gives the targets to `cmake`.
fn rules(rng: &mut Rng) -> String {
    let (semicolons, continued) = (SID.replace(' ', ";"), SID.replacen(' ', " \\\n    ", 2));
    let (variable, flag) = match rng.u8(..7) {
        0 => ("", format!("-DGPU_TARGETS=\"{semicolons}\"")),
        1 => (&*semicolons, "-DGPU_TARGETS=\"$(L)\"".into()),
        2 => (&*continued, "$(addprefix --offload-arch=,$(L))".into()),
        3 => (
            "",
            "-DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';')\"".into(),
        ),
        4 => (
            "$(shell rocm-target-arch)",
            "$(foreach a,$(L),--offload-arch=$(a))".into(),
        ),
        5 => (
            "$(shell rocm-target-archs --exclude gfx803 --format cmake)",
            "-DCMAKE_HIP_ARCHITECTURES=\"${L}\"".into(),
        ),
        _ => (
            "",
            "-DGPU_TARGETS=\"$$(rocm-target-arch --sep ';')\"".into(),
        ),
    };
    let noise = |rng: &mut Rng| {
        pick(
            rng,
            &[
                "",
                "\n",
                "# keep -DGPU_TARGETS=gfx900\n",
                "# keep \\\n this too\n",
                "export A = caf\u{e9}  \n",
                "ifdef B\nC := 1\nelse\nC := 2\nendif\n",
                "define D\nx\nendef\n",
            ],
        )
    };
    let mut text = format!(
        "{}{}",
        pick(rng, &["#!/usr/bin/make -f\n", "#!/usr/bin/make -f\n\n", ""]),
        noise(rng)
    );
    if !variable.is_empty() {
        text += &format!(
            "L{}{variable}\n",
            pick(rng, &[" = ", ":=", " ?= ", "\t:= "])
        );
    }
    text += noise(rng);
    let gap = pick(rng, &[" ", " \\\n\t\t", "  \\\n\t  "]);
    let (before, arguments) = match rng.u8(..3) {
        0 => (String::new(), flag),
        1 => (format!("F = -DA=1\nF +={gap}{flag}\n"), "$(F)".into()),
        _ => (
            format!(
                "ifndef {}\nF = {flag}\nendif\n",
                pick(rng, &["NO_HIP", "OTHER"])
            ),
            "$(F)".into(),
        ),
    };
    text + &format!(
        "{before}{}all:\n\t@cmake{gap}{arguments}{}\n\n%.x:\n\tdh $@{}",
        noise(rng),
        pick(rng, &["", " -DZ=1", " \\\n\t\t-DZ=1"]),
        pick(rng, &["\n", ""])
    )
}

fn control(rng: &mut Rng) -> String {
    let mut names = vec![
        "cmake (>= 3)",
        "hipcc",
        "libc-dev [!amd64] | b",
        "pkg-rocm-tools (>= 0.9)",
    ];
    if rng.bool() {
        rng.shuffle(&mut names);
    }
    let mut depends = pick(rng, &[" ", "\n ", ""]).to_owned();
    for (index, name) in names.iter().enumerate() {
        if index > 0 {
            depends += pick(
                rng,
                &[
                    ", ",
                    ",",
                    ",\n ",
                    "\n , ",
                    ",\n# keep this\n\t",
                    " ,\n        ",
                ],
            );
        }
        depends += name;
    }
    let text = format!(
        "{}Source: foo\nBuild-Depends:{depends}{}\n{}\nPackage: foo\n{}Description: a\n .\n b{}",
        pick(rng, &["", "# keep\n"]),
        pick(rng, &["", ",", " "]),
        pick(rng, &["", "Homepage: x\n", "\n"]),
        pick(
            rng,
            &["", "XB-X-ROCm-GPU-Architecture: ${rocm:GPU-Architecture}\n"]
        ),
        pick(rng, &["\n", ""]),
    );
    if rng.u8(..4) == 0 {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

/// The targets that make hands to cmake.
fn targets(tree: &Sandbox) -> Vec<String> {
    let fragment = format!(
        "include {}",
        repository("data/rocm-target-archs.mk").display()
    );
    tree.write(
        "Makefile",
        tree.read("debian/rules")
            .replace(INCLUDE.trim_end(), &fragment),
    );
    let outcome = tree.sh("make");
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    let mut targets = Vec::from_iter(words(&outcome.stdout).filter(|word| word.starts_with("gfx")));
    targets.sort();
    targets.dedup();
    targets
}

#[test]
fn the_build_gets_the_same_targets_and_nothing_is_left_to_fix() {
    let tree = Sandbox::new();
    tree.changelog("sid")
        .program("cmake", "echo \"$@\"")
        .program("rocm-target-arch", "rocm-target-archs \"$@\"");
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (mut rules, control) = (rules(rng), control(rng));
        if rng.u8(..4) == 0 {
            rules = rules.replace('\n', "\r\n");
        }
        tree.write("debian/rules", &rules)
            .write("debian/control", &control);
        let before = targets(&tree);
        assert!(before.len() >= 9, "{rules}");

        let outcome = tree.run("lint --fix");
        let (new_rules, new_control) = (tree.read("debian/rules"), tree.read("debian/control"));
        let story =
            format!("seed {seed}\n{rules}\n{new_rules}\n{control}\n{new_control}\n{outcome:#?}");
        assert_eq!((outcome.status, &*outcome.stdout), (Some(0), ""), "{story}");
        assert_eq!(targets(&tree), before, "{story}");
        assert_eq!(tree.run("lint --diff").stdout, "", "{story}");
        assert!(new_control.contains("dh-sequence-rocm"), "{story}");
        for (old, new) in [(&rules, &new_rules), (&control, &new_control)] {
            for kept in ["# keep", "libc-dev [!amd64] | b"] {
                assert_eq!(
                    old.matches(kept).count(),
                    new.matches(kept).count(),
                    "{story}"
                );
            }
            let is_crlf = |text: &str| text.matches("\r\n").count() == text.matches('\n').count();
            assert_eq!(is_crlf(old), is_crlf(new), "{story}");
        }
    }
}
