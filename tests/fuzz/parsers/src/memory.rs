//! The bound on what a target may allocate.

/// An input is some kilobytes, so the limit that decoders are told of is far more than it needs.
pub fn within_memory(work: impl FnOnce()) {
    let peak = allocation_counter::measure(work).bytes_max;
    assert!(
        peak <= filecell_decoder_sdk::memory(),
        "it took {peak} bytes"
    );
}
