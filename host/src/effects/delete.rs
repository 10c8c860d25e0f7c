//! Deleting a file, a link or an empty folder.

use super::commit::{CommitContext, Committed, Planned};
use super::history::{Change, Item};
use crate::failure::{Failure, quote};
use crate::fs::{FileKind, FsError, Root, path};
use crate::limits::format_size;
use serde_json::json;

pub(crate) struct StagedDelete {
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
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let failure = |error: FsError| Failure::from_fs(&self.path, error);
        let history = context.lock_history()?;
        let entry = context.root.entry(self.path.as_bytes()).map_err(failure)?;
        let _lock = entry.lock(context.time_left).map_err(failure)?;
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
        let planned = Planned {
            change,
            replaces: file.as_ref(),
            effect,
            note,
        };
        context.carry_out(history, planned, |_| entry.remove().map_err(failure))
    }
}
