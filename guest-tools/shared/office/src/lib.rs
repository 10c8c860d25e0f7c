//! What the Office, OpenDocument and mail formats share.
//!
//! - [`reader::Reader`] is what each of them implements, and [`embedded::Embedded`] a file inside one.
//! - [`package::Package`] is the zip of the newer formats, and [`xml`] reads its parts.
//! - [`compound::Compound`] is the container of the older ones, and [`binary`] reads its records.
//! - [`drawing`] and [`office_art`] are the shapes of the two generations.

pub mod binary;
pub mod compound;
pub mod diagram;
pub mod drawing;
pub mod embedded;
pub mod number_format;
pub mod office_art;
pub mod package;
pub mod reader;
pub mod review;
pub mod slides;
pub mod xml;
