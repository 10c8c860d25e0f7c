//! The fuzz targets. Each turns bytes into a case, runs it on temporary folders of its own, and
//! panics if an oracle objects.

pub mod arguments;
pub mod audit;
mod dice;
pub mod loading;
mod model;
#[path = "../../../host/src/cli/check/oracles.rs"]
mod oracles;
pub mod paging;
pub mod probe;
pub mod resolver;
mod rig;

use filecell as api;
