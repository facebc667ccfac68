//! Runs each subcommand, from its arguments to its output.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::args::{
    Check, GpusArgs, InspectArgs, InspectFormat, LintArgs, RebuildArgs, RebuildFormat, ReportFormat,
};
use crate::checks::commands::dh_rocm::{self, Request};
use crate::checks::commands::gpus::{self, Subject};
use crate::checks::commands::inspect::{self, FileRow};
use crate::checks::commands::rebuild::{self, Archive, Plan};
use crate::checks::container::{Interest, Walk};
use crate::checks::fix::Fixer;
use crate::checks::lint::{Lint, interest};
use crate::checks::machine::{Gpu, ask_for_driver, hide, named_cards};
use crate::checks::messages::failures;
use crate::diagnostic::{Error, Notes, Output, Result, join, printable};
use crate::environment::Variables;
use crate::format::json;
use crate::input::{Input, MIB};
use crate::query::base_list::BaseList;
use crate::query::{Environment, Query};

impl Check {
    /// `tell` writes to standard error at once, to show progress.
    pub fn run(self, tell: fn(&str), notes: &mut Notes) -> Result<Output> {
        let walk = Walk {
            progress: &progress(tell),
            excluded: &[],
            interest,
            follows_links: true,
        };
        match self {
            Self::Lint(args) => lint(args, walk, notes),
            Self::Inspect(args) => inspect(&args, walk, notes),
            Self::Gpus(args) => gpus(&args, walk, notes),
            Self::Rebuild(args) => rebuild(&args, notes),
            Self::DhRocm => dh_rocm(walk, notes),
        }
    }
}

/// Returns a function that shows progress on one line of a terminal, and erases that line at 100%.
fn progress(tell: fn(&str)) -> impl Fn(&str, u64) + Sync {
    let shown = AtomicU64::new(u64::MAX);
    move |package, percent| {
        if shown.swap(percent, Ordering::Relaxed) != percent && is_smart_terminal(io::stderr()) {
            let name = printable(package.rsplit('/').next().unwrap_or(package));
            match percent {
                100.. => tell("\r\x1b[K"),
                _ => tell(&format!("\r\x1b[K{percent:3}% {name:.70}")),
            }
        }
    }
}

/// True if `stream` is a terminal that understands escape sequences.
fn is_smart_terminal(stream: impl IsTerminal) -> bool {
    let term = Variables::default().get("TERM");
    stream.is_terminal() && term.is_none_or(|term| term != "dumb")
}

/// Fails if more than one of `paths` is `-`.
fn read_standard_input_once<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    match paths
        .filter(|path| Input::named(path) == Input::Stdin)
        .count()
    {
        0 | 1 => Ok(()),
        _ => Err(Error::Invalid(
            "two files cannot both read standard input; give - only once".to_owned(),
        )),
    }
}

fn lint(args: LintArgs, walk: Walk, notes: &mut Notes) -> Result<Output> {
    read_standard_input_once(args.options.list.iter().chain(&args.packages))?;
    let variables = Variables::default();
    let environment = variables.for_query(&args.options, notes)?;
    let query = Query::new(&args.options, &environment);
    let fixer = Fixer { query: &query };
    if args.fix || args.diff {
        let tree = match &args.paths[..] {
            [] => Path::new("."),
            [tree] => tree,
            _ => return Err(Error::at("lint", "--fix and --diff take one source tree")),
        };
        if args.diff {
            let bytes = fixer.diff(tree, notes)?;
            return Ok(Output {
                is_negative: !bytes.is_empty(),
                bytes,
            });
        }
        fixer.fix(tree, notes)?;
    }
    let packages = args.packages.as_deref().map(Input::named);
    let mut report = Lint {
        paths: args.paths,
        packages,
        allowed: args.allow,
        query: query.clone(),
        walk,
    }
    .report(notes)?;
    // --fix does not change a tree that it cannot read whole.
    if failures(notes) == 0 {
        for tree in &report.trees {
            fixer.advise(tree, &mut report.findings);
        }
    }
    let has_colour = is_smart_terminal(io::stdout()) && variables.get("NO_COLOR").is_none();
    let text = match args.format {
        ReportFormat::Text => report.text(has_colour),
        ReportFormat::Json => json(&report)?,
    };
    Ok(Output::text(text, report.is_negative()))
}

