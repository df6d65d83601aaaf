"""The parameters, replies and links that the API, the pages and the commands share."""
