"""The commands that start a server or a worker. The others are in graphapp.management."""
