"""Puts Sidestage where Live and MCP clients look for it, says what is there, and takes it back."""
