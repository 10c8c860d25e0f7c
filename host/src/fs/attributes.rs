//! What a file or a folder has besides its content.

use super::dir::mode;
use super::metadata::Metadata;
use rustix::fs::{Gid, Uid, XattrFlags};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

/// The most that Linux allows for the list of a file's extended attributes, and for each value.
const MAX_XATTR_BYTES: usize = 64 << 10;
const SET_ID_BITS: u32 = 0o6000;

/// It is stored in the history, so its fields are part of that format.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Attributes {
    mode: u32,
    owner: u32,
    group: u32,
    /// Seconds and nanoseconds since the Unix epoch.
    modified: (i64, u32),
    /// Names and values, in hex. On Linux, access lists are among them.
    extended: Vec<(String, String)>,
}

impl Attributes {
    pub(super) fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            mode: metadata.mode() & 0o7777,
            owner: metadata.uid(),
            group: metadata.gid(),
            modified: (metadata.mtime(), metadata.mtime_nsec() as u32),
            extended: extended_attributes(file),
        })
    }

    /// For a file that takes this one's place with other content. It fails if the owner cannot be kept.
    pub(super) fn give_to_replacement(&self, file: &File) -> io::Result<()> {
        self.set_owner(file)?;
        // The kernel also drops the set-id bits on a write.
        self.set_permissions(file, self.mode & 0o777)
    }

    /// For a file or a folder that is brought back. That matters more than who owns it.
    pub(super) fn restore(&self, file: &File) -> io::Result<()> {
        let mode_bits = match self.set_owner(file) {
            Ok(()) => self.mode,
            Err(_) => self.mode & !SET_ID_BITS,
        };
        self.set_permissions(file, mode_bits)?;
        let (seconds, nanoseconds) = self.modified;
        let modified = u64::try_from(seconds)
            .ok()
            .and_then(|seconds| UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds)));
        modified.map_or(Ok(()), |modified| file.set_modified(modified))
    }

    fn set_owner(&self, file: &File) -> io::Result<()> {
        let own = Metadata::of(file)?;
        if (own.owner, own.group) != (self.owner, self.group) {
            let (owner, group) = (Uid::from_raw(self.owner), Gid::from_raw(self.group));
            rustix::fs::fchown(file, Some(owner), Some(group))?;
        }
        Ok(())
    }

    fn set_permissions(&self, file: &File, mode_bits: u32) -> io::Result<()> {
        for (name, value) in &self.extended {
            // Not every volume has extended attributes, or lets each one be set.
            if let (Ok(name), Ok(value)) = (hex::decode(name), hex::decode(value)) {
                let _ = rustix::fs::fsetxattr(file, &name[..], &value, XattrFlags::empty());
            }
        }
        Ok(rustix::fs::fchmod(file, mode(mode_bits))?)
    }
}

fn extended_attributes(file: &File) -> Vec<(String, String)> {
    let (mut names, mut value) = (vec![0; MAX_XATTR_BYTES], vec![0; MAX_XATTR_BYTES]);
    let length = rustix::fs::flistxattr(file, &mut names[..]).unwrap_or(0);
    let mut attributes = Vec::new();
    for name in names[..length].split(|byte| *byte == 0) {
        // The kernel drops a file's capabilities on a write.
        if name.is_empty() || name == b"security.capability" {
            continue;
        }
        if let Ok(length) = rustix::fs::fgetxattr(file, name, &mut value[..]) {
            attributes.push((hex::encode(name), hex::encode(&value[..length])));
        }
    }
    attributes
}
