fn main() {
    // After each call the host scans all of memory for pages to reset, and most of it would be stack.
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg=-zstack-size=131072");
    }
}
