//! Arguments and environment into a request. Nothing below this module reads either.

mod args;

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use args::{Cli, Command, QueryArgs};
pub use args::{InspectFormat, ReportFormat};

use crate::debian::{BuildContext, architecture};
use crate::format::{Format, Style};
use crate::gpu::{Machine, OVERRIDE_VARIABLE};
use crate::input::Input;
use crate::lint::Lint;
use crate::query::{Distribution, Explicit, Filters, Query, Reduce, Sources};

pub enum Request {
    List {
        query: Query,
        style: Style,
    },
    Lint {
        query: Query,
        lint: Lint,
        format: ReportFormat,
        colour: bool,
    },
    Inspect {
        paths: Vec<PathBuf>,
        format: InspectFormat,
    },
    Gpus {
        query: Query,
        machine: Machine,
        format: ReportFormat,
    },
    Completions(String),
}

/// The error also stands for `--help` and `--version`.
pub fn request() -> Result<Request, clap::Error> {
    let cli = Cli::try_parse()?;
    Ok(match cli.command {
        None => Request::List {
            query: Query {
                explain: cli.explain,
                ..query(cli.query)
            },
            style: match cli.sep {
                Some(separator) => Style::separator(&separator),
                None => Style::Format(cli.format.unwrap_or(Format::Plain)),
            },
        },
        Some(Command::Lint(args)) => {
            let packages = args.packages.map(input);
            if packages == Some(Input::Stdin) && args.query.list.clone().map(input) == packages {
                let problem = "--list and --packages cannot both read standard input";
                return Err(Cli::command().error(ErrorKind::ArgumentConflict, problem));
            }
            Request::Lint {
                query: query(args.query),
                lint: Lint {
                    paths: args.paths,
                    packages,
                    allowed: args.allow,
                },
                format: args.format,
                colour: io::stdout().is_terminal()
                    && variable("NO_COLOR").is_none()
                    && !is_dumb_terminal(),
            }
        }
        Some(Command::Inspect(args)) => Request::Inspect {
            paths: args.paths,
            format: args.format,
        },
        Some(Command::Gpus(args)) => {
            let query = query(args.query);
            let machine = match &query.sources.explicit {
                Some(Explicit::Native(same, _)) => same.clone(),
                _ => machine(),
            };
            Request::Gpus {
                query,
                machine,
                format: args.format,
            }
        }
        Some(Command::Completions { shell }) => Request::Completions(completions(shell)),
    })
}

pub fn shows_progress() -> bool {
    io::stderr().is_terminal() && !is_dumb_terminal()
}

fn is_dumb_terminal() -> bool {
    variable("TERM").is_some_and(|term| term == "dumb")
}

fn query(args: QueryArgs) -> Query {
    let explicit = (args.targets.map(Explicit::Targets))
        .or(args.list.map(input).map(Explicit::List))
        .or(args.native.map(|index| Explicit::Native(machine(), index)));
    // debian/rules compiles in the folder that the package installs.
    let installed = option_env!("ROCM_TARGET_ARCHS_INSTALLED_DIR").map(PathBuf::from);
    Query {
        sources: Sources {
            explicit,
            fixed: text("ROCM_TARGET_ARCH_FIXED"),
            list_file: path("ROCM_TARGET_LST"),
            distribution: Distribution {
                name: args.dist,
                changelog: "debian/changelog".into(),
                os_release: vec!["/etc/os-release".into(), "/usr/lib/os-release".into()],
                folder: path("ROCM_TARGET_ARCHS_DIR").or_else(|| installed.filter(|f| f.is_dir())),
            },
        },
        filters: Filters {
            only: args.only,
            exclude: args.exclude,
            reduce: args.reduce.then(reduce),
            toolchains: args.toolchain,
            strict: args.strict,
        },
        explain: false,
    }
}

fn reduce() -> Reduce {
    let build_architecture =
        text("DEB_BUILD_ARCH").unwrap_or_else(|| architecture::native().into());
    let profiles = text("DEB_BUILD_PROFILES").unwrap_or_default();
    Reduce {
        control: "debian/control".into(),
        status: path("DPKG_ADMINDIR")
            .unwrap_or_else(|| "/var/lib/dpkg".into())
            .join("status"),
        context: BuildContext {
            host_architecture: text("DEB_HOST_ARCH").unwrap_or_else(|| build_architecture.clone()),
            build_architecture,
            profiles: profiles.split_whitespace().map(String::from).collect(),
        },
    }
}

fn machine() -> Machine {
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    Machine {
        sysfs: path("ROCM_TARGET_ARCHS_SYSFS").unwrap_or_else(|| "/sys".into()),
        search_path: variable("PATH").iter().flat_map(env::split_paths).collect(),
        overrides: names
            .filter(|name| name.starts_with(OVERRIDE_VARIABLE))
            .filter_map(|name| text(&name).map(|value| (name, value)))
            .collect(),
        found: Default::default(),
    }
}

fn completions(shell: clap_complete::Shell) -> String {
    // clap_complete would offer the hidden subcommand too.
    let full = Cli::command();
    let mut visible = clap::Command::new(env!("CARGO_PKG_NAME"))
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_subcommand(true)
        .args(full.get_arguments())
        .subcommands(
            full.get_subcommands()
                .filter(|command| !command.is_hide_set()),
        );
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut visible, env!("CARGO_PKG_NAME"), &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

fn input(path: PathBuf) -> Input {
    if path == Path::new("-") {
        Input::Stdin
    } else {
        Input::File(path)
    }
}

/// An empty variable is unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn text(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_string_lossy().into_owned())
}

fn path(name: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from)
}
