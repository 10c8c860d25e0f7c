#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| filecell_fuzz::probe::run_changes(data));
