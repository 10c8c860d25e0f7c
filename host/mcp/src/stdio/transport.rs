//! Carries messages between the two streams and rmcp. It answers nothing but what is not a request.

use super::lines::LineReader;
use crate::message::{self, Decoded, Incoming};
use crate::server::OneOfSeveral;
use bytes::BytesMut;
use filecell_fs::process::stdio::{self, Output};
use filecell_util::lock;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, GetExtensions, JsonRpcMessage, ProtocolVersion,
    RequestId, ServerJsonRpcMessage, ServerResult,
};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::JsonRpcMessageCodec;
use serde::Serialize;
use serde_json::Value;
use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::codec::Encoder;
use tokio_util::sync::CancellationToken;

/// With this many answers waiting to be written, no more requests are read.
const MAX_UNWRITTEN: usize = 16;

/// One line of output.
#[derive(Serialize)]
#[serde(untagged)]
enum Outgoing {
    Message(Box<ServerJsonRpcMessage>),
    Rejection(Value),
    Batch(Vec<Outgoing>),
}

/// The answers to a batch so far. Each of its messages holds one of these until it is dealt with.
/// `None` for a message that came alone.
type BatchShare = Option<Arc<Mutex<Vec<Outgoing>>>>;

pub(super) struct StdioTransport {
    input: LineReader,
    output: mpsc::Sender<Outgoing>,
    /// Messages that have been read, and not yet given to rmcp.
    ready: VecDeque<(Decoded, BatchShare)>,
    /// Requests that rmcp has, and has not answered.
    unanswered: HashMap<RequestId, BatchShare>,
    max_unanswered: usize,
    revision: ProtocolVersion,
    /// Cancels every call, when the client has gone.
    cancel: CancellationToken,
}

impl StdioTransport {
    /// Also gives the task that writes the output. It ends once the transport has been dropped.
    pub fn start(
        input: LineReader,
        output: Output,
        max_unanswered: usize,
        cancel: CancellationToken,
    ) -> (Self, JoinHandle<()>) {
        let (sender, receiver) = mpsc::channel(MAX_UNWRITTEN);
        let writer = tokio::spawn({
            let cancel = cancel.clone();
            async move {
                if write_lines(receiver, output).await.is_err() {
                    cancel.cancel();
                }
            }
        });
        let transport = Self {
            input,
            output: sender,
            ready: VecDeque::new(),
            unanswered: HashMap::new(),
            max_unanswered,
            revision: ProtocolVersion::V_2026_07_28,
            cancel,
        };
        (transport, writer)
    }

    /// Reads a line into `ready`. False at the end of the input.
    async fn read(&mut self) -> bool {
        let incoming = match self.input.next().await {
            None => return false,
            Some(Ok(line)) if line.trim_ascii().is_empty() => return true,
            Some(Ok(line)) => message::decode(&line, self.revision.as_str()),
            Some(Err(rejection)) => Incoming::One(Decoded::Rejected(rejection).into()),
        };
        match incoming {
            Incoming::One(decoded) => self.ready.push_back((*decoded, None)),
            Incoming::Batch(batch) => {
                let answers = Arc::new(Mutex::default());
                self.ready.extend(
                    batch
                        .into_iter()
                        .map(|decoded| (decoded, Some(answers.clone()))),
                );
            }
        }
        true
    }

    /// Whether the next message is a request that must wait for an answer to go out first. rmcp
    /// would drop one of two answers with the same id.
    fn must_wait(&self) -> bool {
        let Some((Decoded::Message(message, _), _)) = self.ready.front() else {
            return false;
        };
        let JsonRpcMessage::Request(request) = &**message else {
            return false;
        };
        self.unanswered.len() >= self.max_unanswered || self.unanswered.contains_key(&request.id)
    }

