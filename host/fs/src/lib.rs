//! filecell's filesystem layer, and the only crate of the host that knows the operating system.
//! Nothing here knows of calls or WebAssembly. [`process`] has what is not about files.
//!
//! [`ambient`] is the only module that opens a path on the host. Everything else goes through a
//! directory handle, one name at a time: a workspace through its [`Root`], which applies the deny
//! patterns, and filecell's own folders through a plain [`Dir`].

#![deny(unsafe_code)]

pub mod ambient;
mod attributes;
mod backups;
mod change;
mod compressed;
mod container;
mod defaults;
mod deny_patterns;
mod dir;
mod draft;
mod entry;
mod error;
mod folder;
mod git_hooks;
mod in_place;
mod links;
mod listing;
mod member_index;
mod metadata;
mod mount;
mod moving;
pub mod path;
mod pattern;
mod pinned_path;
mod policy;
mod private_keys;
pub mod process;
mod read_at;
mod room;
mod root;
mod size;
mod source;
mod spool;
mod sys;
pub mod trial;
mod walk;
mod watched;
mod workspace_dir;

pub use attributes::Attributes;
pub use change::{NewContent, Occupant};
pub use compressed::content_kind_differs;
pub use container::{Container, Inside};
pub use deny_patterns::DenyPatterns;
pub use dir::{Dir, DirLock};
pub use draft::{Draft, is_temporary_name};
pub use entry::DirEntry;
pub use error::{FsError, is_exhaustion};
pub use folder::Folder;
pub use in_place::{AppendError, InPlace};
pub use listing::{Listing, ListingCache};
pub use member_index::{Member, MemberIndex};
pub use metadata::{FileId, FileKind, Metadata, Timestamp, Version};
pub use mount::MountPoint;
pub use moving::CoveredFile;
pub use path::GUEST_ROOT;
pub use pattern::is_foreign_host_path;
pub use pinned_path::PinnedPath;
pub use policy::compiled_code_stem;
pub use read_at::read_exact_at;
pub use room::{DISK_CACHES, Reserve};
pub use root::Root;
pub use source::Source;
pub use spool::Spool;
pub use walk::{FileOnPath, Node};
pub use workspace_dir::{IfMissing, WorkspaceDir};
