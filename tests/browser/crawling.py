"""Finds the pages that a signed-in browser can reach by following links."""

import re
from collections import Counter, deque
from html import unescape
from urllib.parse import parse_qs, urljoin, urlsplit

from django.urls import resolve

# Enough to meet every state of a list's rows, without reading a whole vocabulary.
FOLLOWED_OF_A_KIND = 7


def crawl(page, site_url, starts):
    """Yields each page's path, URL name and HTML. A link that leads to an error fails the test."""
    waiting, seen, followed = deque(starts), set(starts), Counter()
    while waiting:
        path = waiting.popleft()
        response = page.request.get(site_url + path)
        # 409 is the page for a record that a colleague holds.
        assert response.status in (200, 409), f"{path}: {response.status}"
        if not response.headers["content-type"].startswith("text/html"):
            continue
        yield response.url.removeprefix(site_url), url_name(response.url), response.text()
        for target in re.findall(r'<a [^>]*href="([^"#]+)', response.text()):
            link = urljoin(response.url, unescape(target)).removeprefix(site_url)
            query = tuple(parse_qs(urlsplit(link).query, keep_blank_values=True))
            kind = url_name(link), query
            if link not in seen and followed[kind] < (1 if query else FOLLOWED_OF_A_KIND):
                seen.add(link)
                followed[kind] += 1
                waiting.append(link)


def url_name(url):
    return resolve(urlsplit(url).path).view_name


def building_blocks(name, html):
    """A page is worth checking if it has a kind of control that is new for its URL, or a style new to the site."""
    controls = re.findall(r"<(main|a|button|input|select|textarea|table|svg|progress)\b", html)
    return {(name, control) for control in controls} | set(re.findall(r' class="([^"]*)"', html))
