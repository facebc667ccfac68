//! `lint --fix` on generated packaging, judged by real make.

use fastrand::Rng;

use crate::support::SID;
use crate::support::sandbox::{Sandbox, repository};

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// A value for the variable L with arguments for cmake, and whether the pair is a usual one, which
/// --fix must move.
fn list_and_use(rng: &mut Rng) -> ((String, String), bool) {
    let mut shuffled = Vec::from_iter(SID.split(' '));
    rng.shuffle(&mut shuffled);
    let (semicolons, continued) = (shuffled.join(";"), SID.replacen(' ', " \\\n    ", 2));
    let whole = [
        ("", &*format!("-DGPU_TARGETS=\"{semicolons}\"")),
        (&semicolons, "-DGPU_TARGETS=\"$(L)\""),
        (&continued, "$(addprefix --offload-arch=,$(L))"),
        ("", "-DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';')\""),
        (
            "$(shell rocm-target-arch)",
            "$(foreach a,$(L),--offload-arch=$(a))",
        ),
        (
            "$(shell rocm-target-archs --exclude gfx803 --format cmake)",
            "-DCMAKE_HIP_ARCHITECTURES=\"${L}\"",
        ),
        ("", "-DGPU_TARGETS=$$(rocm-target-arch --sep ';')"),
    ]
    .map(|(list, arguments)| (list.to_owned(), arguments.to_owned()));
    if rng.u8(..3) == 0 {
        return (rng.choice(whole).unwrap(), true);
    }
    let list = pick(
        rng,
        &[
            &shuffled.join(" "),
            &continued,
            "$(shell rocm-target-arch)",
            "$(shell rocm-target-arch --sep ,)",
            "$$(rocm-target-arch)",
            "`rocm-target-arch --sep ';'`",
            "$(shell rocm-target-archs --only rdna)",
        ],
    )
    .to_owned();
    let arguments = pick(
        rng,
        &[
            "$(wordlist 1,3,$(L))",
            "-DONE=$(firstword $(L))",
            "$(sort $(L))",
            "-DA=\"$(filter-out gfx9%,$(L))\"",
            "-DA=\"$(subst $(space),$(comma),$(L))\"",
            "'$(L)' \"$(L)\"",
            "$(D) -DA=\"$(L)\"",
            "; T=\"$(L)\"; set -- $$T; cmake $$2",
            "; T=$(L) sh -c 'cmake \"$$T\"'",
            "; for a in $(L); do cmake $$a; done",
            "$$(echo \"$(L)\" | cut -c 1-20)",
            "$(shell echo '$(L)' | cut -c 1-20)",
            "$${L%% *}",
            "; case $(L) in gfx803*) cmake old ;; esac",
            "$(if $(filter gfx90a,$(L)),-DCDNA=ON)",
        ],
    );
    ((list, arguments.to_owned()), false)
}

/// The recipe of `all` gives the targets to `cmake`.
fn rules(rng: &mut Rng) -> (String, bool) {
    let ((variable, flag), is_usual) = list_and_use(rng);
    let mut late = || {
        if is_usual {
            ""
        } else {
            pick(
                rng,
                &[
                    "",
                    "comma := ,\nspace := $(null) $(null)\n",
                    "D := $(lastword $(MAKEFILE_LIST))\n",
                    "export L\n",
                    "ROCM_TARGET_ARCH_FIXED = gfx90a gfx906\n",
                    "export ROCM_TARGET_LST = /dev/null\n",
                    "all: L += gfx942\n",
                ],
            )
        }
    };
    let (first, last) = (late(), late());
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
    text += first;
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
    text += &format!(
        "{before}{last}{}all:\n\t@cmake{gap}{arguments}{}\n\n%.x:\n\tdh $@{}",
        noise(rng),
        pick(rng, &["", " -DZ=1", " \\\n\t\t-DZ=1"]),
        pick(rng, &["\n", ""])
    );
    (text, is_usual)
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

/// Each call of cmake with its words, and the status of make. Only what --fix may change is evened
/// out: the three CMake variables are one, and the order within a whole list does not count.
fn commands(tree: &Sandbox) -> (Vec<Vec<String>>, Option<i32>) {
    let data = repository("data").display().to_string();
    let rules = tree
        .read("debian/rules")
        .replace("/usr/share/rocm-target-archs", &data);
    let outcome = tree.write("Makefile", rules.replace('\r', "")).sh("make");
    let commands = outcome.stdout.lines().map(|line| {
        let line = line
            .replace("AMDGPU_TARGETS", "GPU_TARGETS")
            .replace("CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS");
        let mut words = Vec::from_iter(line.split('|').map(in_one_order));
        words.dedup_by(|a, b| a == b && a.starts_with("-DGPU_TARGETS"));
        words
    });
    (commands.collect(), outcome.status)
}

fn in_one_order(word: &str) -> String {
    let mut parts = Vec::from_iter(word.split(['=', ';', ',', ' ']));
    if word.starts_with("-D") && SID.split(' ').all(|target| parts.contains(&target)) {
        parts.sort_unstable();
        return parts.join(" ");
    }
    word.to_owned()
}

#[test]
fn the_build_runs_the_same_commands_and_nothing_is_left_to_fix() {
    let tree = Sandbox::new();
    tree.changelog("sid")
        .program("cmake", "printf '%s|' \"$@\"; echo")
        .program(
            "rocm-target-arch",
            "ROCM_TARGET_LST= rocm-target-archs \"$@\"",
        );
    let mut unusual_moves = 0;
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let ((mut rules, is_usual), control) = (rules(rng), control(rng));
        if rng.u8(..4) == 0 {
            rules = rules.replace('\n', "\r\n");
        }
        tree.write("debian/rules", &rules)
            .write("debian/control", &control);
        let before = commands(&tree);

        let outcome = tree.run("lint --fix");
        let (new_rules, new_control) = (tree.read("debian/rules"), tree.read("debian/control"));
        let story =
            format!("seed {seed}\n{rules}\n{new_rules}\n{control}\n{new_control}\n{outcome:#?}");
        assert_eq!(commands(&tree), before, "{story}");
        if is_usual {
            assert_eq!((outcome.status, &*outcome.stdout), (Some(0), ""), "{story}");
            assert!(new_control.contains("dh-sequence-rocm"), "{story}");
        } else if new_rules != rules {
            unusual_moves += 1;
        }
        assert_eq!(tree.run("lint --diff").stdout, "", "{story}");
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
    assert!(unusual_moves > 10, "{unusual_moves}");
}
