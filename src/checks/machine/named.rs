//! The GPUs that are given with `--gpu`, as targets or as the names of cards.

use indexmap::IndexSet;

use super::card_names::{resembles_target, target_of_card};
use crate::diagnostic::{Error, Result};
use crate::machine::Card;
use crate::machine::card::RuntimeSettings;
use crate::targets::{Target, TargetList, Vendor};

/// Returns the GPUs in the value of `--gpu`. The hardware is not probed, but variables such as
/// `HSA_OVERRIDE_GFX_VERSION` still apply to these GPUs.
pub fn named_cards(text: &str, settings: &RuntimeSettings) -> Result<Vec<Card>> {
    let fail = |problem: String| Error::at("--gpu", problem);
    let mut named = IndexSet::new();
    for item in text.split(',').map(str::trim) {
        match TargetList::parse_field(item) {
            Ok(targets) => named.extend(targets.iter().map(|target| (target.clone(), None))),
            Err(error) if resembles_target(item) => return Err(fail(error.to_string())),
            Err(_) => {
                let (target, name) = target_of_card(item).map_err(fail)?;
                named.insert((target, Some(name)));
            }
        }
    }
    let mut cards = Vec::new();
    for (target, product) in named {
        if target.version().is_none() {
            return Err(fail(format!(
                "{target} stands for several GPUs; give one processor, such as gfx1100"
            )));
        }
        // sm_90a is code for the GPU sm_90.
        let hardware = match target.vendor() {
            Vendor::Nvidia => {
                Target::named(target.processor().trim_end_matches(['a', 'f']).to_owned())
            }
            Vendor::Amd => target,
        };
        cards.extend(
            Card::new(Some(hardware), None, settings)?.map(|card| Card { product, ..card }),
        );
    }
    if cards.is_empty() {
        return Err(fail(
            "give at least one GPU, such as gfx1100 or sm_90".to_owned(),
        ));
    }
    Ok(cards)
}
