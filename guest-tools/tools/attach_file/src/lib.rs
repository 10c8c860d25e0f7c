//! `attach_file`: stages the effect. The host delivers the bytes and writes the receipt.

use filecell_sdk::{Answer, Error, File, Tool};

/// Attach a workspace file to the conversation or to a record, so that the user gets the file
/// itself. It is attached only if the answer is a receipt. Use the exact path; never guess a name.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct AttachFile {
    /// The file, relative to the workspace.
    path: String,
    /// Where it should go, if you were given a reference such as a chat or a bill.
    target: Option<String>,
}

impl Tool for AttachFile {
    const NAME: &str = "attach_file";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        File::open(&self.path)?.attach(self.target.as_deref())?;
        Ok(Answer::default())
    }
}

filecell_sdk::export!(AttachFile);
