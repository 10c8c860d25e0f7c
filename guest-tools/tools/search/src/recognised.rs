//! What an answer says about text that was recognised from scans and photos.

use filecell_paging::count;

/// The most that the note takes.
pub const MAX_BYTES: usize = 200 + NAMES_BYTES;
const NAMES_BYTES: usize = 200;

/// The files of this answer that have matches in recognised text.
#[derive(Default)]
pub struct Recognised {
    quoted: Vec<String>,
}

impl Recognised {
    pub fn add(&mut self, path: &str) {
        let quoted = format!("\"{path}\"");
        if self.quoted.last() != Some(&quoted) {
            self.quoted.push(quoted);
        }
    }

    /// `files` counts all those with recognised text that the search has come through.
    pub fn note(&self, files: u64) -> Option<String> {
        if self.quoted.is_empty() {
            return (files > 0).then(|| {
                format!(
                    "The text of {} was recognised from scans or photos and can have errors, so a match can be missed; try a shorter pattern.",
                    count(files, "file")
                )
            });
        }
        let names = match self.quoted.join(", ") {
            names if names.len() <= NAMES_BYTES => names,
            _ => format!("{} of these", count(self.quoted.len() as u64, "file")),
        };
        Some(format!(
            "The text of {names} was recognised from a scan or photo and can have errors; [?] follows a doubtful word."
        ))
    }
}
