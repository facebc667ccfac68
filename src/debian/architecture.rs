//! Debian architecture names and wildcards (Policy 11.1, dpkg's tupletable).

/// The architectures whose ABI is not `base`: name, ABI and CPU.
const SPECIAL_ABIS: [(&str, &str, &str); 13] = [
    ("armel", "eabi", "arm"),
    ("armhf", "eabihf", "arm"),
    ("arm64ilp32", "ilp32", "arm64"),
    ("mips64", "abi64", "mips64"),
    ("mips64el", "abi64", "mips64el"),
    ("mips64r6", "abi64", "mips64r6"),
    ("mips64r6el", "abi64", "mips64r6el"),
    ("mipsn32", "abin32", "mips64"),
    ("mipsn32el", "abin32", "mips64el"),
    ("mipsn32r6", "abin32", "mips64r6"),
    ("mipsn32r6el", "abin32", "mips64r6el"),
    ("powerpcspe", "spe", "powerpc"),
    ("x32", "x32", "amd64"),
];

/// Returns Debian's name for the architecture that this program was built for.
pub fn native() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "x86" => "i386",
        "aarch64" => "arm64",
        "arm" if cfg!(target_abi = "eabihf") => "armhf",
        "arm" => "armel",
        "loongarch64" => "loong64",
        "mips64" => "mips64el",
        "powerpc64" if cfg!(target_endian = "little") => "ppc64el",
        "powerpc64" => "ppc64",
        same => same,
    }
}

/// True if `architecture` matches `pattern`, which is an architecture or a wildcard such as
/// linux-any.
pub fn matches(architecture: &str, pattern: &str) -> bool {
    if !pattern.split('-').any(|part| part == "any") {
        return tuple(architecture) == tuple(pattern);
    }
    // A wildcard leaves out leading parts: `linux-any` is `any-any-linux-any`.
    let mut parts = pattern
        .rsplit('-')
        .zip(tuple(architecture).into_iter().rev());
    parts.all(|(wanted, part)| wanted == "any" || wanted == part)
}

/// Returns the ABI, the C library, the operating system and the CPU of an architecture.
fn tuple(architecture: &str) -> [&str; 4] {
    let (system, name) = architecture
        .rsplit_once('-')
        .unwrap_or(("linux", architecture));
    let (libc, os) = system.split_once('-').unwrap_or(match system {
        "darwin" | "dragonflybsd" | "freebsd" | "netbsd" | "openbsd" => ("bsd", system),
        _ => ("gnu", system),
    });
    let special = SPECIAL_ABIS.iter().find(|(special, ..)| *special == name);
    let (abi, cpu) = special.map_or(("base", name), |&(_, abi, cpu)| (abi, cpu));
    [abi, libc, os, cpu]
}
