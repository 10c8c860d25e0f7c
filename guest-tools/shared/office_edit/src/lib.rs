//! Edits to docx, pptx and xlsx files. Each is a splice in a part's XML, so all else stays byte for byte.

mod cells;
mod package;
mod words;
mod xml;

pub use cells::Workbook;
pub use package::{Kind, Package};
pub use words::{Miss, Words};
