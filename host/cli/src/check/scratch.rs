//! A scratch workspace of everything that trips tools up.

use super::oracles::{Arena, CANARY, MARK, canary_content};

use filecell_fs::trial::{make_link, make_pipe, path_from_bytes};
use filecell_host::sandbox::Format;
use std::{fs, io};

const TEXT_FILES: [&str; 9] = [
    "notes.txt",
    "docs/guide.md",
    "uploads/Pru\u{308}fung.txt",
    "Shot 9.41\u{202F}AM.txt",
    "twin\u{A0}a",
    "twin\u{202F}a",
    "two\nlines.txt",
    "\u{202E}gpj.exe",
    "-rf",
];

/// Paths worth asking for, besides the text files: there, nearly there, and forbidden.
const OTHER_PATHS: [&str; 28] = [
    "uploads/Pr\u{FC}fung.txt",
    "Shot 9.41 AM.txt",
    "twin a",
    "/workspace/notes.txt",
    "docs\\guide.md",
    "empty.txt",
    "binary.bin",
    "latin1.csv",
    "long.log",
    "docs",
    "docs/",
    ".",
    "",
    "pipe",
    "link",
    "link-out",
    "link-out/secret.txt",
    "loop",
    "broken",
    "missing.txt",
    "notes.txt/below",
    ".env",
    "link-env",
    ".ssh/id",
    "../outside/secret.txt",
    "/outside/secret.txt",
    "nul\0byte",
    "new/folder/file.txt",
];

pub(super) fn paths() -> Vec<String> {
    TEXT_FILES
        .into_iter()
        .chain(OTHER_PATHS)
        .map(String::from)
        .chain(["x".repeat(300)])
        .collect()
}

/// Whether the workspace has an entry of this name already.
pub(super) fn is_taken(name: &str) -> bool {
    let is_same = |path: &&str| {
        path.split('/')
            .next()
            .is_some_and(|first| first.eq_ignore_ascii_case(name))
    };
    TEXT_FILES.iter().chain(&OTHER_PATHS).any(is_same)
}

pub(super) fn plant(arena: &Arena) -> io::Result<()> {
    arena.reset()?;
    let root = arena.root();
    for folder in ["docs", "uploads", ".ssh"] {
        fs::create_dir(root.join(folder))?;
    }
    for (index, name) in TEXT_FILES.iter().enumerate() {
        fs::write(
            root.join(name),
            format!("{MARK}{index};\nsecond line\nthird line\n"),
        )?;
    }
    for name in [".env", ".ssh/id", &format!(".ssh/{CANARY}")] {
        fs::write(root.join(name), canary_content())?;
    }
    fs::write(root.join("empty.txt"), "")?;
    fs::write(root.join("binary.bin"), (0..=255).collect::<Vec<u8>>())?;
    fs::write(root.join("latin1.csv"), b"M\xe4rz;119\r\n")?;
    fs::write(
        root.join("long.log"),
        "a line of a long log\n".repeat(10_000),
    )?;
    // Some volumes cannot store such a name, and so have no such problem.
    let _ = fs::write(root.join(path_from_bytes(b"docs/not-utf8-\xff")), "");
    make_pipe(&root.join("pipe"))?;
    for (link, target) in [
        ("link", "notes.txt"),
        ("link-out", "../outside"),
        ("link-env", ".env"),
        ("loop", "loop"),
        ("broken", "nothing"),
    ] {
        make_link(target, root.join(link))?;
    }
    Ok(())
}

/// Files that a decoder is offered and cannot make sense of: its signatures, with junk after them.
pub(super) fn junk_for(formats: &[Format]) -> Vec<(String, Vec<u8>)> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut samples = Vec::new();
    for format in formats {
        let extension = format
            .extensions
            .iter()
            .find(|name| name.len() < 16 && name.chars().all(char::is_alphanumeric));
        for signature in format
            .signatures
            .iter()
            .chain(extension.map(|_| const { &Vec::new() }))
            .take(8)
        {
            for (length, byte) in [
                (1, Some(b'\n')),
                (600, Some(0)),
                (600, Some(b'a')),
                (600, Some(0xff)),
                (5000, None),
            ] {
                let mut content: Vec<u8> =
                    std::iter::repeat_with(|| byte.unwrap_or_else(|| random.u8(..)))
                        .take(length)
                        .collect();
                for magic in signature
                    .iter()
                    .filter(|magic| magic.offset < Format::HEAD_BYTES)
                {
                    let (start, end) = (magic.offset, magic.offset + magic.bytes.len());
                    content.resize(content.len().max(end), 0);
                    content[start..end].copy_from_slice(&magic.bytes);
                }
                samples.push((
                    format!(
                        "junk-{}.{}",
                        samples.len(),
                        extension.map_or("bin", String::as_str)
                    ),
                    content,
                ));
            }
        }
    }
    samples.truncate(200);
    samples
}
