//! A call's arguments, from what a model sent to what a tool and the audit log are given.

mod coerce;
mod redact;
mod size;
mod unpack;

pub(crate) use coerce::coerce;
pub(crate) use redact::redact;
pub(crate) use size::{json_length, unescaped_length};
pub use unpack::from_json;
pub(crate) use unpack::unpack;
