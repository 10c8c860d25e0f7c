//! Creating or replacing a file.

use super::commit::CommitContext;
use super::content::{Content, ContentStore};
use super::history::{Change, Item, LockedHistory, SavedFile};
use super::plan::Planned;
use crate::failure::{Failure, quote};
use crate::limits::format_size;
use filecell_contract::names::escape;
use filecell_fs::{FsError, NewContent, Root, Source, path};
use serde_json::json;
use std::sync::Arc;

pub struct StagedWrite {
    /// Relative to the root, as it was asked for.
    path: Vec<u8>,
    /// The file as the tool saw it. `None` for a new one.
    pub(super) replaces: Option<Arc<Source>>,
    content: Content,
    /// The content was made from what the caller saw earlier, and not from the file as it is.
    is_from_memory: bool,
}

impl StagedWrite {
    pub fn new(path: Vec<u8>, replaces: Option<Arc<Source>>, content: Content) -> Self {
        Self {
            path,
            replaces,
            content,
            is_from_memory: false,
        }
    }

    /// Checks early that a file may be written at `path`, so that a tool hears of it.
    pub fn check(root: &Root, path: &[u8], replaces: Option<&Source>) -> Result<(), Failure> {
        let name = escape(path);
        if let Some(container) = replaces.and_then(Source::outermost_container) {
            return Err(Failure::ReadOnlyMember {
                path: name.into(),
                container: escape(container).into(),
            });
        }
        root.check_write(path, replaces)
            .map_err(|error| Failure::from_fs(&name, error))
    }

    /// Makes it fail if the file has changed since the caller last saw it.
    pub fn unless_stale(self) -> Self {
        Self {
            is_from_memory: true,
            ..self
        }
    }

    /// Blocks.
    pub(super) fn plan<'a>(
        self,
        context: &'a CommitContext,
        history: &LockedHistory<'_>,
        store: &'a ContentStore,
    ) -> Result<Planned<'a>, Failure> {
        let asked = escape(&self.path).into_owned();
        let failure = move |error: FsError| Failure::from_fs(&asked, error);
        let old = self.replaces.as_deref();
        let (real_path, new_folders) =
            context.root.plan_write(&self.path, old).map_err(&failure)?;
        if self.is_from_memory && old.is_some_and(|old| context.seen.is_stale(old)) {
            return Err(Failure::Stale(escape(&self.path).into()));
        }
        let (path, bytes, after) = (
            path::to_text(&real_path),
            self.content.size(),
            self.content.sha256(),
        );
        if let Some(old) = old {
            history.check_room(old)?;
        }
        let before = old.map(Item::of_file).transpose().map_err(&failure)?;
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
            path: real_path.clone().into(),
            before,
            after: Item::File {
                bytes,
                sha256: Some(after),
            },
            attributes: old.map(Source::attributes).transpose().map_err(&failure)?,
            new_folders,
        };
        Ok(Planned {
            change,
            replaces: old.map(SavedFile::of),
            added_bytes: bytes.saturating_sub(old.map_or(0, Source::size)),
            effect,
            note,
            apply: Box::new(move |_| {
                let content = NewContent::New(&mut store.reader(&self.content), bytes);
                (context.root.write(
                    &real_path,
                    self.replaces.as_deref(),
                    content,
                    context.time_left,
                ))
                .map_err(failure)
            }),
        })
    }
}
