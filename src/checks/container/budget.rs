//! Limits on how much an archive may unpack to, counting the archives inside it. They keep a small
//! hostile file from using all the time or disk space.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::checks::input::refused;
use crate::input::MIB;

const GIB: u64 = 1024 * MIB;

pub const MEMBER_LIMIT: u64 = 500_000;
/// The most layers of archive and of compression around one file.
const DEPTH_LIMIT: usize = 8;
const NAMES_LIMIT: u64 = 64 * MIB;
const FILE_LIMIT: u64 = 16 * GIB;
const UNPACKED_LIMIT: u64 = 64 * GIB;
/// How many times its own size an archive may unpack to, beyond the first GiB.
const RATIO_LIMIT: u64 = 200;

/// What one archive has used of the limits. The threads that read the archive share one budget.
#[derive(Debug, Default)]
pub struct Budget {
    byte_limit: u64,
    bytes: AtomicU64,
    members: AtomicU64,
    names: AtomicU64,
    is_spent: AtomicBool,
}

impl Budget {
    /// Returns the budget for a .deb. It has no limit on the compression ratio, because a real
    /// package must never be refused.
    pub fn for_package() -> Self {
        Self {
            byte_limit: UNPACKED_LIMIT,
            ..Self::default()
        }
    }

    pub fn for_archive(size: u64) -> Self {
        let byte_limit = size.saturating_mul(RATIO_LIMIT).saturating_add(GIB);
        Self {
            byte_limit: byte_limit.min(UNPACKED_LIMIT),
            ..Self::default()
        }
    }

    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Relaxed)
    }

    pub fn spend_member(&self, path: &str, size: u64) -> io::Result<()> {
        if size > FILE_LIMIT {
            return self.refuse("16 GiB for one file".to_owned());
        }
        if self.members.fetch_add(1, Relaxed) >= MEMBER_LIMIT {
            return self.refuse(format!("{MEMBER_LIMIT} members"));
        }
        if self.names.fetch_add(path.len() as u64, Relaxed) > NAMES_LIMIT {
            return self.refuse("64 MiB of file names".to_owned());
        }
        self.spend_bytes(size)
    }

    pub fn spend_bytes(&self, size: u64) -> io::Result<()> {
        if self.bytes.fetch_add(size, Relaxed) + size > self.byte_limit {
            let limit = self.byte_limit / MIB;
            return self.refuse(format!("{limit} MiB unpacked for an archive of this size"));
        }
        Ok(())
    }

    pub fn check_depth(&self, depth: usize) -> io::Result<()> {
        if depth > DEPTH_LIMIT {
            return self.refuse(format!("{DEPTH_LIMIT} nested layers"));
        }
        Ok(())
    }

    fn refuse(&self, limit: String) -> io::Result<()> {
        self.is_spent.store(true, Relaxed);
        Err(refused(format!("the archive exceeds the limit of {limit}")))
    }
}
