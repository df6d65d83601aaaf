"""Which columns a script's outputs are made from. It needs sqlglot's parser, so it runs when asked and never at ingest.

Callers use `derive` in `pool.py`, with the types of `messages.py`. The rest runs in a child process.
"""
