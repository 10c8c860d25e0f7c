//! The component for audio and video.

filecell_decoder_sdk::export!(filecell_media::Recording);
