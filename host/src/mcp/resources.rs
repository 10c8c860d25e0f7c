//! Queued attachments, as MCP resources.

use crate::effects::Receipt;
use crate::limits::Limit;
use crate::reply::base64;
use crate::workspace::Workspace;
use rmcp::ErrorData;
use rmcp::model::{
    ListResourcesResult, MetaObject, ReadResourceResult, Resource, ResourceContents,
};
use serde_json::{Map, json};
use std::io;

const PREFIX: &str = "filecell://outbox/";
const OFFSET: &str = "?offset=";
const PAGE_SIZE: usize = 500;
const ENVELOPE_BYTES: u64 = 4096;

pub(super) fn describe(receipt: &Receipt) -> Resource {
    Resource::new(format!("{PREFIX}{}", receipt.id), &receipt.name)
        .with_mime_type(&receipt.media_type)
        .with_size(receipt.bytes)
}

/// Blocks.
pub(super) fn list(workspace: &Workspace, cursor: &str) -> Result<ListResourcesResult, ErrorData> {
    let receipts = match workspace.outbox() {
        Some(outbox) => outbox.receipts(cursor, PAGE_SIZE).map_err(unreadable)?,
        None => Vec::new(),
    };
    let mut result = ListResourcesResult::with_all_items(receipts.iter().map(describe).collect());
    result.next_cursor = receipts.get(PAGE_SIZE - 1).map(|last| last.id.clone());
    Ok(result)
}

/// Blocks.
pub(super) fn read(workspace: &Workspace, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let (plain_uri, offset) = match uri.split_once(OFFSET) {
        Some((plain_uri, offset)) => (plain_uri, Some(offset)),
        None => (uri, None),
    };
    let (Some(outbox), Some(id)) = (workspace.outbox(), plain_uri.strip_prefix(PREFIX)) else {
        return Err(not_found());
    };
    let receipt = outbox
        .receipt(id)
        .map_err(unreadable)?
        .ok_or_else(not_found)?;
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
    let part = outbox
        .content(&receipt, start, part_bytes)
        .map_err(unreadable)?;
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

fn unreadable(error: io::Error) -> ErrorData {
    // The gateway has just taken it.
    if error.kind() == io::ErrorKind::NotFound {
        return not_found();
    }
    tracing::error!("cannot read the outbox: {error}");
    ErrorData::internal_error("the outbox cannot be read now", None)
}
