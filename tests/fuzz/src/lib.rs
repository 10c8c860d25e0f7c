//! The fuzz targets. Each turns bytes into a case, runs it on temporary folders of its own, and
//! panics if an oracle objects.

#[allow(clippy::duplicate_mod, reason = "this is also a crate of its own")]
#[path = "../../support/archives.rs"]
mod archives;
pub mod arguments;
pub mod audit;
mod harness;
pub mod http;
pub mod input;
pub mod kept_text;
pub mod loading;
pub mod mcp;
pub mod members;
mod model;
#[path = "../../../host/cli/src/check/oracles.rs"]
mod oracles;
pub mod paging;
pub mod probe;
pub mod resolver;

use filecell as api;
