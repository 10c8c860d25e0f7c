#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| filecell_fuzz_parsers::scans(data));
