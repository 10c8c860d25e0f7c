//! Secrets, which the configuration only points to.

use crate::error::Error;
use filecell_fs::ambient;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Secret {
    Env(String),
    File(PathBuf),
}

pub(super) fn deserialize_one_or_more<'de, D: serde::Deserializer<'de>>(
    value: D,
) -> Result<Vec<Secret>, D::Error> {
    let secrets = match toml::Value::deserialize(value)? {
        toml::Value::Array(secrets) => secrets,
        secret => vec![secret],
    };
    let refusal =
        |_| serde::de::Error::custom("a key is given as { env = \"NAME\" } or { file = \"PATH\" }");
    secrets
        .into_iter()
        .map(|secret| secret.try_into().map_err(refusal))
        .collect()
}

impl Secret {
    /// Without the white space around it, since editors and `echo` add a line feed. `purpose` is
    /// what an error calls it.
    pub fn read(&self, purpose: &str) -> Result<Vec<u8>, Error> {
        let missing = |reason: String| Error::setting(format!("no {purpose}"), reason);
        let (secret, place) = match self {
            Self::Env(name) => {
                let place = format!("the environment variable {name:?}");
                let text =
                    std::env::var(name).map_err(|_| missing(format!("{place} is not set")))?;
                (text.into_bytes(), place)
            }
            Self::File(path) => {
                let place = format!("the secret in {path:?}");
                let bytes = ambient::read(path, u64::MAX)
                    .map_err(|error| missing(format!("cannot read {place}: {error}")))?;
                (bytes, place)
            }
        };
        match secret.trim_ascii() {
            [] => Err(missing(format!("{place} is empty"))),
            secret => Ok(secret.into()),
        }
    }
}
