//! The one path that every call takes: registry, sandbox, effect, caps, audit, reply.

use crate::admission::Admitted;
use crate::audit::{Event, Record};
use crate::effects::{Done, Staged};
use crate::limits::Limit;
use crate::outcome::{self, Content, Failure, Fault};
use crate::registry::Tool;
use crate::sandbox::types::Output;
use crate::sandbox::{Call, Standby, ToolCode};
use crate::{Effect, Reply, ToolError, Workspace, arguments, lock};
use serde_json::Value;
use std::sync::Arc;
use std::time::Instant;
use tracing::Instrument;

/// A tool has no effect of its own, so after a conflicting write it can simply run again.
const MOST_RUNS: u32 = 64;
const UNRECORDED: &str = "This was done, but its outcome could not be written to the audit log. Do not repeat it; tell the user.";

impl Workspace {
    /// Runs a tool for `caller`, in a fresh instance, and records the call.
    ///
    /// Dropping the future cancels the call, and it is recorded as cancelled. If its effect is
    /// already under way, that goes through and is recorded as what it was.
    pub async fn call(
        &self,
        caller: &str,
        tool: &str,
        arguments: Value,
    ) -> Result<Reply, ToolError> {
        self.call_with(None, caller, tool, arguments).await
    }

    pub(crate) async fn call_with(
        &self,
        standby: Option<&Standby>,
        caller: &str,
        tool: &str,
        arguments: Value,
    ) -> Result<Reply, ToolError> {
        self.run(Entry::new(self, caller, tool, arguments), tool, standby)
            .await
    }

    /// As [`Self::call`], with every lookup that the tool made: the action, the path and the result.
    pub(crate) async fn call_traced(
        &self,
        caller: &str,
        tool: &str,
        arguments: Value,
    ) -> (
        Result<Reply, ToolError>,
        Vec<(&'static str, String, String)>,
    ) {
        let entry = Entry::new(self, caller, tool, arguments);
        let call = entry.call.clone();
        lock(&call.trail).lookups = Some(Vec::new());
        let outcome = self.run(entry, tool, None).await;
        (
            outcome,
            lock(&call.trail).lookups.take().unwrap_or_default(),
        )
    }

    async fn run(
        &self,
        mut entry: Entry,
        name: &str,
        standby: Option<&Standby>,
    ) -> Result<Reply, ToolError> {
        let span = tracing::info_span!(
            "filecell.call",
            id = entry.record.id,
            workspace = self.name(),
            caller = entry.record.caller,
            tool = entry.record.tool,
            outcome = tracing::field::Empty,
        );
        let tool = self.offered().find(|tool| tool.name == name);
        let outcome = match tool {
            Some(tool) => entry.run(tool, standby).instrument(span.clone()).await,
            None => entry.refuse(Failure::UnknownTool {
                offered: self.offered().map(|tool| tool.name.clone()).collect(),
            }),
        };
        span.record(
            "outcome",
            outcome
                .as_ref()
                .map_or_else(|error| error.code.as_str(), |_| "ok"),
        );
        outcome
    }
}

/// A call under way. However it ends, it leaves exactly one record.
struct Entry {
    workspace: Workspace,
    call: Arc<Call>,
    record: Record,
    /// As they were sent, until the tool's schema says which are secret.
    arguments: Option<Value>,
    effects: Vec<Effect>,
    started: Instant,
    is_recorded: bool,
}

impl Drop for Entry {
    fn drop(&mut self) {
        if !self.is_recorded {
            let _ = self.refuse(Failure::Cancelled);
        }
    }
}

/// How an effect ended.
enum Effected {
    Finished(Result<Reply, ToolError>),
    RunAgain(Box<(Entry, Admitted)>),
}

impl Entry {
    fn new(workspace: &Workspace, caller: &str, name: &str, arguments: Value) -> Self {
        let mut record = Record::begin(Event::Call, workspace.name(), caller, name);
        record.bytes_in = arguments::json_length(&arguments) as u64;
        let (shared, tool) = (
            &workspace.0,
            workspace.offered().find(|tool| tool.name == name),
        );
        let limits = tool.map_or_else(|| shared.limits.clone(), |tool| workspace.limits_for(tool));
        let host = &shared.host.0;
        Self {
            call: Call::new(
                host.sandbox.clone(),
                limits,
                Some(shared.root.clone()),
                host.registry.decoders.clone(),
            ),
            effects: tool.map(|tool| tool.effects().into()).unwrap_or_default(),
            workspace: workspace.clone(),
            arguments: Some(arguments),
            started: Instant::now(),
            is_recorded: false,
            record,
        }
    }

    async fn run(mut self, tool: &Tool, standby: Option<&Standby>) -> Result<Reply, ToolError> {
        // Another's component may use its imports as it starts, which only a call can allow and record.
        let standby = standby.filter(|_| tool.is_builtin);
        let (code, arguments, mut admitted) = match self.admit(tool).await {
            Ok(admitted) => admitted,
            Err(failure) => return self.refuse(failure),
        };
        let mut runs = 0;
        loop {
            runs += 1;
            let (output, staged) =
                match code.call(&tool.name, &self.call, &arguments, standby).await {
                    Ok((output, Some(staged))) => (output, staged),
                    Ok((output, None)) => return self.succeed(output, None),
                    Err(failure) => return self.refuse(failure),
                };
            // In a task of its own, so that a caller who gives up cannot tear it or its record.
            let effect = tokio::spawn(
                self.carry_out(staged, output, admitted, runs < MOST_RUNS)
                    .in_current_span(),
            );
            match crate::joined(effect).await {
                Effected::Finished(outcome) => return outcome,
                Effected::RunAgain(both) => (self, admitted) = *both,
            }
        }
    }

