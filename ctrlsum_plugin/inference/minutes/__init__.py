"""Minutes of a meeting or a thread: its topics, decisions and actions."""
