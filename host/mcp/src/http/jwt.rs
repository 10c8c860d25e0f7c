//! Tenants' signed tokens.

use super::signatures;
use filecell_fs::ambient;
use filecell_host::config::{BlockChoices, BlockKind, Secret, TenantsSection};
use filecell_host::error::Error;
use filecell_host::failure::sentence;
use filecell_host::limits::{Limit, Limits};
use filecell_host::workspace::check_tenant_name;
use filecell_util::unix_time;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{AlgorithmParameters, EllipticCurve, Jwk, JwkSet, PublicKeyUse};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::Path;
use std::time::Duration;

/// What RFC 7518 asks of keys.
const MIN_SECRET_BYTES: usize = 32;
const MIN_RSA_BITS: usize = 2048;
/// In seconds this is the year 5138, and in milliseconds 1973. A later `exp` is in milliseconds, and
/// would make a token that never ends.
const MAX_EXPIRY: u64 = 100_000_000_000;
/// How far the issuer's clock may be ahead, for `nbf`. None is given for `exp`, which revokes a token.
const CLOCK_SKEW_SECONDS: u64 = 30;

/// What a token says, besides whom it is for and when it ends. Other claims are ignored.
#[derive(Default, Deserialize, Serialize)]
pub struct Claims {
    pub workspace: String,
    /// The caller.
    pub sub: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offer: Option<Vec<String>>,
    /// A number of bytes, or a size with a unit.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub text: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub send: Vec<BlockKind>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omit: Vec<BlockKind>,
    /// When it was issued. It matters only once the tenant has been erased.
    #[serde(default)]
    pub iat: Value,
    #[serde(default)]
    pub ingest: bool,
    #[serde(default)]
    pub outbox: bool,
}

impl Claims {
    pub(super) fn max_text_bytes(&self) -> Result<Option<u64>, Error> {
        let limits = match &self.text {
            Value::Null => Limits::new(),
            Value::String(size) => Limits::new().set("text", size)?,
            number => Limits::new().set("text", &number.to_string())?,
        };
        Ok(limits.get(Limit::Text))
    }

    pub(super) fn block_choices(&self) -> Result<BlockChoices, Error> {
        BlockChoices::new(&self.send, &self.omit)
    }

    /// In Unix seconds. 0 if it does not say, or names a time to come, as one in milliseconds does.
    pub(super) fn issued_at(&self) -> u64 {
        let latest = unix_time().as_secs() + CLOCK_SKEW_SECONDS;
        let seconds = self.iat.as_f64().map(|seconds| seconds as u64);
        seconds.filter(|seconds| *seconds <= latest).unwrap_or(0)
    }

    fn check(&self) -> Result<(), Error> {
        if self.sub.is_empty() {
            return Err(Error::setting("the caller", "it is empty"));
        }
        self.block_choices()?;
        self.max_text_bytes()?;
        check_tenant_name(&self.workspace)
    }
}

#[derive(Deserialize)]
struct Payload {
    exp: Option<f64>,
    #[serde(flatten)]
    claims: Claims,
}

impl Payload {
    fn checked(self) -> Result<Claims, String> {
        if self.exp.is_some_and(|exp| exp > MAX_EXPIRY as f64) {
            return Err("its exp is in milliseconds, and must be in seconds".into());
        }
        self.claims.check().map_err(|error| error.to_string())?;
        Ok(self.claims)
    }
}

/// The keys that tokens are checked with.
pub(super) struct Keys {
    keys: Vec<Key>,
}

struct Key {
    id: Option<String>,
    key: DecodingKey,
    /// Allows this key's one algorithm, so a token's header cannot choose another.
    validation: Validation,
}

impl Keys {
    pub fn load(tenants: &TenantsSection) -> Result<Self, Error> {
        signatures::install();
        let key = |id, key, algorithm| {
            let mut validation = Validation::new(algorithm);
            validation.set_audience(&[&tenants.audience]);
            validation.set_required_spec_claims(&["exp", "aud"]);
            if let Some(issuer) = &tenants.issuer {
                validation.set_issuer(&[issuer]);
                validation.required_spec_claims.insert("iss".into());
            }
            validation.validate_nbf = true;
            // The crate has one leeway for both ends, and this takes it back from `exp`.
            validation.leeway = CLOCK_SKEW_SECONDS;
            validation.reject_tokens_expiring_in_less_than = CLOCK_SKEW_SECONDS;
            Key {
                id,
                key,
                validation,
            }
        };
        let mut keys = Vec::new();
        for secret in &tenants.key {
            let secret = DecodingKey::from_secret(&read_secret(secret)?)
                .map_err(|error| Error::setting("tenant key", error))?;
            keys.push(key(None, secret, Algorithm::HS256));
        }
        if let Some(path) = &tenants.jwks {
            let public = read_public_keys(path)
                .map_err(|reason| Error::setting(format!("jwks {path:?}"), reason))?;
            keys.extend(
                public
                    .into_iter()
                    .map(|(id, public, algorithm)| key(id, public, algorithm)),
            );
        }
        Ok(Self { keys })
    }

