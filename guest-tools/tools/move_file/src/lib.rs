//! `move_file`: stages a move. The host judges and commits it, and writes the receipt.

use filecell_file_types::{Trait, extension_with};
use filecell_sdk::{Answer, Error, File, Item, Node, Tool};

/// Move or rename a file or a directory. Missing directories are made. It never replaces anything.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct MoveFile {
    /// What to move, relative to the workspace.
    path: String,
    /// Its whole new path, or a directory ending in "/" to move it into.
    to: String,
    /// Move the files in path that match, such as "*.pdf".
    glob: Option<String>,
}

impl Tool for MoveFile {
    const NAME: &str = "move_file";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        if let Some(glob) = &self.glob {
            return self.move_matching(glob);
        }
        let item = Item::find(&self.path)?;
        let new = item.move_to(&self.to)?;
        let is_text = || File::open(item.path()).and_then(|file| filecell_text::is_text(&file));
        let advice = if filecell_sdk::is_offered("copy_file") {
            " Move it back, and convert it with copy_file."
        } else {
            ""
        };
        // A model tends to write `report.md` and rename it to `report.docx`.
        let warning = extension_with(Trait::Binary, &new)
            .filter(|_| extension_with(Trait::Binary, item.path()).is_none() && is_text().unwrap_or(false))
            .map(|extension| format!("It is still plain text: a new name does not convert it, and it will not open as .{extension}.{advice}"));
        Ok(Answer::default().notes(warning))
    }
}

impl MoveFile {
    fn move_matching(&self, glob: &str) -> Result<Answer, Error> {
        let Node::Folder(folder) = Node::open(&self.path)? else {
            return Err(Error::argument(
                "glob",
                "it is for a directory, and path is a file; leave it out",
            ));
        };
        // The reading above is lenient, and a change must not land in a look-alike.
        if folder.path() != "." {
            Item::find(&self.path)?;
        }
        let to = format!("{}/", self.to.trim_end_matches('/'));
        let place = Item::find(&to).map(|found| found.path().to_owned()).ok();
        let tally = filecell_listing::for_each_file(folder, Some(glob), true, |selected| {
            let path = selected.path();
            if Some(path.rsplit_once('/').map_or(".", |(folder, _)| folder)) == place.as_deref() {
                return Ok(false);
            }
            Item::find(&path)?.move_to(&to).map(|_| true)
        })?;
        Ok(Answer::default().notes(tally.notes(true)?))
    }
}

filecell_sdk::export!(MoveFile);
