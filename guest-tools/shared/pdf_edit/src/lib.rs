//! Changes to a PDF's objects: filling in its form, and taking some of its pages.

mod appearance;
mod fields;
mod font;
mod form;
mod objects;
mod pages;
mod rewrite;

pub use form::Form;
pub use pages::take_pages;
