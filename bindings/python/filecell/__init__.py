"""File tools for AI agents that cannot leave their workspace and fail honestly.

>>> with filecell.Host(state="state") as host:
...     workspace = host.workspace("files")
...     upload = workspace.ingest("chat-7", "bill.pdf", data)
...     reply = workspace.call("chat-7", "read", {"path": upload.path})
"""

from ._attachments import Attachment, DeliveryError
from ._host import Component, Host
from ._native import HostError
from ._results import (
    Content,
    OutboxPage,
    QueuedAttachment,
    Receipt,
    Reply,
    ToolError,
    ToolInfo,
    Upload,
)
from ._workspace import Workspace

__all__ = [
    "Attachment",
    "Component",
    "Content",
    "DeliveryError",
    "Host",
    "HostError",
    "OutboxPage",
    "QueuedAttachment",
    "Receipt",
    "Reply",
    "ToolError",
    "ToolInfo",
    "Upload",
    "Workspace",
]
