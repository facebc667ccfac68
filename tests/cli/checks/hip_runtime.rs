//! Compares `gpus` with the recorded answers of Debian's real HIP runtimes.
//! tests/chroots/hip-runtime/measure.py describes the rows of those records.

use std::collections::{BTreeSet, HashMap};

use crate::support::fixtures::{deb, library, sample};
use crate::support::machine::{H100, NODES, machine};
use crate::support::sandbox::{Sandbox, repository};

/// Each suite, and its release of HIP.
const SUITES: [(&str, &str); 3] = [("trixie", "5.7"), ("sid", "6.4"), ("experimental", "7.2")];

/// Returns the rows whose first cell is `kind`, without that cell.
fn rows(suite: &str, kind: &str) -> Vec<Vec<String>> {
    let path = repository(&format!("tests/fixtures/runtime-answers/{suite}.tsv"));
    let text = std::fs::read_to_string(path).unwrap();
    let of_kind = text
        .lines()
        .filter_map(|line| line.strip_prefix(kind)?.strip_prefix('\t'));
    let rows = Vec::from_iter(of_kind.map(|line| line.split('\t').map(String::from).collect()));
    assert!(!rows.is_empty(), "{suite} has no {kind} row");
    rows
}

/// Returns the line that `gpus` prints for each GPU and bundle that was measured in any suite.
fn our_lines() -> HashMap<(String, String), String> {
    let (mut gpus, mut codes) = (BTreeSet::new(), BTreeSet::new());
    for (suite, _) in SUITES {
        gpus.extend(rows(suite, "loads").into_iter().map(|row| row[1].clone()));
        codes.extend(
            rows(suite, "built")
                .into_iter()
                .flat_map(|row| row.into_iter().skip(1)),
        );
    }
    let flags: String = gpus.iter().map(|gpu| format!(" --gpu {gpu}")).collect();
    let (tree, mut lines) = (Sandbox::new(), HashMap::new());
    for code in codes {
        let outcome = tree
            .write("f", library(&[&code.replace(',', " ")]))
            .run(&format!("gpus f{flags}"));
        assert_eq!(outcome.stdout.lines().count(), gpus.len(), "{outcome:#?}");
        for (gpu, line) in gpus.iter().zip(outcome.stdout.lines()) {
            lines.insert((gpu.clone(), code.clone()), line.to_owned());
        }
    }
    lines
}

