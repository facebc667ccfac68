//! Reads the version of a processor from the processor's name.

/// Major, minor and stepping: gfx90a is `[9, 0, 10]` and sm_86 is `[8, 6, 0]`.
pub type Version = [u8; 3];

/// True if `name` has the form of a target. Such names are accepted even if the table lacks them,
/// so that a new GPU needs no new release of this program.
pub fn is_well_formed(name: &str) -> bool {
    let Some(stem) = name.strip_suffix("-generic") else {
        return amd_version(name).or(nvidia_version(name)).is_some();
    };
    let (major, minor) = stem.split_once('-').unwrap_or((stem, "0"));
    minor.len() == 1 && amd_version(&format!("{major}{minor}0")).is_some()
}

/// Parses `gfx`, a decimal major number from 6 to 99, and one hexadecimal digit each for the minor
/// number and the stepping.
pub fn amd_version(name: &str) -> Option<Version> {
    let mut digits = name.strip_prefix("gfx")?.chars();
    let stepping = digits.next_back()?.to_digit(16)?;
    let minor = digits.next_back()?.to_digit(16)?;
    let major = major(digits.as_str()).filter(|&major| major >= 6)?;
    Some([major, minor as u8, stepping as u8])
}

/// Parses `sm_` and the compute capability without its dot. The suffix `a` is allowed from 9.0, and
/// the suffix `f` from 10.0.
pub fn nvidia_version(name: &str) -> Option<Version> {
    let name = name.strip_prefix("sm_")?;
    let (digits, least_major) = match (name.strip_suffix('a'), name.strip_suffix('f')) {
        (Some(digits), _) => (digits, 9),
        (_, Some(digits)) => (digits, 10),
        _ => (name, 1),
    };
    let mut digits = digits.chars();
    let minor = digits.next_back()?.to_digit(10)?;
    let major = major(digits.as_str()).filter(|&major| major >= least_major)?;
    Some([major, minor as u8, 0])
}

fn major(digits: &str) -> Option<u8> {
    match digits.as_bytes() {
        [b'1'..=b'9'] | [b'1'..=b'9', b'0'..=b'9'] => digits.parse().ok(),
        _ => None,
    }
}
