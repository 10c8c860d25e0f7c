//! Calling a component on the scratch workspace, under the oracles.

use super::judge::{self, Fault, Paging};
use super::oracles::{Arena, Records};
use super::{generate, mutants, scratch};
use filecell_host::effects::{Attachment, AttachmentSink, Delivery, DeliveryError};
use filecell_host::failure::{ErrorCode, ToolError};
use filecell_host::host::{Host, HostBuilder};
use filecell_host::limits::Limit;
use filecell_host::reply::Reply;
use filecell_host::workspace::Workspace;
use serde_json::Value;
use std::pin::Pin;
use std::time::{Duration, Instant};

const SHRINKING_TIME: Duration = Duration::from_secs(20);
/// How far `next` is followed in an author's sample, and in any other file.
const MAX_SAMPLE_ANSWERS: usize = 10_000;
const MAX_OTHER_ANSWERS: usize = 150;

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

/// By name.
pub(super) type Files = Vec<(String, Vec<u8>)>;

/// What is being checked.
pub(super) enum Subject {
    Tool(String),
    /// With files that have its signatures, and nothing else right.
    Decoder {
        junk: Files,
    },
}

pub(super) struct Trial {
    subject: Subject,
    samples: Files,
    arena: Arena,
    host: Host,
    workspace: Workspace,
    pub calls: u64,
    pub succeeded: u64,
    _folder: tempfile::TempDir,
}

#[derive(serde::Serialize)]
pub(super) struct Finding {
    pub kind: String,
    pub detail: String,
    pub arguments: Value,
}

/// How one call went, with those that its `next` led to.
#[derive(Default)]
pub(super) struct Attempt {
    pub finding: Option<Finding>,
    pub answers: usize,
    /// The last call's.
    pub outcome: Option<Result<Reply, ToolError>>,
}

/// The file that a call is about.
enum Input {
    Sample(Vec<u8>),
    /// A mutant, or junk for a decoder.
    Damaged(Vec<u8>),
    Other,
}

impl Input {
    fn content(&self) -> &[u8] {
        match self {
            Self::Sample(content) | Self::Damaged(content) => content,
            Self::Other => &[],
        }
    }
}

