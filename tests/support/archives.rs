//! Containers, made on the spot and with any names at all. The benchmarks and the fuzz targets
//! compile this same file.

use base64::Engine;

pub fn zip(parts: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let (mut file, mut index) = (Vec::new(), Vec::new());
    for (name, content) in parts {
        let (name, content) = (name.as_ref(), content.as_ref());
        let packed = miniz_oxide::deflate::compress_to_vec(content, 1);
        let sizes = [
            crc32fast::hash(content),
            packed.len() as u32,
            content.len() as u32,
            name.len() as u32,
        ]
        .map(u32::to_le_bytes);
        let shared = [&[20, 0, 0, 0, 8, 0, 0, 0, 33, 0][..], sizes.as_flattened()].concat();
        index.extend(
            [
                b"PK\x01\x02\x14\0",
                &shared[..],
                &[0; 10],
                &(file.len() as u32).to_le_bytes(),
                name,
            ]
            .concat(),
        );
        file.extend([b"PK\x03\x04", &shared[..], name, &packed].concat());
    }
    let (count, place) = (
        (parts.len() as u16).to_le_bytes(),
        [index.len() as u32, file.len() as u32].map(u32::to_le_bytes),
    );
    [
        &file[..],
        &index,
        b"PK\x05\x06\0\0\0\0",
        &count,
        &count,
        place.as_flattened(),
        &[0, 0],
    ]
    .concat()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let end = [crc32fast::hash(content), content.len() as u32].map(u32::to_le_bytes);
    let packed = miniz_oxide::deflate::compress_to_vec(content, 1);
    [
        b"\x1f\x8b\x08\0\0\0\0\0\0\x03",
        &packed[..],
        end.as_flattened(),
    ]
    .concat()
}

pub fn tar(members: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut file = Vec::new();
    for (name, content) in members {
        let mut header = [0; 512];
        let mut put = |at: usize, field: &[u8]| header[at..at + field.len()].copy_from_slice(field);
        put(0, name.as_ref());
        put(124, format!("{:011o}", content.as_ref().len()).as_bytes());
        put(148, b"        0");
        put(257, b"ustar\x0000");
        let sum: u32 = header.iter().copied().map(u32::from).sum();
        header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
        file.extend([&header, content.as_ref()].concat());
        file.resize(file.len().next_multiple_of(512), 0);
    }
    [file, vec![0; 1024]].concat()
}

/// A mail whose body is "See the attachments."
pub fn mail(attachments: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut text = "From: a@example.org\nTo: b@example.org\nSubject: Files\nContent-Type: multipart/mixed; boundary=edge\n\n\
                    --edge\n\nSee the attachments.\n"
        .to_owned();
    for (name, content) in attachments {
        text += &format!(
            "--edge\nContent-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n\
             Content-Disposition: attachment; filename=\"{}\"\n\n{}\n",
            name.as_ref().replace('\\', "\\\\"),
            base64::engine::general_purpose::STANDARD.encode(content)
        );
    }
    (text + "--edge--\n").into()
}
