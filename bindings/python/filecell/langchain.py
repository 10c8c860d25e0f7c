"""A workspace's tools, for LangChain. It needs `langchain-core`.

>>> agent = create_agent(model, tools=filecell.langchain.tools(workspace, "chat-7"))
"""

from typing import Any

from langchain_core.tools import BaseTool, ToolException

from . import Reply, ToolError, Workspace

__all__ = ["tools"]

_Output = str | list[dict[str, str]]


def tools(workspace: Workspace, caller: str, *, pictures: bool = False) -> list[BaseTool]:
    """The tools, run for `caller`. A `ToolError` reaches the model as its message.

    Pass `pictures=True` if the model's API takes pictures in a tool's result. Otherwise the model
    is told that one was left out.
    """
    return [
        _Tool(
            name=tool.name,
            description=tool.description,
            # LangChain checks nothing against a plain schema, so filecell's leniency holds.
            args_schema=tool.schema,
            handle_tool_error=True,
            workspace=workspace,
            caller=caller,
            pictures=pictures,
        )
        for tool in workspace.tools()
    ]


class _Tool(BaseTool):
    workspace: Workspace
    caller: str
    pictures: bool

    def _run(self, /, **arguments: Any) -> _Output:
        try:
            return self._output(self.workspace.call(self.caller, self.name, arguments))
        except ToolError as error:
            raise ToolException(error.message) from error

    async def _arun(self, /, **arguments: Any) -> _Output:
        try:
            return self._output(await self.workspace.acall(self.caller, self.name, arguments))
        except ToolError as error:
            raise ToolException(error.message) from error

    def _output(self, reply: Reply) -> _Output:
        if not self.pictures or all(block["type"] == "text" for block in reply.content):
            return reply.text
        return [
            {"type": "text", "text": block["text"]}
            if block["type"] == "text"
            else {"type": "image", "base64": block["data"], "mime_type": block["mimeType"]}
            for block in reply.content
        ]
