//! A gateway in miniature: a file comes in from a chat, an agent reads it and sends it to a bill.
//!
//!     cargo run --example gateway

use filecell::{Attachment, AttachmentSink, Delivery, DeliveryError, Host, Limits};
use serde_json::json;
use std::pin::Pin;

struct Accounting;

impl AttachmentSink for Accounting {
    fn deliver(
        &self,
        file: Attachment,
    ) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>> {
        Box::pin(async move {
            // The target is the model's word, so check it.
            let bill = file
                .target
                .filter(|target| target.starts_with("bill-"))
                .ok_or(DeliveryError::permanent("name a bill, such as bill-42"))?;
            println!(
                "accounting: {bill:?} now has {:?} ({} bytes)",
                file.name,
                file.data.len()
            );
            Ok(Delivery::Delivered)
        })
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (files, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    // One host for the process, and a workspace for each agent.
    let host = Host::builder()
        .state(state.path())
        .attachment_sink(Accounting)
        .build()
        .await?;
    let workspace = host
        .workspace(files.path())
        .name("acme")
        .limits(Limits::new().set("time", "10s")?)
        .open()?;
    for tool in workspace.tools().await? {
        println!("offer the model: {}", tool.name);
    }

    let upload = workspace
        .ingest("chat-7", "Beleg-Ma\u{308}rz.txt", &b"Total: 119.00 EUR"[..])
        .await?;
    println!("tell the model: {}", upload.hint);

    // What a model might then ask for. The last name is one that it made up.
    for (tool, arguments) in [
        ("read", json!({ "path": upload.path })),
        (
            "attach_file",
            json!({ "path": upload.path, "target": "bill-42" }),
        ),
        (
            "attach_file",
            json!({ "path": "uploads/receipt.jpg", "target": "bill-42" }),
        ),
    ] {
        match workspace.call("chat-7", tool, arguments).await {
            Ok(reply) => println!("{tool}: {}", json!(reply.content)),
            Err(error) => println!("{error}"),
        }
    }
    Ok(())
}
