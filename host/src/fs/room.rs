//! Keeping a part of each volume free, so that the audit log can always be written.

use super::error::FsError;
use super::folder::Folder;
use super::metadata::FileKind;
use super::root::Root;
use crate::lru::Caches;
use rustix::io::Errno;
use std::io;
use std::os::fd::AsFd;

/// The reserve is a twentieth of a volume, up to this.
const MAX_RESERVED_BYTES: u64 = 64 << 20;
const MAX_RESERVED_FILES: u64 = 1024;

/// The caches of this process that take room on a disk. They give way to anything else.
pub(crate) static DISK_CACHES: Caches = Caches::new();

/// How much of the reserve must stay free.
#[derive(Clone, Copy)]
pub(crate) enum Reserve {
    /// For uploads, changes and attachments.
    Whole,
    /// For unpacking and deleting, which must still work once uploads have filled the volume.
    Half,
    /// For an undo.
    None,
}

/// Fails as a full disk does, unless `bytes` more fit on the volume of this file or folder.
pub(super) fn make_room(on: impl AsFd, bytes: u64, reserve: Reserve) -> io::Result<()> {
    while !has_room(&on, bytes, reserve) {
        if !DISK_CACHES.drop_oldest() {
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

impl Root {
    /// The bytes of all its files, denied ones too, but not those of its mounts. Blocks.
    pub fn size(&self) -> Result<u64, FsError> {
        let mut total = 0;
        // Depth first, and so with one handle for each level.
        let mut levels = vec![(add_files(&self.top, &mut total)?, self.top.clone())];
        while let Some((subfolders, folder)) = levels.last_mut() {
            let Some(name) = subfolders.pop() else {
                levels.pop();
                continue;
            };
            let entered = folder.enter(&name);
            match entered.and_then(|inner| Ok((add_files(&inner, &mut total)?, inner))) {
                Ok(level) => levels.push(level),
                Err(FsError::NotFound | FsError::NotDirectory | FsError::PermissionDenied) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(total)
    }
}

/// Adds the sizes of a folder's files to `total`, and gives the names of its folders.
fn add_files(folder: &Folder, total: &mut u64) -> Result<Vec<Vec<u8>>, FsError> {
    let mut subfolders = Vec::new();
    folder.dir.visit(|name, kind| {
        if kind == FileKind::Directory {
            subfolders.push(name.to_vec());
        } else if !super::is_temporary_name(name) {
            let size = folder.dir.metadata_of(name).map_or(0, |file| file.size);
            *total = total.saturating_add(size);
        }
        true
    })?;
    Ok(subfolders)
}
