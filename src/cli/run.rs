//! Runs the command that the arguments ask for.

use super::args::{Cli, CliCommand};
use super::usage::completions;
use crate::diagnostic::{Notes, Output, Result};
use crate::environment::{self, Variables};
use crate::query::Query;

/// Returns the command's output. `tell` writes to standard error at once, to show progress.
pub fn run(cli: Cli, tell: fn(&str), notes: &mut Notes) -> Result<Output> {
    let text = match cli.command {
        None => {
            let options = &cli.listing.options;
            let environment = Variables::default().for_query(options, notes)?;
            let answer = Query::new(options, &environment).answer(notes)?;
            cli.listing.render(&answer)?
        }
        Some(CliCommand::Fragment { call }) => {
            let call = environment::parse_fragment_call(&call)?;
            environment::answer(&call, notes)?.to_string()
        }
        Some(CliCommand::Completions { shell }) => completions(shell),
        Some(CliCommand::Check(check)) => return check.run(tell, notes),
    };
    Ok(Output::text(text, false))
}
