//! Signing a token. The benchmarks compile this same file.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, Mac};
use serde_json::{Value, json};

/// Made by hand, as a gateway in another language would, and not by the server's own crate.
pub fn signed(algorithm: &str, key: &[u8], claims: &Value) -> String {
    let [header, payload] =
        [&json!({ "alg": algorithm }), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key)
        .unwrap()
        .chain_update(format!("{header}.{payload}"));
    format!(
        "{header}.{payload}.{}",
        URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes())
    )
}
