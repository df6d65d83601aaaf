"""Follow the links of pages in process, and search the replies."""

import html
import re

LINK = re.compile(r'(?:href|data-[\w-]*(?:url|src|event))="(/[^"#]*)')


def body_of(reply):
    return (b"".join(reply.streaming_content) if reply.streaming else reply.content).decode(errors="replace")


def crawl(client, urls, most_alike=6):
    """Each reply's address and text. Links to the same view with the same parameters are followed a few times."""
    waiting, seen, alike = list(urls), set(urls), {}
    while waiting:
        url = waiting.pop()
        reply = client.get(url)
        assert reply.status_code < 500, url
        yield url, (text := f"{reply.headers} {body_of(reply)}")
        for link in map(html.unescape, LINK.findall(text)):
            kind = re.sub(r"(?<!tab)=[^&]*", "", link)
            if link not in seen and not link.startswith("/static/") and alike.setdefault(kind, 0) < most_alike:
                alike[kind] += 1
                seen.add(link)
                waiting.append(link)


def leaks(replies, words):
    """The first, with the text around it."""
    found = ((url, re.search(words, text), text) for url, text in replies)
    return next((f"{url}: {text[max(0, hit.start() - 200) : hit.end() + 50]}" for url, hit, text in found if hit), None)
