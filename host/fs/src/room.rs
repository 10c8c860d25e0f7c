//! Keeping a part of each volume free, so that the audit log can always be written.

use filecell_util::lru::Caches;
use rustix::io::Errno;
use std::io;
use std::os::fd::AsFd;

/// The reserve is a twentieth of a volume, up to this.
const MAX_RESERVED_BYTES: u64 = 64 << 20;
const MAX_RESERVED_FILES: u64 = 1024;

/// The caches of this process that take room on a disk. They give way to anything else.
pub static DISK_CACHES: Caches = Caches::new();

/// How much of the reserve must stay free.
#[derive(Clone, Copy)]
pub enum Reserve {
    /// Several times over. For kept text, which must not take the room that users' files need.
    Ample,
    /// For uploads, changes and attachments.
    Whole,
    /// For unpacking and deleting, which must still work once uploads have filled the volume.
    Half,
    /// For an undo.
    None,
}

/// Fails as a full disk does, unless `bytes` more fit on the volume of this file or folder.
pub(crate) fn make_room(on: impl AsFd, bytes: u64, reserve: Reserve) -> io::Result<()> {
    while !has_room(&on, bytes, reserve) {
        if matches!(reserve, Reserve::Ample) || !DISK_CACHES.drop_oldest() {
            return Err(Errno::NOSPC.into());
        }
    }
    Ok(())
}

fn has_room(on: impl AsFd, bytes: u64, reserve: Reserve) -> bool {
    // Some volumes do not say, or give zeros. The write itself will show it then.
    let Ok(volume) = rustix::fs::fstatvfs(on) else {
        return true;
    };
    let fits = |wanted: u64, free: u64, total: u64, max_reserved: u64| {
        let whole = (total / 20).min(max_reserved);
        let reserved = match reserve {
            Reserve::Ample => (total / 5).min(16 * max_reserved),
            Reserve::Whole => whole,
            Reserve::Half => whole / 2,
            Reserve::None => 0,
        };
        total == 0 || wanted.saturating_add(reserved) <= free
    };
    let [free, total] =
        [volume.f_bavail, volume.f_blocks].map(|blocks| blocks.saturating_mul(volume.f_frsize));
    fits(bytes, free, total, MAX_RESERVED_BYTES)
        && fits(1, volume.f_favail, volume.f_files, MAX_RESERVED_FILES)
}
