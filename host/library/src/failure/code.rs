//! The codes that errors and the audit log share.

macro_rules! error_codes {
    ($($(#[$doc:meta])* $code:ident = $name:literal,)*) => {
        /// The kind of a failure. It serialises as [`ErrorCode::as_str`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])* #[serde(rename = $name)] $code,)*
        }

        impl ErrorCode {
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$code,)*];

            /// The code as errors and the audit log spell it, such as `not_found`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                }
            }
        }
    };
}

error_codes! {
    /// Nothing has this name.
    NotFound = "not_found",
    /// Look-alike names leave doubt.
    Ambiguous = "ambiguous",
    /// A file was wanted.
    IsDirectory = "is_directory",
    /// Part of the path is not a directory.
    NotDirectory = "not_directory",
    /// A pipe, socket or device.
    NotRegularFile = "not_regular_file",
    /// The file to create is there already.
    AlreadyExists = "already_exists",
    /// The path, or a link on it, leads outside.
    OutsideWorkspace = "outside_workspace",
    /// A deny pattern covers it.
    Denied = "denied",
    /// A file or the arguments are past a size limit.
    TooLarge = "too_large",
    /// Nothing here reads this kind of file.
    UnsupportedFormat = "unsupported_format",
    /// The file is encrypted.
    PasswordRequired = "password_required",
    /// The file is cut or damaged.
    Corrupt = "corrupt",
    /// An argument is wrong.
    InvalidArguments = "invalid_arguments",
    /// The operating system refuses, or links form a loop.
    Unreadable = "unreadable",
    /// The text to replace is not in the file.
    NoMatch = "no_match",
    /// The text to replace is in the file more than once.
    MultipleMatches = "multiple_matches",
    /// A temporary problem, such as an I/O error or a shortage of descriptors.
    Unavailable = "unavailable",
    /// Anything else.
    Other = "other",
    /// No such tool is offered.
    UnknownTool = "unknown_tool",
    /// The call met the time limit.
    Timeout = "timeout",
    /// The call met a limit on memory, handles or its reply.
    ResourceLimit = "resource_limit",
    /// The tool or its decoder trapped.
    ToolCrashed = "tool_crashed",
    /// The caller gave up on the call.
    Cancelled = "cancelled",
    /// The queue is full, or the machine is too busy.
    Overloaded = "overloaded",
    /// The file changed before the effect could land, or since the caller read it.
    Conflict = "conflict",
    /// The attachment sink did not take the file.
    DeliveryFailed = "delivery_failed",
    /// The audit log cannot be written.
    AuditFailed = "audit_failed",
}

impl std::fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.as_str())
    }
}
