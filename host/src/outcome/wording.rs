//! The one place where failures are put into words.

use super::{Failure, Fault, ToolError};
use crate::Effect;
use crate::limits::{Limit, size};
use crate::names::escape;
use crate::sandbox::types::{Candidates, Excess, Lock, TextSearch};

const MAX_NAME_BYTES: usize = 400;
const LONGEST_CLAUSE: usize = 600;
const LONGEST_EXCERPT: usize = 2000;
const MOST_LISTED: usize = 10;
const TELL_USER: &str = "Tell the user.";

/// What the words depend on besides the failure.
pub(crate) struct Voice<'a> {
    pub tool: &'a str,
    /// What the tool could have done, and so did not.
    pub effects: &'a [Effect],
    /// Advice names only tools that the model can call.
    pub offers: &'a dyn Fn(&str) -> bool,
    pub most_bytes: usize,
}

impl Voice<'_> {
    pub fn word(&self, failure: &Failure) -> ToolError {
        let (code, retryable) = failure.classify();
        let tool = clipped(self.tool, 80);
        let (mut what, advice) = self.parts(failure);
        let undone: String = self
            .effects
            .iter()
            .map(|effect| match (effect, failure) {
                (Effect::Attach, Failure::Delivery(error)) if error.is_passing() => {
                    " Nothing was attached, as far as is known."
                }
                (Effect::Attach, _) => " Nothing was attached.",
                (Effect::Write, _) => " Nothing was written.",
            })
            .collect();
        let mut advice = format!("{undone} {advice}");
        let room = self.most_bytes.saturating_sub(tool.len() + 48);
        shorten(&mut what, room.saturating_sub(advice.len()).max(room / 2));
        shorten(&mut advice, room - what.len().min(room));
        let message = format!("error[{code}]: {tool}: {what}{}", advice.trim_end());
        ToolError {
            code,
            retryable,
            tool,
            message,
        }
    }

    /// What failed, for an operator who is loading a component.
    pub fn cause(failure: &Failure) -> String {
        Voice {
            tool: "",
            effects: &[],
            offers: &|_| false,
            most_bytes: usize::MAX,
        }
        .parts(failure)
        .0
    }

    /// What failed, and what to do next.
    fn parts(&self, failure: &Failure) -> (String, String) {
        let (what, advice) = match failure {
            Failure::Guest(fault) => return self.guest_parts(fault),
            Failure::InDecoder {
                decoder,
                path,
                failure,
            } => {
                let what = format!(
                    "on {}, the {} decoder {}",
                    quote(path),
                    clipped(decoder, 80),
                    self.parts(failure).0
                );
                return match **failure {
                    Failure::Timeout { .. } => (
                        what,
                        "The same call will time out again; ask for fewer pages.".into(),
                    ),
                    _ => (
                        what,
                        format!(
                            "The same call will fail again. Tell the user that the file could not be read.{}",
                            self.attach_instead()
                        ),
                    ),
                };
            }
            Failure::UnknownTool { offered } if offered.is_empty() => (
                "there is no such tool.".into(),
                "No tools are offered here. Tell the user.",
            ),
            Failure::UnknownTool { offered } => {
                return (
                    "there is no such tool.".into(),
                    format!("The tools are: {}.", offered.join(", ")),
                );
            }
            Failure::Timeout { milliseconds } => (
                format!(
                    "stopped at the {} time limit.",
                    Limit::Time.show(*milliseconds)
                ),
                "The same call will time out again; ask for less.",
            ),
            Failure::Limit {
                limit,
                value,
                detail,
            } => {
                let detail = if detail.is_empty() {
                    String::new()
                } else {
                    format!(": {}", clause(detail))
                };
                let what = format!(
                    "stopped at the {} limit of {}{detail}.",
                    limit.name(),
                    limit.show(*value)
                );
                (what, "The same call will fail again; ask for less.")
            }
            Failure::Crashed { cause } => (
                format!("crashed: {cause}."),
                "The fault is in the tool, and the same call will fail again. Tell the user.",
            ),
            Failure::OutsideStore { path } => (
                format!(
                    "{} is outside the --from folder, or is a link that leads outside.",
                    quote(path)
                ),
                "Nothing was stored.",
            ),
            Failure::Cancelled => ("the call was cancelled.".into(), ""),
            Failure::Overloaded { queue } => (
                format!("too many calls are waiting; the queue limit is {queue}."),
                "Try again shortly.",
            ),
            Failure::Conflict { path } => (
                format!("{} was changed by someone else meanwhile.", quote(path)),
                "Try again.",
            ),
            Failure::Delivery(error) => (
                format!("the delivery failed: {}.", clause(&error.to_string())),
                if error.is_passing() {
                    "Try again shortly."
                } else {
                    "Trying again will not help. Tell the user."
                },
            ),
            Failure::Audit => (
                "the audit log cannot be written, and no call goes unrecorded.".into(),
                "Tell the user that the operator must mend it.",
            ),
        };
        (what, advice.into())
    }

    fn guest_parts(&self, fault: &Fault) -> (String, String) {
        let is = |path: &str, what: &str| format!("{} {what}.", quote(path));
        match fault {
            Fault::NotFound(Candidates { path, found }) => {
                (is(path, "does not exist"), self.not_found(found))
            }
            Fault::Ambiguous(Candidates { path, found }) => (
                format!(
                    "{} is not there as spelled, and has look-alikes: {}.",
                    quote(path),
                    twins(path, found)
                ),
                "Give the one that is meant exactly as it is spelled here, or ask the user.".into(),
            ),
            Fault::IsDirectory(path) => (
                is(path, "is a directory"),
                self.using("list_files", "to see its contents")
                    .unwrap_or("Name a file in it.".into()),
            ),
            Fault::NotDirectory(path) => (
                is(path, "is not a directory"),
                "Nothing can be inside it; check the path.".into(),
            ),
            Fault::NotRegularFile(path) => (
                is(path, "is a pipe, socket or device, not a regular file"),
                "No tool can open it.".into(),
            ),
            Fault::AlreadyExists(path) => (
                is(path, "already exists"),
                "Choose another name, or set overwrite to true if it is meant to be replaced."
                    .into(),
            ),
            Fault::OutsideWorkspace(path) => (
                is(
                    path,
                    "is outside the workspace, or is a link that leads outside",
                ),
                "Use a path relative to the workspace, or ask the user to put the file there."
                    .into(),
            ),
            Fault::Denied(path) => (
                is(path, "is denied by the operator's policy"),
                "Do not look for another way to it; tell the user.".into(),
            ),
            Fault::TooLarge(Excess {
                path,
                limit,
                allowed,
                actual,
            }) => {
                let subject = if path.is_empty() {
                    "the request".into()
                } else {
                    quote(path)
                };
                let actual = actual
                    .map(|actual| format!("{}, ", size(actual)))
                    .unwrap_or_default();
                (
                    format!(
                        "{subject} is {actual}past the {} limit of {}.",
                        clipped(limit, 40),
                        size(*allowed)
                    ),
                    "Use something smaller, or tell the user.".into(),
                )
            }
            Fault::UnsupportedFormat(problem) => (
                format!(
                    "{} is not supported: {}.",
                    quote(&problem.path),
                    clause(&problem.detail)
                ),
                format!("Do not guess its content.{}", self.attach_instead()),
            ),
            Fault::PasswordRequired(locked) => {
                let (what, advice) = match locked.reason {
                    Lock::PasswordMissing => (
                        "is locked with a password",
                        "Ask the user for it, and give it in the password argument.",
                    ),
                    Lock::PasswordWrong => (
                        "is locked, and the password given is wrong",
                        "Ask the user for the right one; do not guess.",
                    ),
                    Lock::Unsupported => (
                        "is encrypted in a way that cannot be opened here, even with the password",
                        "Ask the user for a copy with no password.",
                    ),
                };
                (is(&locked.path, what), advice.into())
            }
            Fault::Corrupt(problem) => (
                format!(
                    "{} is cut or damaged: {}.",
                    quote(&problem.path),
                    clause(&problem.detail)
                ),
                "Ask the user for another copy; do not guess its content.".into(),
            ),
            Fault::InvalidArguments(argument) => {
                let subject = if argument.name.is_empty() {
                    "the arguments are".into()
                } else {
                    format!("the argument {} is", quote(&argument.name))
                };
                (
                    format!("{subject} not valid: {}.", clause(&argument.reason)),
                    "Correct the call.".into(),
                )
            }
            Fault::Unreadable(problem) => (
                format!(
                    "{} cannot be used: {}.",
                    quote(&problem.path),
                    clause(&problem.detail)
                ),
                TELL_USER.into(),
            ),
            Fault::NoMatch(search) => (
                format!(
                    "{} is not in {}.",
                    clause(&search.argument),
                    quote(&search.path)
                ),
                no_match(search),
            ),
            Fault::MultipleMatches(TextSearch {
                path,
                argument,
                lines,
                ..
            }) => (
                format!(
                    "{} is in {} more than once, at lines {}.",
                    clause(argument),
                    quote(path),
                    listed(lines, u64::to_string)
                ),
                "Add the lines around it to make it unique, or set replace_all to true.".into(),
            ),
            Fault::Unavailable(problem) => (
                format!(
                    "{} is not available now: {}.",
                    quote(&problem.path),
                    clause(&problem.detail)
                ),
                "Try again.".into(),
            ),
            Fault::DecoderFailed(problem) => (
                format!(
                    "{} could not be decoded: {}.",
                    quote(&problem.path),
                    clause(&problem.detail)
                ),
                TELL_USER.into(),
            ),
            Fault::Other(text) => (sentence(text), String::new()),
        }
    }

    fn not_found(&self, similar: &[String]) -> String {
        if similar.is_empty() {
            let look = self
                .using("list_files", "to see what is there")
                .map(|advice| advice + " ")
                .unwrap_or_default();
            return format!(
                "{look}If the file is not there, tell the user that it is missing; do not guess a name."
            );
        }
        let similar = listed(similar, |path| quote(path));
        format!(
            "Similar: {similar}. If none is the file meant, tell the user that it is missing; do not guess a name."
        )
    }

    fn using(&self, tool: &str, purpose: &str) -> Option<String> {
        (tool != self.tool && (self.offers)(tool)).then(|| format!("Use {tool} {purpose}."))
    }

    fn attach_instead(&self) -> String {
        self.using("attach_file", "to pass it on as it is")
            .map(|advice| format!(" {advice}"))
            .unwrap_or_default()
    }
}

