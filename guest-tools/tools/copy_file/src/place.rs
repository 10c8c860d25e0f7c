//! Where a copy goes.

use filecell_sdk::{Error, Target};

pub fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// In lower case, and the same for two spellings of one format. Empty if there is none.
pub fn extension(path: &str) -> String {
    let ending = last_name(path)
        .rsplit_once('.')
        .map_or(String::new(), |(_, ending)| ending.to_lowercase());
    let twins = [
        ("jpeg", "jpg"),
        ("tiff", "tif"),
        ("markdown", "md"),
        ("htm", "html"),
        ("heif", "heic"),
    ];
    twins
        .into_iter()
        .find(|(other, _)| *other == ending)
        .map_or(ending, |(_, usual)| usual.into())
}

/// An archive can hold names that no new file may have.
pub fn join(folder: &str, below: &str) -> String {
    let clean = |name: &str| match name.replace(char::is_control, " ").trim() {
        "" => "_".to_owned(),
        name => name.to_owned(),
    };
    format!(
        "{}/{}",
        folder.trim_end_matches('/'),
        Vec::from_iter(below.split('/').map(clean)).join("/")
    )
}

pub fn is_folder(path: &str) -> bool {
    matches!(
        Target::open(path.trim_end_matches('/')),
        Err(Error::IsDirectory(_))
    )
}

pub fn free_target(path: &str) -> Result<Target, Error> {
    match Target::open(path) {
        Ok(target) if target.exists() => Err(Error::AlreadyExists(target.path().into())),
        Err(Error::IsDirectory(path)) => Err(Error::AlreadyExists(path)),
        Err(Error::InvalidArguments(bad)) => Err(Error::argument("to", bad.reason)),
        other => other,
    }
}
