//! Adding to the end of a file.

use super::commit::CommitContext;
use super::history::{Addition, Change};
use super::plan::Planned;
use crate::failure::{Failure, quote};
use crate::limits::format_size;
use filecell_fs::{AppendError, FsError, Source, path};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::sync::Arc;

pub struct StagedAppend {
    file: Arc<Source>,
    content: Vec<u8>,
    /// A larger file is not read for its digests, so that adding to a long log stays quick.
    max_hashed_bytes: u64,
}

impl StagedAppend {
    /// For a file with one name.
    pub fn new(file: Arc<Source>, content: Vec<u8>, max_hashed_bytes: u64) -> Self {
        Self {
            file,
            content,
            max_hashed_bytes,
        }
    }

    /// Blocks.
    pub(super) fn plan(self, context: &CommitContext) -> Result<Planned<'_>, Failure> {
        let (asked, added) = (self.file.display(), self.content.len() as u64);
        let failure = |error: FsError| Failure::from_fs(&asked, error);
        let file = context.root.open_in_place(&self.file, context.time_left);
        let file = file.map_err(failure)?;
        file.make_room(added).map_err(failure)?;

        let old = &file.current;
        let attributes = old.attributes().map_err(failure)?;
        let (path, bytes) = (path::to_text(old.path()), old.size() + added);
        let (before, after) = self.digests(old).map_err(failure)?.unzip();
        let digest = after.as_ref().map(|after| format!(", SHA-256 {after}"));
        Ok(Planned {
            change: Change::Append {
                path: old.path().to_vec().into(),
                addition: Addition::new(old.size(), &self.content),
                attributes,
            },
            replaces: None,
            added_bytes: added,
            effect: json!({
                "kind": "write", "path": path, "bytes": bytes, "appended": added,
                "sha256_before": before, "sha256": after,
            }),
            note: format!(
                "Updated {} ({}{}).",
                quote(&path),
                format_size(bytes),
                digest.unwrap_or_default()
            ),
            apply: Box::new(move |change| self.apply(context, change)),
        })
    }

    fn apply(self, context: &CommitContext, change: &mut Change) -> Result<(), Failure> {
        let failure = |error: FsError| Failure::from_fs(&self.file.display(), error);
        let file = context.root.open_in_place(&self.file, context.time_left);
        let offset = file
            .map_err(failure)?
            .append(&self.content)
            .map_err(|error| match error {
                AppendError::Refused(error) => failure(error),
                AppendError::Partial => Failure::PartlyWritten(self.file.display()),
            })?;
        // Another program may have added something first.
        if let Change::Append { addition, .. } = change {
            addition.offset = offset;
        }
        Ok(())
    }

    /// The file's SHA-256 without the addition and with it.
    fn digests(&self, old: &Source) -> Result<Option<(String, String)>, FsError> {
        if old.size() > self.max_hashed_bytes {
            return Ok(None);
        }
        let mut before = Sha256::new();
        std::io::copy(&mut old.reader_from(0), &mut before)?;
        let after = before.clone().chain_update(&self.content);
        Ok(Some((
            hex::encode(before.finalize()),
            hex::encode(after.finalize()),
        )))
    }
}
