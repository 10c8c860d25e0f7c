//! Paths inside a workspace. They are bytes, since a name need not be UTF-8, and the root is empty.

use filecell_contract::names::escape;

/// Where a guest sees the workspace.
pub const GUEST_ROOT: &str = "/workspace";

pub const MAX_NAME_BYTES: usize = 255;
pub const MAX_PATH_BYTES: usize = 4096;

pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() {
        name.into()
    } else {
        [folder, b"/", name].concat()
    }
}

pub fn file_name(path: &[u8]) -> &[u8] {
    memchr::memrchr(b'/', path).map_or(path, |slash| &path[slash + 1..])
}

/// A path exactly as it is stored, unless it is not UTF-8: then it is escaped.
pub fn to_text(path: &[u8]) -> String {
    match str::from_utf8(path) {
        Ok("") => ".".into(),
        Ok(path) => path.into(),
        Err(_) => escape(path).into(),
    }
}

/// The name that [`to_text`] escaped. `None` for any other text, since that stands for itself.
pub(crate) fn unescaped_name(text: &[u8]) -> Option<Vec<u8>> {
    memchr::memmem::find(text, b"\\x")?;
    let mut parts = str::from_utf8(text).ok()?.split('\\');
    let mut name = Vec::from(parts.next()?);
    for part in parts {
        let (bytes, rest) = read_escape(part).unwrap_or((b"\\".into(), part));
        name.extend(bytes);
        name.extend(rest.bytes());
    }
    // The comparison also keeps out a slash, which is never escaped.
    let is_exact = str::from_utf8(&name).is_err() && escape(&name).as_bytes() == text;
    (is_exact && !name.contains(&0)).then_some(name)
}

/// What the start of the text after a backslash stands for, and the rest of the text.
fn read_escape(text: &str) -> Option<(Vec<u8>, &str)> {
    Some(match text.split_at_checked(1)? {
        ("n", rest) => (b"\n".into(), rest),
        ("r", rest) => (b"\r".into(), rest),
        ("t", rest) => (b"\t".into(), rest),
        ("x", rest) => {
            let (digits, rest) = rest.split_at_checked(2)?;
            (hex::decode(digits).ok()?, rest)
        }
        ("u", rest) => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            (character.to_string().into(), rest)
        }
        _ => return None,
    })
}

/// Where a path is once `from`, which is that path or a folder above it, has become `to`.
pub fn rebased(path: &[u8], from: &[u8], to: &[u8]) -> Option<Vec<u8>> {
    let rest = path.strip_prefix(from)?;
    (rest.is_empty() || rest.starts_with(b"/")).then(|| [to, rest].concat())
}

pub fn from_bytes(path: &[u8]) -> &std::path::Path {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).as_ref()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_escaped_is_unescaped() {
        for name in [&b"M\xe4rz.txt"[..], b"\xff", b"a\\b\n\x1b\xfe"] {
            assert_eq!(
                unescaped_name(to_text(name).as_bytes()).as_deref(),
                Some(name)
            );
        }
        for text in [
            r"plain",
            r"\x41",
            r"\xc3\xa4",
            r"\xff\x2f..",
            r"\xff\u{2f}",
            r"\xff\u{0}",
            r"\xFF",
        ] {
            assert_eq!(unescaped_name(text.as_bytes()), None, "{text}");
        }
    }
}
