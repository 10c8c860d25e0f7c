//! Queued attachments, as MCP resources.

use crate::effects::Outbox;
use crate::limits::{Limit, size};
use crate::outcome::base64;
use crate::{Effect, Receipt, Workspace};
use rmcp::ErrorData;
use rmcp::model::{
    ListResourcesResult, MetaObject, ReadResourceResult, Resource, ResourceContents,
};
use serde_json::Map;

const PREFIX: &str = "filecell://outbox/";
const OFFSET: &str = "?offset=";
const PAGE: usize = 500;

/// A caller who cannot attach has no business with what others attached.
fn outbox(workspace: &Workspace) -> Option<&Outbox> {
    workspace.0.outbox.as_ref().filter(|_| {
        workspace
            .offered()
            .any(|tool| tool.effects().contains(&Effect::Attach))
    })
}

pub(super) fn describe(receipt: &Receipt) -> Resource {
    Resource::new(format!("{PREFIX}{}", receipt.id), &receipt.name)
        .with_mime_type(&receipt.media_type)
        .with_size(receipt.bytes)
}

pub(super) fn list(workspace: &Workspace, cursor: Option<String>) -> ListResourcesResult {
    let receipts = outbox(workspace)
        .map(|outbox| outbox.receipts(workspace.name(), &cursor.unwrap_or_default(), PAGE))
        .unwrap_or_default();
    let mut result = ListResourcesResult::with_all_items(receipts.iter().map(describe).collect());
    result.next_cursor = receipts.get(PAGE - 1).map(|last| last.id.clone());
    result
}

pub(super) fn read(workspace: &Workspace, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let absent =
        || ErrorData::resource_not_found("no such attachment is queued in this workspace", None);
    let (whole_uri, offset) = uri
        .split_once(OFFSET)
        .map_or((uri, None), |(whole, offset)| (whole, Some(offset)));
    let outbox = outbox(workspace).ok_or_else(absent)?;
    let receipt = whole_uri
        .strip_prefix(PREFIX)
        .and_then(|id| outbox.receipt(workspace.name(), id))
        .ok_or_else(absent)?;
    let limit = workspace.0.limits.get(Limit::Reply);
    let most = (limit - 4096) / 4 * 3;
    let start = match offset.map(str::parse::<u64>) {
        Some(Ok(start)) if start <= receipt.bytes => start,
        Some(_) => {
            return Err(ErrorData::invalid_params(
                format!("the offset must be from 0 to {}", receipt.bytes),
                None,
            ));
        }
        None if receipt.bytes <= most => 0,
        None => {
            let advice = format!("read {whole_uri}{OFFSET}0, and follow _meta[\"filecell/next\"]");
            return Err(ErrorData::invalid_params(
                format!(
                    "the attachment is past the reply limit of {}; {advice}",
                    size(limit)
                ),
                None,
            ));
        }
    };
    let part = outbox
        .content(&receipt, start, most)
        .map_err(|_| absent())?;
    let mut result = ReadResourceResult::new(vec![
        ResourceContents::blob(base64(&part), uri).with_mime_type(receipt.media_type),
    ]);
    let next =
        (start + most < receipt.bytes).then(|| format!("{whole_uri}{OFFSET}{}", start + most));
    result.meta = next.map(|next| {
        MetaObject(Map::from_iter([(
            "filecell/next".into(),
            serde_json::json!({ "uri": next }),
        )]))
    });
    Ok(result)
}
