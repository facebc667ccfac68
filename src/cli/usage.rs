//! Parsing the command line, with advice for common mistakes that clap would explain badly.

use std::env;
use std::path::Path;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use super::args::Cli;
use crate::diagnostic::join;
use crate::query::options::parse_words;
use crate::targets::{Selector, Target};

/// Parses the command line. clap also returns `--help` and `--version` as errors.
pub fn arguments() -> Result<Cli, clap::Error> {
    // Nearly every run is a query, which starts sooner if the subcommands' parsers are never built.
    let words = Vec::from_iter(env::args_os().skip(1));
    if let Ok(listing) = parse_words(&words) {
        return Ok(Cli {
            command: None,
            listing,
        });
    }
    Cli::try_parse().map_err(|error| {
        let words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy().into_owned()));
        match (0..words.len()).find_map(|index| advice(&words, index)) {
            Some(advice) if error.use_stderr() => {
                Cli::command().error(ErrorKind::ArgumentConflict, advice)
            }
            _ => error,
        }
    })
}

/// Says what to write instead, if a common mistake starts at the word at `index`.
fn advice(words: &[String], index: usize) -> Option<String> {
    let (word, rest) = (words[index].as_str(), &words[index + 1..]);
    let is_target = |word: &&String| word.parse::<Target>().is_ok();
    let targets = Vec::from_iter(rest.iter().take_while(is_target));
    let takes_targets = ["--targets", "--add", "--only", "--exclude", "--gpu"].contains(&word);
    let command = Cli::command();
    let is_subcommand = command.find_subcommand(word).is_some();
    let is_path = !word.starts_with('-') && (word.contains(['.', '/']) || Path::new(word).exists());

    if takes_targets && targets.len() > 1 {
        let targets = join(targets, ",");
        Some(format!("{word} takes one argument; write {word} {targets}"))
    } else if word == "--native" {
        let number: usize = rest.first()?.parse().ok()?;
        Some(format!(
            "--native needs an equals sign before the number of the GPU; write --native={number}"
        ))
    } else if word == "--generic" && rest.first()?.parse::<Selector>().is_ok() {
        let selector = &rest[0];
        Some(format!(
            "--generic needs an equals sign before the selector; write --generic={selector}"
        ))
    } else if is_subcommand && words[0].starts_with('-') {
        let options = [&words[..index], rest].concat().join(" ");
        Some(format!(
            "the subcommand must come before the options; write {word} {options}"
        ))
    } else if index == 0 && !is_subcommand && is_path {
        Some(format!(
            "a path needs a subcommand before it; 'inspect {word}' prints the targets of the GPU code there, \
             and 'gpus {word}' says whether that code runs on your GPUs"
        ))
    } else {
        None
    }
}

pub fn completions(shell: clap_complete::Shell) -> String {
    // clap_complete would offer the hidden subcommands too.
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
    String::from_utf8_lossy(&script).trim_end().to_owned()
}
