"""The pages on which tags, descriptions and owners are set, and things are hidden."""
