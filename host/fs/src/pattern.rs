//! Deny patterns that are written as paths, in the gitignore syntax that means the same.

use crate::ambient;
use crate::metadata::FileId;
use crate::path::GUEST_ROOT;
use ignore::gitignore::GitignoreBuilder;
use percent_encoding::percent_decode_str;
use std::path::{Path, PathBuf};

/// A folder that a workspace shows: where, which is empty or a mount's name, and its canonical path.
pub(crate) type Tree<'a> = (&'a str, &'a Path);

/// The lines that a pattern stands for in every workspace, or why it could cover nothing.
///
/// `/workspace/x` also keeps its meaning as a pattern, since a workspace can have a folder of that name.
pub(crate) fn lines(pattern: &str) -> Result<Vec<String>, &'static str> {
    let (negation, path) = split_negation(pattern);
    let names = Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | ".")));
    match path.as_bytes() {
        [] | [b'#', ..] => return Ok(vec![pattern.into()]),
        _ if is_windows_path(path) => {
            return Err("it is a Windows path; write it relative to the workspace, with /");
        }
        _ if names.is_empty() => {
            return Err("it names the workspace itself; to deny all that is in it, write *");
        }
        _ if names.contains(&"..") => {
            return Err(
                "no path in a workspace has .. in it; write it from the workspace's top, as in ./a/b",
            );
        }
        _ => {}
    }
    let top = if path.starts_with('/') || path.starts_with("./") {
        "/"
    } else {
        ""
    };
    let slash = if path.ends_with('/') { "/" } else { "" };
    let mut lines = vec![format!("{negation}{top}{}{slash}", names.join("/"))];
    if path.starts_with('/') && names.len() > 1 && names[0] == &GUEST_ROOT[1..] {
        lines.push(format!("{negation}/{}{slash}", names[1..].join("/")));
    }
    Ok(lines)
}

/// If a pattern is a host path inside a workspace or one of its mounts, the line that means it there.
pub(crate) fn line_in((name, top): Tree<'_>, pattern: &str) -> Option<String> {
    let line = line_below(top, pattern)?;
    if name.is_empty() {
        return Some(line);
    }
    let (negation, path) = split_negation(&line);
    let escaped = String::from_iter(name.chars().flat_map(|c| {
        "\\*?[]{}"
            .contains(c)
            .then_some('\\')
            .into_iter()
            .chain([c])
    }));
    Some(format!("{negation}/{escaped}{path}"))
}

/// As [`line_in`], from the top of the folder at this canonical path.
fn line_below(root: &Path, pattern: &str) -> Option<String> {
    let (negation, path) = split_negation(pattern);
    let names = host_names(path)?;
    let root_id = ambient::metadata(root).ok()?.id;
    let length = (1..names.len())
        .find(|length| id_of(&names[..*length]) == Some(root_id))
        // A wildcard must not lift a pattern in more workspaces than were meant.
        .or_else(|| matched_length(root, &names).filter(|_| negation.is_empty()))?;
    let slash = if path.ends_with('/') { "/" } else { "" };
    Some(format!("{negation}/{}{slash}", names[length..].join("/")))
}

/// Whether a pattern is a host path that lies in none of these workspaces.
///
/// `/build/out` is also the gitignore syntax for a path from a workspace's top. So it counts as a host
/// path only if the host has its first two names, and no workspace has the first.
pub fn is_foreign_host_path(pattern: &str, roots: &[PathBuf]) -> bool {
    let Some(names) = host_names(pattern).filter(|names| names.len() > 1) else {
        return false;
    };
    let is_inside = roots.iter().any(|root| line_below(root, pattern).is_some());
    let has_first_name = |root: &PathBuf| ambient::metadata(&root.join(&names[0])).is_ok();
    let may_be_anchored = pattern.starts_with('/')
        && (names[0] == GUEST_ROOT[1..]
            || id_of(&names[..2]).is_none()
            || roots.iter().any(has_first_name));
    !is_inside && !may_be_anchored
}

/// In gitignore syntax a backslash is an escape, and nobody escapes a letter.
fn is_windows_path(path: &str) -> bool {
    let has_drive =
        matches!(path.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic());
    let without_escaped_backslashes = path.replace("\\\\", "");
    let mut after_backslashes = without_escaped_backslashes.split('\\').skip(1);
    has_drive || after_backslashes.any(|rest| rest.starts_with(char::is_alphanumeric))
}

