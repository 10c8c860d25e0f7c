//! The MCP door, on rmcp.

pub(crate) mod http;
mod line;
mod resources;
mod shortcut;
pub(crate) mod stdio;

use crate::limits::{Limit, Limits};
use crate::outcome::base64;
use crate::sandbox::Standby;
use crate::{Content, Effect, Reply, ToolError, ToolInfo, Workspace};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListResourcesResult, ListToolsResult, MetaObject, PaginatedRequestParams, ProtocolVersion,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Map, Value, json};
use std::sync::Arc;
use std::task::Poll;
use tokio::runtime::Handle;

const INSTRUCTIONS: &str = "File tools for one workspace. Paths are relative to it; files that the user sent are in uploads/. \
    read opens every kind of file. If a file is not there, say so; never guess a name.";

/// Who is calling, and in which workspace.
pub(crate) struct Session {
    pub workspace: Workspace,
    pub caller: String,
    pub metrics: Option<Arc<http::Metrics>>,
    /// For a server with one client, which is idle between calls.
    pub standby: Option<Standby>,
}

type Started = futures_util::future::BoxFuture<'static, Result<Reply, ToolError>>;

impl Session {
    fn get_ready(&self) {
        self.standby.iter().for_each(Standby::get_ready);
    }

    fn start(self: Arc<Self>, tool: String, arguments: Value) -> Started {
        Box::pin(async move {
            let is_offered = || self.workspace.offered().any(|offered| offered.name == tool);
            let counted = self
                .metrics
                .as_ref()
                .map(|metrics| metrics.begin(if is_offered() { &tool } else { "" }));
            let outcome = self
                .workspace
                .call_with(self.standby.as_ref(), &self.caller, &tool, arguments)
                .await;
            if let Some(counted) = counted {
                counted.end(&outcome);
            }
            outcome
        })
    }
}

/// The longest message worth parsing. Clients that escape all but ASCII can triple the arguments.
pub(crate) fn longest_request(limits: &Limits) -> usize {
    3 * (limits.bytes(Limit::Arguments) + limits.bytes(Limit::Write)) + (64 << 10)
}

#[derive(Clone, Default)]
struct Server {
    /// `None` over HTTP, where each request brings its own.
    session: Option<Arc<Session>>,
    /// Where a call moves once it turns out to be long, if the protocol has one thread only.
    workers: Option<Handle>,
}

impl Server {
    fn session(&self, context: &RequestContext<RoleServer>) -> Result<Arc<Session>, ErrorData> {
        let from_request = || {
            context
                .extensions
                .get::<axum::http::request::Parts>()?
                .extensions
                .get()
                .cloned()
        };
        self.session
            .clone()
            .or_else(from_request)
            .ok_or_else(|| ErrorData::internal_error("the request has no session", None))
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
        context: RequestContext<RoleServer>,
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
            tools.into_iter().map(describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let session = self.session(&context)?;
        let knows_links = context
            .protocol_version()
            .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2025_06_18.as_str());
        let links = knows_links && session.workspace.0.outbox.is_some();
        let handed_over = context
            .extensions
            .get::<shortcut::Handover>()
            .and_then(shortcut::Handover::take);
        let call = handed_over.unwrap_or_else(|| {
            session.start(
                request.name.into(),
                request.arguments.unwrap_or_default().into(),
            )
        });
        let cancelled = context.ct;
        let mut call = Box::pin(async move {
            // The call is polled first, so that even one cancelled at once is on the record.
            tokio::select! {
                biased;
                outcome = call => Some(outcome),
                () = cancelled.cancelled() => None,
            }
        });
        // Most calls end within their first poll, and are spared the hop to another thread.
        let outcome = match (futures_util::poll!(&mut call), &self.workers) {
            (Poll::Ready(outcome), _) => outcome,
            (Poll::Pending, Some(workers)) => crate::joined(workers.spawn(call)).await,
            (Poll::Pending, None) => call.await,
        };
        let outcome =
            outcome.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))?;
        Ok(result_of(outcome, links).into())
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let session = self.session(&context)?;
        Ok(crate::unblock(move || {
            resources::list(&session.workspace, page.and_then(|page| page.cursor))
        })
        .await)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let session = self.session(&context)?;
        crate::unblock(move || resources::read(&session.workspace, &request.uri))
            .await
            .map(Into::into)
    }
}

fn describe(tool: ToolInfo) -> Tool {
    let only_reads = tool.effects.is_empty();
    let hints = ToolAnnotations::new()
        .read_only(only_reads)
        .idempotent(only_reads);
    let hints = hints
        .destructive(tool.effects.contains(&Effect::Write))
        .open_world(tool.effects.contains(&Effect::Attach));
    let schema = if let Value::Object(schema) = tool.schema {
        schema
    } else {
        Map::new()
    };
    Tool::new(tool.name, tool.description, schema).with_annotations(hints)
}

/// `links`: whether the client can fetch a queued attachment as a resource.
fn result_of(outcome: Result<Reply, ToolError>, links: bool) -> CallToolResult {
    outcome.map_or_else(failure, |reply| success(reply, links))
}

fn success(reply: Reply, links: bool) -> CallToolResult {
    let blocks = reply.content.into_iter().map(|block| match block {
        Content::Text { text } => ContentBlock::text(text),
        Content::Image { data, media_type } => ContentBlock::image(base64(&data), media_type),
    });
    let links = reply
        .attachments
        .iter()
        .filter(|_| links)
        .map(|receipt| ContentBlock::resource_link(resources::describe(receipt)));
    let mut result = CallToolResult::success(blocks.chain(links).collect());
    let attachments = (!reply.attachments.is_empty())
        .then(|| ("filecell/attachments".into(), json!(reply.attachments)));
    let meta: Map<_, _> = reply
        .next
        .map(|next| ("filecell/next".into(), next.into()))
        .into_iter()
        .chain(attachments)
        .collect();
    result.meta = (!meta.is_empty()).then_some(MetaObject(meta));
    result
}

fn failure(error: ToolError) -> CallToolResult {
    let mut result = CallToolResult::error(vec![ContentBlock::text(&error.message)]);
    result.meta = Some(MetaObject(Map::from_iter([(
        "filecell/error".into(),
        json!(error),
    )])));
    result
}
