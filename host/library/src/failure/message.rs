//! The one place where failures are put into words.

use super::quote::{
    MAX_QUOTED_BYTES, clause, clip, escape_line, long_clause, quote, sentence, shorten,
};
use super::{ErrorCode, Failure, LockReason, Problem, TextSearch};
use crate::grants::Effect;
use crate::limits::{Limit, format_size};
use serde::Serialize;

const MAX_TOOL_NAME_BYTES: usize = 80;
const MAX_EXCERPT_BYTES: usize = 2000;
const MAX_LISTED: usize = 10;
/// The most that `error[CODE]: ` and the punctuation take.
const PREFIX_BYTES: usize = 48;
const TELL_USER: &str = "Tell the user.";
const TRY_SHORTLY: &str = "Try again shortly.";

/// A failed call. Its `Display` is the text to give the model.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ToolError {
    /// What kind of failure it is.
    pub code: ErrorCode,
    /// Whether the same call may succeed later.
    pub retryable: bool,
    /// The tool that was called.
    pub tool: String,
    /// `error[CODE]: tool: what failed. What to do next.`
    pub message: String,
    /// Where the advice starts in it.
    #[serde(skip)]
    advice_start: usize,
}

impl ToolError {
    /// The advice is for a model, so an operator gets only the cause.
    #[doc(hidden)]
    pub fn without_advice(mut self) -> Self {
        self.message.truncate(self.advice_start);
        self
    }

    #[doc(hidden)]
    pub fn for_operator(command: &str, failure: &Failure) -> Self {
        MessageContext::bare(command)
            .error(failure)
            .without_advice()
    }
}

/// What a message depends on besides the failure.
pub(crate) struct MessageContext<'a> {
    pub tool: &'a str,
    /// What the tool could have done, and so did not.
    pub effects: &'a [Effect],
    /// Advice names only tools that the model can call.
    pub offered: &'a [&'a str],
    pub max_bytes: usize,
}

impl Failure {
    /// What failed, without advice, for an operator who is loading a component.
    pub fn cause(&self) -> String {
        MessageContext::bare("").cause(self)
    }
}

impl<'a> MessageContext<'a> {
    fn bare(tool: &'a str) -> Self {
        Self {
            tool,
            effects: &[],
            offered: &[],
            max_bytes: usize::MAX,
        }
    }

    pub fn error(&self, failure: &Failure) -> ToolError {
        let (code, retryable) = failure.classify();
        let tool = clip(self.tool, MAX_TOOL_NAME_BYTES);
        let mut cause = self.cause(failure);
        let mut advice = format!("{} {}", self.not_done(failure), self.advice(failure));
        // Neither part may crowd the other out.
        let room = self.max_bytes.saturating_sub(tool.len() + PREFIX_BYTES);
        shorten(&mut cause, room.saturating_sub(advice.len()).max(room / 2));
        shorten(&mut advice, room.saturating_sub(cause.len()));
        let start = format!("error[{code}]: {tool}: {cause}");
        ToolError {
            code,
            retryable,
            tool,
            advice_start: start.len(),
            message: start + advice.trim_end(),
        }
    }

