"""The floor: an MCP server on the same SDK that only validates its arguments."""

import gc

from mcp.server import MCPServer
from pydantic import BaseModel, ConfigDict, Field

server = MCPServer("bare")


class Note(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pitch: int = Field(ge=0, le=127)
    start: float = Field(ge=0)
    duration: float = Field(gt=0)
    velocity: int = Field(ge=1, le=127)
    mute: bool = False


@server.tool(structured_output=False)
async def nothing() -> str:
    return "ok"


@server.tool(structured_output=False)
async def count(notes: list[Note]) -> str:
    return str(len(notes))


if __name__ == "__main__":
    gc.freeze()
    server.run()
