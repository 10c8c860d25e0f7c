//! One line of the log: a record's JSON, closed by the fields that chain it.

use hmac::{Hmac, Mac};
use serde::Deserialize;
use sha2::Sha256;
use std::io::Write;

const HASH_FIELD: &[u8] = br#","hash":""#;
const HASH_LENGTH: usize = 64;
/// Far more than the cuts on a record allow, so a longer line is damage.
pub(super) const MAX_BYTES: u64 = 4 << 20;

/// The end of a chain so far.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Head {
    pub seq: u64,
    /// Empty before the first record.
    pub hash: String,
}

/// The fields of a line that tie it into its chain.
#[derive(Deserialize)]
pub(super) struct ChainFields {
    pub v: u32,
    pub seq: u64,
    pub prev: String,
    #[serde(default)]
    pub keyed: bool,
    pub hash: String,
}

fn digest(key: Option<&[u8]>, bytes: &[u8]) -> String {
    match key.and_then(|key| Hmac::<Sha256>::new_from_slice(key).ok()) {
        Some(mac) => hex::encode(mac.chain_update(bytes).finalize().into_bytes()),
        None => filecell_util::sha256(bytes),
    }
}

/// Turns a record's JSON object into the line after `head`, and gives the new head.
pub(super) fn append_chain_fields(json: &mut Vec<u8>, head: &Head, key: Option<&[u8]>) -> Head {
    let seq = head.seq.saturating_add(1);
    // The hash covers the exact bytes of the line, so the fields are added as text.
    json.pop();
    let keyed = if key.is_some() {
        r#","keyed":true"#
    } else {
        ""
    };
    let _ = write!(json, r#","seq":{seq},"prev":"{}"{keyed}"#, head.hash);
    let hash = digest(key, json);
    json.extend(
        [HASH_FIELD, hash.as_bytes(), b"\"}\n"]
            .into_iter()
            .flatten(),
    );
    Head { seq, hash }
}

/// `line` is without its line feed.
pub(super) fn parse(line: &[u8]) -> Option<ChainFields> {
    serde_json::from_slice(line).ok()
}

/// Whether a line has the hash that it claims.
pub(super) fn is_intact(line: &[u8], fields: &ChainFields, key: Option<&[u8]>) -> bool {
    let ending = [HASH_FIELD, fields.hash.as_bytes(), b"\"}"].concat();
    fields.hash.len() == HASH_LENGTH
        && line
            .strip_suffix(&*ending)
            .is_some_and(|hashed| digest(key, hashed) == fields.hash)
}
