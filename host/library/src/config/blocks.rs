//! The `send` and `omit` settings, which override what filecell knows of an MCP client.

use crate::error::Error;
use serde::{Deserialize, Serialize};

/// A kind of block that not every client passes on to its model.
#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum BlockKind {
    Pictures,
    Links,
}

/// Whether each kind is sent. `None` leaves it to what is known of the client.
#[derive(Clone, Copy, Default)]
pub struct BlockChoices {
    pub pictures: Option<bool>,
    pub links: Option<bool>,
}

impl BlockChoices {
    pub fn new(send: &[BlockKind], omit: &[BlockKind]) -> Result<Self, Error> {
        let choice = |kind, name| match (send.contains(&kind), omit.contains(&kind)) {
            (true, true) => Err(Error::setting("send and omit", format!("both name {name}"))),
            (is_sent, is_omitted) => Ok((is_sent || is_omitted).then_some(is_sent)),
        };
        Ok(Self {
            pictures: choice(BlockKind::Pictures, "pictures")?,
            links: choice(BlockKind::Links, "links")?,
        })
    }

    /// These, and `base` where these say nothing.
    pub fn over(self, base: Self) -> Self {
        Self {
            pictures: self.pictures.or(base.pictures),
            links: self.links.or(base.links),
        }
    }
}