#[test]
fn the_runtime_agrees_or_the_line_names_its_release() {
    let (lines, mut wrong) = (our_lines(), Vec::new());
    for (suite, release) in SUITES {
        for built in rows(suite, "built") {
            for row in rows(suite, "loads").iter().filter(|row| row[0] == built[0]) {
                for code in &built[1..] {
                    let loads = row[2..]
                        .iter()
                        .any(|cell| cell.starts_with(&format!("{code}=")));
                    let line = &lines[&(row[1].clone(), code.clone())];
                    let is_named = line
                        .split_once("Debian's HIP")
                        .is_some_and(|(_, remark)| remark.contains(release));
                    let agrees =
                        !line.contains("  cannot tell") && loads == line.contains("  runs");
                    if agrees == is_named {
                        wrong.push(format!(
                            "{suite}, {}, {code}, loads: {loads}: {line}",
                            row[1]
                        ));
                    }
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_package_never_runs_where_its_own_runtime_said_no() {
    let tree = Sandbox::new();
    for (suite, release) in SUITES {
        let mut loads = rows(suite, "loads");
        loads.retain(|row| row[0] == "plain");
        let unlisted = rows(suite, "unlisted").into_iter();
        loads.extend(unlisted.map(|row| vec![String::new(), row[0].clone()]));
        let flags = String::from_iter(loads.iter().map(|row| format!(" --gpu {}", row[1])));
        let depends = format!("Depends: libamdhip64-{}", &release[..1]);
        for code in &rows(suite, "built")[0][1..] {
            let package = deb(&depends, &[("f", library(&[&code.replace(',', " ")]))]);
            let lines = tree
                .write("a.deb", package)
                .run(&format!("gpus a.deb{flags}"))
                .stdout;
            assert_eq!(lines.lines().count(), loads.len());
            for (row, line) in loads.iter().zip(lines.lines()) {
                let is_loaded = row[2..]
                    .iter()
                    .any(|cell| cell.starts_with(&format!("{code}=")));
                assert_eq!(
                    line.contains("  runs"),
                    is_loaded,
                    "{suite}, {code}: {line}"
                );
            }
        }
    }
    tree.write(
        "a.deb",
        deb("Depends: libamdhip64-5", &[("f", sample("ccob2.so"))]),
    )
    .run("gpus --gpu gfx1030 a.deb")
    .shows(&["does not run", "refuses compressed bundles"]);
}

#[test]
fn a_gpu_that_another_gpu_can_break_gets_a_warning_and_a_hint() {
    let mut broken = 0;
    for row in SUITES.iter().flat_map(|(suite, _)| rows(suite, "pair")) {
        let (is_first, visible, answer) = (row[0].starts_with("gfx1100"), &row[1], &row[3]);
        let tree = machine(
            &if is_first {
                [110000, 100306]
            } else {
                [100306, 110000]
            },
            "",
        );
        tree.write("f", library(&["gfx1100"]));
        let outcome = tree.sh(&format!(
            "HIP_VISIBLE_DEVICES={visible} rocm-target-archs gpus f"
        ));
        if answer != "loaded" {
            let cure = format!(
                "may make HIP fail on this GPU too; try HIP_VISIBLE_DEVICES={}\n",
                u8::from(!is_first)
            );
            assert_eq!(outcome.shows(&[&cure]).status, Some(1));
            broken += 1;
        }
        if visible != "0,1" {
            assert_eq!((answer.as_str(), outcome.status), ("loaded", Some(0)));
        }
    }
    assert!(broken > 0);
}

/// Returns the numbers of the GPUs that `gpus` does not report as hidden under `settings`.
fn visible(tree: &Sandbox, settings: &[String], uuids: [&str; 2]) -> Vec<String> {
    let quoted = settings.iter().map(|setting| format!("'{setting}' "));
    let settings = String::from_iter(quoted)
        .replace("UUID0", uuids[0])
        .replace("UUID1", uuids[1]);
    let outcome = tree.sh(&format!("env {settings} rocm-target-archs gpus --dist sid"));
    let lines = outcome
        .stdout
        .lines()
        .filter(|line| !line.contains("hidden by"));
    lines.map(|line| line[..1].to_owned()).collect()
}

fn assert_hides_as_recorded(name: &str, tree: &Sandbox, uuids: [&str; 2]) {
    for row in rows(&format!("{name}-visible"), "visible") {
        let (seen, settings) = row.split_last().unwrap();
        // HIP 5.7 does not accept UUIDs. The manual mentions that difference, and `gpus` does not
        // model it.
        if name != "trixie" || !settings[0].contains("UUID") {
            let mut seen = Vec::from_iter(seen.split(',').filter(|number| *number != "-"));
            seen.sort_unstable();
            assert_eq!(visible(tree, settings, uuids), seen, "{name}: {settings:?}");
        }
    }
}

#[test]
fn gpus_are_hidden_as_hip_hides_them() {
    let tree = machine(&[110000, 100300], "");
    tree.sh(&format!(
        "cd {NODES} && sed -i '/unique_id/s/ .*/ 2/' 1/* && sed -i '/unique_id/s/ .*/ 3/' 2/*"
    ))
    .is_silent();
    for (suite, _) in SUITES {
        assert_hides_as_recorded(
            suite,
            &tree,
            ["GPU-0000000000000002", "GPU-0000000000000003"],
        );
    }
}

#[test]
fn a_gpu_is_hidden_as_cuda_hides_it() {
    let script = format!("case $1 in *uuid) echo GPU-0a1b2c3d ;; *) {H100} ;; esac");
    assert_hides_as_recorded(
        "nvidia",
        &machine(&[], &script),
        ["GPU-0a1b2c3d", "GPU-ffffffff"],
    );
}
