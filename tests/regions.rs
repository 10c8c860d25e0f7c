//! A closer look: that a region or a strip shows the pixels that were meant.

use crate::documents::grey_pictures;
use crate::support::{Scratch, assert_has, files, notes, pages};
use serde_json::json;

/// The mean grey of each region of a file.
async fn shades(file: &[u8], regions: &[&str]) -> Vec<usize> {
    let scratch = Scratch::new();
    scratch.write("a", file);
    let workspace = scratch.with_limits(&[("image-side", "64")]).await;
    let mut shades = Vec::new();
    for region in regions {
        let reply = workspace
            .call("test", "read", json!({ "path": "a", "region": region }))
            .await
            .unwrap();
        let (width, height, grey) = grey_pictures(&reply).remove(0);
        assert_eq!(width.max(height), 64);
        shades.push(grey.iter().copied().map(usize::from).sum::<usize>() / grey.len());
    }
    shades
}

const CORNERS: [&str; 4] = ["0,0,40,40", "60,0,100,40", "0,60,40,100", "60,60,100,100"];

#[tokio::test]
async fn a_region_is_of_the_picture_as_it_is_seen() {
    let quarters: Vec<u8> = (0..80 * 80)
        .map(|at| (at % 80 / 40 + 2 * (at / 80 / 40)) as u8 * 60)
        .collect();
    let plain = files::png(80, 80, png::ColorType::Grayscale, &quarters);
    // For each EXIF orientation, the stored quarter that is seen in each corner.
    let seen = [
        [0, 1, 2, 3],
        [1, 0, 3, 2],
        [3, 2, 1, 0],
        [2, 3, 0, 1],
        [0, 2, 1, 3],
        [2, 0, 3, 1],
        [3, 1, 2, 0],
        [1, 3, 0, 2],
    ];
    for (expected, orientation) in seen.into_iter().zip(1..) {
        let chunk = [
            &b"eXIfMM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..],
            &[orientation],
            &[0; 6],
        ]
        .concat();
        let (length, sum) = (
            (chunk.len() as u32 - 4).to_be_bytes(),
            crc32fast::hash(&chunk).to_be_bytes(),
        );
        let turned = [&plain[..33], &length, &chunk, &sum, &plain[33..]].concat();
        assert_eq!(
            shades(&turned, &CORNERS).await,
            expected.map(|quarter| 60 * quarter),
            "{orientation}"
        );
    }
}

#[tokio::test]
async fn a_region_of_a_page_counts_from_its_top_left() {
    let page = files::pdf(&["306 396 306 396 re f".into()]);
    assert_eq!(shades(&page, &CORNERS).await, [255, 0, 255, 255]);
}

#[tokio::test]
async fn strips_cover_a_long_picture_at_its_own_size() {
    let scratch = Scratch::new();
    scratch.write("a", files::grey_png(20, 250));
    let replies = pages(
        &scratch.with_limits(&[("image-side", "50")]).await,
        "read",
        json!({ "path": "a" }),
    )
    .await;
    assert_has(
        notes(&replies[0]),
        &["6 strips from top to bottom", "strips 1 to 2"],
    );
    // Each row's grey is its number.
    let mut next_row = 0;
    for (width, height, grey) in replies.iter().flat_map(grey_pictures) {
        assert!((width, height) == (20, 50) && usize::from(grey[0]) <= next_row);
        next_row = usize::from(grey[grey.len() - 1]) + 1;
    }
    assert_eq!(next_row, 250);
}
