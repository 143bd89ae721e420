"""The writer's steps for conversations: meetings, chats and threads of e-mail."""
