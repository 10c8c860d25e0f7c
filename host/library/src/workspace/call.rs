//! The one path that every call takes, whichever entry point it came by.

use super::client::ClientNeeds;
use super::inner::Inner;
use crate::admission::Permit;
use crate::arguments;
use crate::audit::{Caller, Event, Recorder, Trail};
use crate::effects::{CommitContext, Committed, Staged};
use crate::failure::{Failure, ToolError};
use crate::grants::Effect;
use crate::host_memory::Account;
use crate::limits::{EffectiveLimits, Limit};
use crate::registry::Tool;
use crate::reply::{self, Output, Reply};
use crate::sandbox::{CallContext, Files};
use filecell_fs::Root;
use filecell_util::join;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tracing::Instrument;

/// A tool changes nothing itself, so after a conflicting write it can simply run again.
const MAX_ATTEMPTS: u32 = 64;
/// The tool that shows a caller what a file holds.
const READER: &str = "read";
const SEARCHER: &str = "search";
/// What the record calls a search that is only run for the text that it leaves behind.
const INDEX: &str = "index";
const UNRECORDED_WARNING: &str = "This was done, but its outcome could not be written to the audit log. Do not repeat it; tell the user.";

pub(super) struct Call<'a> {
    workspace: &'a Inner,
    caller: Caller<'a>,
    name: &'a str,
    /// `None` if no tool of that name is offered.
    tool: Option<&'a Tool>,
    limits: EffectiveLimits,
    client: ClientNeeds,
    /// It takes no place among the calls, and never waits for memory.
    is_background: bool,
    /// Writes the record even if this call is dropped midway.
    recorder: Arc<Recorder>,
}

/// A call that a tool can be run on.
struct Prepared<'a> {
    tool: &'a Tool,
    /// JSON that fits the tool's schema.
    arguments: String,
}

/// One run of a tool that has succeeded.
struct Ran {
    output: Output,
    staged: Option<Staged>,
    root: Arc<Root>,
    /// Its clock is still running.
    context: Arc<CallContext>,
}

impl<'a> Call<'a> {
    pub fn new(
        workspace: &'a Inner,
        client: ClientNeeds,
        caller: Caller<'a>,
        name: &'a str,
    ) -> Self {
        Self::of(workspace.tool(name), workspace, client, caller, name)
    }

    /// A search that is logged as indexing, and runs whether or not the workspace offers the tool.
    pub fn indexing(workspace: &'a Inner, caller: Caller<'a>, is_background: bool) -> Self {
        let search = workspace.runtime.builtins().tool(SEARCHER);
        Self {
            is_background,
            ..Self::of(search, workspace, ClientNeeds::default(), caller, INDEX)
        }
    }

    fn of(
        tool: Option<&'a Tool>,
        workspace: &'a Inner,
        client: ClientNeeds,
        caller: Caller<'a>,
        name: &'a str,
    ) -> Self {
        let limits = match tool {
            Some(tool) => tool.limits_within(&workspace.limits),
            None => workspace.limits.clone(),
        };
        let recorder = workspace.start_record(Event::Call, caller, name);
        Self {
            workspace,
            caller,
            name,
            tool,
            limits: client.apply(limits),
            client,
            is_background: false,
            recorder,
        }
    }

    pub fn trail(&self) -> Arc<Trail> {
        self.recorder.trail().clone()
    }

    pub async fn run(self, arguments: Value) -> Result<Reply, ToolError> {
        let span = self.span();
        let outcome = match self.stages(arguments).instrument(span.clone()).await {
            Ok(reply) => Ok(reply),
            Err(failure) => Err(self.record_failure(&failure)),
        };
        // A search has come past every file that is left, and put any moved one's text to use.
        self.workspace
            .tidy_text(self.tool.is_some_and(|tool| tool.name() == SEARCHER));
        span.record(
            "outcome",
            outcome
                .as_ref()
                .map_or_else(|error| error.code.as_str(), |_| "ok"),
        );
        outcome
    }

