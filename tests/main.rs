//! The end-to-end tests, in one binary: real components, real files, real processes.

mod audit;
mod cases;
mod changes;
mod command_line;
mod components;
mod delivery;
mod documents;
mod embedding;
mod frozen;
#[path = "fuzz/src/lib.rs"]
mod fuzz;
mod fuzz_quick;
mod hostile;
mod http;
mod ingest;
mod loading;
mod paging;
mod pdf;
mod protocol;
mod races;
mod support;
mod tool_check;