/// If a line that denies has brackets or braces, the one that takes them as part of a name, as they
/// are in a path that was copied.
pub(crate) fn literal_line(line: &str) -> Option<String> {
    const SYNTAX: [char; 4] = ['[', ']', '{', '}'];
    let is_doubtful = line.starts_with('/') && line.contains(SYNTAX) && !line.contains('\\');
    let escape = |line: String, c: &char| line.replace(*c, &format!("\\{c}"));
    is_doubtful.then(|| SYNTAX.iter().fold(line.into(), escape))
}

fn split_negation(pattern: &str) -> (&str, &str) {
    pattern.split_at(usize::from(pattern.starts_with('!')))
}

/// The names of an absolute path, a `file://` URL or a path below `~`.
fn host_names(path: &str) -> Option<Vec<String>> {
    let absolute = match path.strip_prefix("~/") {
        Some(rest) => format!("{}/{rest}", std::env::home_dir()?.to_str()?),
        None => match path.strip_prefix("file://") {
            Some(encoded) => percent_decode_str(encoded).decode_utf8().ok()?.into(),
            None => path.into(),
        },
    };
    let names = absolute.strip_prefix('/')?.split('/');
    Some(
        names
            .filter(|name| !matches!(*name, "" | "."))
            .map(String::from)
            .collect(),
    )
}

/// Asking the disk sees through links, and through the spellings that a volume takes for one.
fn id_of(names: &[String]) -> Option<FileId> {
    let path = format!("/{}", names.join("/"));
    Some(ambient::metadata(Path::new(&path)).ok()?.id)
}

/// How many of the names stand for the root, in a pattern such as `/srv/tenants/*/secrets`.
fn matched_length(root: &Path, names: &[String]) -> Option<usize> {
    let root_names = Vec::from_iter(root.iter().skip(1));
    // With a wildcard at its start, it is no more about this root than about any path.
    if *root_names.first()? != names.first()?.as_str() {
        return None;
    }
    let before_any_depth = names.iter().position(|name| name == "**");
    let length = root_names.len().min(before_any_depth.unwrap_or(usize::MAX));
    if length >= names.len() {
        return None;
    }
    let mut builder = GitignoreBuilder::new(".");
    builder
        .add_line(None, &format!("/{}", names[..length].join("/")))
        .ok()?;
    let start = PathBuf::from_iter(&root_names[..length]);
    builder
        .build()
        .ok()?
        .matched(start, true)
        .is_ignore()
        .then_some(length)
}

/// The patterns for the folders on the way to what a line covers: `/a` and `/a/*` for `a/*/c`.
pub(crate) fn parents(line: &str) -> impl Iterator<Item = String> {
    let path = split_negation(line).1;
    let is_anchored = path.trim_end_matches('/').contains('/');
    let (top, path) = (
        if is_anchored { "/" } else { "" },
        path.trim_start_matches('/'),
    );
    path.match_indices('/')
        .map(move |(slash, _)| format!("{top}{}", &path[..slash]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_becomes_the_pattern_that_means_it() {
        for (pattern, expected) in [
            ("*.pem", &["*.pem"][..]),
            ("secrets/", &["secrets/"]),
            ("./secrets", &["/secrets"]),
            ("!./a//./b/", &["!/a/b/"]),
            ("/workspace/a", &["/workspace/a", "/a"]),
            ("/workspace", &["/workspace"]),
            (r"\#a\ b\\c", &[r"\#a\ b\\c"]),
            ("# a comment", &["# a comment"]),
        ] {
            assert_eq!(lines(pattern).unwrap(), expected);
        }
        for pattern in ["../a", "a/../b", ".", "./", "/", "C:/a", ".\\a", "a\\b.txt"] {
            assert!(lines(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_host_path_is_read_in_the_workspace_that_it_is_in() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let root = base.join("[a]");
        std::fs::create_dir(&root).unwrap();
        std::os::unix::fs::symlink(&root, base.join("alias")).unwrap();
        for (rest, expected) in [
            ("[a]/x/y", Some("/x/y")),
            ("alias/x/", Some("/x/")),
            ("*/x", Some("/x")),
            ("**/x", Some("/**/x")),
            ("other/x", None),
            ("[a]", None),
        ] {
            let pattern = format!("{}/{rest}", base.display());
            assert_eq!(line_below(&root, &pattern).as_deref(), expected, "{rest}");
            let roots = std::slice::from_ref(&root);
            assert_eq!(
                is_foreign_host_path(&pattern, roots),
                expected.is_none(),
                "{rest}"
            );
        }
        for pattern in ["/tmp", "/no-such-folder/a", "/*/*/*/x", "a/b"] {
            assert_eq!(line_below(&root, pattern), None);
            assert!(!is_foreign_host_path(pattern, std::slice::from_ref(&root)));
        }
    }
}
