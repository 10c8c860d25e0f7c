//! Paths inside a workspace. They are bytes, since a name need not be UTF-8, and the root is empty.

use crate::names::escape;

pub(crate) const MAX_NAME_BYTES: usize = 255;
pub(crate) const MAX_PATH_BYTES: usize = 4096;

pub(crate) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() {
        name.into()
    } else {
        [folder, b"/", name].concat()
    }
}

pub(crate) fn file_name(path: &[u8]) -> &[u8] {
    memchr::memrchr(b'/', path).map_or(path, |slash| &path[slash + 1..])
}

/// A path exactly as it is stored, unless it is not UTF-8: then it is escaped.
pub(crate) fn to_text(path: &[u8]) -> String {
    match str::from_utf8(path) {
        Ok("") => ".".into(),
        Ok(path) => path.into(),
        Err(_) => escape(path).into(),
    }
}
