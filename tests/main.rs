//! The end-to-end tests, in one binary: real components, real files, real processes.

mod audit;
mod changes;
mod clients;
mod command_line;
mod components;
mod containers;
mod delivery;
mod deny_patterns;
#[cfg(target_os = "linux")]
mod descriptors;
mod documents;
mod embedding;
mod fairness;
mod frozen;
#[path = "fuzz/src/lib.rs"]
mod fuzz;
mod fuzz_quick;
mod guest_code;
mod history;
mod hostile;
mod http;
mod ingest;
mod layers;
mod leniency;
mod loading;
mod long_sheets;
mod mail;
mod mounts;
mod older_formats;
mod outbox;
mod paging;
mod pdf;
mod protocol;
mod races;
mod recovery;
mod regions;
mod running;
mod search;
mod shutdown;
mod support;
mod tenants;
mod text_cache;
mod tool_add;
mod tool_check;
mod tool_new;
mod webhook;
