//! Names that a model writes by mistake, and that nobody would find a file under.

use crate::Error;
use crate::resolve::{Tree, join, segments, unquoted};
use crate::tree::Workspace;

/// Refuses a workspace-relative path if it would make such a name. One that exists is left alone.
pub(crate) fn check(argument: &str, path: &str) -> Result<(), Error> {
    let is_wrapped = unquoted(path).is_some();
    let mut so_far = ".".to_owned();
    for name in segments(path) {
        let is_first = so_far == ".";
        so_far = join(&so_far, name);
        let is_last = so_far.len() == path.len();
        let flaw = if name
            .contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'))
        {
            "a new name cannot hold a line break, a tab or another control character; leave that out"
        } else if name.trim() != name {
            "a new name cannot start or end with a space; leave that out"
        } else if unquoted(name).is_some() || (is_wrapped && (is_first || is_last)) {
            "the quotes around it would become part of a new name; leave them out"
        } else {
            continue;
        };
        if Workspace::NO_HEAD.probe(&so_far).is_err() {
            return Err(Error::argument(argument, flaw));
        }
    }
    Ok(())
}
