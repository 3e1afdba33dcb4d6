"""The console over plain HTTP, for tests that need no browser."""

from gateway.console.sessions import form_key

DAILY = "Every day at 9 AM, set the temperature to 21°C"


class Visitor:
    def __init__(self, rig, client):
        self.rig, self.client, self.secret = rig, client, ""

    def open(self, method, path, fields=None, **changed):
        url = self.rig.gateway.url
        headers = {"Origin": url, "X-Form-Key": form_key(self.secret)}
        headers |= {"Cookie": f"gateway_session_{url.rpartition(':')[2]}={self.secret}"}
        headers |= {name.replace("_", "-"): value for name, value in changed.items()}
        inputs = {"data" if method == "POST" else "params": fields}
        return self.client.request(method, f"{url}/console{path}", headers=headers, allow_redirects=False, **inputs)

    async def ask(self, *request, **headers):
        async with self.open(*request, **headers) as self.last:
            return self.last.status, await self.last.text()

    async def sign_in(self, **fields):
        status, _ = await self.ask("POST", "/sign-in", fields)
        self.secret = next((cookie.value for cookie in self.last.cookies.values()), "")
        return status

    async def sign_in_as(self, kind, **fields):
        made = await self.rig.call("POST", "/tokens", {"name": kind, "kind": kind, **fields})
        return await self.sign_in(token=made["token"])
