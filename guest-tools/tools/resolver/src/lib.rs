//! The SDK's resolver as a component, which serves the `paths` import. No model is offered it.

use filecell_sdk::{Answer, Error, Node, Target, Tool};

/// Answer with a path as it is stored.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Resolve {
    path: String,
    purpose: Purpose,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Purpose {
    File,
    Any,
    Change,
}

impl Tool for Resolve {
    const NAME: &str = "resolver";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        let stored = match self.purpose {
            Purpose::File => Node::open(&self.path)?.into_file()?.path().to_owned(),
            Purpose::Change => Target::open(&self.path)?.path().to_owned(),
            Purpose::Any => match Node::open(&self.path)? {
                Node::File(file) => file.path().to_owned(),
                // The slash tells a container that was asked for as a folder from the same as a file.
                Node::Folder(folder) => format!("{}/", folder.path()),
            },
        };
        Ok(Answer::text(stored))
    }
}

filecell_sdk::export!(Resolve);
