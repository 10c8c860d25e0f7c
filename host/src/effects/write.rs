//! Changing a file so that it is always wholly old or wholly new, and no other change is lost.

use super::Done;
use crate::limits::{Limit, Limits, size};
use crate::names::escape;
use crate::outcome::{Failure, Fault, problem, quote};
use crate::tree::{Access, Draft, Folder, OpenFile, Refusal, Root, Spot, Version};
use rustix::fs::{AtFlags, Gid, Mode, Uid, XattrFlags};
use rustix::io::Errno;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fs::{File, TryLockError};
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) struct StagedWrite {
    /// Relative to the root, as it was asked for.
    asked: Vec<u8>,
    /// The file as the tool saw it. `None` for a new one.
    replaces: Option<Arc<OpenFile>>,
    content: Vec<u8>,
}

impl StagedWrite {
    pub fn new(
        root: &Root,
        asked: Vec<u8>,
        replaces: Option<Arc<OpenFile>>,
        content: Vec<u8>,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        let staged = Self {
            asked,
            replaces,
            content,
        };
        let (allowed, actual) = (limits.get(Limit::Write), staged.content.len() as u64);
        if actual > allowed {
            return Err(Fault::too_large(
                &escape(&staged.asked),
                Limit::Write,
                allowed,
                Some(actual),
            ));
        }
        match staged.locate(root)?.found {
            Some(stat) if staged.replaces.is_none() && crate::tree::kind(&stat).is_dir() => {
                Err(staged.refused(Errno::ISDIR))
            }
            Some(_) if staged.replaces.is_none() => Err(staged.refused(Errno::EXIST)),
            _ => Ok(staged),
        }
    }

    fn locate(&self, root: &Root) -> Result<Spot, Fault> {
        root.locate(&root.top, &self.asked, true, Access::Write)
            .map_err(|refusal| self.refused(refusal))
    }

    fn refused(&self, refusal: impl Into<Refusal>) -> Fault {
        Fault::refused(&escape(&self.asked), refusal)
    }

    fn conflict(&self) -> Failure {
        Failure::Conflict {
            path: escape(&self.asked).into(),
        }
    }

    /// Blocks.
    pub fn carry_out(
        self,
        root: &Root,
        patience: Duration,
        declare: impl FnOnce(Value) -> Result<(), Failure>,
    ) -> Result<Done, Failure> {
        let spot = self.locate(root)?;
        let _turn = self.take_turn(&spot.folder, patience)?;
        self.check_unchanged(&spot)?;
        let draft = self.draft(&spot)?;
        let before = self
            .replaces
            .as_deref()
            .map(digest)
            .transpose()
            .map_err(|error| self.refused(error))?;
        let (path, after, bytes) = (
            crate::tree::as_text(&spot.path()),
            crate::sha256(&self.content),
            self.content.len(),
        );
        let record = json!({ "kind": "write", "path": path, "bytes": bytes, "sha256_before": before, "sha256": after });
        declare(record.clone())?;
        // Other programs do not take the lock, so look once more at the last moment.
        self.check_unchanged(&spot)?;
        let placed = match &self.replaces {
            Some(_) => draft.replace(&spot.name).map(|()| spot.folder.clone()),
            None => spot
                .make_folders(None)
                .and_then(|folder| draft.create(&folder, &spot.name).map(|()| folder)),
        };
        match placed {
            Ok(folder) => folder.sync(),
            Err(Refusal::Os(Errno::EXIST)) => return Err(self.conflict()),
            Err(refusal) => return Err(self.refused(refusal).into()),
        }
        let verb = if self.replaces.is_some() {
            "Updated"
        } else {
            "Created"
        };
        let mut note = format!(
            "{verb} {} ({}, SHA-256 {after}).",
            quote(&path),
            size(bytes as u64)
        );
        if self.replaces.is_some_and(|old| old.stat.st_nlink > 1) {
            note += " It had other hard links; they keep the old content.";
        }
        Ok(Done {
            note,
            record,
            receipt: None,
        })
    }

