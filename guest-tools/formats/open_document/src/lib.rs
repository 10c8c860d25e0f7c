//! OpenDocument. [`read`] reads a text, a presentation or a drawing, and [`read_spreadsheet`] a spreadsheet.

mod connections;
mod document;
mod forms;
mod lists;
mod number_style;
mod spreadsheet;
mod styles;
mod text;

pub use document::read;
pub use spreadsheet::read as read_spreadsheet;
