//! MCP over standard input and output, one message a line. Unlike rmcp's own transport, this one
//! answers a bad line and goes on, waits for every call at the end of input, and needs no thread.

use super::shortcut::{self, Taken};
use super::{Server, Session, line, longest_request};
use crate::limits::{Limit, size};
use futures_util::FutureExt;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;
/// How much of each end of an oversized line is kept, to find its id in.
const KEPT_END: usize = 256;

pub(crate) async fn serve(session: Session, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let session = Arc::new(session);
    let (host, limits) = (
        session.workspace.0.host.clone(),
        &session.workspace.0.limits,
    );
    let transport = Stdio {
        input: BufReader::with_capacity(64 << 10, input()),
        output: Mutex::new(output()).into(),
        line: Vec::new(),
        is_oversized: false,
        session: session.clone(),
        is_initialized: false,
        sending: None,
        longest: longest_request(limits),
        unanswered: watch::Sender::default(),
        most_unanswered: limits.bytes(Limit::Queue) + limits.bytes(Limit::Concurrency) + 1024,
    };
    let workers = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build()?;
    let server = Server {
        session: Some(session.clone()),
        workers: Some(workers.handle().clone()),
    };
    let cancel = CancellationToken::new();
    let serving = async {
        match server.serve_with_ct(transport, cancel.clone()).await {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    };
    let served = tokio::select! {
        served = serving => served,
        () = stop => Ok(()),
    };
    cancel.cancel();
    host.settled().await;
    crate::unblock(move || workers.shutdown_timeout(std::time::Duration::from_millis(200))).await;
    served
}

/// Node gives its children sockets, and most other parents pipes. Both can be polled.
fn socket(fd: BorrowedFd<'_>) -> io::Result<UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(fd.try_clone_to_owned()?);
    socket
        .local_addr()
        .and_then(|_| socket.set_nonblocking(true))?;
    UnixStream::from_std(socket)
}

fn input() -> Box<dyn AsyncRead + Send + Unpin> {
    let stdin = io::stdin();
    match stdin
        .as_fd()
        .try_clone_to_owned()
        .and_then(pipe::Receiver::from_owned_fd)
    {
        Ok(pipe) => Box::new(pipe),
        Err(_) => socket(stdin.as_fd()).map_or_else(
            |_| Box::new(tokio::io::stdin()) as _,
            |socket| Box::new(socket) as _,
        ),
    }
}

fn output() -> Box<dyn AsyncWrite + Send + Unpin> {
    let stdout = io::stdout();
    match stdout
        .as_fd()
        .try_clone_to_owned()
        .and_then(pipe::Sender::from_owned_fd)
    {
        Ok(pipe) => Box::new(pipe),
        Err(_) => socket(stdout.as_fd()).map_or_else(
            |_| Box::new(tokio::io::stdout()) as _,
            |socket| Box::new(socket) as _,
        ),
    }
}

type Output = Arc<Mutex<Box<dyn AsyncWrite + Send + Unpin>>>;

struct Stdio {
    input: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    output: Output,
    /// The line so far. rmcp drops `receive` whenever it has something else to do.
    line: Vec<u8>,
    is_oversized: bool,
    session: Arc<Session>,
    /// The session began with `initialize`, as the revisions of 2025 do.
    is_initialized: bool,
    /// An answer given here, and not by rmcp, that is still on its way out.
    sending: Option<tokio::task::JoinHandle<io::Result<()>>>,
    longest: usize,
    unanswered: watch::Sender<HashSet<RequestId>>,
    /// Past this, a client that sends and never reads is made to wait.
    most_unanswered: usize,
}

async fn write_line(
    output: Output,
    session: Arc<Session>,
    line: io::Result<Vec<u8>>,
) -> io::Result<()> {
    let mut output = output.lock().await;
    output.write_all(&line?).await?;
    output.flush().await?;
    session.get_ready();
    Ok(())
}

impl Stdio {
    /// False at the end of input.
    async fn fill_line(&mut self) -> bool {
        loop {
            let Ok(available @ [_, ..]) = self.input.fill_buf().await else {
                return !self.line.is_empty();
            };
            let end = memchr::memchr(b'\n', available);
            let taken = end.map_or(available.len(), |end| end + 1);
            self.line.extend(&available[..taken]);
            self.input.consume(taken);
            self.is_oversized |= self.line.len() > self.longest;
            if self.is_oversized {
                self.line.drain(KEPT_END..self.line.len() - KEPT_END);
            }
            if end.is_some() {
                return true;
            }
        }
    }

    fn refuse(&mut self, id: Value, code: i32, message: String) {
        tracing::warn!("{message}");
        let answer =
            json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } });
        self.answer(Ok(format!("{answer}\n").into()));
    }

    fn answer(&mut self, line: io::Result<Vec<u8>>) {
        let mut writing = Box::pin(write_line(self.output.clone(), self.session.clone(), line));
        self.sending = (&mut writing)
            .now_or_never()
            .is_none()
            .then(|| tokio::spawn(writing));
    }

    fn parse(&mut self, line: &[u8]) -> Option<ClientJsonRpcMessage> {
        if std::mem::take(&mut self.is_oversized) {
            let message = format!(
                "the request is too large: a message may be {} at most",
                size(self.longest as u64)
            );
            self.refuse(
                id_at_either_end(line).unwrap_or_default(),
                INVALID_REQUEST,
                message,
            );
            return None;
        }
        if line.trim_ascii().is_empty() {
            return None;
        }
        match self
            .is_initialized
            .then(|| shortcut::take(&self.session, line))
            .flatten()
        {
            Some(Taken::UnderWay(message)) => return Some(*message),
            Some(Taken::Answered(message)) => {
                self.answer(line::encode(*message));
                return None;
            }
            None => {}
        }
        let message = serde_json::from_slice(line);
        if let Ok(JsonRpcMessage::Request(request)) = &message {
            // rmcp takes a call that it cannot parse for a custom request, and names no cause.
            if matches!(&request.request, ClientRequest::CustomRequest(custom) if custom.method == "tools/call")
            {
                let needs =
                    "tools/call needs params with a string \"name\" and an object \"arguments\"";
                self.refuse(json!(request.id), INVALID_PARAMS, needs.into());
                return None;
            }
            return message.ok();
        }
        match (serde_json::from_slice::<Value>(line), message) {
            (Err(error), _) => self.refuse(
                Value::Null,
                PARSE_ERROR,
                format!("the message is not valid JSON: {error}"),
            ),
            (Ok(json), Ok(message @ JsonRpcMessage::Notification(_)))
                if json.get("id").is_none() =>
            {
                return Some(message);
            }
            // This server asks nothing, so no response is awaited.
            (_, Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_))) => {}
            (Ok(json), _) => {
                let id = Some(&json["id"])
                    .filter(|id| id.is_string() || id.is_number())
                    .cloned()
                    .unwrap_or_default();
                let needs = "one object with \"jsonrpc\": \"2.0\", a string or integer \"id\", a \"method\", and an object for \"params\"";
                self.refuse(
                    id,
                    INVALID_REQUEST,
                    format!("the message is not a valid JSON-RPC request, which is {needs}"),
                );
            }
        }
        None
    }
}

