//! `write_file`: stages a file's whole content. The host commits it and writes the receipt.

use filecell_sdk::{Answer, Error, Target, Tool};

/// Create a UTF-8 text file in the workspace, with any directories that it needs. To change part
/// of a file that exists, use edit_file.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct WriteFile {
    /// The file, relative to the workspace.
    path: String,
    /// The whole content.
    #[schemars(extend("writeOnly" = true))]
    content: String,
    /// Replace the file if it exists. Default: false.
    overwrite: Option<bool>,
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";

    fn run(self) -> Result<Answer, Error> {
        let target = Target::open(&self.path)?;
        if target.exists() && self.overwrite != Some(true) {
            return Err(Error::AlreadyExists(target.path().into()));
        }
        target.write(self.content.as_bytes())?;
        Ok(Answer::default())
    }
}

filecell_sdk::export!(WriteFile);
