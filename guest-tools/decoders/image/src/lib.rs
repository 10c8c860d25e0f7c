//! The component for pictures.

filecell_decoder_sdk::export!(filecell_picture::Photo);
