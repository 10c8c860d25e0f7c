//! `delete_file`: stages a deletion. The host saves the file, deletes it, and writes the receipt.

use filecell_sdk::{Answer, Error, Item, Tool};

/// Delete one file, link or empty directory.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct DeleteFile {
    /// What to delete, relative to the workspace. No wildcards.
    path: String,
}

impl Tool for DeleteFile {
    const NAME: &str = "delete_file";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        Item::find(&self.path)?.delete()?;
        Ok(Answer::default())
    }
}

filecell_sdk::export!(DeleteFile);