    /// A sentence that says what failed.
    fn cause(&self, failure: &Failure) -> String {
        let is = |path: &str, what: &str| format!("{} {what}.", quote(path));
        let because = |Problem { path, detail }: &Problem, what: &str| {
            format!("{} {what}: {}.", quote(path), clause(detail))
        };
        match failure {
            Failure::NotFound { path, .. } => is(path, "does not exist"),
            Failure::Ambiguous { path, look_alikes } => format!(
                "{} is not there as spelled, and has look-alikes: {}.",
                quote(path),
                list_look_alikes(path, look_alikes)
            ),
            Failure::IsDirectory(path) => is(path, "is a directory"),
            Failure::NotDirectory(path) => is(path, "is not a directory"),
            Failure::NotRegularFile(path) => is(path, "is a pipe, socket or device, not a regular file"),
            Failure::AlreadyExists(path) => is(path, "already exists"),
            Failure::OutsideWorkspace(path) => is(path, "is outside the workspace, or is a link that leads outside"),
            Failure::OutsideStore(path) => is(path, "is outside the --from folder, or is a link that leads outside"),
            Failure::Denied(path) if self.effects == [Effect::Move] => {
                format!("{}, or something in it, is denied by the operator's policy.", quote(path))
            }
            Failure::Denied(path) => is(path, "is denied by the operator's policy"),
            Failure::TooLarge { path, limit, allowed, actual } => {
                let subject = if path.is_empty() { "the request".into() } else { quote(path) };
                let actual = actual.map(|actual| format_size(actual) + ", ").unwrap_or_default();
                let (limit, allowed) = (clip(limit, 40), format_size(*allowed));
                format!("{subject} is {actual}past the {limit} limit of {allowed}.")
            }
            Failure::UnsupportedFormat(problem) => because(problem, "is not supported"),
            Failure::Locked { path, reason } => match reason {
                LockReason::PasswordMissing => is(path, "is locked with a password"),
                LockReason::PasswordWrong => is(path, "is locked, and the password given is wrong"),
                LockReason::Unsupported => is(path, "is encrypted in a way that cannot be opened here, even with the password"),
            },
            Failure::Corrupt(problem) => because(problem, "is cut or damaged"),
            Failure::InvalidArgument { name, reason } if name.is_empty() => {
                format!("the arguments are not valid: {}.", clause(reason))
            }
            Failure::InvalidArgument { name, reason } => {
                format!("the argument {} is not valid: {}.", quote(name), long_clause(reason))
            }
            Failure::Unreadable(problem) => because(problem, "cannot be used"),
            Failure::NoMatch(search) => format!("{} is not in {}.", clause(&search.argument), quote(&search.path)),
            // A document has no lines of its own.
            Failure::MultipleMatches(search) if search.lines.is_empty() => format!("{} is in {} more than once.", clause(&search.argument), quote(&search.path)),
            Failure::MultipleMatches(search) => format!(
                "{} is in {} more than once, at lines {}.",
                clause(&search.argument),
                quote(&search.path),
                list(&search.lines, u64::to_string)
            ),
            Failure::Unavailable(problem) => because(problem, "is not available now"),
            Failure::DecoderFailed(problem) => because(problem, "could not be decoded"),
            Failure::Other(text) | Failure::Storage(text) => sentence(text),
            Failure::Erased => "the tenant was erased, and this token has no iat that is later than that.".into(),
            Failure::UnknownTool => "there is no such tool.".into(),
            Failure::Unfinished(path) => format!("the time ran out at {}, since recognising text is slow.", quote(path)),
            Failure::Timeout { limit } => {
                format!("stopped at the {} time limit.", Limit::Time.format(limit.as_millis() as u64))
            }
            Failure::Limit { limit, value, detail } => {
                let detail = if detail.is_empty() { String::new() } else { format!(": {}", clause(detail)) };
                format!("stopped at the {} limit of {}{detail}.", limit.name(), limit.format(*value))
            }
            Failure::Crashed { cause } => format!("crashed: {}", sentence(cause)),
            Failure::InDecoder { decoder, path, failure } => {
                let decoder = clip(decoder, MAX_TOOL_NAME_BYTES);
                format!("on {}, the {decoder} decoder {}", quote(path), self.cause(failure))
            }
            Failure::ContainerLimit { path, limit, value } => {
                let what = match limit {
                    Limit::Nesting => "lies inside too many other files, past",
                    Limit::Members => "holds more files than",
                    _ => "would take this call past",
                };
                format!("{} {what} the {} limit of {}.", quote(path), limit.name(), limit.format(*value))
            }
            Failure::ReadOnlyMember { path, container } => {
                format!("{} is inside {}, and a file inside another can only be read.", quote(path), quote(container))
            }
            Failure::ReadOnlyMount(path) => is(path, "is a shared folder or inside one, and can only be read"),
            Failure::NotQueued(id) => is(id, "is not queued in this workspace's outbox"),
            Failure::NotEmpty(path) => is(path, "is a directory that is not empty"),
            Failure::CoveredContainer(path) => is(path, "holds files that the operator's policy may deny there and not at the new path"),
            Failure::HoldsDenied(path) => is(path, "holds a file that the operator's policy denies, so it cannot be used as a whole"),
            Failure::Unchecked(Problem { path, detail }) => {
                format!("{} cannot be used as a whole, since it could not be checked for denied files: {}", quote(path), sentence(detail))
            }
            Failure::Stale(path) => is(path, "has been changed by someone else since you last saw it, and that work would be lost"),
            Failure::PartlyWritten(path) => format!("The disk is full, and only a part of the text was added to {}.", quote(path)),
            Failure::PartlyChanged { id, left, cause } => {
                format!("it stopped midway, and {left} of the steps of change {id} are in place: {}", self.cause(cause))
            }
            Failure::WorkspaceFull { path, allowed } => {
                format!("{} would take the workspace past the workspace-size limit of {}.", quote(path), format_size(*allowed))
            }
            Failure::HistoryFull { path, allowed } => format!(
                "{} cannot be saved for undo: the history limit of {} is taken by what was deleted or replaced in the last hour.",
                quote(path),
                format_size(*allowed)
            ),
            Failure::Busy => "the server is too busy to finish this call in time.".into(),
            Failure::CannotUndo(reason) => sentence(reason),
            Failure::Cancelled => "the call was cancelled.".into(),
            Failure::Overloaded { queue } => format!("too many calls are waiting; the queue limit is {queue}."),
            Failure::Exhausted => "the server has too many files open, or too little memory, for now.".into(),
            Failure::ShuttingDown => "the server is shutting down.".into(),
            Failure::WorkspaceGone => {
                "the workspace's folder is missing, or it or a shared one in it cannot be opened, so nothing is known about its files.".into()
            }
            Failure::Conflict(path) => is(path, "was changed by someone else meanwhile"),
            Failure::Delivery { reason, .. } => format!("the delivery failed: {}.", clause(reason)),
            Failure::Audit { .. } => "the audit log cannot be written, and no call goes unrecorded.".into(),
        }
    }

