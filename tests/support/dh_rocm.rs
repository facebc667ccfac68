//! Calls the program in the way that the script dh_rocm does, so that these tests need no debhelper.
//! tests/system/dh-rocm runs the real script.

use serde_json::json;

use super::sandbox::{Outcome, Sandbox};

/// One run of dh_rocm.
#[derive(Default)]
pub struct DhRocm<'a> {
    /// Assignments of environment variables, as the shell reads them.
    pub variables: &'a str,
    /// The arguments after `--` on dh_rocm's command line.
    pub options: &'a str,
    /// The values of `-X`.
    pub excluded: &'a [&'a str],
    /// The values of `-p`. With none, dh_rocm acts on every package.
    pub only: &'a [&'a str],
}

impl Sandbox {
    /// Stages these packages and runs dh_rocm, with `options` in ROCM_TARGET_ARCHS_OPTIONS.
    pub fn dh_rocm(&self, options: &str, packages: &[&str]) -> Outcome {
        self.dh_rocm_without(&[], options, packages)
    }

    /// Works like `dh_rocm`, with an `-X` option for each item of `excluded`.
    pub fn dh_rocm_without(&self, excluded: &[&str], options: &str, packages: &[&str]) -> Outcome {
        let run = DhRocm {
            variables: &format!("ROCM_TARGET_ARCHS_OPTIONS='{options}'"),
            excluded,
            ..DhRocm::default()
        };
        self.gencontrol(packages).ask_as_dh_rocm(&run, packages)
    }

    /// Writes each package's DEBIAN/control from its stanza and the source stanza, as dh_gencontrol does.
    pub fn gencontrol(&self, packages: &[&str]) -> &Self {
        let control = self.read("debian/control");
        let stanzas = Vec::from_iter(control.split("\n\n").map(str::trim));
        for name in packages {
            let heading = format!("Package: {name}");
            let stanza = stanzas
                .iter()
                .find(|it| it.lines().next() == Some(&heading));
            let mut text = stanza
                .unwrap()
                .replace("Architecture: any", "Architecture: amd64");
            let inherited = (stanzas[0].lines())
                .filter(|line| line.starts_with("Source:") || line.starts_with("XB-"));
            for line in inherited.chain(["Version: 1.0", "Architecture: amd64"]) {
                let field = line.split(':').next().unwrap();
                if !text.contains(&format!("\n{field}:")) {
                    text += &format!("\n{line}");
                }
            }
            let path = format!("debian/{name}/DEBIAN/control");
            self.write(&path, text.replace("XB-", "") + "\n");
        }
        self
    }

    /// Runs dh_rocm on staged packages. The request stays in the file `request`.
    pub fn ask_as_dh_rocm(&self, run: &DhRocm, packages: &[&str]) -> Outcome {
        let staged = packages.iter().map(|name| {
            json!({
                "name": name,
                "directory": format!("debian/{name}"),
                "is_independent": self.staged_control(name).contains("\nArchitecture: all"),
                "is_acted_on": run.only.is_empty() || run.only.contains(name),
            })
        });
        let request = json!({
            "options": Vec::from_iter(run.options.split_whitespace()),
            "excluded": run.excluded,
            "packages": Vec::from_iter(staged),
        });
        self.write("request", request.to_string()).sh(&format!(
            "DEB_BUILD_ARCH=amd64 {} rocm-target-archs dh-rocm <request",
            run.variables
        ))
    }

    /// Runs dh_rocm on staged packages, which must pass, and writes their fields.
    #[track_caller]
    pub fn declare(&self, run: &DhRocm, packages: &[&str]) -> Outcome {
        let outcome = self.ask_as_dh_rocm(run, packages);
        assert_eq!(outcome.status, Some(0), "{outcome:#?}");
        let reply = outcome.json();
        assert!(reply["stop"].is_null(), "{outcome:#?}");
        for declaration in reply["declarations"].as_array().unwrap() {
            let value = |key: &str| declaration[key].as_str().unwrap();
            let control = self.staged_control(value("package"));
            let mut lines = Vec::from_iter(control.lines().map(String::from));
            lines.retain(|line| !line.to_lowercase().starts_with("x-rocm"));
            for (field, key) in [("Architecture", "targets"), ("Options", "options")] {
                if !value("targets").is_empty() && !value(key).is_empty() {
                    lines.push(format!("X-Rocm-Gpu-{field}: {}", value(key)));
                }
            }
            let path = format!("debian/{}/DEBIAN/control", value("package"));
            self.write(&path, lines.join("\n") + "\n");
        }
        outcome
    }

    /// Returns the text of a staged package's DEBIAN/control.
    pub fn staged_control(&self, package: &str) -> String {
        self.read(&format!("debian/{package}/DEBIAN/control"))
    }

    /// Returns the values of a staged package's targets field and options field.
    pub fn staged_fields(&self, package: &str) -> [String; 2] {
        let control = self.staged_control(package).to_lowercase();
        ["architecture", "options"].map(|name| {
            let field = format!("x-rocm-gpu-{name}: ");
            let value = control.lines().find_map(|line| line.strip_prefix(&field));
            value.unwrap_or_default().to_owned()
        })
    }
}
