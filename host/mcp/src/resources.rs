//! Queued attachments, as MCP resources.

use crate::session::Session;
use filecell_host::effects::{OutboxPage, Receipt};
use filecell_host::failure::{ErrorCode, ToolError};
use filecell_host::limits::Limit;
use filecell_host::reply::base64;
use filecell_util::unblock;
use rmcp::ErrorData;
use rmcp::model::{
    ListResourcesResult, MetaObject, ReadResourceResult, Resource, ResourceContents,
};
use serde_json::{Map, json};
use std::io::{self, Read, Seek, SeekFrom};

const PREFIX: &str = "filecell://outbox/";
const OFFSET: &str = "?offset=";
const ENVELOPE_BYTES: u64 = 4096;

pub(crate) fn describe(receipt: &Receipt) -> Resource {
    Resource::new(format!("{PREFIX}{}", receipt.id), &receipt.name)
        .with_mime_type(&receipt.media_type)
        .with_size(receipt.bytes)
}

pub(crate) async fn list(
    session: &Session,
    cursor: &str,
) -> Result<ListResourcesResult, ErrorData> {
    let workspace = &session.workspace;
    let mut page = if workspace.queues_attachments() {
        workspace.list_outbox(Some(cursor)).await.map_err(refusal)?
    } else {
        OutboxPage::default()
    };
    page.entries
        .retain(|entry| session.attachments.covers(&session.caller, entry));
    let mut result = ListResourcesResult::with_all_items(
        page.entries
            .iter()
            .map(|entry| describe(&entry.receipt))
            .collect(),
    );
    result.next_cursor = page.next;
    Ok(result)
}

pub(crate) async fn read(session: &Session, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let workspace = &session.workspace;
    let (plain_uri, offset) = match uri.split_once(OFFSET) {
        Some((plain_uri, offset)) => (plain_uri, Some(offset)),
        None => (uri, None),
    };
    let id = plain_uri
        .strip_prefix(PREFIX)
        .filter(|_| workspace.queues_attachments())
        .ok_or_else(not_found)?;
    let (attachment, mut file) = workspace
        .open_attachment(session.caller(), session.attachments, id)
        .await
        .map_err(refusal)?;
    let receipt = attachment.receipt;
    // What fits in a reply once it is base64.
    let part_bytes = (workspace.limits().get(Limit::Reply) - ENVELOPE_BYTES) / 4 * 3;
    let start = match offset.map(str::parse::<u64>) {
        None if receipt.bytes <= part_bytes => 0,
        // A client that knows nothing of parts must not take the first for the whole file.
        None => {
            let limit = workspace.limits().describe(Limit::Reply);
            let advice = format!("read {plain_uri}{OFFSET}0, and follow _meta[\"filecell/next\"]");
            return Err(ErrorData::invalid_params(
                format!("the attachment is past the {limit}; {advice}"),
                None,
            ));
        }
        Some(Ok(start)) if start <= receipt.bytes => start,
        Some(_) => {
            return Err(ErrorData::invalid_params(
                format!("the offset must be from 0 to {}", receipt.bytes),
                None,
            ));
        }
    };
    let read_part = move || {
        let mut part = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        file.take(part_bytes).read_to_end(&mut part).map(|_| part)
    };
    let part = unblock(read_part).await.map_err(unreadable)?;
    let contents = ResourceContents::blob(base64(&part), uri).with_mime_type(receipt.media_type);
    let mut result = ReadResourceResult::new(vec![contents]);
    if start + part_bytes < receipt.bytes {
        let next = json!({ "uri": format!("{plain_uri}{OFFSET}{}", start + part_bytes) });
        result.meta = Some(MetaObject(Map::from_iter([("filecell/next".into(), next)])));
    }
    Ok(result)
}

fn not_found() -> ErrorData {
    ErrorData::resource_not_found("no such attachment is queued in this workspace", None)
}

fn refusal(error: ToolError) -> ErrorData {
    match error.code {
        ErrorCode::NotFound => not_found(),
        _ => ErrorData::internal_error(error.message, None),
    }
}

fn unreadable(error: io::Error) -> ErrorData {
    tracing::error!("cannot read the outbox: {error}");
    ErrorData::internal_error("the outbox cannot be read now", None)
}