/// Clients write the id before the parameters or after them; without it, they would wait for ever.
fn id_at_either_end(line: &[u8]) -> Option<Value> {
    let as_object = |parts: [&[u8]; 2]| {
        serde_json::from_slice::<Value>(&parts.concat())
            .ok()?
            .get("id")
            .cloned()
    };
    let before = memchr::memmem::find(line, b"\"params\"")
        .and_then(|at| as_object([&line[..at], b"\"params\":0}"]));
    before.or_else(|| as_object([b"{", &line[memchr::memmem::rfind(line, b"\"id\"")?..]]))
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.is_initialized |= matches!(&message, JsonRpcMessage::Response(response) if matches!(response.result, ServerResult::InitializeResult(_)));
        let (output, session, unanswered) = (
            self.output.clone(),
            self.session.clone(),
            self.unanswered.clone(),
        );
        async move {
            let id = match &message {
                JsonRpcMessage::Response(response) => Some(response.id.clone()),
                JsonRpcMessage::Error(error) => error.id.clone(),
                _ => None,
            };
            let written = write_line(output, session, line::encode(message)).await;
            unanswered.send_if_modified(|ids| id.is_some_and(|id| ids.remove(&id)));
            written
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(sending) = &mut self.sending {
                let _ = sending.await;
                self.sending = None;
            }
            let _ = self
                .unanswered
                .subscribe()
                .wait_for(|ids| ids.len() < self.most_unanswered)
                .await;
            if !self.fill_line().await {
                let _ = self
                    .unanswered
                    .subscribe()
                    .wait_for(HashSet::is_empty)
                    .await;
                return None;
            }
            let line = std::mem::take(&mut self.line);
            let Some(message) = self.parse(&line) else {
                continue;
            };
            self.unanswered.send_if_modified(|ids| match &message {
                JsonRpcMessage::Request(request) => ids.insert(request.id.clone()),
                JsonRpcMessage::Notification(note) => match &note.notification {
                    ClientNotification::CancelledNotification(cancelled) => cancelled
                        .params
                        .request_id
                        .as_ref()
                        .is_some_and(|id| ids.remove(id)),
                    _ => false,
                },
                _ => false,
            });
            return Some(message);
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.lock().await.flush().await
    }
}
