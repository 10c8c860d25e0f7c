//! The component for archives and compressed files.

filecell_decoder_sdk::export!(filecell_archive::Archive);
