from typing import Any

from graphapp.management.questions import ClientCommand
from graphapp.management.summaries import COMMANDS
from lineage_viewer.client import Client
from lineage_viewer.management.extras import require_extra

LOCAL_SERVER = "http://127.0.0.1:8000"


class Command(ClientCommand):
    help = f"{COMMANDS['mcp']}, on standard input and output. With no --url it asks {LOCAL_SERVER}."

    def handle(self, *args: Any, **options: Any) -> None:
        require_extra("mcp", "This command", extra="mcp")
        from lineage_viewer.client.assistant_tools import make_server

        make_server(Client(self.server.url if self.server else LOCAL_SERVER)).run()
