//! Taking a file in from a chat, under a name that the tools accept.

use crate::audit::{Event, Record};
use crate::limits::Limit;
use crate::names::is_control_or_bidi;
use crate::outcome::{Failure, Fault, problem};
use crate::tree::{Access, Draft, Folder, Refusal};
use crate::{ToolError, Workspace, arguments, effects};
use rustix::io::Errno;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::io::Write;
use std::time::Instant;
use tokio::io::{AsyncRead, AsyncReadExt};
use unicode_normalization::UnicodeNormalization;

const TOOL: &str = "ingest";
const UPLOADS: &str = "uploads";
const MAX_NAME_BYTES: usize = 255;
const LONGEST_EXTENSION: usize = 16;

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

/// One attempt. However it ends, dropping it leaves its one record.
struct Attempt {
    workspace: Workspace,
    record: Option<Record>,
    started: Instant,
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let _ = self.finish(Err(Failure::Cancelled));
    }
}

impl Workspace {
    /// Stores a stream as `uploads/NAME`, whole or not at all. Other bytes under a name that is
    /// taken get a suffix. No WebAssembly engine is started.
    pub async fn ingest(
        &self,
        caller: &str,
        name: &str,
        source: impl AsyncRead + Unpin,
    ) -> Result<Ingested, ToolError> {
        self.ingest_from(caller, name, Ok(source)).await
    }

    /// A source that could not be opened is an attempt too.
    pub(crate) async fn ingest_from(
        &self,
        caller: &str,
        name: &str,
        source: Result<impl AsyncRead + Unpin, Failure>,
    ) -> Result<Ingested, ToolError> {
        let mut record = Record::begin(Event::Ingest, self.name(), caller, TOOL);
        record.arguments = arguments::for_log(&json!({ "name": name }), &json!({}));
        let mut attempt = Attempt {
            workspace: self.clone(),
            record: Some(record),
            started: Instant::now(),
        };
        let name = stored_name(name);
        let outcome = match attempt.receive(&name, source).await {
            // From here it goes through, even if the caller gives up.
            Ok(received) => {
                crate::unblock(move || {
                    attempt.finish(attempt.publish(&name, received).map_err(Failure::from))
                })
                .await
            }
            Err(failure) => attempt.finish(Err(failure)),
        };
        outcome.map_err(|failure| self.word(TOOL, &[], &failure))
    }
}

struct Received {
    draft: Draft,
    folder: Folder,
    bytes: u64,
    sha256: String,
}

impl Attempt {
    async fn receive(
        &mut self,
        name: &str,
        source: Result<impl AsyncRead + Unpin, Failure>,
    ) -> Result<Received, Failure> {
        let shared = &self.workspace.0;
        shared.log.settle()?;
        let mut source = source?;
        let path = format!("{UPLOADS}/{name}");
        let refused = |refusal: Refusal| Fault::refused(&path, refusal);
        let spot = shared
            .root
            .locate(&shared.root.top, path.as_bytes(), false, Access::Write)
            .map_err(refused)?;
        // The server may run as another user than this, and the store's owner may have a tight umask.
        let folder = spot.make_folders(Some(0o755)).map_err(refused)?;
        let mut draft = Draft::new(&folder, 0o600).map_err(refused)?;
        rustix::fs::fchmod(&draft.file, rustix::fs::Mode::from_raw_mode(0o644))
            .map_err(|errno| refused(errno.into()))?;
        let allowed = shared.limits.get(Limit::Ingest);
        let (mut buffer, mut hash, mut bytes) = (vec![0; 64 << 10], Sha256::new(), 0);
        loop {
            let read = source
                .read(&mut buffer)
                .await
                .map_err(|_| Fault::Unavailable(problem(name, "the upload broke off")))?;
            bytes += read as u64;
            if let Some(record) = &mut self.record {
                record.bytes_in = bytes;
            }
            if bytes > allowed {
                return Err(Fault::too_large(name, Limit::Ingest, allowed, None).into());
            }
            if read == 0 {
                return Ok(Received {
                    draft,
                    folder,
                    bytes,
                    sha256: hex::encode(hash.finalize()),
                });
            }
            hash.update(&buffer[..read]);
            draft
                .file
                .write_all(&buffer[..read])
                .map_err(|error| refused(error.into()))?;
        }
    }

    fn publish(
        &self,
        name: &str,
        Received {
            draft,
            folder,
            bytes,
            sha256,
        }: Received,
    ) -> Result<Ingested, Fault> {
        let root = &self.workspace.0.root;
        draft
            .file
            .sync_all()
            .map_err(|error| Fault::refused(name, error))?;
        for digits in [0, 8, 16, 64] {
            let name = with_suffix(name, &sha256[..digits]);
            let path = format!("{UPLOADS}/{name}");
            let created = root
                .locate(&folder, name.as_bytes(), false, Access::Write)
                .and_then(|_| draft.create(&folder, name.as_bytes()));
            let holds_the_same = || {
                let there = folder.open_file(name.as_bytes(), Vec::new());
                there.is_ok_and(|there| {
                    there.size() == bytes
                        && effects::digest(&there).is_ok_and(|digest| digest == sha256)
                })
            };
            let status = match created {
                Ok(()) => IngestStatus::Created,
                Err(Refusal::Os(Errno::EXIST)) if holds_the_same() => IngestStatus::Existing,
                Err(Refusal::Os(Errno::EXIST)) => continue,
                Err(refusal) => return Err(Fault::refused(&path, refusal)),
            };
            folder.sync();
            return Ok(Ingested {
                hint: format!("[media attached: {path}]"),
                path,
                bytes,
                sha256,
                status,
            });
        }
        Err(Fault::Other(
            "Other files hold every name that this one could have.".into(),
        ))
    }

    fn finish(&mut self, outcome: Result<Ingested, Failure>) -> Result<Ingested, Failure> {
        let Some(mut record) = self.record.take() else {
            return outcome;
        };
        record.set_outcome(outcome.as_ref().err());
        record.stamp(self.started);
        let log = &self.workspace.0.log;
        match &outcome {
            Ok(Ingested {
                path,
                bytes,
                sha256,
                status,
                ..
            }) => {
                record.effects.push(json!({ "kind": "ingest", "path": path, "bytes": bytes, "sha256": sha256, "status": status }));
                log.append_or_owe(record);
            }
            Err(_) => log.append(&record)?,
        }
        outcome
    }
}

/// The last part of whatever a client called the file, composed, and safe in one line.
fn stored_name(name: &str) -> String {
    let name = name
        .rsplit(['/', '\\'])
        .find(|part| !part.is_empty())
        .unwrap_or_default();
    let name: String = name
        .trim()
        .nfc()
        .map(|c| if is_control_or_bidi(c) { '_' } else { c })
        .collect();
    // A name must not be able to close the hint and open another.
    let name = name.replace("[media attached:", "[media attached_");
    if matches!(&*name, "" | "." | "..") {
        "upload".into()
    } else {
        with_suffix(&name, "")
    }
}

/// Puts `-suffix` before the extension, and shortens the stem until the name can be stored.
fn with_suffix(name: &str, suffix: &str) -> String {
    let dot = name
        .rfind('.')
        .filter(|dot| *dot > 0 && name.len() - dot <= LONGEST_EXTENSION);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    let ending = if suffix.is_empty() {
        extension.into()
    } else {
        format!("-{suffix}{extension}")
    };
    format!(
        "{}{ending}",
        &stem[..stem.floor_char_boundary(MAX_NAME_BYTES - ending.len())]
    )
}
