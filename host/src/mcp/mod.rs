//! The MCP entry point, on rmcp.
//!
//! Both transports read a request with [`message`], and hand it through rmcp to the one
//! [`server`], which makes the call.

mod clients;
pub(crate) mod http;
mod message;
mod metrics;
mod resources;
mod result;
mod server;
mod session;
pub(crate) mod stdio;

pub(crate) use metrics::Metrics;
pub(crate) use session::Session;
