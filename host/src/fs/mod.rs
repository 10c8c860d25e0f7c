//! The filesystem layer. Every handle and system call for files is in here, and nothing here knows
//! of calls or WebAssembly.
//!
//! [`ambient`] is the only module that opens a path on the host. Everything else goes through a
//! directory handle, one name at a time: a workspace through its [`Root`], which applies the deny
//! patterns, and filecell's own folders through a plain [`Dir`].

pub(crate) mod ambient;
mod attributes;
mod backups;
mod change;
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
pub(crate) mod path;
mod pattern;
mod pinned_path;
mod policy;
mod private_keys;
mod room;
mod root;
mod size;
mod source;
mod spool;
mod sys;
mod walk;
mod workspace_dir;

pub(crate) use attributes::Attributes;
pub(crate) use change::{NewContent, Occupant};
pub(crate) use container::{Container, Inside, content_kind_differs};
pub(crate) use deny_patterns::DenyPatterns;
pub(crate) use dir::{Dir, DirLock};
pub(crate) use draft::{Draft, is_temporary_name};
pub(crate) use entry::DirEntry;
pub(crate) use error::{FsError, is_exhaustion};
pub(crate) use folder::Folder;
pub(crate) use in_place::{AppendError, InPlace};
pub(crate) use listing::{Listing, ListingCache};
pub(crate) use member_index::{Member, MemberIndex};
pub(crate) use metadata::{FileId, FileKind, Metadata, Timestamp, Version};
pub(crate) use mount::MountPoint;
pub(crate) use moving::CoveredFile;
pub(crate) use pattern::is_foreign_host_path;
pub(crate) use pinned_path::PinnedPath;
pub(crate) use policy::compiled_code_stem;
pub(crate) use room::{DISK_CACHES, Reserve};
pub(crate) use root::{GUEST_ROOT, Root};
pub(crate) use source::Source;
pub(crate) use spool::Spool;
pub(crate) use walk::{FileOnPath, Node};
pub(crate) use workspace_dir::{IfMissing, WorkspaceDir};
