"""Defenders that read content and call tools: the tool loop, MCP, and what we host."""
