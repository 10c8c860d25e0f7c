//! `edit_file`: literal replacements that leave every other byte as it was.

mod buffer;
mod diff;
mod difference;
mod document;
mod edit;
mod nearest;
mod zones;

use buffer::{Buffer, Replacement};
use edit::Edit;
use filecell_paging::{Deadline, count};
use filecell_sdk::{Answer, Error, Target, TextSearch, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use std::ops::Range;
use zones::Zones;

/// Replace exact text in a text, .docx or .pptx file, or set cells of an .xlsx file or fields of a PDF
/// form, and see the diff. Edits apply in order, all or none. Each old_text must be in the file exactly
/// once, unless replace_all is set. All else is kept.
#[derive(Deserialize, JsonSchema)]
struct EditFile {
    /// The file, relative to the workspace.
    path: String,
    /// The replacements.
    #[schemars(length(min = 1), extend("writeOnly" = true))]
    edits: Vec<Edit>,
    /// Show the diff and change nothing. Default: false.
    dry_run: Option<bool>,
}

const UNCHANGED: &str = "The edits leave the file as it is, so nothing was written.";
const DRY_RUN: &str = "This was a dry run: nothing was written.";

impl Tool for EditFile {
    const NAME: &str = "edit_file";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        if self.edits.is_empty() {
            return Err(Error::argument("edits", "it is empty"));
        }
        let target = Target::open(&self.path)?;
        let max_bytes = buffer::write_limit();
        if let Some(edited) = document::edit(target.file()?, &self.edits, max_bytes)? {
            let Some(bytes) = &edited.bytes else {
                return Ok(Answer::default().note(UNCHANGED));
            };
            let ((diff, notes), is_dry) =
                (edited.receipt(target.path()), self.dry_run == Some(true));
            if !is_dry {
                target.write(bytes)?;
            }
            return Ok(Answer::text(diff)
                .notes(notes)
                .notes(is_dry.then(|| DRY_RUN.into())));
        }
        let before = Buffer::read(target.file()?)?;
        let mut after = before.clone();
        let mut replaced = 0;
        let wanted = self
            .edits
            .iter()
            .map(|edit| before.with_line_feeds(edit.old_text.as_deref().unwrap_or_default()));
        let mut zones = Zones::new(wanted, after.body())?;
        for (index, edit) in self.edits.iter().enumerate() {
            let made = edit.apply(&mut after, index, zones.of(index), max_bytes)?;
            zones.update(&made, after.body());
            replaced += made.len() as u64;
        }
        if after == before {
            return Ok(Answer::default().note(UNCHANGED));
        }
        let mut notes = vec![format!("{}.", count(replaced, "replacement"))];
        if self.dry_run == Some(true) {
            notes.push(DRY_RUN.into());
        } else {
            target.write(&after.stored())?;
        }
        Ok(diff::answer(target.path(), &before.text(), &after.text()).notes(notes))
    }
}

impl Edit {
    /// Makes this edit. Its text can start only within `zone`.
    fn apply(
        &self,
        buffer: &mut Buffer,
        index: usize,
        zone: Range<usize>,
        max_bytes: u64,
    ) -> Result<Vec<Replacement>, Error> {
        let argument = format!("edits[{index}].old_text");
        let old_text = self.old_text(index)?;
        let all = self.replace_all == Some(true);
        let found = buffer.find(old_text, zone, all);
        let path = buffer.path().to_owned();
        if found.is_empty() {
            return Err(no_match(buffer, old_text, argument));
        }
        if found.len() > 1 && !all {
            return Err(Error::MultipleMatches(TextSearch {
                path,
                argument,
                lines: buffer.lines_of(&found),
                nearest: None,
            }));
        }
        if buffer.may_split_a_character(&found) {
            let reason = "the file is in a legacy encoding, where a match right after a byte that is not ASCII may be half a character; start it at a space or at the start of a line";
            return Err(Error::argument(&argument, reason));
        }
        if buffer.accepts(&self.new_text) {
            return buffer.replace(&found, &self.new_text, max_bytes);
        }
        let reason = "the file is in a legacy encoding, not UTF-8, so text that is not ASCII would be stored wrongly; rewrite it whole with write_file";
        Err(Error::argument(&format!("edits[{index}].new_text"), reason))
    }
}

fn no_match(buffer: &Buffer, old_text: &str, argument: String) -> Error {
    let deadline = Deadline::start();
    let near = nearest::find(&buffer.text(), old_text, || deadline.is_near());
    let how = match &near {
        None => "like any other text, since the file is empty".into(),
        Some(_) if !buffer.accepts(old_text) => {
            "which is not ASCII while the file is in a legacy encoding".into()
        }
        Some(near) if !near.is_alike => "which is unlike all that the file holds".into(),
        Some(near) => format!("which {}", difference::describe(old_text, &near.text)),
    };
    Error::NoMatch(TextSearch {
        path: buffer.path().into(),
        argument: format!("{argument}, {how},"),
        lines: near.iter().map(|near| near.line).collect(),
        nearest: near.map(|near| near.text),
    })
}

filecell_sdk::export!(EditFile);
