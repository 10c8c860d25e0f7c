//! What the MCP clients that we know pass on whole. docs/clients.md has the evidence.

/// By the name that each gives, the bytes of text in one answer.
const TEXT_BYTES: [(&str, u64); 3] = [
    // It cuts at 16,000 characters for most models, and counts a Chinese one, of three bytes, as four.
    ("openclaw-bundle-mcp", 12_000),
    // It replaces an answer of over 50,000 characters or 25,000 tokens.
    ("claude-code", 40_000),
    // It cuts at 10,000 tokens, which it takes to be 40,000 bytes, with JSON's escapes.
    ("codex-mcp-client", 32_000),
];

pub(super) fn text_bytes(client: &str) -> Option<u64> {
    TEXT_BYTES
        .iter()
        .find(|(name, _)| *name == client)
        .map(|(_, bytes)| *bytes)
}
