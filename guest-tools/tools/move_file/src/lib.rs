//! `move_file`: stages a move. The host judges and commits it, and writes the receipt.

use filecell_file_types::{Trait, extension_with};
use filecell_sdk::{Answer, Error, File, Item, Tool};

/// Move or rename a file or a directory. Missing directories are made. It never replaces anything.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct MoveFile {
    /// What to move, relative to the workspace.
    path: String,
    /// Its whole new path, or a directory ending in "/" to move it into.
    to: String,
}

impl Tool for MoveFile {
    const NAME: &str = "move_file";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        let item = Item::find(&self.path)?;
        let new = item.move_to(&self.to)?;
        let is_text = || File::open(item.path()).and_then(|file| filecell_text::is_text(&file));
        // A model that may not write `report.docx` tends to write `report.md` and rename it.
        let warning = extension_with(Trait::Binary, &new)
            .filter(|_| extension_with(Trait::Binary, item.path()).is_none() && is_text().unwrap_or(false))
            .map(|extension| format!("It is still plain text: a new name does not convert it, and it will not open as .{extension}."));
        Ok(Answer::default().notes(warning))
    }
}

filecell_sdk::export!(MoveFile);
