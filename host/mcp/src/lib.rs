//! filecell's MCP server, on rmcp: [`stdio::serve`] and [`http::serve`]. It is not a stable API.
//!
//! Both transports read a request with [`message`], and hand it through rmcp to the one
//! [`server`], which makes the call.

#![forbid(unsafe_code)]

mod clients;
pub mod http;
mod message;
mod metrics;
mod progress;
mod resources;
mod result;
mod server;
mod session;
pub mod stdio;

pub use metrics::Metrics;
pub use session::Session;
