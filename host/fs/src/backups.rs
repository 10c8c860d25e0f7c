//! The names under which editors and people keep a copy of a file.

use crate::path::file_name;

/// The last four are those of compressors whose files no decoder opens.
const SUFFIXES: [&str; 16] = [
    "~", ".bak", ".backup", ".old", ".orig", ".save", ".copy", " - copy", " copy", ".swp", ".swo",
    ".un", ".bz2", ".lz4", ".xz", ".zst",
];

/// The paths of the files that this may be a copy of, such as `.env` for `.env~` or `#.env#`. The
/// path is in lower case.
pub(crate) fn originals(path: &[u8]) -> Vec<Vec<u8>> {
    let name = file_name(path);
    let mut stem = name;
    while let Some(shorter) = without_mark(stem) {
        stem = shorter;
    }
    if stem.len() == name.len() {
        return Vec::new();
    }
    let folder = &path[..path.len() - name.len()];
    // Vim puts a dot before the name, unless it has one.
    let stems = [Some(stem), stem.strip_prefix(b".")].into_iter().flatten();
    stems.map(|stem| [folder, stem].concat()).collect()
}

fn without_mark(name: &[u8]) -> Option<&[u8]> {
    let in_hashes = || name.strip_prefix(b"#")?.strip_suffix(b"#");
    let without = |suffix: &&str| name.strip_suffix(suffix.as_bytes());
    let stem = SUFFIXES
        .iter()
        .find_map(without)
        .or_else(in_hashes)
        .or_else(|| without_number(name))?;
    (!stem.is_empty()).then_some(stem)
}

/// As in `name.1`, `name 2`, `name (3)` and `name.~4`. A longer number is more likely a year.
fn without_number(name: &[u8]) -> Option<&[u8]> {
    let (name, openings): (_, &[&str]) = match name.strip_suffix(b")") {
        Some(name) => (name, &[" (", "("]),
        None => (name, &[".~", ".", " "]),
    };
    let start = name.iter().rposition(|byte| !byte.is_ascii_digit())? + 1;
    let without = |opening: &&str| name[..start].strip_suffix(opening.as_bytes());
    openings
        .iter()
        .find_map(without)
        .filter(|_| (1..=2).contains(&(name.len() - start)))
}