fn inspect(args: &InspectArgs, walk: Walk, notes: &mut Notes) -> Result<Output> {
    let files = inspect::files(
        &args.paths,
        Walk {
            interest: |_| Interest::DeviceCode,
            ..walk
        },
        notes,
    );
    let rows = files.iter().map(FileRow::new);
    let text = match args.format {
        InspectFormat::Text => join(rows, "\n"),
        InspectFormat::Json => json(&BTreeMap::from([("files", Vec::from_iter(rows))]))?,
        // With a file missing, the union would look like a complete list.
        InspectFormat::Plain if failures(notes) > 0 => String::new(),
        InspectFormat::Plain => inspect::union(&files, notes).to_string(),
    };
    Ok(Output::text(text, false))
}

fn gpus(args: &GpusArgs, walk: Walk, notes: &mut Notes) -> Result<Output> {
    for path in &args.paths {
        path.metadata().map_err(|e| Error::at(path.display(), e))?;
    }
    let variables = Variables::default();
    let machine = variables.machine();
    let cards = match &args.gpu[..] {
        [] => machine.cards("--gpu", |_| false, notes)?,
        named => named_cards(&named.join(","), &machine.settings)?,
    };
    let mut found = Vec::from_iter(cards.iter().map(|card| Gpu::new(card, &machine.settings)));
    if args.gpu.is_empty() {
        hide(&mut found, &machine.settings, notes);
        if !args.paths.is_empty() {
            ask_for_driver(&mut found);
        }
    }
    let subject = if args.paths.is_empty() {
        let environment = Environment {
            cards,
            ..variables.environment()
        };
        let query = Query::new(&args.options, &environment);
        let base = query.base_list(notes)?;
        Subject::of_list(&query.filter(&base, notes)?.targets, base.title)
    } else {
        Subject::read(&args.paths, walk, notes)
    };
    let (rows, is_negative) = gpus::rows(&subject, &found);
    let text = match args.format {
        ReportFormat::Text => join(&rows, "\n"),
        ReportFormat::Json => json(&BTreeMap::from([("gpus", &rows)]))?,
    };
    Ok(Output::text(text, is_negative))
}

fn rebuild(args: &RebuildArgs, notes: &mut Notes) -> Result<Output> {
    // The suite cannot come from the running system, because sid's os-release describes testing.
    let suite = args.options.dist.clone().unwrap_or_default();
    if args.format == RebuildFormat::WannaBuild && suite.is_empty() {
        let problem = "each request must say which suite it is for; \
             give the suite with --dist, such as --dist sid";
        return Err(Error::at("--format wanna-build", problem));
    }
    let lists = args.options.list.iter().chain(&args.from);
    read_standard_input_once(lists.chain(&args.indices))?;
    let environment = Variables::default().for_query(&args.options, notes)?;
    let query = Query::new(&args.options, &environment);
    let list = query.answer(notes)?.targets;
    let from = match &args.from {
        Some(path) => BaseList::from_file("--from", &Input::named(path))?,
        None => query.distribution_list(notes)?,
    };
    let archive = Archive::read(&Vec::from_iter(
        args.indices.iter().map(|path| Input::named(path)),
    ))?;
    let plan = Plan::new(&archive, &list, &from.targets, notes)?;
    if args.format != RebuildFormat::Text {
        plan.note_guesses(notes);
    }
    if matches!(args.format, RebuildFormat::WannaBuild | RebuildFormat::Ben) {
        plan.note_checks(notes);
    }
    let text = match args.format {
        RebuildFormat::Text => join(&plan.sources, "\n"),
        RebuildFormat::Json => json(&plan)?,
        RebuildFormat::WannaBuild => {
            let installed = query.distribution_list(notes)?;
            if installed.targets != list && plan.rebuilds().next().is_some() {
                notes.warn(format!(
                    "the new list differs from {} on this machine, so the version in \
                     --extra-depends may still have the old list; before you send the requests, \
                     upload the new list, update your indices and run this command again",
                    installed.title
                ));
            }
            rebuild::wanna_build(&plan, &archive, &suite.to_lowercase(), notes)?
        }
        RebuildFormat::Ben => rebuild::ben(&plan, &archive, &list),
    };
    Ok(Output::text(text, plan.rebuilds().next().is_some()))
}

fn dh_rocm(walk: Walk, notes: &mut Notes) -> Result<Output> {
    let request: Request = serde_json::from_str(&Input::Stdin.read_text(16 * MIB)?)
        .map_err(|e| Error::at(Input::Stdin, e))?;
    let walk = Walk {
        follows_links: false,
        ..walk
    };
    let reply = dh_rocm::reply(&request, walk, notes)?;
    Ok(Output::text(json(&reply)?, false))
}
