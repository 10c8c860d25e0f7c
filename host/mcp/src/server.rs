//! The MCP methods.

use crate::clients::Client;
use crate::message::CallArguments;
use crate::result::Links;
use crate::session::Session;
use crate::{progress, resources, result};
use axum::http::header::USER_AGENT;
use axum::http::request::Parts;
use filecell_util::join;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

const INSTRUCTIONS: &str = "File tools for one workspace. Paths are relative to it; files that the user sent are in uploads/. \
    read opens every kind of file. If a file is not there, say so; never guess a name.";

/// How long a call may stay on the protocol's threads.
const SHORT_CALL: Duration = Duration::from_millis(15);

type Context = RequestContext<RoleServer>;

#[derive(Clone, Default)]
pub(crate) struct Server {
    /// `None` over HTTP, where each request brings its own.
    pub session: Option<Arc<Session>>,
    /// Where a call moves once it turns out to be long, so that the protocol's threads stay free.
    pub workers: Option<Handle>,
    /// Cancels every call at one stroke. Their own tokens follow it one by one.
    pub stopping: CancellationToken,
}

/// Marks a request that came over stdio while others were unanswered.
#[derive(Clone)]
pub(crate) struct OneOfSeveral;

/// Marks a request in a batch over HTTP, whose one answer has no place for progress.
#[derive(Clone)]
pub(crate) struct InBatch;

/// Something that a transport attached to a request. Over HTTP, rmcp passes it on inside the
/// request's head.
fn extension<T: Send + Sync + 'static>(context: &Context) -> Option<&T> {
    match context.extensions.get::<Parts>() {
        Some(head) => head.extensions.get(),
        None => context.extensions.get(),
    }
}

fn client(context: &Context) -> &'static Client {
    let head = context.extensions.get::<Parts>();
    // Over HTTP no handshake is remembered, and rmcp puts its own name in place of the client's.
    let about = head.map_or_else(|| context.client_info(), |_| context.meta.client_info());
    let name = about.map(|client| client.name);
    let user_agent = head.and_then(|head| head.headers.get(USER_AGENT)?.to_str().ok());
    let turn = context.meta.get("x-codex-turn-metadata");
    Client::identify(
        name.as_deref(),
        user_agent,
        turn.and_then(|turn| turn["model"].as_str()),
    )
}

impl Server {
    fn session(&self, context: &Context) -> Result<Arc<Session>, ErrorData> {
        let session = self.session.as_ref().or_else(|| extension(context));
        let session =
            session.ok_or_else(|| ErrorData::internal_error("the request has no session", None))?;
        // MCP has a place of its own for the trace, which is more exact than a header.
        Ok(match context.meta.get_traceparent() {
            Some(traceparent) => Arc::new(Session {
                traceparent: Some(traceparent.into()),
                ..Session::clone(session)
            }),
            None => session.clone(),
        })
    }

    /// A short call is spared the move to another thread, where it would wait among the long ones.
    /// But over stdio there is one thread for the protocol, so calls that come together all move.
    async fn run<T: Send + 'static>(
        &self,
        is_one_of_several: bool,
        mut work: Pin<Box<impl Future<Output = T> + Send + 'static>>,
    ) -> T {
        let Some(workers) = &self.workers else {
            return work.await;
        };
        if !is_one_of_several && let Ok(result) = tokio::time::timeout(SHORT_CALL, &mut work).await
        {
            return result;
        }
        join(workers.spawn(work)).await
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_resources()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("filecell", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self
            .session(&context)?
            .workspace
            .tools()
            .await
            .map_err(|error| {
                tracing::error!("{error}");
                ErrorData::internal_error(
                    "a tool could not be loaded; the server's diagnostics say why",
                    None,
                )
            })?;
        Ok(ListToolsResult::with_all_items(
            tools.into_iter().map(result::tool).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let session = self.session(&context)?;
        let knows_links = context
            .protocol_version()
            .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2025_06_18.as_str());
        let client = client(&context);
        let links = match session.blocks.links {
            _ if !knows_links || !session.workspace.queues_attachments() => Links::Unavailable,
            Some(false) => Links::Omitted,
            None if !client.takes_links => Links::Unavailable,
            _ => Links::Given,
        };
        let arguments = extension(&context)
            .map(CallArguments::take)
            .unwrap_or_default();
        let is_one_of_several = extension::<OneOfSeveral>(&context).is_some();
        let stopping = self.stopping.clone();
        let token = context
            .meta
            .get_progress_token()
            .filter(|_| extension::<InBatch>(&context).is_none());
        let asked = token.map(|token| (token, Arc::default()));
        // Boxed at once, since rmcp's task is copied whole several times and this future is large.
        let call = Box::pin(async move {
            let progress = asked.as_ref().map(|(_, progress)| Arc::clone(progress));
            let mut call = pin!(session.call(client, &request.name, arguments, progress));
            // It is polled once first, so that even a call which is cancelled at once is on the record.
            if let Poll::Ready(outcome) = futures_util::poll!(&mut call) {
                return Some(outcome);
            }
            // From then on cancelling wins: a queued call must not take the place of one that was
            // cancelled along with it.
            tokio::select! {
                biased;
                () = stopping.cancelled() => None,
                () = context.ct.cancelled() => None,
                outcome = call => Some(outcome),
                never = progress::report(&context.peer, asked) => match never {},
            }
        });
        match self.run(is_one_of_several, call).await {
            Some(Ok(reply)) => Ok(result::success(reply, links).into()),
            Some(Err(error)) => Ok(result::failure(&error).into()),
            None => Err(ErrorData::internal_error("the call was cancelled", None)),
        }
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let session = self.session(&context)?;
        let cursor = page.and_then(|page| page.cursor).unwrap_or_default();
        resources::list(&session, &cursor).await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let session = self.session(&context)?;
        resources::read(&session, &request.uri)
            .await
            .map(Into::into)
    }
}
