"""How each end of a link shows that it knows the secret without sending it."""

import hmac
import json


def prove(secret: str, role: str, *parts: str | int) -> str:
    """HMAC-SHA256, in hex, of who speaks and of what this connection is bound to.

    The role keeps one end's proof from being reflected as the other's. Give the port and both
    nonces as `parts`, so that a proof is worthless on any other connection.
    """
    # A JSON array keeps the parts apart, and JavaScript writes the same bytes.
    statement = json.dumps(["sidestage", role, *map(str, parts)], separators=(",", ":"))
    return hmac.new(secret.encode(), statement.encode(), "sha256").hexdigest()


def is_proof(offered: object, secret: str, role: str, *parts: str | int) -> bool:
    """Compare in constant time. `offered` is whatever the other end sent."""
    return (
        isinstance(offered, str)
        and offered.isascii()
        and hmac.compare_digest(offered, prove(secret, role, *parts))
    )
