//! Reading JSON-RPC from a client, in the same way for both transports.
//!
//! rmcp's own parsing drops a bad message without an answer, knows no batches, and takes a call
//! whose arguments are not an object for an unknown method. Here every request gets an answer that
//! names the cause, and a call's arguments go to the pipeline whatever they are.

use filecell_host::arguments;
use filecell_host::limits::format_size;
use filecell_util::lock;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ErrorCode, JsonRpcMessage, ProtocolVersion, RequestId,
};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// Every answer of a batch is held until the last is ready.
const MAX_BATCH_SIZE: usize = 100;

/// What one line, or one request body, holds.
pub(crate) enum Incoming {
    One(Box<Decoded>),
    Batch(Vec<Decoded>),
}

pub(crate) enum Decoded {
    /// For rmcp. A call's arguments have been taken out of it.
    Message(Box<ClientJsonRpcMessage>, Option<CallArguments>),
    Rejected(Rejection),
    /// A response. This server asks nothing, so it awaits none.
    Ignored,
}

/// A call's arguments, on their way round rmcp as an extension of the request.
#[derive(Clone)]
pub(crate) struct CallArguments(Arc<Mutex<Value>>);

impl CallArguments {
    pub fn take(&self) -> Value {
        lock(&self.0).take()
    }
}

/// The answer to something that is not a request.
pub(crate) struct Rejection {
    /// Null if it is not known.
    id: Value,
    pub code: ErrorCode,
    message: String,
}

impl Rejection {
    fn new(id: Value, code: ErrorCode, message: impl Into<String>) -> Self {
        let message = message.into();
        tracing::warn!("{message}");
        Self { id, code, message }
    }

    /// `ends` is the start and the end of the message, with its middle left out.
    pub fn too_large(ends: &[u8], max_bytes: usize) -> Self {
        let max = format_size(max_bytes as u64);
        let message = format!("the request is too large: a message may be {max} at most");
        Self::new(find_id(ends), ErrorCode::INVALID_REQUEST, message)
    }

    fn invalid_request(id: Value) -> Self {
        let message = "the message is not a valid JSON-RPC request, which is one object with \"jsonrpc\": \"2.0\", \
                       a string or integer \"id\", a \"method\", and an object for \"params\"";
        Self::new(id, ErrorCode::INVALID_REQUEST, message)
    }

    pub fn into_json(self) -> Value {
        let mut json =
            json!({ "jsonrpc": "2.0", "error": { "code": self.code, "message": self.message } });
        // MCP allows no null id, and the official clients fail on one.
        if !self.id.is_null() {
            json["id"] = self.id;
        }
        json
    }
}

/// `revision` is the one in force. Batches were removed after 2025-03-26.
pub(crate) fn decode(bytes: &[u8], revision: &str) -> Incoming {
    let reject = |rejection| Incoming::One(Decoded::Rejected(rejection).into());
    let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    // Raw values are checked only for their syntax, so what is wrong inside one does not lose the id.
    let json = match serde_json::from_slice::<&RawValue>(bytes) {
        Ok(json) => json.get(),
        Err(error) => {
            let message = format!("the message is not valid JSON: {error}");
            return reject(Rejection::new(
                find_id(bytes),
                ErrorCode::PARSE_ERROR,
                message,
            ));
        }
    };
    let Ok(batch) = serde_json::from_str::<Vec<&RawValue>>(json) else {
        return Incoming::One(decode_one(json).into());
    };
    let refusal = if revision > ProtocolVersion::V_2025_03_26.as_str() {
        "a JSON-RPC batch is accepted only on revision 2025-03-26 and earlier".into()
    } else if !(1..=MAX_BATCH_SIZE).contains(&batch.len()) {
        format!("a JSON-RPC batch holds 1 to {MAX_BATCH_SIZE} messages")
    } else {
        return Incoming::Batch(
            batch
                .into_iter()
                .map(|json| decode_one(json.get()))
                .collect(),
        );
    };
    reject(Rejection::new(
        Value::Null,
        ErrorCode::INVALID_REQUEST,
        refusal,
    ))
}

/// An object's fields, with their values still as text.
type RawFields<'a> = BTreeMap<String, &'a RawValue>;

fn decode_one(json: &str) -> Decoded {
    let fields: RawFields<'_> = serde_json::from_str(json).unwrap_or_default();
    let field = |name: &str| {
        fields
            .get(name)
            .and_then(|raw| raw.get().parse::<Value>().ok())
    };
    let id = field("id")
        .filter(|id| id.is_string() || id.is_number())
        .unwrap_or_default();
    if field("jsonrpc").is_some_and(|version| version == "2.0")
        && field("method").is_some_and(|method| method == "tools/call")
        && let Ok(request_id) = serde_json::from_value(id.clone())
    {
        return decode_call(request_id, fields.get("params").copied()).unwrap_or_else(|| {
            let message =
                "tools/call needs params with a string \"name\" and an object \"arguments\"";
            Decoded::Rejected(Rejection::new(id, ErrorCode::INVALID_PARAMS, message))
        });
    }
    match serde_json::from_str(json) {
        Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) => Decoded::Ignored,
        // rmcp takes a request whose id is of the wrong type for a notification.
        Ok(JsonRpcMessage::Notification(_)) if fields.contains_key("id") => {
            Decoded::Rejected(Rejection::invalid_request(id))
        }
        Ok(message) => Decoded::Message(Box::new(message), None),
        Err(_) => Decoded::Rejected(Rejection::invalid_request(id)),
    }
}

fn decode_call(id: RequestId, params: Option<&RawValue>) -> Option<Decoded> {
    let mut fields: RawFields<'_> = serde_json::from_str(params?.get()).ok()?;
    let arguments = fields
        .remove("arguments")
        .map(|raw| arguments::from_json(raw.get()));
    let mut params = Map::new();
    for (name, raw) in fields {
        params.insert(name, raw.get().parse().ok()?);
    }
    let request: CallToolRequest =
        serde_json::from_value(json!({ "method": "tools/call", "params": params })).ok()?;
    let arguments = CallArguments(Mutex::new(arguments.unwrap_or_default()).into());
    Some(Decoded::Message(
        ClientJsonRpcMessage::request(request.into(), id).into(),
        Some(arguments),
    ))
}

/// The id of a message that cannot be parsed, or null. Without it the client would wait for ever.
/// Clients write it either before the parameters or after them.
fn find_id(message: &[u8]) -> Value {
    let id_in = |parts: [&[u8]; 2]| {
        serde_json::from_slice::<Value>(&parts.concat())
            .ok()?
            .get("id")
            .cloned()
    };
    let before = || {
        id_in([
            &message[..memchr::memmem::find(message, b"\"params\"")?],
            b"\"params\":0}",
        ])
    };
    let after = || id_in([b"{", &message[memchr::memmem::rfind(message, b"\"id\"")?..]]);
    before().or_else(after).unwrap_or_default()
}
