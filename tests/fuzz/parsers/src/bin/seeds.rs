//! `seeds TARGET FOLDER` writes a target's seeds there.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let [_, target, folder] = &Vec::from_iter(env::args())[..] else {
        return Err(io::Error::other("usage: seeds TARGET FOLDER"));
    };
    for (index, seed) in filecell_fuzz_parsers::seeds::of(target).iter().enumerate() {
        fs::write(Path::new(folder).join(format!("seed-{index}")), seed)?;
    }
    Ok(())
}