    /// Says which effects did not happen, since a model otherwise reports them as done.
    fn not_done(&self, failure: &Failure) -> String {
        let sentence = |effect: &Effect| match (effect, failure) {
            // The receiver may have got the file and failed to say so.
            (
                Effect::Attach,
                Failure::Delivery {
                    retryable: true, ..
                },
            ) => " Nothing was attached, as far as is known.",
            (Effect::Attach, _) => " Nothing was attached.",
            (_, Failure::PartlyWritten(_) | Failure::PartlyChanged { .. }) => "",
            (Effect::Write, _) => " Nothing was written.",
            (Effect::Move, _) => " Nothing was moved.",
            (Effect::Delete, _) => " Nothing was deleted.",
            (Effect::Undo, _) => " Nothing was undone.",
        };
        self.effects.iter().map(sentence).collect()
    }

    /// What the model should do next.
    fn advice(&self, failure: &Failure) -> String {
        let advice = match failure {
            Failure::NotFound { similar, .. } => &self.not_found_advice(similar),
            Failure::Ambiguous { .. } => {
                "Give the one that is meant exactly as it is spelled here, or ask the user."
            }
            Failure::IsDirectory(_)
                if self.tool == "attach_file" && self.can_suggest("copy_file") =>
            {
                "To send all of it, pack it into a .zip with copy_file."
            }
            Failure::IsDirectory(_) if self.can_suggest("list_files") => {
                "Use list_files to see its contents."
            }
            Failure::IsDirectory(_) => "Name a file in it.",
            Failure::NotDirectory(_) => "Nothing can be inside it; check the path.",
            Failure::NotRegularFile(_) => "No tool can open it.",
            Failure::NotEmpty(_) => {
                "Only an empty one can be deleted; delete or move what is in it first. If that is denied, tell the user."
            }
            Failure::AlreadyExists(_) if self.effects == [Effect::Move] => {
                "A move never replaces anything. Choose another name; to move into a directory, end \"to\" with \"/\"."
            }
            Failure::AlreadyExists(_) if self.tool == "write_file" => &self.write_file_advice(),
            Failure::AlreadyExists(_) => {
                "Choose another name, or set overwrite to true if it is meant to be replaced."
            }
            Failure::OutsideWorkspace(_) => {
                "Use a path relative to the workspace, or ask the user to put the file there."
            }
            Failure::OutsideStore(_) => "Nothing was stored.",
            Failure::Denied(_) | Failure::CoveredContainer(_) => {
                "Do not look for another way to it; tell the user."
            }
            Failure::HoldsDenied(_) => {
                "Its other files open by their own paths. Do not look for another way to the denied one; tell the user."
            }
            Failure::Stale(_) if self.can_suggest("read") => {
                "Read it again, to its end, and make your change to what it holds now."
            }
            Failure::WorkspaceFull { .. } => "Tell the user that some files must be deleted first.",
            Failure::HistoryFull { .. } => {
                "A change that could not be undone is refused. Tell the user that it will work within an hour."
            }
            Failure::Stale(_)
            | Failure::Unchecked(_)
            | Failure::PartlyWritten(_)
            | Failure::PartlyChanged { .. }
            | Failure::Storage(_)
            | Failure::Erased => TELL_USER,
            Failure::TooLarge { limit, .. } if limit == Limit::History.name() => {
                "A change that could not be undone is refused. Tell the user."
            }
            Failure::TooLarge { .. }
                if self.tool == "attach_file" && self.can_suggest("copy_file") =>
            {
                "Use copy_file to take some pages of a PDF, or to pack it into a .zip. Or tell the user."
            }
            Failure::TooLarge { .. } => "Use something smaller, or tell the user.",
            Failure::UnsupportedFormat(_) if matches!(self.tool, "write_file" | "edit_file") => {
                "Failing that, write a new .docx, .xlsx, .pdf or plain text file, and tell the user."
            }
            Failure::UnsupportedFormat(_) if self.tool == "copy_file" => TELL_USER,
            Failure::UnsupportedFormat(_) => {
                &format!("Do not guess its content.{}", self.attach_instead())
            }
            Failure::Locked { reason, .. } => match reason {
                LockReason::PasswordMissing if self.can_suggest("read") => {
                    "Ask the user for it, and give it to read in the password argument."
                }
                LockReason::PasswordMissing => {
                    "Ask the user for it, and give it in the password argument."
                }
                LockReason::PasswordWrong => "Ask the user for the right one; do not guess.",
                LockReason::Unsupported => "Ask the user for a copy with no password.",
            },
            Failure::Corrupt(_) => "Ask the user for another copy; do not guess its content.",
            Failure::InvalidArgument { .. } => "Correct the call.",
            Failure::Unreadable(_) | Failure::DecoderFailed(_) | Failure::CannotUndo(_) => {
                TELL_USER
            }
            Failure::NoMatch(search) => &no_match_advice(search),
            Failure::MultipleMatches(_) => {
                "Add the lines around it to make it unique, or set replace_all to true."
            }
            Failure::Unavailable(_) | Failure::Conflict(_) => "Try again.",
            Failure::Other(_) | Failure::NotQueued(_) | Failure::Cancelled => "",
            Failure::UnknownTool if self.offered.is_empty() => {
                "No tools are offered here. Tell the user."
            }
            Failure::UnknownTool => &format!("The tools are: {}.", self.offered.join(", ")),
            Failure::Unfinished(_) => "What is done is kept; repeat the call to go on.",
            Failure::Timeout { .. } => "The same call will time out again; ask for less.",
            Failure::Limit { .. } => "The same call will fail again; ask for less.",
            Failure::Crashed { .. } => {
                "The fault is in the tool, and the same call will fail again. Tell the user."
            }
            Failure::InDecoder { failure, .. } if matches!(**failure, Failure::Timeout { .. }) => {
                "The same call will time out again; ask for fewer pages."
            }
            Failure::ReadOnlyMember { .. } | Failure::ReadOnlyMount(_)
                if self.can_suggest("copy_file") =>
            {
                "Copy it out with copy_file, or tell the user."
            }
            Failure::ReadOnlyMember { .. } | Failure::ReadOnlyMount(_) => {
                "Write a copy under a path outside it, or tell the user."
            }
            // It cannot be attached either, since it cannot be checked for denied files.
            Failure::InDecoder { .. } | Failure::ContainerLimit { .. } => {
                "The same call will fail again. Tell the user that the file could not be read."
            }
            Failure::Overloaded { .. }
            | Failure::Busy
            | Failure::Exhausted
            | Failure::ShuttingDown
            | Failure::Delivery {
                retryable: true, ..
            }
            | Failure::Audit { retryable: true } => TRY_SHORTLY,
            Failure::WorkspaceGone => {
                "Try once more; if it fails again, tell the user that the operator must restore it."
            }
            Failure::Delivery { .. } => "Trying again will not help. Tell the user.",
            Failure::Audit { .. } => "Tell the user that the operator must fix it.",
        };
        advice.into()
    }

