//! Names that a model takes for a better reader than `read`.

const FILE_WORDS: [&str; 12] = [
    "pdf", "image", "images", "file", "cat", "open", "view", "docx", "xlsx", "document", "photo",
    "reader",
];

/// A model that has two readers will sometimes pick the one that cannot open the file.
pub fn decoy_warning(name: &str) -> Option<String> {
    is_decoy(&name.to_lowercase()).then(|| {
        format!(
            "the name {name:?} invites a model away from read, the one reader; to add a format, ship a \
             decoder instead"
        )
    })
}

fn is_decoy(name: &str) -> bool {
    let is_verb =
        |word: &str| word.starts_with("read") || ["view", "open", "get", "load"].contains(&word);
    let is_object = |word: &str| !is_verb(word) && (FILE_WORDS.contains(&word) || word == "text");
    let words = || name.split(['_', '-']);
    FILE_WORDS.contains(&name)
        || name == "readfile"
        || (words().any(is_verb) && words().any(is_object))
}
