"""What calls and ingests give back."""

import json
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from ._native import HostError

Effect = Literal["attach", "write", "move", "delete", "undo"]


class TextContent(TypedDict):
    type: Literal["text"]
    text: str


class ImageContent(TypedDict):
    type: Literal["image"]
    data: str
    """In base64."""
    mimeType: str


Content = TextContent | ImageContent
"""One block of a reply, as MCP has it."""


@dataclass(frozen=True)
class Receipt:
    """The host's confirmation that a file was handed over. A tool cannot make one up."""

    id: str
    name: str
    media_type: str
    bytes: int
    sha256: str
    target: str | None
    status: Literal["queued", "delivered"]


@dataclass(frozen=True)
class QueuedAttachment(Receipt):
    """An attachment that waits in the outbox."""

    time: str
    """When it was queued: RFC 3339, in UTC."""
    caller: str
    idempotency_key: str


@dataclass(frozen=True)
class OutboxPage:
    """A part of a workspace's queued attachments."""

    entries: list[QueuedAttachment]
    """Oldest first."""
    next: str | None
    """The cursor that gets the rest, if there is more."""


@dataclass(frozen=True)
class Reply:
    """A successful call."""

    content: list[Content]
    """What the model should see: the payload, then a block of notes."""
    next: dict[str, Any] | None
    """The arguments that get the rest from the same tool, if there is more."""
    attachments: list[Receipt]

    @property
    def text(self) -> str:
        """The content for a model that takes only text. It says where a picture was left out."""
        return "\n".join(
            block["text"] if block["type"] == "text" else PICTURE_LEFT_OUT for block in self.content
        )


PICTURE_LEFT_OUT = "[A picture was left out here: you have not seen it, so do not describe it.]"


@dataclass(frozen=True)
class Upload:
    """A file that is now in the workspace."""

    path: str
    """The path that the tools accept."""
    hint: str
    """`[media attached: PATH]`, to put in the model's message."""
    bytes: int
    sha256: str
    status: Literal["created", "existing"]


@dataclass(frozen=True)
class ToolInfo:
    """A tool, as a model is told of it."""

    name: str
    description: str
    schema: dict[str, Any]
    """The JSON Schema of its arguments."""
    effects: list[Effect]
    sha256: str


class ToolError(Exception):
    """A call or an ingest failed. `message` is written for the model."""

    def __init__(self, code: str, retryable: bool, tool: str, message: str) -> None:
        # All four are passed on, so that the error survives pickling.
        super().__init__(code, retryable, tool, message)
        self.code = code
        self.retryable = retryable
        self.tool = tool
        self.message = message

    def __str__(self) -> str:
        return self.message


def parse_reply(outcome: str) -> Reply:
    reply = value_of(outcome)
    receipts = [Receipt(**receipt) for receipt in reply.get("attachments", [])]
    return Reply(reply["content"], reply.get("next"), receipts)


def parse_upload(outcome: str) -> Upload:
    return Upload(**value_of(outcome))


def parse_outbox_page(outcome: str) -> OutboxPage:
    page = value_of(outcome)
    return OutboxPage([QueuedAttachment(**entry) for entry in page["entries"]], page.get("next"))


def value_of(outcome_json: str) -> Any:
    outcome = json.loads(outcome_json)
    if "value" in outcome:
        return outcome["value"]
    if "error" in outcome:
        raise ToolError(**outcome["error"])
    raise HostError(outcome.get("fault", "it was cancelled"))
