//! Erasing a tenant, and keeping its earlier tokens from bringing it back.
//!
//! The state folder has a file for each tenant that was erased, which holds the time in RFC 3339.

use super::Workspace;
use crate::audit::Event;
use crate::failure::{Failure, Problem, ToolError};
use crate::state::ERASED_TENANTS;
use filecell_fs::{Draft, ambient};
use filecell_util::{timestamp, unblock, unix_time};
use serde_json::json;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// What the record calls it.
const TOOL: &str = "erase";

/// The token that a tenant's workspace was opened for.
pub(super) struct Grant {
    pub state: PathBuf,
    pub tenant: String,
    /// In Unix seconds.
    pub issued_at: u64,
}

impl Grant {
    /// Reads the file each time, so that an erasure holds at once in every replica.
    pub fn check(&self) -> Result<(), Failure> {
        match erased_at(&self.state, &self.tenant) {
            Ok(Some(erased)) if UNIX_EPOCH + Duration::from_secs(self.issued_at) <= erased => {
                Err(Failure::Erased)
            }
            Ok(_) => Ok(()),
            Err(error) => {
                tracing::error!(
                    "cannot tell whether the tenant {:?} was erased: {error}",
                    self.tenant
                );
                Err(Failure::Unavailable(Problem::new(
                    ".",
                    "the server cannot read its own state",
                )))
            }
        }
    }
}

/// When a tenant was last erased.
pub fn erased_at(state: &Path, tenant: &str) -> io::Result<Option<SystemTime>> {
    let text = match ambient::read(&state.join(ERASED_TENANTS).join(tenant), 64) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        text => text?,
    };
    let time = humantime::parse_rfc3339(String::from_utf8_lossy(&text).trim());
    time.map(Some).map_err(io::Error::other)
}

fn mark_erased(state: &Path, tenant: &str) -> io::Result<()> {
    let dir = ambient::create_private_dir(&state.join(ERASED_TENANTS))?;
    // It holds no secret, and a server that runs as another user must be able to read it.
    let mut draft = Draft::new(&dir, 0o644)?;
    draft.write_all(timestamp().as_bytes())?;
    draft.sync()?;
    draft.replace(tenant)?;
    dir.sync()
}

impl Workspace {
    /// Refuses a workspace that was opened for a token from before its tenant was erased.
    #[doc(hidden)]
    pub fn check_not_erased(&self) -> Result<(), Failure> {
        self.0.check_not_erased()
    }

    /// Removes a tenant's folder, history, kept text and queued attachments. If it fails midway, it can be run again.
    #[doc(hidden)]
    pub async fn erase(&self, caller: &str, tenant: &str, state: &Path) -> Result<(), ToolError> {
        let recorder = self.0.start_record(Event::Erase, caller.into(), TOOL);
        recorder.update(|record| record.arguments = json!({ "tenant": tenant }));
        let (workspace, tenant, state) = (self.0.clone(), tenant.to_owned(), state.to_owned());
        let erase = move || {
            let failure =
                |what: &'static str| move |error| Failure::Storage(format!("{what}: {error}"));
            let effect = json!({ "kind": "erase", "path": "." });
            let outcome = (|| {
                workspace.check_open()?;
                recorder.record_intent(effect.clone())?;
                mark_erased(&state, &tenant).map_err(failure("its tokens could not be revoked"))?;
                // A token says its time in whole seconds, so one that is made from now on must be in
                // a later second. Changes that are under way end meanwhile.
                let to_next_second = 1_000_000_000 - u64::from(unix_time().subsec_nanos());
                std::thread::sleep(Duration::from_secs(1) + Duration::from_nanos(to_next_second));
                ambient::remove_tree(workspace.dir.path())
                    .map_err(failure("its folder could not be removed"))?;
                if let Some(history) = &workspace.history {
                    (history.erase(workspace.limits.time()))
                        .map_err(failure("its history could not be removed"))?;
                }
                if let Some(store) = &workspace.text_store {
                    store
                        .erase()
                        .map_err(failure("its kept text could not be removed"))?;
                }
                if let Some(outbox) = &workspace.outbox {
                    outbox
                        .erase()
                        .map_err(failure("its outbox could not be emptied"))?;
                }
                recorder.note_effect(effect);
                Ok(())
            })();
            outcome
                .clone()
                .and(recorder.finish(outcome.as_ref().err(), 0))
        };
        let error = |failure| {
            self.0
                .error(TOOL, &[], &self.0.limits, &failure)
                .without_advice()
        };
        unblock(erase).await.map_err(error)
    }
}
