//! What a file, a link or a folder has besides its content.

use crate::dir::{Dir, mode};
use crate::error::FsError;
use crate::metadata::{Metadata, Timestamp};
use rustix::fs::{AtFlags, Gid, Timespec, Timestamps, UTIME_OMIT, Uid, XattrFlags};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;

/// The most that Linux allows for the list of a file's extended attributes, and for each value.
const MAX_XATTR_BYTES: usize = 64 << 10;
const SET_ID_BITS: u32 = 0o6000;
/// On Linux, the extended attributes that are access lists start with this.
const ACCESS_LIST: &[u8] = b"system.";

/// It is stored in the history, so its fields are part of that format.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Attributes {
    mode: u32,
    owner: u32,
    group: u32,
    /// Seconds and nanoseconds since the Unix epoch.
    modified: (i64, u32),
    #[serde(default)]
    accessed: Option<(i64, u32)>,
    /// Names and values, in hex.
    extended: Vec<(String, String)>,
}

impl Attributes {
    /// `opened` is from before the file was read, which may have changed its time of access.
    pub(crate) fn of(file: &File, opened: &Metadata) -> io::Result<Self> {
        Ok(Self {
            mode: file.metadata()?.mode() & 0o7777,
            extended: extended_attributes(file)?,
            ..Self::of_link(opened)
        })
    }

    pub(crate) fn of_link(link: &Metadata) -> Self {
        let pair = |time: Timestamp| (time.seconds, time.nanoseconds);
        Self {
            mode: link.mode,
            owner: link.owner,
            group: link.group,
            modified: pair(link.modified),
            accessed: Some(pair(link.accessed)),
            extended: Vec::new(),
        }
    }

    /// For a file that takes this one's place with other content. It fails if the owner or an access
    /// list cannot be kept.
    pub(crate) fn give_to_replacement(&self, file: &File) -> Result<(), FsError> {
        if !self.set_owner(file)? {
            return Err(FsError::OtherOwner);
        }
        // The kernel also drops the set-id bits on a write.
        Ok(self.set_permissions(file, self.mode & 0o777)?)
    }

    /// For a file that takes this one's place with its `earlier` content. Permissions that were
    /// changed in between stay.
    pub(crate) fn give_to_earlier(&self, file: &File, earlier: &Self) -> Result<(), FsError> {
        self.give_to_replacement(file)?;
        let permissions = |of: &Self| (of.mode & 0o777, of.owner, of.group);
        if permissions(self) == permissions(earlier) {
            rustix::fs::fchmod(file, mode(earlier.mode)).map_err(io::Error::from)?;
        }
        Ok(earlier.set_times(file)?)
    }

    /// For a file or a folder that is brought back. That matters more than who owns it.
    pub(crate) fn restore(&self, file: &File) -> io::Result<()> {
        let lost_bits = if self.set_owner(file)? {
            0
        } else {
            SET_ID_BITS
        };
        self.set_permissions(file, self.mode & !lost_bits)?;
        self.set_times(file)
    }

    /// As [`Self::restore`], for a link.
    pub(crate) fn restore_link(&self, dir: &Dir, name: &[u8]) -> io::Result<()> {
        let (owner, group) = (Uid::from_raw(self.owner), Gid::from_raw(self.group));
        let flags = AtFlags::SYMLINK_NOFOLLOW;
        was_allowed(rustix::fs::chownat(
            dir.fd(),
            name,
            Some(owner),
            Some(group),
            flags,
        ))?;
        was_allowed(rustix::fs::utimensat(dir.fd(), name, &self.times(), flags)).map(drop)
    }

    /// The kernel does this at a write, unless root makes it.
    pub(crate) fn clear_set_id_bits(file: &File) -> io::Result<()> {
        let bits = file.metadata()?.mode();
        if bits & SET_ID_BITS != 0 {
            was_allowed(rustix::fs::fchmod(file, mode(bits & 0o1777)))?;
        }
        Ok(())
    }

    pub(crate) fn set_times(&self, file: &File) -> io::Result<()> {
        was_allowed(rustix::fs::futimens(file, &self.times())).map(drop)
    }

    fn times(&self) -> Timestamps {
        let time = |(tv_sec, nanoseconds): (i64, u32)| Timespec {
            tv_sec,
            tv_nsec: nanoseconds.into(),
        };
        let unchanged = Timespec {
            tv_sec: 0,
            tv_nsec: UTIME_OMIT,
        };
        Timestamps {
            last_access: self.accessed.map_or(unchanged, time),
            last_modification: time(self.modified),
        }
    }

    /// False if this user may not.
    fn set_owner(&self, file: &File) -> io::Result<bool> {
        let own = Metadata::of(file)?;
        if (own.owner, own.group) == (self.owner, self.group) {
            return Ok(true);
        }
        let (owner, group) = (Uid::from_raw(self.owner), Gid::from_raw(self.group));
        was_allowed(rustix::fs::fchown(file, Some(owner), Some(group)))
    }

    fn set_permissions(&self, file: &File, mode_bits: u32) -> io::Result<()> {
        // A new file inherits its folder's default list, which would let in whoever that names.
        for name in attribute_names(file)? {
            if name.starts_with(b"system.posix_acl_") {
                rustix::fs::fremovexattr(file, &name[..])?;
            }
        }
        for (name, value) in &self.extended {
            let [name, value] = [name, value].map(|text| hex::decode(text).unwrap_or_default());
            let set = rustix::fs::fsetxattr(file, &name[..], &value, XattrFlags::empty());
            // Without its list, the bits that were the list's mask would become the group's rights.
            if name.starts_with(ACCESS_LIST) {
                set?;
            } else {
                was_allowed(set)?;
            }
        }
        Ok(rustix::fs::fchmod(file, mode(mode_bits))?)
    }
}

/// Tells what this user or this volume cannot do from a fault, such as a full disk.
fn was_allowed(result: rustix::io::Result<()>) -> io::Result<bool> {
    match result {
        Ok(()) => Ok(true),
        Err(Errno::PERM | Errno::ACCESS | Errno::NOTSUP | Errno::INVAL) => Ok(false),
        Err(fault) => Err(fault.into()),
    }
}

fn attribute_names(file: &File) -> io::Result<Vec<Vec<u8>>> {
    let mut names = vec![0; MAX_XATTR_BYTES];
    let length = match rustix::fs::flistxattr(file, &mut names[..]) {
        Err(Errno::NOTSUP | Errno::NOSYS) => 0,
        listed => listed?,
    };
    let names = names[..length].split(|byte| *byte == 0);
    Ok(Vec::from_iter(
        names.filter(|name| !name.is_empty()).map(Vec::from),
    ))
}

fn extended_attributes(file: &File) -> io::Result<Vec<(String, String)>> {
    let (mut attributes, mut value) = (Vec::new(), vec![0; MAX_XATTR_BYTES]);
    for name in attribute_names(file)? {
        // The kernel drops a file's capabilities on a write.
        if name == b"security.capability" {
            continue;
        }
        match rustix::fs::fgetxattr(file, &name[..], &mut value[..]) {
            Ok(length) => attributes.push((hex::encode(name), hex::encode(&value[..length]))),
            Err(error) if name.starts_with(ACCESS_LIST) => return Err(error.into()),
            Err(error) => drop(was_allowed(Err(error))?),
        }
    }
    Ok(attributes)
}
