//! Recognising the text in pixels: the networks' share of the cores and the memory, and keeping what
//! they have done. The networks themselves are in `filecell-ocr`.

#[cfg(feature = "ocr")]
mod job;
#[cfg(feature = "ocr")]
mod recogniser;

#[cfg(feature = "ocr")]
pub use recogniser::{Recogniser, Request};

/// In a build without the feature, there never is one.
#[cfg(not(feature = "ocr"))]
pub enum Recogniser {}

#[cfg(not(feature = "ocr"))]
impl Recogniser {
    pub fn load(_: &std::path::Path, _: &filecell_util::lru::Caches) -> Result<Self, String> {
        Err("this filecell was built without the cargo feature ocr".into())
    }

    pub fn digest(&self) -> &str {
        match *self {}
    }
}