    fn not_found_advice(&self, similar: &[String]) -> String {
        const NEVER_GUESS: &str = "tell the user that it is missing; do not guess a name.";
        if !similar.is_empty() {
            let similar = list(similar, |path| quote(path));
            format!("Similar: {similar}. If none is the file meant, {NEVER_GUESS}")
        } else if self.can_suggest("list_files") {
            format!("Use list_files to see what is there. If the file is not there, {NEVER_GUESS}")
        } else {
            format!("If the file is not there, {NEVER_GUESS}")
        }
    }

    /// The ways that keep the old content come first, since a model takes the first that it is offered.
    fn write_file_advice(&self) -> String {
        let edit = if self.can_suggest("edit_file") {
            "To change a part of it, use edit_file. "
        } else {
            ""
        };
        format!(
            "{edit}To add to its end, set append to true. Only if all of its content is to be lost, set overwrite to true. Or choose another name."
        )
    }

    fn can_suggest(&self, tool: &str) -> bool {
        tool != self.tool && self.offered.contains(&tool)
    }

    fn attach_instead(&self) -> &'static str {
        if self.can_suggest("attach_file") {
            " Use attach_file to pass it on as it is."
        } else {
            ""
        }
    }
}

fn no_match_advice(search: &TextSearch) -> String {
    let Some(nearest) = &search.nearest else {
        return "Read the file, and copy the text exactly.".into();
    };
    // Tabs and line breaks stay, since the model is to copy them.
    let nearest = &nearest[..nearest.floor_char_boundary(MAX_EXCERPT_BYTES)];
    let nearest = nearest
        .lines()
        .map(escape_line)
        .collect::<Vec<_>>()
        .join("\n");
    let line = search
        .lines
        .first()
        .map(|line| format!(" at line {line}"))
        .unwrap_or_default();
    format!("Copy the text exactly, with its spaces. The nearest text is{line}:\n{nearest}")
}

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    let shown = items
        .iter()
        .take(MAX_LISTED)
        .map(show)
        .collect::<Vec<_>>()
        .join(", ");
    if items.len() > MAX_LISTED {
        shown + " and more"
    } else {
        shown
    }
}

/// Each name with the code points in which it differs from the others, since they all look the same.
fn list_look_alikes(asked: &str, names: &[String]) -> String {
    const MAX_CODE_POINTS: usize = 12;
    let all = || {
        names
            .iter()
            .take(MAX_LISTED)
            .map(String::as_str)
            .chain([asked])
    };
    list(names, |name| {
        let differs =
            |c: &char| all().any(|other| other.matches(*c).count() != name.matches(*c).count());
        let code_points: Vec<_> = name
            .chars()
            .take(MAX_QUOTED_BYTES)
            .filter(differs)
            .take(MAX_CODE_POINTS)
            .map(|c| format!("U+{:04X}", u32::from(c)))
            .collect();
        if code_points.is_empty() {
            quote(name)
        } else {
            format!("{} (with {})", quote(name), code_points.join(" "))
        }
    })
}
