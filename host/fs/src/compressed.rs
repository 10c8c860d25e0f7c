//! The names of compressed files, and of their content.

use crate::deny_patterns::fold_case;
use crate::private_keys::has_key_name;

/// What a compressed file's name ends in, and what takes the place of that in its content's name.
const COMPRESSED_SUFFIXES: [(&str, &str); 12] = [
    (".tgz", ".tar"),
    (".txz", ".tar"),
    (".tzst", ".tar"),
    (".tbz", ".tar"),
    (".tbz2", ".tar"),
    (".gz", ""),
    (".gzip", ""),
    (".xz", ""),
    (".zst", ""),
    (".zstd", ""),
    (".bz2", ""),
    (".svgz", ".svg"),
];

pub(crate) fn without_compression_suffix(path: &[u8]) -> Vec<u8> {
    for (suffix, replacement) in COMPRESSED_SUFFIXES {
        if let Some((stem, end)) = path.split_at_checked(path.len().wrapping_sub(suffix.len()))
            && end.eq_ignore_ascii_case(suffix.as_bytes())
        {
            return [stem, replacement.as_bytes()].concat();
        }
    }
    path.into()
}

/// A path, and then that of its content for each compression suffix that it has.
pub(crate) fn content_names(path: &[u8]) -> impl Iterator<Item = Vec<u8>> + use<> {
    let inner = |path: &Vec<u8>| Some(without_compression_suffix(path)).filter(|it| it != path);
    std::iter::successors(Some(path.to_vec()), inner)
}

/// Whether a compressed file's content would be taken for something else under the new name.
pub fn content_kind_differs(old: &[u8], new: &[u8]) -> bool {
    let kind = |name: &[u8]| {
        let content = content_names(&fold_case(name)).last().unwrap_or_default();
        let extension = memchr::memrchr(b'.', &content).map(|dot| content[dot..].to_vec());
        (extension, has_key_name(&content))
    };
    without_compression_suffix(old) != old && kind(old) != kind(new)
}
