//! Deleting a file, a link or an empty folder.

use super::commit::CommitContext;
use super::history::{Change, Item, LockedHistory, SavedFile};
use super::plan::Planned;
use crate::failure::{Failure, quote};
use crate::limits::format_size;
use filecell_fs::{FileKind, FsError, Root, path};
use serde_json::json;

pub struct StagedDelete {
    /// Relative to the root, as it was asked for.
    path: String,
}

impl StagedDelete {
    /// Checks early what the commit will check again, so that a tool hears of it.
    pub fn new(root: &Root, path: String) -> Result<Self, Failure> {
        root.entry(path.as_bytes())
            .and_then(|entry| entry.check_removable())
            .map_err(|error| Failure::from_fs(&path, error))?;
        Ok(Self { path })
    }

    /// Blocks.
    pub(super) fn plan<'a>(
        self,
        context: &'a CommitContext,
        history: &LockedHistory<'_>,
    ) -> Result<Planned<'a>, Failure> {
        let failure = |error: FsError| Failure::from_fs(&self.path, error);
        let entry = context.root.entry(self.path.as_bytes()).map_err(failure)?;
        entry.check_removable().map_err(failure)?;
        let is_file = entry.kind() == Some(FileKind::File);
        let file = is_file
            .then(|| entry.open_file())
            .transpose()
            .map_err(failure)?;
        if let Some(file) = &file {
            history.check_room(file)?;
        }
        let attributes = Some(entry.attributes().map_err(failure)?);
        let item = Item::at(&entry, u64::MAX).map_err(failure)?;

        let path = path::to_text(&entry.path());
        let effect = json!({ "kind": "delete", "path": path, "sha256_before": item.sha256() });
        let note = match &item {
            Item::File { bytes, .. } => {
                format!("Deleted {} ({}).", quote(&path), format_size(*bytes))
            }
            Item::Link { .. } => format!(
                "Deleted the link {}, and not what it leads to.",
                quote(&path)
            ),
            Item::Folder => format!("Deleted the empty directory {}.", quote(&path)),
        };
        let change = Change::Delete {
            path: entry.path().into(),
            item,
            attributes,
        };
        let version = entry.metadata().map_err(failure)?.version();
        let remove = move |path: &[u8]| {
            let entry = context.root.unchanged_entry(path, version)?;
            let _lock = entry.lock(context.time_left)?;
            entry.remove()
        };
        Ok(Planned {
            change,
            replaces: file.as_ref().map(SavedFile::of),
            added_bytes: 0,
            effect,
            note,
            apply: Box::new(move |change| {
                remove(change.path().as_bytes())
                    .map_err(|error| Failure::from_fs(&self.path, error))
            }),
        })
    }
}
