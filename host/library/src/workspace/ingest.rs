//! Taking a file in from a chat, under a name that the tools accept.

use super::inner::Inner;
use super::upload_name;
use crate::arguments;
use crate::audit::{Caller, Event, Recorder};
use crate::effects::Quota;
use crate::failure::{Failure, Problem, ToolError};
use crate::limits::Limit;
use filecell_fs::{Draft, Folder, FsError, Occupant, Root};
use filecell_util::unblock;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncReadExt};

const TOOL: &str = "ingest";
const UPLOADS: &str = "uploads";

/// A file that is now in the workspace.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ingested {
    /// The path that the tools accept.
    pub path: String,
    /// `[media attached: PATH]`, to put in the model's message.
    pub hint: String,
    /// Its size.
    pub bytes: u64,
    /// Its SHA-256, in hex.
    pub sha256: String,
    /// Whether it is new.
    pub status: IngestStatus,
}

/// Whether an ingest made a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum IngestStatus {
    /// It did.
    Created,
    /// The same bytes were there under that name.
    Existing,
}

pub(super) async fn run(
    workspace: &Inner,
    caller: Caller<'_>,
    name: &str,
    source: Result<impl AsyncRead + Unpin, Failure>,
) -> Result<Ingested, ToolError> {
    let recorder = workspace.start_record(Event::Ingest, caller, TOOL);
    recorder.update(|record| {
        record.arguments = arguments::redact(&json!({ "name": name }), &Value::Null)
    });
    let outcome = async {
        workspace.check_open()?;
        let upload =
            Upload::receive(workspace, upload_name::clean(name), source?, &recorder).await?;
        // From here it goes through, and is recorded, even if the caller gives up.
        let recorder = recorder.clone();
        unblock(move || {
            upload
                .publish(&recorder)
                .inspect_err(|failure| recorder.note_failure(failure))
        })
        .await
    }
    .await;
    let recorded = recorder.finish(outcome.as_ref().err(), 0);
    // A file that is in place is a success. Its record is kept, and written before any other work.
    outcome.map_err(|failure| {
        workspace.error(
            TOOL,
            &[],
            &workspace.limits,
            &recorded.err().unwrap_or(failure),
        )
    })
}

/// A file that has arrived whole, and has no name yet.
struct Upload {
    root: Arc<Root>,
    quota: Quota,
    folder: Folder,
    draft: Draft,
    name: String,
    bytes: u64,
    sha256: String,
}

impl Upload {
    async fn receive(
        workspace: &Inner,
        name: String,
        mut source: impl AsyncRead + Unpin,
        recorder: &Recorder,
    ) -> Result<Self, Failure> {
        let path = format!("{UPLOADS}/{name}");
        let failure = |error: FsError| Failure::from_fs(&path, error);
        let root = workspace.root()?;
        // The modes are exact, because the server may run as another user than this process, and
        // the owner of a media store may have a tight umask.
        let folder = root
            .create_parent(path.as_bytes(), 0o755)
            .map_err(failure)?;
        let mut draft = folder.draft(0o600).map_err(failure)?;
        draft
            .set_mode(0o644)
            .map_err(|error| failure(error.into()))?;

        let allowed = workspace.limits.get(Limit::Ingest);
        let (mut buffer, mut hash, mut bytes) = (vec![0; 64 << 10], Sha256::new(), 0);
        loop {
            let length = match source.read(&mut buffer).await {
                Ok(0) => break,
                Ok(length) => length,
                Err(_) => {
                    return Err(Failure::Unavailable(Problem::new(
                        &name,
                        "the upload broke off",
                    )));
                }
            };
            bytes += length as u64;
            recorder.update(|record| record.bytes_in = bytes);
            if bytes > allowed {
                return Err(Failure::too_large(&name, Limit::Ingest, allowed, None));
            }
            hash.update(&buffer[..length]);
            draft
                .write_all(&buffer[..length])
                .map_err(|error| failure(error.into()))?;
        }
        Ok(Self {
            root,
            quota: workspace.quota.clone(),
            folder,
            draft,
            name,
            bytes,
            sha256: hex::encode(hash.finalize()),
        })
    }

    /// Gives it the first name that is free or already has these bytes. Blocks.
    fn publish(mut self, recorder: &Recorder) -> Result<Ingested, Failure> {
        self.draft
            .sync()
            .map_err(|error| Failure::from_fs(&self.name, error))?;
        for name in upload_name::candidates(&self.name, &self.sha256) {
            let path = format!("{UPLOADS}/{name}");
            let Some(status) = self.try_name(&name, &path, recorder)? else {
                continue;
            };
            let mut effect = self.effect(&path);
            effect["status"] = json!(status);
            recorder.note_effect(effect);
            let hint = format!("[media attached: {path}]");
            return Ok(Ingested {
                path,
                hint,
                bytes: self.bytes,
                sha256: self.sha256,
                status,
            });
        }
        Err(Failure::Other(
            "Other files hold every name that this one could have.".into(),
        ))
    }

    /// `None` if something else has the name.
    fn try_name(
        &mut self,
        name: &str,
        path: &str,
        recorder: &Recorder,
    ) -> Result<Option<IngestStatus>, Failure> {
        let failure = |error: FsError| Failure::from_fs(path, error);
        let mut occupant = self
            .root
            .occupant(&self.folder, name.as_bytes())
            .map_err(failure)?;
        if let Occupant::Nothing = occupant {
            let _admitted = self.quota.admit(&self.root, path, self.bytes)?;
            recorder.record_intent(self.effect(path))?;
            match self
                .root
                .publish(&mut self.draft, &self.folder, name.as_bytes())
            {
                Ok(()) => return Ok(Some(IngestStatus::Created)),
                // Another ingest got there first, perhaps with the same bytes.
                Err(FsError::AlreadyExists) => {
                    occupant = self
                        .root
                        .occupant(&self.folder, name.as_bytes())
                        .map_err(failure)?;
                }
                Err(error) => return Err(failure(error)),
            }
        }
        let Occupant::File(file) = occupant else {
            return Ok(None);
        };
        let is_same = file.size() == self.bytes && file.sha256().map_err(failure)? == self.sha256;
        Ok(is_same.then_some(IngestStatus::Existing))
    }

    fn effect(&self, path: &str) -> Value {
        json!({ "kind": "ingest", "path": path, "bytes": self.bytes, "sha256": self.sha256 })
    }
}