    async fn admit<'a>(
        &mut self,
        tool: &'a Tool,
    ) -> Result<(&'a Arc<ToolCode>, String, Admitted), Failure> {
        let shared = &self.workspace.0;
        let loaded = tool.loaded(&self.call.sandbox).await.map_err(|error| {
            tracing::error!("{error}");
            Failure::Crashed {
                cause: "it could not be loaded",
            }
        })?;
        let arguments = self.arguments.take().unwrap_or_default();
        self.record.arguments = arguments::for_log(&arguments, &loaded.info.schema);
        self.record.component = Some(loaded.info.sha256.clone());
        shared.log.settle()?;
        let limits = &self.call.limits;
        let content = if self.effects.contains(&Effect::Write) {
            limits.get(Limit::Write)
        } else {
            0
        };
        let allowed = limits.get(Limit::Arguments) + content;
        // JSON's escapes do not count against content that is within its own limit.
        if self.record.bytes_in > allowed
            && arguments::unescaped_length(&arguments) as u64 > allowed
        {
            return Err(Fault::too_large(
                "",
                Limit::Arguments,
                allowed,
                Some(self.record.bytes_in),
            )
            .into());
        }
        let arguments = serde_json::to_string(&arguments::fit(arguments, &loaded.info.schema)?)
            .unwrap_or_default();
        Ok((
            &loaded.code,
            arguments,
            shared.lane.admit(&shared.host.0.slots).await?,
        ))
    }

    async fn carry_out(
        mut self,
        staged: Staged,
        output: Output,
        admitted: Admitted,
        may_run_again: bool,
    ) -> Effected {
        let (shared, call, started) = (self.workspace.0.clone(), self.call.clone(), self.started);
        let (log, intent) = (shared.log.clone(), self.current_record());
        let declare = move |effect: Value| {
            let mut intent = intent.into_intent(effect);
            intent.stamp(started);
            log.append_synced(&intent)
        };
        let done = match staged {
            Staged::Attach(attach) => {
                let sender = (self.record.workspace.clone(), self.record.caller.clone());
                attach
                    .carry_out(sender, &*shared.sink, &call.limits, declare)
                    .await
            }
            Staged::Write(write) => {
                crate::unblock(move || write.carry_out(&shared.root, call.time_left(), declare))
                    .await
            }
        };
        match done {
            Ok(done) => Effected::Finished(self.succeed(output, Some(done))),
            Err(Failure::Conflict { .. })
                if may_run_again && self.call.time_left() > self.call.limits.time() / 2 =>
            {
                Effected::RunAgain(Box::new((self, admitted)))
            }
            Err(failure) => Effected::Finished(self.refuse(failure)),
        }
    }

    fn current_record(&self) -> Record {
        let mut record = self.record.clone();
        lock(&self.call.trail).copy_into(&mut record);
        record
    }

    fn close_record(&mut self, failure: Option<&Failure>, bytes_out: usize) {
        if let Some(arguments) = self.arguments.take() {
            self.record.arguments = arguments::for_log(&arguments, &Value::Null);
        }
        lock(&self.call.trail).copy_into(&mut self.record);
        self.record.set_outcome(failure);
        self.record.bytes_out = bytes_out as u64;
        self.record.stamp(self.started);
        self.is_recorded = true;
    }

    fn word(&self, failure: &Failure) -> ToolError {
        self.workspace
            .word(&self.record.tool, &self.effects, failure)
    }

    fn refuse(&mut self, failure: Failure) -> Result<Reply, ToolError> {
        let error = self.word(&failure);
        self.close_record(Some(&failure), error.message.len());
        self.workspace
            .0
            .log
            .append(&self.record)
            .map_err(|failure| self.word(&failure))?;
        Err(error)
    }

    fn succeed(&mut self, output: Output, done: Option<Done>) -> Result<Reply, ToolError> {
        // Room for the warning is kept from the start, since the reply's size goes on the record.
        let host_notes = done
            .iter()
            .flat_map(|done| [done.note.clone(), UNRECORDED.into()])
            .collect();
        let mut reply = outcome::fit(&self.record.tool, output, host_notes, &self.call.limits);
        let bytes_out = reply.content.iter().map(Content::bytes).sum::<usize>();
        let Some(done) = done else {
            self.close_record(None, bytes_out);
            return self
                .workspace
                .0
                .log
                .append(&self.record)
                .map(|()| reply)
                .map_err(|failure| self.word(&failure));
        };
        self.record.effects.push(done.record);
        reply.attachments.extend(done.receipt);
        self.close_record(None, bytes_out - UNRECORDED.len() - 1);
        if self.workspace.0.log.append_or_owe(self.record.clone())
            && let Some(Content::Text { text }) = reply.content.last_mut()
        {
            *text = text.replace(&format!("\n{UNRECORDED}"), "");
        }
        Ok(reply)
    }
}
