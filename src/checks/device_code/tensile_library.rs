//! The three libraries that load their GPU code from a kernel directory, and how they differ.
//!
//! Tensile is the generator that makes the files in such a directory.

/// How one library finds its kernels.
#[derive(Debug)]
pub struct TensileLibrary {
    pub name: &'static str,
    /// Where the library looks for its kernel directory, relative to its own directory. The first place
    /// that exists wins.
    places: &'static [&'static str],
    /// A place that is among the library's strings, but that the library never finds.
    unusable_place: Option<&'static str>,
    /// True if the library tries the subdirectory gfx942-xnack+/ or gfx942-xnack-/ before gfx942/.
    pub has_xnack_subdirectories: bool,
    /// True if newer versions open a TensileLiteLibrary_lazy_GPU_Mapping.dat for each GPU.
    pub may_have_mapping_for_each_gpu: bool,
}

/// The order of hipSPARSELt's places was seen by running the library. All else is from upstream's
/// tensile_host.cpp, and from the strings in Debian's builds.
pub static TENSILE_LIBRARIES: [TensileLibrary; 3] = [
    TensileLibrary {
        name: "rocblas",
        places: &[
            "/../../Tensile/library",
            "/library",
            "/../rocblas/library",
            "/../Tensile/library",
            "/rocblas/library",
        ],
        unusable_place: None,
        has_xnack_subdirectories: true,
        may_have_mapping_for_each_gpu: false,
    },
    TensileLibrary {
        name: "hipblaslt",
        places: &["/hipblaslt/library", "/../Tensile/library", "/library"],
        unusable_place: None,
        has_xnack_subdirectories: false,
        may_have_mapping_for_each_gpu: true,
    },
    TensileLibrary {
        name: "hipsparselt",
        places: &[
            "/../hipblaslt/Tensile/library",
            "/../Tensile/library",
            "/hipsparselt/library",
        ],
        // hipSPARSELt leaves out the first slash when it tests for this place.
        unusable_place: Some("/../hipsparselt/library"),
        has_xnack_subdirectories: false,
        may_have_mapping_for_each_gpu: false,
    },
];

/// The start of the name of hipBLASLt's mapping file for one GPU.
pub const MAPPING_PREFIX: &str = "TensileLiteLibrary_lazy_";

/// What one build of such a library needs, according to its strings.
#[derive(Clone, Debug)]
pub struct TensileNeeds {
    pub library: &'static TensileLibrary,
    /// The environment variable with which a user can name another kernel directory.
    pub variable: String,
    /// The places of `library`, after any that this build has added.
    pub places: Vec<String>,
    /// The name of the one mapping file for all GPUs, if this build opens such a file.
    pub mapping: Option<String>,
    /// True if this build has the string from which the name of each GPU's mapping file is made.
    pub has_mapping_prefix: bool,
}

impl TensileLibrary {
    /// Returns the library that has this soname.
    pub fn with_soname(soname: &str) -> Option<&'static Self> {
        let name = soname.strip_prefix("lib")?;
        TENSILE_LIBRARIES
            .iter()
            .find(|it| name.starts_with(it.name))
    }

    /// Reads the strings in a library's .rodata section. Returns `None` for a rocBLAS that was built
    /// without Tensile, which lacks the name of the variable.
    pub fn needs(&'static self, constants: &[u8]) -> Option<TensileNeeds> {
        let ending_in = |end: &'static str| {
            let found = memchr::memmem::find_iter(constants, end.as_bytes()).take(100);
            found.map(move |at| {
                let start = constants[..at]
                    .rsplit(|byte| !byte.is_ascii_graphic())
                    .next();
                (String::from_utf8_lossy(start.unwrap_or_default()) + end.trim_end_matches('\0'))
                    .into_owned()
            })
        };
        let variable = ending_in("_TENSILE_LIBPATH\0").next()?;
        // Debian's rocBLAS first tries a place with its version in it, such as /rocblas/5/library.
        let is_added = |place: &String| {
            place.starts_with('/')
                && !self.places.contains(&place.as_str())
                && self.unusable_place != Some(place)
        };
        let added = ending_in("/library\0").filter(is_added);
        Some(TensileNeeds {
            library: self,
            variable,
            places: added
                .chain(self.places.iter().map(|it| it.to_string()))
                .collect(),
            mapping: ending_in("_Mapping.dat\0").find(|name| name.starts_with("Tensile")),
            has_mapping_prefix: ending_in("_lazy_\0").any(|it| it.ends_with(MAPPING_PREFIX)),
        })
    }
}