    /// The folder's lock, which orders writers in this process and in others.
    fn take_turn(&self, folder: &Folder, patience: Duration) -> Result<File, Failure> {
        let handle = folder.reopen().map_err(|errno| self.refused(errno))?;
        let started = Instant::now();
        loop {
            match handle.try_lock() {
                Ok(()) => return Ok(handle),
                Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                Err(TryLockError::WouldBlock) => return Err(self.conflict()),
                Err(TryLockError::Error(error)) => return Err(self.refused(error).into()),
            }
        }
    }

    fn check_unchanged(&self, spot: &Spot) -> Result<(), Failure> {
        let now = spot
            .missing
            .is_empty()
            .then(|| rustix::fs::statat(&spot.folder.dir, &*spot.name, AtFlags::SYMLINK_NOFOLLOW));
        let now = now.and_then(Result::ok).map(|stat| Version::from(&stat));
        if now == self.replaces.as_ref().map(|old| Version::from(&old.stat)) {
            Ok(())
        } else {
            Err(self.conflict())
        }
    }

    fn draft(&self, spot: &Spot) -> Result<Draft, Fault> {
        let cannot = |detail: &str| Fault::Unreadable(problem(&escape(&self.asked), detail));
        // A rename would get past the file's own permissions, so ask about them.
        if let Some(old) = &self.replaces {
            let writable = rustix::fs::accessat(
                &spot.folder.dir,
                &*spot.name,
                rustix::fs::Access::WRITE_OK,
                AtFlags::EACCESS,
            );
            if old.stat.st_mode & 0o222 == 0 || writable == Err(Errno::ACCESS) {
                return Err(cannot("it is read-only"));
            }
        }
        let mode = if self.replaces.is_some() {
            0o600
        } else {
            0o666
        };
        let mut draft = Draft::new(&spot.folder, mode).map_err(|refusal| self.refused(refusal))?;
        draft
            .file
            .write_all(&self.content)
            .map_err(|error| self.refused(error))?;
        if let Some(old) = &self.replaces {
            copy_ownership(old, &draft.file).map_err(|_| {
                cannot("it belongs to another user, and a change would take it from them")
            })?;
        }
        draft.file.sync_all().map_err(|error| self.refused(error))?;
        Ok(draft)
    }
}

fn copy_ownership(old: &OpenFile, new: &File) -> Result<(), Errno> {
    let made = rustix::fs::fstat(new)?;
    if (made.st_uid, made.st_gid) != (old.stat.st_uid, old.stat.st_gid) {
        rustix::fs::fchown(
            new,
            Some(Uid::from_raw(old.stat.st_uid)),
            Some(Gid::from_raw(old.stat.st_gid)),
        )?;
    }
    // Access lists are extended attributes. Not every volume has those, nor lets each one be set.
    let (mut names, mut value) = (vec![0; 64 << 10], vec![0; 64 << 10]);
    let length = rustix::fs::flistxattr(&old.file, &mut names[..]).unwrap_or(0);
    for name in names[..length]
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty() && *name != b"security.capability")
    {
        if let Ok(length) = rustix::fs::fgetxattr(&old.file, name, &mut value[..]) {
            let _ = rustix::fs::fsetxattr(new, name, &value[..length], XattrFlags::empty());
        }
    }
    // Without the set-id bits, which the kernel also clears on a write.
    rustix::fs::fchmod(new, Mode::from_raw_mode(old.stat.st_mode & 0o777))
}

pub(crate) fn digest(file: &OpenFile) -> std::io::Result<String> {
    const STEP: usize = 256 << 10;
    let mut hash = Sha256::new();
    for offset in (0..file.size()).step_by(STEP) {
        hash.update(file.read_at(offset, STEP)?);
    }
    Ok(hex::encode(hash.finalize()))
}
