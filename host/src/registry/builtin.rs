//! The components that ship inside the host. They load as any other does, but on first use.

use crate::Effect;
use crate::sandbox::{Format, Magic};

pub(super) struct BuiltinTool {
    pub name: &'static str,
    pub wasm: &'static [u8],
    /// The default grant.
    pub effects: &'static [Effect],
}

macro_rules! tool {
    ($name:literal, $effects:expr) => {
        BuiltinTool {
            name: $name,
            wasm: include_bytes!(concat!("../../components/", $name, ".wasm")),
            effects: $effects,
        }
    };
}

pub(super) static TOOLS: [BuiltinTool; 6] = [
    tool!("read", &[]),
    tool!("list_files", &[]),
    tool!("attach_file", &[Effect::Attach]),
    tool!("search", &[]),
    tool!("write_file", &[Effect::Write]),
    tool!("edit_file", &[Effect::Write]),
];

static PDF: &[u8] = include_bytes!("../../components/pdf.wasm");
static IMAGE: &[u8] = include_bytes!("../../components/image.wasm");
static OFFICE: &[u8] = include_bytes!("../../components/office.wasm");

/// The formats are stated here so that a text file can be told apart without compiling a decoder.
/// A test holds them to what each component exports.
pub(super) fn decoders() -> [(&'static str, &'static [u8], Vec<Format>); 3] {
    let pdf = vec![format(
        "PDF",
        &[
            &[(0, b"%PDF-")],
            &[(1, b"%PDF-")],
            &[(2, b"%PDF-")],
            &[(3, b"%PDF-")],
        ],
        &["pdf"],
    )];
    let image = vec![
        format("PNG", &[&[(0, b"\x89PNG\r\n\x1a\n")]], &[]),
        format("JPEG", &[&[(0, b"\xff\xd8\xff")]], &[]),
        format("GIF", &[&[(0, b"GIF87a")], &[(0, b"GIF89a")]], &[]),
        format("WebP", &[&[(0, b"RIFF"), (8, b"WEBP")]], &[]),
        format("BMP", &[&[(0, b"BM"), (15, b"\0\0\0")]], &[]),
        format(
            "TIFF",
            &[
                &[(0, b"II*\0")],
                &[(0, b"MM\0*")],
                &[(0, b"II+\0")],
                &[(0, b"MM\0+")],
            ],
            &[],
        ),
    ];
    let office = vec![
        format("docx, pptx, xlsx, ods", &[&[(0, b"PK\x03\x04")]], &[]),
        format("xls", &[&[(0, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")]], &[]),
    ];
    [
        ("pdf", PDF, pdf),
        ("image", IMAGE, image),
        ("office", OFFICE, office),
    ]
}

fn format(name: &str, signatures: &[&[(u32, &[u8])]], extensions: &[&str]) -> Format {
    let magic = |&(offset, bytes): &(u32, &[u8])| Magic {
        offset,
        bytes: bytes.into(),
    };
    let signatures = signatures
        .iter()
        .map(|all| all.iter().map(magic).collect())
        .collect();
    Format {
        name: name.into(),
        signatures,
        extensions: extensions.iter().copied().map(String::from).collect(),
    }
}

#[cfg(test)]
mod tests {
    use crate::Limits;
    use crate::sandbox::{Call, Decoder, Program, Sandbox};
    use std::sync::Arc;

    #[tokio::test]
    async fn the_stated_formats_are_the_ones_that_the_decoders_export() {
        let sandbox = Arc::new(Sandbox::new(
            Limits::new().settled(),
            crate::state::default_cache(),
        ));
        for (name, wasm, stated) in super::decoders() {
            let decoder = Decoder::new(name.into(), Program::new(wasm), Vec::new(), Limits::new());
            let exported = decoder
                .ask_formats(&Call::new(sandbox.clone(), Limits::new(), None, [].into()))
                .await
                .unwrap();
            assert_eq!(format!("{exported:?}"), format!("{stated:?}"));
        }
    }
}
