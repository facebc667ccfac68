//! Reads the environment variables. No other module reads them.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::debian::{BuildContext, architecture};
use crate::diagnostic::{Notes, Result};
use crate::machine::Machine;
use crate::query::list_source::{ListVariables, PRESET};
use crate::query::{
    Build, Distributions, Environment, FIXED, FragmentCall, LIST_FILE, Options, Query,
};
use crate::targets::table::PROCESSORS;
use crate::targets::{Target, TargetList};

/// Where a shell looks for programs if `PATH` is not set.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin";

/// The environment of this process, together with the variables that the make fragment has passed.
/// A variable from the fragment takes precedence.
#[derive(Default)]
pub struct Variables(HashMap<String, String>);

impl Variables {
    pub fn of_fragment_call(call: &FragmentCall) -> Self {
        Self(call.values().collect())
    }

    /// Returns everything that a query needs apart from its options. The machine's GPUs are probed
    /// only for `--native`.
    pub fn for_query(&self, options: &Options, notes: &mut Notes) -> Result<Environment> {
        let mut environment = self.environment();
        if let Some(number) = options.native {
            // A GPU that cannot be identified matters only if the filters could keep a GPU of its
            // vendor, and the user has not picked one GPU by its number.
            let is_needed = |vendor| {
                let mut known = PROCESSORS.iter().map(|row| Target::named(row.name));
                number.is_none()
                    && known.any(|gpu| gpu.vendor() == vendor && options.filters.admits_whole(&gpu))
            };
            environment.cards = self.machine().cards("--targets", is_needed, notes)?;
        }
        Ok(environment)
    }

    /// Returns the same as `for_query`, but without the machine's GPUs.
    pub fn environment(&self) -> Environment {
        let build_architecture = self
            .text("DEB_BUILD_ARCH")
            .unwrap_or_else(|| architecture::native().into());
        let profiles = self.text("DEB_BUILD_PROFILES").unwrap_or_default();
        Environment {
            list_variables: ListVariables {
                preset: self.0.get(PRESET).cloned(),
                fixed: self.text(FIXED),
                list_file: self.path(LIST_FILE),
            },
            distributions: self.distributions(),
            cards: Vec::new(),
            build: Build {
                admin_directory: self
                    .path("DPKG_ADMINDIR")
                    .unwrap_or_else(|| "/var/lib/dpkg".into()),
                context: BuildContext {
                    host_architecture: self
                        .text("DEB_HOST_ARCH")
                        .unwrap_or_else(|| build_architecture.clone()),
                    build_architecture,
                    profiles: profiles.split_whitespace().map(String::from).collect(),
                },
            },
        }
    }

    fn distributions(&self) -> Distributions {
        let os_release = vec!["/etc/os-release".into(), "/usr/lib/os-release".into()];
        if let Some(directory) = self.path("ROCM_TARGET_ARCHS_DIR") {
            return Distributions {
                os_release,
                directory: Some(directory),
                search_path: Vec::new(),
            };
        }
        // Our own debian/rules sets this variable at compile time, to the directory in which the
        // lists are installed.
        let installed = option_env!("ROCM_TARGET_ARCHS_INSTALLED_DIR").map(PathBuf::from);
        Distributions {
            os_release,
            directory: installed.filter(|directory| directory.is_dir()),
            search_path: env::split_paths(&self.get("PATH").unwrap_or(DEFAULT_PATH.into()))
                .collect(),
        }
    }

    pub fn machine(&self) -> Machine {
        let passed_on = self
            .0
            .iter()
            .map(|(name, value)| (name.into(), value.into()));
        let lossy = |text: OsString| text.to_string_lossy().into_owned();
        let all = env::vars_os().chain(passed_on);
        Machine {
            sysfs: self
                .path("ROCM_TARGET_ARCHS_SYSFS")
                .unwrap_or("/sys".into()),
            settings: all
                .map(|(name, value)| (lossy(name), lossy(value)))
                .collect(),
        }
    }

    /// Returns the variable's value. An empty variable counts as not set.
    pub fn get(&self, name: &str) -> Option<OsString> {
        let value = self
            .0
            .get(name)
            .map(OsString::from)
            .or_else(|| env::var_os(name));
        value.filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)
            .map(|value| value.to_string_lossy().into_owned())
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }
}

/// Parses the text that the make fragment passes. See `query::fragment_call` for its format.
pub fn parse_fragment_call(text: &str) -> Result<FragmentCall> {
    FragmentCall::parse(text, |outer| answer(outer, &mut Notes::default()).ok())
}

/// Returns the list that the make fragment gets.
///
/// A debian/rules that exports or copies the list uses it in every build, even in a build such as
/// `dpkg-buildpackage -A` that installs no GPU library. So a missing build dependency stops
/// `--reduce` only if make's goals may build GPU code.
pub fn answer(call: &FragmentCall, notes: &mut Notes) -> Result<TargetList> {
    let mut options = call.options.clone();
    let environment = Variables::of_fragment_call(call).for_query(&options, notes)?;
    // `clean` often runs on the maintainer's machine, whose libraries may have other targets than
    // those on the build machine. So `clean` ignores `--reduce`.
    if call.is_cleaning() {
        options.filters.reduce = false;
    }
    let query = Query {
        allows_unmet: !call.builds_architecture_packages(),
        ..Query::new(&options, &environment)
    };
    let answer = query.amd_answer(notes)?;
    if !call.is_cleaning() {
        notes.remark(query.log_line(&answer));
    }
    Ok(answer.targets)
}
