//! The workspace as the resolver sees it.

use crate::bindings::wasi::filesystem::types::{
    DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};
use crate::host::{Descriptor, Listing, context, preopens};
use crate::resolve::{LookupError, Tree};
use std::sync::OnceLock;

/// The real workspace, reached through WASI.
pub(crate) struct Workspace;

pub(crate) fn open_at(folder: &Descriptor, path: &str) -> Result<Descriptor, ErrorCode> {
    folder.open_at(
        PathFlags::SYMLINK_FOLLOW,
        path,
        OpenFlags::empty(),
        DescriptorFlags::READ,
    )
}

/// Opens a workspace-relative path as a directory, which a container can be too.
pub(crate) fn open_folder(path: &str) -> Result<Descriptor, ErrorCode> {
    root()?.open_at(
        PathFlags::SYMLINK_FOLLOW,
        path,
        OpenFlags::DIRECTORY,
        DescriptorFlags::READ,
    )
}

/// The workspace's one preopened directory.
fn root() -> Result<&'static Descriptor, ErrorCode> {
    static ROOT: OnceLock<Option<Descriptor>> = OnceLock::new();
    ROOT.get_or_init(|| preopens::get_directories().pop().map(|(root, _)| root))
        .as_ref()
        .ok_or(ErrorCode::NoEntry)
}

impl Tree for Workspace {
    type Handle = Descriptor;

    fn strip_root(&self, absolute: &str) -> Option<String> {
        context::strip_root(absolute)
    }

    fn open(&self, path: &str) -> Result<Descriptor, LookupError> {
        Ok(open_at(root()?, path)?)
    }

    fn probe(&self, path: &str) -> Result<(), LookupError> {
        root()?.stat_at(PathFlags::empty(), path)?;
        Ok(())
    }

    fn scan(&self, folder: &str, visit: &mut dyn FnMut(&str)) {
        let Ok(listing) = open_folder(folder).and_then(|folder| Listing::open(&folder, &[])) else {
            return;
        };
        let batches = std::iter::repeat_with(|| listing.next(1024, false));
        for entry in batches.take_while(|batch| !batch.is_empty()).flatten() {
            if let Ok(name) = str::from_utf8(&entry.name) {
                visit(name);
            }
        }
    }
}

/// The workspace's names themselves: a link at the end of a path is not followed, and nothing is opened.
pub(crate) struct Names;

impl Tree for Names {
    type Handle = DescriptorType;

    fn strip_root(&self, absolute: &str) -> Option<String> {
        Workspace.strip_root(absolute)
    }

    fn open(&self, path: &str) -> Result<DescriptorType, LookupError> {
        Ok(root()?.stat_at(PathFlags::empty(), path)?.type_)
    }

    fn probe(&self, path: &str) -> Result<(), LookupError> {
        Workspace.probe(path)
    }

    fn scan(&self, folder: &str, visit: &mut dyn FnMut(&str)) {
        Workspace.scan(folder, visit);
    }
}
