//! A scratch directory in which a test types shell commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_cmd::Command;

use super::manual::severity;

/// A file of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs the program in an empty directory.
pub fn run(arguments: &str) -> Outcome {
    Sandbox::new().run(arguments)
}

pub struct Sandbox(tempfile::TempDir);

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        fs::create_dir(sandbox.path("bin")).unwrap();
        let program = sandbox.path("bin/rocm-target-archs");
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_rocm-target-archs"), program).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Puts a shell script on PATH.
    pub fn program(&self, name: &str, script: &str) -> &Self {
        // A child writes it. Open for writing in this process, it could leak into another
        // test's fork and fail to start with ETXTBSY.
        self.write("script", format!("#!/bin/sh\n{script}\n"));
        self.sh(&format!("rm -f bin/{name} && install script bin/{name}"))
            .is_silent();
        self
    }

    pub fn changelog(&self, distribution: &str) -> &Self {
        self.write(
            "debian/changelog",
            format!("hello (1.0-1) {distribution}; urgency=medium\n\n  * A.\n\n -- A <a@example.org>  Mon, 28 Dec 2026 12:00:00 +0000\n"),
        )
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.sh(&format!("rocm-target-archs {arguments}"))
    }

    pub fn sh(&self, script: &str) -> Outcome {
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        let output = Command::new("sh")
            .args(["-c", script])
            .current_dir(self.0.path())
            .env_clear()
            .env("PATH", path)
            .env("ROCM_TARGET_ARCHS_SYSFS", "sys")
            .env("ROCM_TARGET_ARCHS_DIR", repository("tests/fixtures/lists"))
            .env("DPKG_ADMINDIR", ".")
            .write_stdin("")
            .timeout(Duration::from_secs(120))
            .output()
            .unwrap();
        Outcome {
            script: script.to_owned(),
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub script: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// It succeeded with exactly this text, and with no more on standard error than lint's last line,
    /// or the fragment's line for the log.
    #[track_caller]
    pub fn prints(&self, text: &str) {
        self.gives(0, text);
        let is_usual = |line: &str| {
            ["no findings", "building for "]
                .iter()
                .any(|start| line.starts_with(&format!("rocm-target-archs: {start}")))
        };
        assert!(self.stderr.lines().all(is_usual), "{self:#?}");
    }

    #[track_caller]
    pub fn is_silent(&self) {
        self.prints("");
    }

    /// It ended with this status and text, whatever it said on standard error.
    #[track_caller]
    pub fn gives(&self, status: i32, text: &str) -> &Self {
        let text = if text.is_empty() {
            String::new()
        } else {
            format!("{text}\n")
        };
        assert_eq!(
            (self.status, &self.stdout),
            (Some(status), &text),
            "{self:#?}"
        );
        self
    }

    /// It printed nothing, ended with this status, and gave these reasons.
    #[track_caller]
    pub fn fails(&self, status: i32, reasons: &[&str]) {
        self.gives(status, "").says(reasons);
    }

    #[track_caller]
    pub fn says(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(self.stderr.contains(part), "{part:?} is not in {self:#?}");
        }
        self
    }

    #[track_caller]
    pub fn never_says(&self, part: &str) -> &Self {
        assert!(!self.stderr.contains(part), "{part:?} is in {self:#?}");
        self
    }

    #[track_caller]
    pub fn shows(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(self.stdout.contains(part), "{part:?} is not in {self:#?}");
        }
        self
    }

    /// Lint printed exactly these findings, each given as `place code`, with the manual's
    /// severities and the status that those call for.
    #[track_caller]
    pub fn finds(&self, expected: &[&str]) -> &Self {
        let lines: Vec<Vec<&str>> = self
            .stdout
            .lines()
            .map(|l| l.split(": ").collect())
            .collect();
        let found: Vec<String> = lines.iter().map(|l| format!("{} {}", l[0], l[2])).collect();
        assert_eq!(found, expected, "{self:#?}");
        lines
            .iter()
            .for_each(|line| assert_eq!(line[1], severity(line[2])));
        let is_negative = lines.iter().any(|line| line[1] != "info");
        assert_eq!(self.status, Some(is_negative.into()), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
