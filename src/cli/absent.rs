//! Takes the place of the checks in a program that was built without them.

use std::ffi::OsString;

use crate::diagnostic::{Error, Notes, Output, Result};

#[derive(Debug, clap::Subcommand)]
pub enum Check {
    #[command(hide = true, disable_help_flag = true)]
    #[command(aliases = ["inspect", "gpus", "rebuild", "dh-rocm"])]
    Lint {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

impl Check {
    pub fn run(self, _tell: fn(&str), _notes: &mut Notes) -> Result<Output> {
        Err(Error::Invalid(
            "this program was built without the cargo feature 'checks', so it only prints lists; \
             install it again without --no-default-features"
                .to_owned(),
        ))
    }
}
