//! The component for PDF.

filecell_decoder_sdk::export!(filecell_pdf::Document);