    /// Prepare, admit, run in the sandbox, commit the effect, cap, record.
    async fn stages(&self, arguments: Value) -> Result<Reply, Failure> {
        let prepared = self.prepare(arguments).await?;
        if self.is_background {
            let memory = self.workspace.runtime.memory.spare_account();
            // Boxed, so that the usual path does not carry a second copy of this large future.
            let ran = Box::pin(self.run_once(&prepared, self.limits.time(), &memory)).await?;
            return self.record_success(self.cap(ran.output, None), false);
        }
        let queue = &self.workspace.queue;
        let permit = Arc::new(queue.admit().await?);

        self.workspace.recover().await?;

        let (mut attempts, mut time_left) = (0, self.limits.time());
        let (output, committed) = loop {
            attempts += 1;
            let ran = queue
                .run_in_slot(|| self.run_in_sandbox(&prepared, time_left))
                .await?;
            let Some(effect) = ran.staged else {
                if self.name == READER
                    && let Some(file) = ran.context.take_last_opened()
                {
                    let has_more = ran.output.next.is_some();
                    self.workspace.note_shown(self.caller.name, &file, has_more);
                }
                break (ran.output, None);
            };
            let changes_files = !matches!(effect, Staged::Attach(_));
            let committed = self.commit(effect, &ran.root, &ran.context, &permit).await;
            self.workspace.tidy_text(changes_files);
            time_left = ran.context.time_left();
            match committed {
                Err(Failure::Conflict(_))
                    if attempts < MAX_ATTEMPTS && time_left > self.limits.time() / 2 =>
                {
                    self.recorder.note_failure(&Failure::Cancelled);
                }
                committed => break (ran.output, Some(committed?)),
            }
        };

        let has_effect = committed.is_some();
        let reply = self.cap(output, committed);
        self.record_success(reply, has_effect)
    }

    /// Finds the tool, checks the arguments against its limits and its schema, and compiles it.
    async fn prepare(&self, mut arguments: Value) -> Result<Prepared<'a>, Failure> {
        let unpacked = arguments::unpack(&mut arguments);
        let bytes_in = arguments::json_length(&arguments) as u64;
        self.recorder.update(|record| {
            record.arguments =
                arguments::redact(&arguments, self.tool.map_or(&Value::Null, Tool::schema));
            if self.name == INDEX && self.tool.is_some_and(|tool| tool.name() == SEARCHER) {
                record.arguments = json!({ "path": record.arguments["path"] });
            }
            record.bytes_in = bytes_in;
            record.component = self.tool.map(|tool| tool.code().sha256().into());
        });
        let tool = self.tool.ok_or(Failure::UnknownTool)?;
        self.workspace.check_open()?;
        unpacked?;
        if let Value::Object(arguments) = &mut arguments {
            let is_the_clients = |name: &str| {
                self.client.added_arguments.contains(&name)
                    && tool.schema()["properties"].get(name).is_none()
            };
            arguments.retain(|name, _| !is_the_clients(name));
        }

        let mut allowed = self.limits.get(Limit::Arguments);
        if tool.effects().contains(&Effect::Write) {
            allowed += self.limits.get(Limit::Write);
        }
        // JSON's escapes do not count against content that is within its own limit.
        if bytes_in > allowed && arguments::unescaped_length(&arguments) as u64 > allowed {
            return Err(Failure::too_large(
                "",
                Limit::Arguments,
                allowed,
                Some(bytes_in),
            ));
        }
        let arguments = arguments::coerce(arguments, tool.schema())?.to_string();

