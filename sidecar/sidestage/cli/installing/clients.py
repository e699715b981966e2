"""The MCP clients that Sidestage can register with, and where each keeps its servers."""

import os
from enum import StrEnum
from pathlib import Path


class Client(StrEnum):
    CLAUDE_DESKTOP = "claude-desktop"
    CLAUDE_CODE = "claude-code"
    CURSOR = "cursor"
    VSCODE = "vscode"
    CODEX = "codex"

    @property
    def label(self) -> str:
        return "VS Code" if self is Client.VSCODE else self.replace("-", " ").title()

    @property
    def section(self) -> str:
        """The key under which the client's file lists servers."""
        return {Client.VSCODE: "servers", Client.CODEX: "mcp_servers"}.get(self, "mcpServers")

    def files(self) -> list[Path]:
        """The settings files that the client reads, or else the one to create."""
        home = Path.home()
        match self:
            case Client.CLAUDE_DESKTOP:
                return _claude_desktop_files()
            case Client.CLAUDE_CODE:
                return [_folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"]
            case Client.CURSOR:
                return [home / ".cursor" / "mcp.json"]
            case Client.VSCODE:
                return [application_data() / "Code" / "User" / "mcp.json"]
            case Client.CODEX:
                return [_folder("CODEX_HOME", home / ".codex") / "config.toml"]


def application_data() -> Path:
    """Where desktop programs keep their settings, on Windows, macOS or Linux."""
    home = Path.home()
    usual = [home / "AppData" / "Roaming", home / "Library" / "Application Support"]
    return _folder("APPDATA", next(filter(Path.is_dir, usual), home / ".config"))


def _claude_desktop_files() -> list[Path]:
    packages = _folder("LOCALAPPDATA", Path.home() / "AppData" / "Local") / "Packages"
    # The MSIX build has settings of its own, which hide the usual ones once they exist.
    roots = [package / "LocalCache" / "Roaming" for package in sorted(packages.glob("Claude_*"))]
    files = [
        root / "Claude" / "claude_desktop_config.json" for root in [*roots, application_data()]
    ]
    return [file for file in files if file.exists()] or files[:1]


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)
