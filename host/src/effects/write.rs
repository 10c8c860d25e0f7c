//! Creating or replacing a file.

use super::commit::{CommitContext, Committed, Planned};
use super::history::{Change, Item};
use crate::failure::{Failure, quote};
use crate::fs::{FsError, Root, Source, path};
use crate::limits::{EffectiveLimits, Limit, format_size};
use crate::names::escape;
use crate::util::sha256;
use serde_json::json;
use std::sync::Arc;

pub(crate) struct StagedWrite {
    /// Relative to the root, as it was asked for.
    path: Vec<u8>,
    /// The file as the tool saw it. `None` for a new one.
    replaces: Option<Arc<Source>>,
    content: Vec<u8>,
}

impl StagedWrite {
    pub fn new(
        root: &Root,
        path: Vec<u8>,
        replaces: Option<Arc<Source>>,
        content: Vec<u8>,
        limits: &EffectiveLimits,
    ) -> Result<Self, Failure> {
        if let Some(container) = replaces.as_deref().and_then(Source::outermost_container) {
            return Err(Failure::ReadOnlyMember {
                path: escape(&path).into(),
                container: escape(container).into(),
            });
        }
        let (allowed, actual) = (limits.get(Limit::Write), content.len() as u64);
        if actual > allowed {
            return Err(Failure::too_large(
                &escape(&path),
                Limit::Write,
                allowed,
                Some(actual),
            ));
        }
        root.check_write(&path, replaces.as_deref())
            .map_err(|error| Failure::from_fs(&escape(&path), error))?;
        Ok(Self {
            path,
            replaces,
            content,
        })
    }

    /// Blocks.
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let failure = |error: FsError| Failure::from_fs(&escape(&self.path), error);
        let old = self.replaces.as_deref();
        let history = context.lock_history()?;
        let write = context
            .root
            .prepare_write(&self.path, old, &self.content[..], context.time_left)
            .map_err(failure)?;
        let (path, bytes, after) = (
            path::to_text(&write.path()),
            self.content.len() as u64,
            sha256(&self.content),
        );
        if let (Some(history), Some(old)) = (&history, old) {
            history.check_room(old)?;
        }
        let before = old.map(Item::of_file).transpose().map_err(failure)?;
        let effect = json!({
            "kind": "write", "path": path, "bytes": bytes,
            "sha256_before": before.as_ref().and_then(Item::sha256), "sha256": after,
        });

        let verb = if old.is_some() { "Updated" } else { "Created" };
        let mut note = format!(
            "{verb} {} ({}, SHA-256 {after}).",
            quote(&path),
            format_size(bytes)
        );
        if old.is_some_and(Source::has_other_names) {
            note += " It had other hard links; they keep the old content.";
        }
        let change = Change::Write {
            path: write.path().into(),
            before,
            after: Item::File {
                bytes,
                sha256: Some(after),
            },
            new_folders: write.missing_folders(),
        };
        let planned = Planned {
            change,
            replaces: old,
            effect,
            note,
        };
        context.carry_out(history, planned, || write.commit().map_err(failure))
    }
}
