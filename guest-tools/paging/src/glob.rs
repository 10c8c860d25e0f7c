use filecell_sdk::{Error, fold};

/// A filter on paths that sees through normal forms, as the resolver does.
pub struct Glob(String);

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, Error> {
        let pattern = fold(pattern.strip_prefix("./").unwrap_or(pattern)).into_owned();
        fast_glob::validate(&pattern).map_err(|error| Error::argument("glob", error))?;
        Ok(Self(pattern))
    }

    /// How deep a walk must go to find every match, if the pattern says.
    pub fn depth(&self) -> Option<usize> {
        match self.0.matches('/').count() {
            _ if self.0.contains("**") => Some(usize::MAX),
            0 => None,
            slashes => Some(slashes + 1),
        }
    }

    /// A pattern with no `/` is for the name. Any other is for the path below the folder asked for,
    /// or for the whole path: models write both.
    pub fn matches(&self, path: &[u8], below: &[u8]) -> bool {
        let (pattern, wanted) = self.0.strip_prefix('!').map_or((&*self.0, true), |rest| (rest, false));
        let matches = |path: &[u8]| fast_glob::glob_match(pattern, &*fold(&String::from_utf8_lossy(path)));
        let found = if pattern.contains('/') {
            matches(below) || matches(path)
        } else {
            path.rsplit(|byte| *byte == b'/').next().is_some_and(matches)
        };
        found == wanted
    }
}
