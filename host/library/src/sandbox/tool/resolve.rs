//! What is behind `files.resolve`. A component resolves the path, so that no guessing runs in the host.

use super::state::ToolState;
use crate::failure::Failure;
use crate::reply::Block;
use crate::sandbox::bindings::files::Purpose;
use serde_json::json;

impl ToolState {
    /// The path as it is stored, with a `/` after a folder's.
    pub(super) async fn run_resolver(
        &mut self,
        path: &str,
        purpose: Purpose,
    ) -> Result<String, Failure> {
        let purpose = match purpose {
            Purpose::File => "file",
            Purpose::Any => "any",
            Purpose::Change => "change",
        };
        let Some(resolver) = self.resolver.clone() else {
            return Err(Failure::Crashed {
                cause: "it opened a path outside a call".into(),
            });
        };
        let mut lent = Self::new(self.guest.call.clone(), self.decoders.clone());
        // The two share the password, the containers that are open, and the count of what was unpacked.
        std::mem::swap(&mut lent.guest.unpacker, &mut self.guest.unpacker);
        let arguments = json!({ "path": path, "purpose": purpose }).to_string();
        let (resolved, mut store) =
            Box::pin(resolver.run_with("the resolver", &arguments, lent)).await?;
        std::mem::swap(
            &mut store.data_mut().guest.unpacker,
            &mut self.guest.unpacker,
        );

        let mut output = resolved?;
        for note in output.notes {
            if !self.guest.path_notes.contains(&note) {
                self.guest
                    .memory
                    .charge(note.len())
                    .map_err(|trap| trap.0)?;
                self.guest.path_notes.push(note);
            }
        }
        match output.blocks.pop() {
            Some(Block::Text(stored)) => Ok(stored),
            _ => Err(Failure::Crashed {
                cause: "the resolver gave no path".into(),
            }),
        }
    }
}
