//! The GPUs that `--gpu` names.

use crate::diagnostic::{Error, Result, quote};
use crate::machine::Card;
use crate::machine::card::RuntimeSettings;
use crate::targets::suggest::product;
use crate::targets::{Target, TargetList};

/// The GPUs that `--gpu` names. No hardware is asked, but the runtimes' settings hold for them.
pub fn named_cards(text: &str, settings: &RuntimeSettings) -> Result<Vec<Card>> {
    let fail = |problem: String| Error::at("--gpu", problem);
    let targets = TargetList::parse_field(text).map_err(|e| match product(text) {
        Some(remedy) => fail(format!("{} is not a GPU target; {remedy}", quote(text))),
        None => fail(e.to_string()),
    })?;
    let mut gpus = Vec::new();
    for target in &targets {
        if target.version().is_none() {
            return Err(fail(format!(
                "{target} is no single GPU; name a processor, such as gfx1100"
            )));
        }
        // sm_90a is code for the GPU sm_90.
        let plain: Option<Target> = target.processor().strip_prefix("sm_").and_then(|number| {
            format!("sm_{}", number.trim_end_matches(['a', 'f']))
                .parse()
                .ok()
        });
        gpus.extend(Card::new(
            Some(plain.unwrap_or_else(|| target.clone())),
            None,
            settings,
        )?);
    }
    if gpus.is_empty() {
        return Err(fail(
            "name at least one GPU, such as gfx1100 or sm_90".to_owned(),
        ));
    }
    Ok(gpus)
}
