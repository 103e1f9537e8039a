"""A signed-in person without a browser, for the drill and the benchmarks."""

import re

import requests

from tests.installation import PASSWORD


class WebUser:
    def __init__(self, url, username):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.get("/sign-in/")
        self.post("/sign-in/", {"username": username, "password": PASSWORD}).raise_for_status()

    def get(self, path, **options):
        return self.session.get(self.url + path, timeout=120, **options)

    def post(self, path, data=None, htmx=False, **options):
        headers = {"X-CSRFToken": self.session.cookies["csrftoken"]} | ({"HX-Request": "true"} if htmx else {})
        return self.session.post(self.url + path, data, headers=headers, timeout=120, **options)

    def review(self, track_id, page):
        """Answer the card on `page` with its first option. Returns the item's id and the reply, or None if empty."""
        form = dict(re.findall(r'name="(item|seen|shown)" value="(\d*)"', page))
        if not form:
            return None
        labels = re.findall(r'name="labels" value="(\d+)"', page)[:1]
        form |= {"labels": labels, "action": "save" if labels else "none"}
        return int(form["item"]), self.post(f"/review/{track_id}/step/", form, htmx=True)
