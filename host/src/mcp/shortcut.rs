//! A way past rmcp for the commonest message: a plain call in a session that is set up. It is
//! spared rmcp's general parsing, and a task of its own.

use super::{Session, Started, result_of};
use crate::lock;
use futures_util::FutureExt;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientJsonRpcMessage, JsonRpcResponse,
    JsonRpcVersion2_0, RequestId, ServerJsonRpcMessage, ServerResult,
};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::sync::{Arc, Mutex};

/// Anything more than this is left to rmcp.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request<'a> {
    jsonrpc: JsonRpcVersion2_0,
    id: RequestId,
    method: &'a str,
    params: Parameters,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    name: String,
    /// Of any type, so that a call with the wrong one is refused as a call, and is on the record.
    #[serde(default)]
    arguments: Value,
    #[serde(default, rename = "_meta")]
    meta: Map<String, Value>,
}

pub(super) enum Taken {
    Answered(Box<ServerJsonRpcMessage>),
    /// It did not end at once. rmcp gets it as a [`Handover`], and sees to its cancellation.
    UnderWay(Box<ClientJsonRpcMessage>),
}

#[derive(Clone)]
pub(super) struct Handover(Arc<Mutex<Option<Started>>>);

impl Handover {
    pub fn take(&self) -> Option<Started> {
        lock(&self.0).take()
    }
}

pub(super) fn take(session: &Arc<Session>, line: &[u8]) -> Option<Taken> {
    let Request {
        jsonrpc,
        id,
        method,
        params,
    } = serde_json::from_slice(line).ok()?;
    // Those keys choose a protocol revision, which shapes the result.
    if method != "tools/call"
        || params
            .meta
            .keys()
            .any(|key| key.starts_with("io.modelcontextprotocol/"))
    {
        return None;
    }
    let mut call = session.clone().start(params.name, params.arguments);
    let Some(outcome) = (&mut call).now_or_never() else {
        let mut request = CallToolRequest::new(CallToolRequestParams::new(""));
        request
            .extensions
            .insert(Handover(Arc::new(Some(call).into())));
        return Some(Taken::UnderWay(
            ClientJsonRpcMessage::request(request.into(), id).into(),
        ));
    };
    // An effect never ends at once, so there is no attachment to link to.
    let mut result: CallToolResult = result_of(outcome, false);
    result.result_type = None;
    let result = ServerResult::CallToolResult(result);
    Some(Taken::Answered(
        ServerJsonRpcMessage::Response(JsonRpcResponse {
            jsonrpc,
            id,
            result,
        })
        .into(),
    ))
}