    /// Deals with one message. Gives what is for rmcp, and any lines that are now complete.
    fn accept(
        &mut self,
        decoded: Decoded,
        batch: BatchShare,
    ) -> (Option<ClientJsonRpcMessage>, Vec<Outgoing>) {
        let (mut message, arguments) = match decoded {
            Decoded::Message(message, arguments) => (*message, arguments),
            Decoded::Ignored => return (None, Vec::from_iter(complete(batch, None))),
            Decoded::Rejected(rejection) => {
                return (
                    None,
                    Vec::from_iter(complete(
                        batch,
                        Some(Outgoing::Rejection(rejection.into_json())),
                    )),
                );
            }
        };
        if let JsonRpcMessage::Request(request) = &mut message {
            if let Some(arguments) = arguments {
                request.request.extensions_mut().insert(arguments);
            }
            if !self.unanswered.is_empty() {
                request.request.extensions_mut().insert(OneOfSeveral);
            }
            self.unanswered.insert(request.id.clone(), batch);
            return (Some(message), Vec::new());
        }
        // A cancelled request gets no answer.
        let cancelled = cancelled_id(&message).and_then(|id| self.unanswered.remove(id));
        let lines = [cancelled.flatten(), batch]
            .into_iter()
            .filter_map(|batch| complete(batch, None));
        (Some(message), lines.collect())
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            JsonRpcMessage::Response(response) => {
                if let ServerResult::InitializeResult(result) = &response.result {
                    self.revision = result.protocol_version.clone();
                }
                Some(&response.id)
            }
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let batch = id.and_then(|id| self.unanswered.remove(id)).flatten();
        let line = complete(batch, Some(Outgoing::Message(message.into())));
        let output = self.output.clone();
        async move {
            match line {
                Some(line) => output
                    .send(line)
                    .await
                    .map_err(|_| io::ErrorKind::BrokenPipe.into()),
                None => Ok(()),
            }
        }
    }

    /// To call [`Self::send`], rmcp has to drop this future, and it then calls this again. So
    /// waiting for ever here is waiting for the next answer.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if self.ready.is_empty() && !self.read().await {
                // rmcp would give the calls under way only a few seconds. A client that is still
                // reading gets every answer, and for one that has gone nothing more is run.
                if !self.unanswered.is_empty() {
                    stdio::output_closed().await;
                    self.cancel.cancel();
                }
                return None;
            }
            if self.must_wait() {
                return std::future::pending().await;
            }
            // Room is reserved first, so that nothing is lost if this future is dropped. One
            // message can complete two lines: its own batch, and the batch of what it cancels.
            let output = self.output.clone();
            let room = output.reserve_many(2).await.ok()?;
            let Some((decoded, batch)) = self.ready.pop_front() else {
                continue;
            };
            let (message, lines) = self.accept(decoded, batch);
            for (permit, line) in room.zip(lines) {
                permit.send(line);
            }
            if message.is_some() {
                return message;
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Ends one message's part in its batch, with its answer if it has one. Gives the line to write:
/// a lone message's answer, or all of a batch's if this was the last.
fn complete(batch: BatchShare, answer: Option<Outgoing>) -> Option<Outgoing> {
    let Some(answers) = batch else { return answer };
    lock(&answers).extend(answer);
    let answers = Arc::into_inner(answers)?.into_inner().ok()?;
    (!answers.is_empty()).then_some(Outgoing::Batch(answers))
}

fn cancelled_id(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let JsonRpcMessage::Notification(message) = message else {
        return None;
    };
    let ClientNotification::CancelledNotification(cancelled) = &message.notification else {
        return None;
    };
    cancelled.params.request_id.as_ref()
}

async fn write_lines(mut lines: mpsc::Receiver<Outgoing>, mut output: Output) -> io::Result<()> {
    let mut codec = JsonRpcMessageCodec::new();
    while let Some(line) = lines.recv().await {
        // A new buffer each time, so that one large answer does not hold its memory for good.
        let mut bytes = BytesMut::with_capacity(8 << 10);
        codec.encode(line, &mut bytes)?;
        output.write_all(&bytes).await?;
        output.flush().await?;
    }
    Ok(())
}
