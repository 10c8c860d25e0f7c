"""As much of four model APIs as a scripted model needs.

Each class reads the tools and the last tool result out of a request, and words the next step:
a call as `(id, tool, arguments)`, or `None` to end the run.
"""

import json

DONE = "Done."


def events(items, named=False):
    def event(item):
        return (f"event: {item['type']}\n" if named else "") + f"data: {json.dumps(item)}\n\n"

    return "".join(map(event, items))


class ChatCompletions:
    @staticmethod
    def tools(request):
        return [tool["function"]["name"] for tool in request.get("tools", [])]

    @staticmethod
    def last_result(request):
        return [m for m in request["messages"] if m["role"] == "tool"][-1]["content"]

    @staticmethod
    def answer(request, call):
        message = {"role": "assistant", "content": None if call else DONE}
        if call:
            function = {"name": call[1], "arguments": json.dumps(call[2])}
            message["tool_calls"] = [
                {"index": 0, "id": call[0], "type": "function", "function": function}
            ]
        choice = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
        head = {"id": "1", "created": 1, "model": "scripted"}
        if not request.get("stream"):
            return {
                **head,
                "object": "chat.completion",
                "choices": [{**choice, "message": message}],
            }
        chunk = {**head, "object": "chat.completion.chunk"}
        return events([{**chunk, "choices": [{**choice, "delta": message}]}]) + "data: [DONE]\n\n"


class Responses:
    @staticmethod
    def tools(request):
        """A tool in a namespace is `NAMESPACE/NAME`."""
        names = []
        found = [tool for item in request["input"] for tool in item.get("tools", [])]
        for tool in request.get("tools", []) + found:
            names += [f"{tool['name']}/{inner['name']}" for inner in tool.get("tools", [])]
            names.append(tool.get("name", ""))
        return names

    @staticmethod
    def last_result(request):
        return [i for i in request["input"] if i.get("type") == "function_call_output"][-1][
            "output"
        ]

    @staticmethod
    def must_search(request):
        """For the models that it knows, Codex shows an MCP server's tools only to a search."""
        types = [item.get("type") for item in request.get("tools", []) + request["input"]]
        return "tool_search" in types and "tool_search_output" not in types

    @staticmethod
    def answer(request, call):
        text = {"type": "output_text", "text": DONE, "annotations": []}
        item = {"type": "message", "id": "m", "role": "assistant", "content": [text]}
        if call:
            namespace, _, name = call[1].rpartition("/")
            item = {"type": "function_call", "call_id": call[0], "name": name}
            item["arguments"] = json.dumps(call[2])
            if namespace:
                item["namespace"] = namespace
        elif Responses.must_search(request):
            item = {"type": "tool_search_call", "call_id": "search", "execution": "client"}
            item["arguments"] = {"query": "read or attach a file in the workspace"}
        response = {"id": "r", "object": "response", "status": "completed", "output": [item]}
        if not request.get("stream"):
            return response
        done = {"type": "response.output_item.done", "item": item}
        return events([done, {"type": "response.completed", "response": response}], named=True)


class Anthropic:
    @staticmethod
    def tools(request):
        return [tool["name"] for tool in request.get("tools", [])]

    @staticmethod
    def last_result(request):
        lists = [m["content"] for m in request["messages"] if isinstance(m["content"], list)]
        return [b for blocks in lists for b in blocks if b["type"] == "tool_result"][-1]["content"]

    @staticmethod
    def answer(_, call):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
        if call:
            block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"type": "message", "model": "scripted", "role": "assistant", "content": []}
        stop = {"stop_reason": "tool_use" if call else "end_turn"}
        start = {**message, "id": f"m_{call and call[0]}", "usage": usage}
        items = [
            {"type": "message_start", "message": start},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]
        return events(items, named=True)


class Gemini:
    @staticmethod
    def tools(request):
        groups = request.get("tools", [])
        return [tool["name"] for group in groups for tool in group.get("functionDeclarations", [])]

    @staticmethod
    def last_result(request):
        parts = [part for content in request["contents"] for part in content["parts"]]
        result = [part for part in parts if "functionResponse" in part][-1]
        return "\n".join(map(str, result["functionResponse"]["response"].values()))

    @staticmethod
    def answer(_, call):
        part = {"text": DONE}
        if call:
            # Gemini CLI adds this argument to every schema, so a model may well send it.
            arguments = {**call[2], "wait_for_previous": True}
            part = {"functionCall": {"id": call[0], "name": call[1], "args": arguments}}
        content = {"role": "model", "parts": [part]}
        return events([{"candidates": [{"content": content, "finishReason": "STOP"}]}])


BY_PATH = {
    "/chat/completions": ChatCompletions,
    "/responses": Responses,
    "/messages": Anthropic,
    ":streamGenerateContent": Gemini,
}
