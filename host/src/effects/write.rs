//! Creating or replacing a file.

use super::commit::{CommitContext, Committed, Planned};
use super::history::{Change, Item};
use crate::failure::{Failure, quote};
use crate::fs::{FsError, NewContent, Root, Source, path};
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
    /// The content was made from what the caller saw earlier, and not from the file as it is.
    is_from_memory: bool,
}

impl StagedWrite {
    pub fn new(
        root: &Root,
        path: Vec<u8>,
        replaces: Option<Arc<Source>>,
        content: Vec<u8>,
        limits: &EffectiveLimits,
    ) -> Result<Self, Failure> {
        check_content(
            root,
            &path,
            replaces.as_deref(),
            content.len() as u64,
            limits,
        )?;
        Ok(Self {
            path,
            replaces,
            content,
            is_from_memory: false,
        })
    }

    /// Makes it fail if the file has changed since the caller last saw it.
    pub fn unless_stale(self) -> Self {
        Self {
            is_from_memory: true,
            ..self
        }
    }

    /// Blocks.
    pub(super) fn commit(self, context: &CommitContext) -> Result<Committed, Failure> {
        let failure = |error: FsError| Failure::from_fs(&escape(&self.path), error);
        let old = self.replaces.as_deref();
        let history = context.lock_history()?;
        let added = (self.content.len() as u64).saturating_sub(old.map_or(0, Source::size));
        let _admitted = context
            .quota
            .admit(&context.root, &escape(&self.path), added)?;
        let content = NewContent::Bytes(&self.content);
        let write = context
            .root
            .prepare_write(&self.path, old, content, context.time_left)
            .map_err(failure)?;
        if self.is_from_memory && old.is_some_and(|old| context.seen.is_stale(old)) {
            return Err(Failure::Stale(escape(&self.path).into()));
        }
        let (path, bytes, after) = (
            path::to_text(&write.path()),
            self.content.len() as u64,
            sha256(&self.content),
        );
        if let Some(old) = old {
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
            attributes: old.map(Source::attributes).transpose().map_err(failure)?,
            new_folders: write.missing_folders(),
        };
        let planned = Planned {
            change,
            replaces: old,
            effect,
            note,
        };
        context.carry_out(history, planned, |_| write.commit().map_err(failure))
    }
}

/// Checks early that `bytes` may be written at `path`, so that a tool hears of it.
pub(super) fn check_content(
    root: &Root,
    path: &[u8],
    replaces: Option<&Source>,
    bytes: u64,
    limits: &EffectiveLimits,
) -> Result<(), Failure> {
    let (name, allowed) = (escape(path), limits.get(Limit::Write));
    if let Some(container) = replaces.and_then(Source::outermost_container) {
        return Err(Failure::ReadOnlyMember {
            path: name.into(),
            container: escape(container).into(),
        });
    }
    if bytes > allowed {
        return Err(Failure::too_large(
            &name,
            Limit::Write,
            allowed,
            Some(bytes),
        ));
    }
    root.check_write(path, replaces)
        .map_err(|error| Failure::from_fs(&name, error))
}
