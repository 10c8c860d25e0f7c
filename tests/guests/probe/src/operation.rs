//! What the probe can be told to do. The generator compiles this same file.

use serde::{Deserialize, Serialize};

macro_rules! actions {
    ($($action:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Action {
            $($action,)*
        }

        #[allow(dead_code, reason = "only the generator picks from it")]
        pub const ACTIONS: &[Action] = &[$(Action::$action,)*];
    };
}

actions! {
    Open Close Read ReadStream Stat StatAt Hash HashAt ReadLink ReadDirectory List Kind Flags Same Advise Sync SyncData
    Write WriteStream AppendStream SetSize SetTimes SetTimesAt MakeFolder RemoveFolder Link Rename Symlink Unlink
    StripRoot Limit Document Attach Create Replace Move Delete Undo Flood
    Append Copy OpenExactly Describe ReadMany
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub action: Action,
    /// Places in the probe's list of open descriptors, taken modulo its length. The root is first.
    pub on: usize,
    pub other: usize,
    pub path: String,
    pub other_path: String,
    pub offset: u64,
    pub length: u64,
    pub follow: bool,
    pub open_flags: u8,
    pub descriptor_flags: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Succeed,
    /// With the first error that staging an effect gave, as an honest tool would.
    AsStaged,
    Fail,
    Trap,
    StaleHandle,
    Spin,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Script {
    pub operations: Vec<Operation>,
    pub ending: Ending,
}