impl Trial {
    pub async fn new(host: HostBuilder, subject: Subject, samples: Files) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        let records = Records::default();
        let base = folder.path().canonicalize()?.join("arena");
        std::fs::create_dir(&base)?;
        let host = host
            .state(folder.path().join("state"))
            // Nothing is to outlast a call, or run beside the next one.
            .limits(filecell_host::limits::Limits::new().set("text-store", "0")?)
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
        arena.reset()?;
        let workspace = host.workspace(arena.root()).open()?;
        let mut trial = Self {
            subject,
            samples,
            arena,
            host,
            workspace,
            calls: 0,
            succeeded: 0,
            _folder: folder,
        };
        trial.plant()?;
        Ok(trial)
    }

    fn plant(&mut self) -> anyhow::Result<()> {
        scratch::plant(&self.arena)?;
        for (name, content) in self.junk().iter().chain(&self.samples) {
            std::fs::write(self.arena.root().join(name), content)?;
        }
        // Opened anew, so that following the replaced folder is not blamed on the next call.
        self.workspace = self.host.workspace(self.arena.root()).open()?;
        Ok(())
    }

    pub fn is_decoder(&self) -> bool {
        matches!(self.subject, Subject::Decoder { .. })
    }

    fn junk(&self) -> &[(String, Vec<u8>)] {
        match &self.subject {
            Subject::Tool(_) => &[],
            Subject::Decoder { junk } => junk,
        }
    }

    pub fn sample_names(&self) -> Vec<String> {
        self.samples.iter().map(|(name, _)| name.clone()).collect()
    }

    /// The paths to try besides the samples and their mutants.
    pub fn awkward_paths(&self) -> Vec<String> {
        match &self.subject {
            Subject::Tool(_) => scratch::paths(),
            Subject::Decoder { junk } => junk.iter().map(|(name, _)| name.clone()).collect(),
        }
    }

    /// How often the decoder has taken a file. A third party's is the first of a host's.
    pub fn files_opened(&self) -> u64 {
        self.host
            .decoders()
            .iter()
            .next()
            .map_or(0, |decoder| decoder.files_opened())
    }

    /// The paths of the files in a container. Empty for any other file.
    pub async fn members_of(&self, sample: &str) -> Vec<String> {
        let arguments = serde_json::json!({ "path": format!("{sample}/"), "glob": "**" });
        let listed = self.workspace.call("check", "list_files", arguments).await;
        let rows = listed
            .iter()
            .filter_map(|reply| reply.content[0].as_text())
            .flat_map(str::lines);
        let paths = rows.filter_map(|row| Some(row.split_once("\tfile")?.0));
        paths
            .filter(|path| *path != sample)
            .map(String::from)
            .collect()
    }

    fn sample(&self, name: &str) -> Option<&[u8]> {
        let (_, content) = self.samples.iter().find(|(own, _)| own == name)?;
        Some(content)
    }

    /// Makes a call and follows its `next`. Every attempt starts from the same files, so that each
    /// replays alone.
    pub async fn attempt(&mut self, arguments: &Value) -> anyhow::Result<Attempt> {
        let words = generate::strings(arguments);
        // A mutant is on the disk only for its own attempt, since the oracles look at every file.
        let mutant = words.iter().find_map(|name| {
            let (sample, number) = mutants::parse_name(name)?;
            let remark = format!(" (the file is {sample:?} {})", mutants::description(number));
            Some((
                self.arena.root().join(name),
                mutants::content(self.sample(sample)?, number),
                remark,
            ))
        });
        if let Some((path, content, _)) = &mutant {
            std::fs::write(path, content)?;
        }
        let sample = words.iter().find_map(|name| self.sample(name));
        let input = match (&mutant, sample) {
            (Some((_, content, _)), _) => Input::Damaged(content.clone()),
            (None, Some(content)) => Input::Sample(content.into()),
            (None, None) if self.is_decoder() => Input::Damaged(Vec::new()),
            (None, None) => Input::Other,
        };
        let (mut attempt, changed_files) = self.follow(arguments, &input).await?;
        if changed_files {
            self.plant()?;
        } else if let Some((path, ..)) = &mutant {
            std::fs::remove_file(path)?;
        }
        if let (Some(finding), Some((.., remark))) = (&mut attempt.finding, mutant) {
            finding.detail += &remark;
        }
        Ok(attempt)
    }

    /// Also says whether files were changed.
    async fn follow(&mut self, first: &Value, input: &Input) -> anyhow::Result<(Attempt, bool)> {
        let tool = match &self.subject {
            Subject::Tool(name) => name.clone(),
            Subject::Decoder { .. } => "read".into(),
        };
        // No file has more to say than it has bytes, unless it is one that a decoder unpacks.
        let (stop_at, must_end_by) = match input {
            Input::Sample(_) if self.is_decoder() => (usize::MAX, Some(MAX_SAMPLE_ANSWERS)),
            Input::Sample(content) => (usize::MAX, Some(content.len().min(MAX_SAMPLE_ANSWERS))),
            Input::Damaged(content) if !self.is_decoder() => {
                (MAX_OTHER_ANSWERS, Some(content.len()))
            }
            Input::Damaged(_) | Input::Other => (MAX_OTHER_ANSWERS, None),
        };
        let (mut paging, mut arguments) = (Paging::new(first, must_end_by), first.clone());
        let (mut attempt, mut changed_files) = (Attempt::default(), false);
        loop {
            self.calls += 1;
            let verdict = self.arena.call(&self.workspace, &tool, &arguments).await?;
            changed_files |= verdict.changed_files;
            let mut fault = verdict
                .broken
                .first()
                .map(|promise| ("sandbox breach", promise.clone()));
            let mut next = None;
            match &verdict.outcome {
                Some(Ok(reply)) => {
                    self.succeeded += 1;
                    attempt.answers += 1;
                    next = reply.next.clone().map(Value::Object);
                    fault = fault
                        .or_else(|| judge::reply(reply, input.content()))
                        .or_else(|| paging.advance(reply, next.as_ref()?));
                }
                Some(Err(error)) => {
                    fault = fault.or_else(|| self.judge_error(error, input, attempt.answers))
                }
                None => {}
            }
            attempt.outcome = verdict.outcome;
            attempt.finding = fault.map(|(kind, detail)| Finding {
                kind: kind.into(),
                detail,
                arguments: first.clone(),
            });
            match next {
                Some(next) if attempt.finding.is_none() && attempt.answers < stop_at => {
                    arguments = next
                }
                _ => return Ok((attempt, changed_files)),
            }
        }
    }

    /// `answers` is how many came before it, each with a `next`.
    fn judge_error(&self, error: &ToolError, input: &Input, answers: usize) -> Option<Fault> {
        let may_be_too_large = self.is_decoder() && matches!(input, Input::Damaged(_));
        judge::error(error, may_be_too_large).or_else(|| {
            let is_refused = error.code == ErrorCode::InvalidArguments;
            let detail = format!(
                "it offered more, and the call for that failed: {}",
                error.message
            );
            (answers > 0 && (is_refused || matches!(input, Input::Sample(_))))
                .then_some(("broken next", detail))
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
                .finding
                .filter(|smaller| smaller.kind == finding.kind)
            {
                candidates = generate::simpler(&arguments).into_iter();
                finding = smaller;
            }
        }
        Ok(finding)
    }
}
