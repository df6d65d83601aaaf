"""One table, two names: the rules that admins declare, what a rule would do, and which rules look likely."""