    /// The error is the cause, for the operator. It never holds the token.
    pub fn verify(&self, token: &str) -> Result<Claims, String> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| "it is neither a configured token nor a signed JWT")?;
        let fits = |key: &&Key| {
            key.validation.algorithms.contains(&header.alg)
                && (key.id.is_none() || header.kid.is_none() || key.id == header.kid)
        };
        let mut cause = format!("no key is for its algorithm, {:?}, and its kid", header.alg);
        for Key {
            key, validation, ..
        } in self.keys.iter().filter(fits)
        {
            cause = match jsonwebtoken::decode::<Payload>(token, key, validation)
                .map_err(|error| error.into_kind())
            {
                Ok(token) => return token.claims.checked(),
                Err(ErrorKind::InvalidSignature) => "its signature is by none of the keys".into(),
                Err(other) => return Err(explain(other)),
            };
        }
        Err(cause)
    }
}

/// Whoever has one token can try keys against it at leisure, and then sign for any tenant.
fn read_secret(secret: &Secret) -> Result<Vec<u8>, Error> {
    let key = secret.read("tenant key")?;
    if key.len() < MIN_SECRET_BYTES {
        let reason = format!(
            "it is shorter than {MIN_SECRET_BYTES} bytes, so it could be guessed; make one with `openssl rand -hex 32`"
        );
        return Err(Error::setting("tenant key", reason));
    }
    Ok(key)
}

fn explain(error: ErrorKind) -> String {
    match error {
        ErrorKind::ExpiredSignature => "it has expired".into(),
        ErrorKind::ImmatureSignature => "it is not valid yet".into(),
        ErrorKind::InvalidAudience => "it is for another audience".into(),
        ErrorKind::InvalidIssuer => "it is from another issuer".into(),
        ErrorKind::MissingRequiredClaim(name) => format!("it has no {name} claim"),
        ErrorKind::Json(error) => format!(
            "its claims are not as they should be: {}",
            sentence(&error.to_string())
        ),
        other => format!("it is malformed: {}", sentence(&format!("{other:?}"))),
    }
}

/// Each with its id and its algorithm. A set may also hold keys for other purposes, which are left out.
fn read_public_keys(path: &Path) -> Result<Vec<(Option<String>, DecodingKey, Algorithm)>, String> {
    let json = ambient::read(path, u64::MAX).map_err(|error| error.to_string())?;
    let set: JwkSet = serde_json::from_slice(&json)
        .map_err(|error| format!("it is not a JSON Web Key Set: {error}"))?;
    let mut keys = Vec::new();
    for jwk in set.keys {
        if let Some(algorithm) = signing_algorithm(&jwk) {
            let key = DecodingKey::from_jwk(&jwk)
                .map_err(|error| format!("one of its keys is malformed: {error}"))?;
            if let DecodingKeyKind::RsaModulusExponent { n, .. } = key.kind() {
                let modulus = signatures::without_leading_zeros(n);
                let unused_bits = modulus.first().map_or(0, |byte| byte.leading_zeros());
                let bits = 8 * modulus.len() - unused_bits as usize;
                if bits < MIN_RSA_BITS {
                    return Err(format!(
                        "it has an RSA key of {bits} bits, and one under {MIN_RSA_BITS} can be broken; take it out"
                    ));
                }
            }
            keys.push((jwk.common.key_id, key, algorithm));
        }
    }
    if keys.is_empty() {
        return Err("it has no public key for signatures: RSA, P-256, P-384 or Ed25519".into());
    }
    Ok(keys)
}

/// The one that a key names, or else the usual one for its kind. `None` for a shared secret, since a
/// set of keys is often public.
fn signing_algorithm(jwk: &Jwk) -> Option<Algorithm> {
    let usual = match &jwk.algorithm {
        AlgorithmParameters::RSA(_) => Algorithm::RS256,
        AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P256 => {
            Algorithm::ES256
        }
        AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P384 => {
            Algorithm::ES384
        }
        AlgorithmParameters::OctetKeyPair(key) if key.curve == EllipticCurve::Ed25519 => {
            Algorithm::EdDSA
        }
        _ => return None,
    };
    let algorithm = jwk
        .common
        .key_algorithm
        .map_or(Some(usual), |named| named.try_into().ok())?;
    let is_for_signing = matches!(
        jwk.common.public_key_use,
        None | Some(PublicKeyUse::Signature)
    );
    (is_for_signing && algorithm.family() == usual.family()).then_some(algorithm)
}

/// Makes a token with the first of the configured secrets.
pub fn sign(
    tenants: &TenantsSection,
    claims: &Claims,
    lifetime: Duration,
) -> Result<String, Error> {
    claims.check()?;
    signatures::install();
    let refuse = |reason: String| Error::setting("tenant key", reason);
    let secret = tenants
        .key
        .first()
        .ok_or_else(|| refuse("there are only public keys, which cannot sign".into()))?;
    let key = EncodingKey::from_secret(&read_secret(secret)?)
        .map_err(|error| refuse(error.to_string()))?;
    let mut all = json!(claims);
    all["aud"] = json!(tenants.audience);
    if let Some(issuer) = &tenants.issuer {
        all["iss"] = json!(issuer);
    }
    all["iat"] = json!(unix_time().as_secs());
    all["exp"] = json!(
        unix_time()
            .saturating_add(lifetime)
            .as_secs()
            .min(MAX_EXPIRY)
    );
    jsonwebtoken::encode(&Header::new(Algorithm::HS256), &all, &key)
        .map_err(|error| refuse(error.to_string()))
}
