//! Adding to the end of a file.

use super::Staged;
use super::commit::{CommitContext, Committed, Planned};
use super::history::{Addition, Change};
use super::write::{StagedWrite, check_content};
use crate::failure::{Failure, quote};
use crate::fs::{AppendError, FsError, Root, Source, path};
use crate::limits::{EffectiveLimits, Limit, format_size};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::sync::Arc;

pub(crate) struct StagedAppend {
    file: Arc<Source>,
    content: Vec<u8>,
    /// A larger file is not read for its digests, so that adding to a long log stays quick.
    max_hashed_bytes: u64,
}

impl StagedAppend {
    /// A file that has other names is replaced instead, since one of them may be outside.
    pub fn stage(
        root: &Root,
        file: Arc<Source>,
        content: Vec<u8>,
        limits: &EffectiveLimits,
    ) -> Result<Staged, Failure> {
        let (asked, mut bytes) = (file.asked().to_vec(), content.len() as u64);
        if file.has_other_names() {
            bytes += file.size();
        }
        check_content(root, &asked, Some(&file), bytes, limits)?;
        if !file.has_other_names() {
            return Ok(Staged::Append(Self {
                file,
                content,
                max_hashed_bytes: limits.get(Limit::Write),
            }));
        }
        let old = file.read_at(0, file.size() as usize);
        let old = old.map_err(|error| Failure::from_fs(&file.display(), error))?;
        StagedWrite::new(root, asked, Some(file), [old, content].concat(), limits)
            .map(Staged::Write)
    }

    /// Blocks.
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let (asked, added) = (self.file.display(), self.content.len() as u64);
        let failure = |error: FsError| Failure::from_fs(&asked, error);
        let history = context.lock_history()?;
        let _admitted = context.quota.admit(&context.root, &asked, added)?;
        let file = context.root.open_in_place(&self.file, context.time_left);
        let file = file.map_err(failure)?;
        file.make_room(added).map_err(failure)?;

        let old = &file.current;
        let attributes = old.attributes().map_err(failure)?;
        let (path, bytes) = (path::to_text(old.path()), old.size() + added);
        let (before, after) = self.digests(old).map_err(failure)?.unzip();
        let digest = after.as_ref().map(|after| format!(", SHA-256 {after}"));
        let planned = Planned {
            change: Change::Append {
                path: old.path().to_vec().into(),
                addition: Addition::new(old.size(), &self.content),
                attributes,
            },
            replaces: None,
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
        };
        context.carry_out(history, planned, |change| {
            let offset = file.append(&self.content).map_err(|error| match error {
                AppendError::Refused(error) => failure(error),
                AppendError::Partial => Failure::PartlyWritten(asked.clone()),
            })?;
            // Another program may have added something first.
            if let Change::Append { addition, .. } = change {
                addition.offset = offset;
            }
            Ok(())
        })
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
