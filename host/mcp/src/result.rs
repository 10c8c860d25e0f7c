//! Tools, replies and errors as MCP has them.

use crate::resources;
use filecell_host::failure::ToolError;
use filecell_host::grants::Effect;
use filecell_host::registry::ToolInfo;
use filecell_host::reply::{BlockView, Reply, base64};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject, Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

pub(crate) fn tool(info: ToolInfo) -> Tool {
    let only_reads = info.effects.is_empty();
    let annotations = ToolAnnotations::new()
        .read_only(only_reads)
        .idempotent(only_reads)
        .destructive(info.effects.iter().any(|effect| *effect != Effect::Attach))
        .open_world(info.effects.contains(&Effect::Attach));
    let schema = match info.schema {
        Value::Object(schema) => schema,
        _ => Map::new(),
    };
    Tool::new(info.name, info.description, schema).with_annotations(annotations)
}

/// Whether an answer links to a queued attachment, as a resource that the client can fetch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Links {
    Given,
    /// The operator said that this client cannot pass one on.
    Omitted,
    /// The client is not known to take one, or attachments go elsewhere.
    Unavailable,
}

pub(crate) fn success(mut reply: Reply, links: Links) -> CallToolResult {
    if links == Links::Omitted && !reply.attachments.is_empty() {
        reply.push_note("A link to the file was left out, since this client cannot pass it on.");
    }
    let mut blocks: Vec<_> = reply
        .content
        .iter()
        .map(|block| match block.view() {
            BlockView::Text(text) => ContentBlock::text(text),
            BlockView::Image { data, media_type } => ContentBlock::image(base64(data), media_type),
        })
        .collect();
    if links == Links::Given {
        blocks.extend(
            reply
                .attachments
                .iter()
                .map(resources::describe)
                .map(ContentBlock::resource_link),
        );
    }
    let mut meta = Map::new();
    if let Some(next) = reply.next {
        meta.insert("filecell/next".into(), next.into());
    }
    if !reply.attachments.is_empty() {
        meta.insert("filecell/attachments".into(), json!(reply.attachments));
    }
    let mut result = CallToolResult::success(blocks);
    result.meta = (!meta.is_empty()).then_some(MetaObject(meta));
    result
}

pub(crate) fn failure(error: &ToolError) -> CallToolResult {
    let mut result = CallToolResult::error(vec![ContentBlock::text(&error.message)]);
    result.meta = Some(MetaObject(Map::from_iter([(
        "filecell/error".into(),
        json!(error),
    )])));
    result
}