fn no_match(search: &TextSearch) -> String {
    let (Some(nearest), Some(line)) = (&search.nearest, search.lines.first()) else {
        return "Read the file, and copy the text exactly.".into();
    };
    // Tabs and line breaks stay, since the model is to copy them.
    let nearest = &nearest[..nearest.floor_char_boundary(LONGEST_EXCERPT)];
    let nearest = nearest
        .lines()
        .map(escape_line)
        .collect::<Vec<_>>()
        .join("\n");
    format!(
        "Copy the text exactly, with its spaces. The nearest text is at line {line}:\n{nearest}"
    )
}

/// One line of a file, safe to show, with its tabs kept.
pub(crate) fn escape_line(line: &str) -> String {
    line.split('\t')
        .map(|part| escape(part.as_bytes()))
        .collect::<Vec<_>>()
        .join("\t")
}

fn listed<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    let shown = items
        .iter()
        .take(MOST_LISTED)
        .map(show)
        .collect::<Vec<_>>()
        .join(", ");
    if items.len() > MOST_LISTED {
        shown + " and more"
    } else {
        shown
    }
}

/// Each name with the code points in which it differs from the others.
fn twins(asked: &str, found: &[String]) -> String {
    let everyone = || {
        found
            .iter()
            .take(MOST_LISTED)
            .map(String::as_str)
            .chain([asked])
    };
    listed(found, |name| {
        let shared =
            |c: char| everyone().all(|other| other.matches(c).count() == name.matches(c).count());
        let differing: String = name
            .chars()
            .take(MAX_NAME_BYTES)
            .filter(|c| !shared(*c))
            .take(12)
            .collect();
        if differing.is_empty() {
            quote(name)
        } else {
            format!("{} (with {})", quote(name), code_points(&differing))
        }
    })
}

fn code_points(text: &str) -> String {
    text.chars()
        .map(|c| format!("U+{:04X}", u32::from(c)))
        .collect::<Vec<_>>()
        .join(" ")
}

fn shorten(text: &mut String, most: usize) {
    if text.len() > most {
        text.truncate(text.floor_char_boundary(most.saturating_sub(3)));
        text.push('\u{2026}');
    }
}

fn clipped(text: &str, most: usize) -> String {
    let mut shown = escape(&text.as_bytes()[..text.floor_char_boundary(most + 4)]).into_owned();
    shorten(&mut shown, most);
    shown
}

/// A name from a user or a guest, safe in one line.
pub(crate) fn quote(name: &str) -> String {
    format!("\"{}\"", clipped(name, MAX_NAME_BYTES))
}

fn clause(text: &str) -> String {
    clipped(text.trim().trim_end_matches('.'), LONGEST_CLAUSE)
}

/// Free text from a guest, safe in one line.
pub(crate) fn sentence(text: &str) -> String {
    clause(text) + "."
}
