//! What an open workspace holds.

use super::erasure::Grant;
use crate::admission::Queue;
use crate::audit::{Caller, Event, Log, Record, Recorder};
use crate::effects::{CommitContext, Destination, History, Outbox, Quota};
use crate::failure::{Failure, MessageContext, ToolError};
use crate::grants::Effect;
use crate::limits::{EffectiveLimits, Limit};
use crate::registry::Tool;
use crate::runtime::Runtime;
use crate::settings::Settings;
use crate::text_store::TextStore;
use filecell_fs::{Root, Source, WorkspaceDir, is_exhaustion};
use filecell_util::unblock;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(super) struct Inner {
    pub name: String,
    pub dir: WorkspaceDir,
    /// `None` unless it was opened for a tenant's token.
    pub grant: Option<Grant>,
    /// The ones that are offered here.
    pub tools: Vec<Arc<Tool>>,
    /// The host's, with this workspace's own applied.
    pub limits: EffectiveLimits,
    pub destination: Destination,
    /// Also where attachments go elsewhere, since earlier ones may still be in it. `None` without a
    /// state folder.
    pub outbox: Option<Outbox>,
    /// `None` if no tool of the host can change a file.
    pub history: Option<History>,
    /// `None` without a state folder.
    pub text_store: Option<Arc<TextStore>>,
    pub quota: Quota,
    /// Where members of containers are unpacked.
    pub spool_folder: Arc<Path>,
    pub queue: Arc<Queue>,
    pub log: Arc<Log>,
    pub settings: Arc<Settings>,
    pub runtime: Arc<Runtime>,
}

impl Inner {
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools
            .iter()
            .map(Arc::as_ref)
            .find(|tool| tool.name() == name)
    }

    /// The directory that the workspace's path names now.
    pub fn root(&self) -> Result<Arc<Root>, Failure> {
        self.check_not_erased()?;
        self.dir.current().map_err(|error| {
            tracing::error!("cannot open the workspace {:?}: {error}", self.name);
            if is_exhaustion(&error) {
                Failure::Exhausted
            } else {
                Failure::WorkspaceGone
            }
        })
    }

    pub fn check_not_erased(&self) -> Result<(), Failure> {
        self.grant.as_ref().map_or(Ok(()), Grant::check)
    }

    pub fn start_record(&self, event: Event, caller: Caller<'_>, tool: &str) -> Arc<Recorder> {
        self.runtime
            .start_record(&self.log, Record::new(event, &self.name, caller, tool))
    }

    /// For an effect that has all of `time` to wait for a lock.
    pub fn commit_context(
        &self,
        recorder: &Arc<Recorder>,
        root: &Arc<Root>,
        caller: Caller<'_>,
        time: Duration,
    ) -> CommitContext {
        CommitContext {
            recorder: recorder.clone(),
            root: root.clone(),
            workspace: self.name.clone(),
            caller: caller.name.into(),
            connection: caller.connection.map(Into::into),
            quota: self.quota.clone(),
            seen: self.runtime.seen.by(&self.name, caller.name),
            destination: self.destination.clone(),
            history: self.history.clone(),
            time_left: time,
            time_limit: time,
        }
    }

    /// Takes back a change set that a crash has left unfinished, so that no tool sees half of it.
    /// If another process is making one, this waits for it.
    pub async fn recover(&self) -> Result<(), Failure> {
        if !self
            .history
            .as_ref()
            .is_some_and(History::has_unfinished_set)
        {
            return Ok(());
        }
        let (root, caller) = (self.root()?, Caller::from("filecell"));
        let recorder = self.start_record(Event::Call, caller, "undo");
        let context = self.commit_context(&recorder, &root, caller, self.limits.time());
        let recovered = unblock(move || context.recover()).await;
        match &recovered {
            Ok(false) => recorder.discard(),
            outcome => recorder.finish(outcome.as_ref().err(), 0)?,
        }
        recovered.map(drop)
    }

    /// It matters only to a later overwrite, so a host that cannot change files keeps nothing.
    pub fn note_shown(&self, caller: &str, file: &Source, has_more: bool) {
        if self.history.is_some() {
            self.runtime
                .seen
                .by(&self.name, caller)
                .note_shown(file, has_more);
        }
    }

    /// Has the kept text swept if it has grown, or if files may have gone.
    pub fn tidy_text(&self, may_have_lost_files: bool) {
        if let Some(store) = &self.text_store
            && (store.take_has_grown() || may_have_lost_files)
            && let Some(root) = self.dir.last_opened()
        {
            self.runtime
                .text_sweeps
                .request(&self.runtime.background, store, root);
        }
    }

    /// Refuses new work after a shutdown, and while earlier work is still unrecorded.
    pub fn check_open(&self) -> Result<(), Failure> {
        self.runtime.check_open(&self.log)
    }

    /// Puts a failure into words. `effects` are what the tool could have done.
    pub fn error(
        &self,
        tool: &str,
        effects: &[Effect],
        limits: &EffectiveLimits,
        failure: &Failure,
    ) -> ToolError {
        let offered: Vec<_> = self.tools.iter().map(|tool| tool.name()).collect();
        MessageContext {
            tool,
            effects,
            offered: &offered,
            max_bytes: limits.as_usize(Limit::Text),
        }
        .error(failure)
    }
}
