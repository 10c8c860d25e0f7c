use filecell_sdk::{Answer, Error, File, Tool};

/// Count the lines, words and bytes of a text file in the workspace.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Arguments {
    /// The file, relative to the workspace.
    path: String,
}

impl Tool for Arguments {
    const NAME: &str = "my_tool";

    fn run(self) -> Result<Answer, Error> {
        // Finds the file under any spelling, or fails with an error that the model can act on.
        let file = File::open(&self.path)?;
        let bytes = file.read_all(16 << 20)?;
        let text = str::from_utf8(&bytes)
            .map_err(|_| Error::unsupported(file.path(), "it is not UTF-8 text"))?;
        let (lines, words) = (text.lines().count(), text.split_whitespace().count());
        Ok(Answer::text(format!(
            "{lines} lines, {words} words, {} bytes",
            bytes.len()
        )))
    }
}

filecell_sdk::export!(Arguments);

#[test]
fn it_counts_a_file_that_is_stored_under_another_spelling() {
    let scratch = filecell_sdk::testing::Scratch::new().file("a\u{308}.txt", "one two\n");
    let path = "\u{e4}.txt".into();
    let reply = scratch.run(Arguments { path }).unwrap();
    assert_eq!(reply.text, "1 lines, 2 words, 8 bytes");
}
