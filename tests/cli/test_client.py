import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from gateway.cli import location
from gateway.cli.client import connect
from tests.support.mosquitto import free_port
from tests.support.process import GatewayProcess, until


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "url").write_text("http://127.0.0.1:1111\n")
    (tmp_path / "token").write_text("local-secret\n")
    monkeypatch.setattr(location, "flags", {})
    monkeypatch.setenv("GATEWAY_DATA_DIR", str(tmp_path))
    return tmp_path


@pytest.fixture
def stranger():
    """A web server that is not a gateway, and redirects everything."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response(302)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", paths
        server.shutdown()


def where():
    api = connect()
    return api.url, api.token


def test_the_local_token_is_not_offered_to_another_machine(folder, monkeypatch):
    assert where() == ("http://127.0.0.1:1111", "local-secret")
    monkeypatch.setenv("GATEWAY_URL", "http://gateway.invalid:8780/api/v1/")
    assert where() == ("http://gateway.invalid:8780", None)


def test_the_data_dir_flag_beats_the_variables_of_another_gateway(folder, monkeypatch):
    monkeypatch.setenv("GATEWAY_URL", "http://gateway.invalid")
    monkeypatch.setenv("GATEWAY_TOKEN", "remote-secret")
    assert where() == ("http://gateway.invalid", "remote-secret")
    location.flags["data_dir"] = folder
    assert where() == ("http://127.0.0.1:1111", "local-secret")


def test_the_configuration_file_leads_to_the_data_folder(folder, monkeypatch):
    monkeypatch.delenv("GATEWAY_DATA_DIR")
    (folder / "etc").mkdir()
    location.flags["config"] = folder / "etc" / "gateway.toml"
    location.flags["config"].write_text('\ufeffdata_dir = ".."\ntoken = "written"\n')
    assert where() == ("http://127.0.0.1:1111", "written")


def test_loopback_takes_no_proxy_and_follows_no_redirect(invoke, folder, stranger, monkeypatch):
    url, paths = stranger
    monkeypatch.setenv("GATEWAY_URL", url)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    assert "not as a gateway" in invoke("status", code=1).err
    assert paths == ["/api/v1/status"]


def test_each_way_of_not_finding_a_gateway_says_what_to_do(invoke, folder, monkeypatch):
    (folder / "url").write_text(f"http://127.0.0.1:{free_port()}")
    assert "gateway serve" in invoke("list", code=1).err
    assert "No gateway has run in" in invoke("--data-dir", folder / "other", "devices", code=1).err
    assert "Cannot read the configuration" in invoke("list", "--config", folder / "none.toml", code=1).err
    for url in ("localhost:8780", "http://me:hunter2@localhost", "http://localhost:port", "http://a b", "http://é..x"):
        monkeypatch.setenv("GATEWAY_URL", url)
        error = invoke("list", code=1).err
        assert "write GATEWAY_URL like" in error and "hunter2" not in error


def test_https_needs_a_trusted_certificate(invoke, tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    monkeypatch.setenv("GATEWAY_DATA_DIR", str(tmp_path / "data"))
    gateway = GatewayProcess(tmp_path, f"mqtt://127.0.0.1:{free_port()}", tls_cert_file=tmp_path / "server.pem")
    gateway.launch()
    try:
        until((gateway.data_dir / "url").exists)
        assert "GATEWAY_CA_FILE" in invoke("list", code=1).err
        monkeypatch.setenv("GATEWAY_CA_FILE", str(tmp_path / "ca.pem"))
        assert "not connected" in invoke("status", code=1).out
    finally:
        gateway.kill()
