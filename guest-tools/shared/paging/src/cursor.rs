//! Cursors: a position, short enough for a model to copy, with a check that it was copied right.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use filecell_sdk::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// `scope` names what the position is in, such as a search. The cursor is valid for that scope
/// only.
pub fn encode(scope: &str, position: &impl Serialize) -> String {
    let mut bytes = postcard::to_allocvec(position).unwrap_or_default();
    bytes.extend(checksum(scope, &bytes));
    URL_SAFE_NO_PAD.encode(bytes)
}

/// The position in a cursor, or an error that tells the model how to recover.
pub fn decode<T: DeserializeOwned>(scope: &str, cursor: &str) -> Result<T, Error> {
    let bytes = URL_SAFE_NO_PAD.decode(cursor.trim()).unwrap_or_default();
    bytes
        .split_last_chunk()
        .filter(|(position, sum)| checksum(scope, position) == **sum)
        .and_then(|(position, _)| postcard::from_bytes(position).ok())
        .ok_or_else(|| {
            Error::argument("cursor", "it does not belong to this call; copy the last answer's next arguments exactly, or leave it out to start again")
        })
}

fn checksum(scope: &str, position: &[u8]) -> [u8; 4] {
    crc32fast::hash(&[scope.as_bytes(), position].concat()).to_le_bytes()
}
