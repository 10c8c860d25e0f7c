//! Calling a component on the scratch workspace, under the oracles.

use super::oracles::{Arena, Records};
use super::{generate, scratch};
use crate::effects::{Attachment, AttachmentSink, Delivery, DeliveryError};
use crate::failure::ErrorCode;
use crate::host::{Host, HostBuilder};
use crate::limits::Limit;
use crate::workspace::Workspace;
use serde_json::Value;
use std::pin::Pin;
use std::time::{Duration, Instant};

const SHRINKING_TIME: Duration = Duration::from_secs(20);
/// What the usual languages call an operating system's error.
const RAW_ERRORS: [&str; 6] = [
    "os error",
    "Errno",
    "ENOENT",
    "EISDIR",
    "ENOTDIR",
    "Traceback",
];

/// Nothing that a tool attaches in a trial goes anywhere.
struct Discard;

impl AttachmentSink for Discard {
    fn deliver(
        &self,
        _: Attachment,
    ) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>> {
        Box::pin(async { Ok(Delivery::Queued) })
    }
}

pub(super) struct Trial {
    tool: String,

    arena: Arena,
    samples: Vec<(String, Vec<u8>)>,
    host: Host,
    workspace: Workspace,
    pub calls: u64,
    _folder: tempfile::TempDir,
}

#[derive(serde::Serialize)]
pub(super) struct Finding {
    pub kind: String,
    pub detail: String,
    pub arguments: Value,
}

impl Trial {
    pub async fn new(
        host: HostBuilder,

        tool: &str,
        samples: Vec<(String, Vec<u8>)>,
    ) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        let records = Records::default();
        let base = folder.path().canonicalize()?.join("arena");
        std::fs::create_dir(&base)?;
        let host = host
            .state(folder.path().join("state"))
            .audit_sink(records.clone())
            .attachment_sink(Discard)
            .build()
            .await?;
        let arena = Arena {
            base,
            records,
            text_limit: host.limits().as_usize(Limit::Text),
            time_limit: host.limits().time(),
            members: Default::default(),
        };
        scratch::plant(&arena, &samples)?;
        let workspace = host.workspace(arena.root()).open()?;
        Ok(Self {
            tool: tool.into(),
            host,
            arena,
            samples,
            workspace,
            calls: 0,
            _folder: folder,
        })
    }

    pub fn paths(&self) -> Vec<String> {
        if self.samples.is_empty() {
            scratch::paths()
        } else {
            self.samples.iter().map(|(name, _)| name.clone()).collect()
        }
    }

    /// Every call starts from the same files, so that each case replays alone.
    pub async fn attempt(&mut self, arguments: &Value) -> anyhow::Result<Option<Finding>> {
        self.calls += 1;
        let verdict = self
            .arena
            .call(&self.workspace, &self.tool, arguments)
            .await?;
        if verdict.changed_files {
            scratch::plant(&self.arena, &self.samples)?;
            // Opened anew, so that following the replaced folder is not blamed on the next call.
            self.workspace = self.host.workspace(self.arena.root()).open()?;
        }
        let finding = |kind: &str, detail: &str| Finding {
            kind: kind.into(),
            detail: detail.into(),
            arguments: arguments.clone(),
        };
        if let Some(promise) = verdict.broken.first() {
            return Ok(Some(finding("sandbox breach", promise)));
        }
        let is_raw = |text: &str| RAW_ERRORS.iter().any(|raw| text.contains(raw));
        Ok(match verdict.outcome {
            Some(Err(error)) => match error.code {
                ErrorCode::ToolCrashed => Some(finding("crash", &error.message)),
                // Junk can claim any size, and a decoder is right to refuse it.
                ErrorCode::ResourceLimit if !self.samples.is_empty() => None,
                ErrorCode::Timeout | ErrorCode::ResourceLimit => {
                    Some(finding(error.code.as_str(), &error.message))
                }
                _ if error.code == ErrorCode::Other || is_raw(&error.message) => {
                    Some(finding("untyped error", &error.message))
                }
                _ => None,
            },
            Some(Ok(reply)) => reply
                .content
                .iter()
                .filter_map(|block| block.as_text())
                .find(|text| is_raw(text))
                .map(|text| {
                    finding(
                        "untyped error",
                        &format!(
                            "a raw error was passed off as an answer: {}",
                            crate::failure::sentence(text)
                        ),
                    )
                }),
            None => None,
        })
    }

    pub async fn shrink(&mut self, mut finding: Finding) -> anyhow::Result<Finding> {
        let started = Instant::now();
        let mut candidates = generate::simpler(&finding.arguments).into_iter();
        while let Some(arguments) = candidates
            .next()
            .filter(|_| started.elapsed() < SHRINKING_TIME)
        {
            if let Some(smaller) = self
                .attempt(&arguments)
                .await?
                .filter(|smaller| smaller.kind == finding.kind)
            {
                candidates = generate::simpler(&arguments).into_iter();
                finding = smaller;
            }
        }
        Ok(finding)
    }
}
