"""The per-user folder where the sidecar, its fronts and the device find each other."""

import os
import secrets
from pathlib import Path


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.endpoint_file = path / "endpoint.json"
        self.secret_file = path / "secret"
        self.journal_file = path / "journal.sqlite"

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(Path(os.environ.get("SIDESTAGE_HOME") or Path.home() / ".sidestage"))

    def secret(self) -> str:
        """The secret that both ends of each link prove, made on first use."""
        if not self.secret_file.exists():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.secret_file.touch(mode=0o600)
            self.secret_file.write_text(secrets.token_hex(32), encoding="ascii")
        return self.secret_file.read_text(encoding="ascii").strip()
