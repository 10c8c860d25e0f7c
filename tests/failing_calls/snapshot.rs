//! Everything about a workspace that a user would miss.

use rustix::fs::{XattrFlags, lgetxattr, llistxattr, setxattr};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub type Snapshot = BTreeMap<PathBuf, Entry>;

#[derive(Debug, PartialEq)]
pub struct Entry {
    content: String,
    mode: u32,
    owner: (u32, u32),
    /// The extended attributes, which include access control lists.
    attributes: BTreeMap<String, Vec<u8>>,
}

pub fn snapshot(root: &Path) -> Snapshot {
    let (mut all, mut folders) = (Snapshot::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let about = path.symlink_metadata().unwrap();
            let content = if about.is_dir() {
                folders.push(path.clone());
                String::new()
            } else if about.is_symlink() {
                fs::read_link(&path).unwrap().display().to_string()
            } else {
                fs::read_to_string(&path).unwrap()
            };
            let entry = Entry {
                content,
                mode: about.mode(),
                owner: (about.uid(), about.gid()),
                attributes: attributes(&path),
            };
            all.insert(path.strip_prefix(root).unwrap().into(), entry);
        }
    }
    all
}

pub fn remove_empty_folders(all: &mut Snapshot) {
    let is_folder = |entry: &Entry| entry.mode & libc::S_IFMT == libc::S_IFDIR;
    let files = all.iter().filter(|(_, entry)| !is_folder(entry));
    let files = Vec::from_iter(files.map(|(path, _)| path.clone()));
    all.retain(|path, _| files.iter().any(|file| file.starts_with(path)));
}

fn attributes(path: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut names = [0; 1024];
    let length = llistxattr(path, &mut names).unwrap();
    let with_value = |name: &str| {
        let mut value = [0; 1024];
        let length = lgetxattr(path, name, &mut value).unwrap();
        (name.to_owned(), value[..length].to_vec())
    };
    let names = std::str::from_utf8(&names[..length]).unwrap();
    names.split_terminator('\0').map(with_value).collect()
}

/// Lets one more user read. `kind` is `access`, or `default` for what a folder hands down.
pub fn set_acl(path: &Path, kind: &str, user: u32) {
    // The kernel's form: a version, then tag, permissions and id for the owner, the user, the
    // group, the mask and the others.
    let mut acl = 2u32.to_le_bytes().to_vec();
    for (tag, permissions, id) in [
        (1u16, 7u16, !0),
        (2, 4, user),
        (4, 0, !0),
        (16, 4, !0),
        (32, 0, !0),
    ] {
        acl.extend([tag, permissions].map(u16::to_le_bytes).as_flattened());
        acl.extend(id.to_le_bytes());
    }
    setxattr(
        path,
        format!("system.posix_acl_{kind}"),
        &acl,
        XattrFlags::empty(),
    )
    .unwrap();
}
