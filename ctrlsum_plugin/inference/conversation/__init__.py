"""What the writer does otherwise for meetings, chats and threads of e-mail."""