        // Before admission, so that a first use holds neither a slot nor the clock.
        tool.code()
            .prepare()
            .await
            .map_err(|error| error.into_failure(self.name))?;
        Ok(Prepared { tool, arguments })
    }

    fn sandbox_context(
        &self,
        root: &Arc<Root>,
        time: Duration,
        memory: &Arc<Account>,
    ) -> Arc<CallContext> {
        let mut limits = self
            .limits
            .clone()
            .lowered(Limit::Time, time.as_millis() as u64);
        if let Some(note) = self.client.pictures.note() {
            // A tool that fills its page must leave room for it.
            let bytes = limits.get(Limit::Text) - note.len() as u64 - 1;
            limits = limits.lowered(Limit::Text, bytes);
        }
        let tools = self.workspace.tools.clone();
        let files = Files {
            text_store: self.workspace.text_store.clone(),
            queue: (!self.is_background).then(|| self.workspace.queue.clone()),
            memos: self.workspace.settings.memos.clone(),
            recogniser: self.workspace.settings.recogniser.clone(),
            is_offered: Arc::new(move |name| tools.iter().any(|tool| tool.name() == name)),
            root: root.clone(),
            listings: self.workspace.settings.listings.clone(),
            spool_folder: self.workspace.spool_folder.clone(),
        };
        CallContext::new(limits, self.trail(), Some(files), Some(memory.clone()))
    }

    /// Runs the tool, and runs it again if it had to give its memory to an earlier call.
    async fn run_in_sandbox(
        &self,
        prepared: &Prepared<'_>,
        time: Duration,
    ) -> Result<Ran, Failure> {
        let memory = self.workspace.runtime.memory.account();
        loop {
            let ran = self.run_once(prepared, time, &memory).await;
            if !memory.wait_to_run_again().await? {
                return ran;
            }
        }
    }

    async fn run_once(
        &self,
        prepared: &Prepared<'_>,
        time: Duration,
        memory: &Arc<Account>,
    ) -> Result<Ran, Failure> {
        // Looked up only now, since the directory may have been replaced while the call waited.
        let root = self.workspace.root()?;
        self.recorder.trail().watch_mounts(root.mount_names());
        let (context, decoders) = (
            self.sandbox_context(&root, time, memory),
            &self.workspace.settings.registry.decoders,
        );
        let (output, staged) = prepared
            .tool
            .code()
            .run(self.name, &prepared.arguments, &context, decoders)
            .await?;
        Ok(Ran {
            output,
            staged,
            root,
            context,
        })
    }

    /// Commits in a task of its own, so that a caller who gives up cannot leave it half done. The
    /// task keeps the call's place in its workspace, and its recorder, until it ends.
    async fn commit(
        &self,
        effect: Staged,
        root: &Arc<Root>,
        context: &CallContext,
        permit: &Arc<Permit>,
    ) -> Result<Committed, Failure> {
        // A call can get this far in one poll, even in the slot of a call that was cancelled along
        // with it. This is its caller's last chance to drop it.
        tokio::task::yield_now().await;
        let delivery = match effect {
            Staged::Attach(_) => self.workspace.queue.admit_delivery().await,
            _ => None,
        };
        self.workspace.check_not_erased()?;
        let commit = effect.commit(CommitContext {
            time_left: context.time_left(),
            ..self
                .workspace
                .commit_context(&self.recorder, root, self.caller, self.limits.time())
        });
        let permit = permit.clone();
        let task = async move {
            let _permits = (permit, delivery);
            commit.await
        };
        join(tokio::spawn(task.in_current_span())).await
    }

    fn cap(&self, mut output: Output, committed: Option<Committed>) -> Reply {
        self.client.pictures.apply(&mut output);
        let Some(Committed { note, receipt }) = committed else {
            return reply::cap(self.name, output, None, 0, &self.limits);
        };
        // Whether the warning is needed is known only after the reply's size has been recorded.
        let mut reply = reply::cap(
            self.name,
            output,
            Some(note),
            UNRECORDED_WARNING.len() + 1,
            &self.limits,
        );
        reply.attachments.extend(receipt);
        reply
    }

    fn record_success(&self, mut reply: Reply, has_effect: bool) -> Result<Reply, Failure> {
        match self.recorder.finish(None, reply.bytes()) {
            Ok(()) => {}
            // To report a failure now would invite the model to do it a second time.
            Err(_) if has_effect => reply.push_note(UNRECORDED_WARNING),
            Err(failure) => return Err(failure),
        }
        Ok(reply)
    }

    fn record_failure(&self, failure: &Failure) -> ToolError {
        let effects = self.tool.map_or(&[][..], Tool::effects);
        let to_error = |failure: &Failure| {
            self.workspace
                .error(self.name, effects, &self.limits, failure)
        };
        let error = to_error(failure);
        match self.recorder.finish(Some(failure), error.message.len()) {
            Ok(()) => error,
            Err(audit_failure) => to_error(&audit_failure),
        }
    }

    fn span(&self) -> tracing::Span {
        let mut span = tracing::Span::none();
        // The record has the id, and the names cut to a length that is fit to log.
        self.recorder.update(|record| {
            span = tracing::info_span!(
                "filecell.call",
                id = record.id,
                workspace = record.workspace,
                caller = record.caller,
                tool = record.tool,
                outcome = tracing::field::Empty,
            );
        });
        span
    }
}
