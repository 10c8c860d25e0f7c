//! Recognises text in pixels, with the PP-OCR networks: one finds lines, and another reads each.
//!
//! [`Models`] loads them from a folder. The work on a [`Picture`] is cut into [`Step`]s of well under
//! a second, which can run in any order and on any thread. [`Progress`] says which are left, and
//! collects their [`Outcome`]s, which can be stored. So a caller can share cores, stop at a deadline,
//! and go on later in another process. Nothing here parses a user's file.

#![forbid(unsafe_code)]

mod area;
mod cores;
mod detect;
mod folder;
mod ink;
mod legibility;
mod models;
mod network;
mod orient;
mod picture;
mod progress;
mod punctuation;
mod read;

pub use area::Area;
pub use models::Models;
pub use picture::Picture;
pub use progress::{Outcome, Progress, Step, StepId};
pub use read::{Legibility, Line, Word};

/// A part of the name of all that is kept. Raise it when the same models and pixels give other outcomes.
const VERSION: u32 = 1;
