//! The fuzz targets. Each turns bytes into a case, runs it on temporary folders of its own, and
//! panics if an oracle objects.

pub mod arguments;
pub mod audit;
mod harness;
mod input;
pub mod loading;
mod model;
#[path = "../../../host/src/cli/check/oracles.rs"]
mod oracles;
pub mod paging;
pub mod probe;
pub mod resolver;

use filecell as api;
