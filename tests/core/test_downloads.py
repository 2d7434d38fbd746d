"""Model downloads, from a local mock of the hub."""

import errno
import hashlib
import http.server
import threading
import time

import pytest
from huggingface_hub import constants

from windowsmith.core.errors import DiskFullError, EngineError
from windowsmith.core.networks import download as download_module
from windowsmith.core.networks.catalogue import ModelFile
from windowsmith.core.networks.download import download

CONTENT = bytes(range(256)) * 400
MODEL = ModelFile("makers/model", "a" * 40, hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))


@pytest.fixture
def hub(monkeypatch):
    """A server that answers as the hub does. A test can change its `body` and `status`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        body = CONTENT
        status = 200
        downloads = 0

        def do_HEAD(self):
            self.send_response(Handler.status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.send_header("ETag", '"tag"')
            self.send_header("X-Repo-Commit", MODEL.revision)
            self.end_headers()

        def do_GET(self):
            Handler.downloads += 1
            self.do_HEAD()
            self.wfile.write(Handler.body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        yield Handler
        server.shutdown()


def test_a_model_is_downloaded_once_and_again_when_cut_short(hub, tmp_path):
    steps = []
    path = download(MODEL, tmp_path, lambda done, step: steps.append(done))
    assert path.read_bytes() == CONTENT
    assert steps[-1] == 1
    download(MODEL, tmp_path)
    assert hub.downloads == 1
    path.write_bytes(CONTENT[:100])
    assert download(MODEL, tmp_path).read_bytes() == CONTENT


def test_a_wrong_checksum_leaves_no_model_and_the_next_try_works(hub, tmp_path):
    hub.body = CONTENT[::-1]
    with pytest.raises(EngineError, match="checksum"):
        download(MODEL, tmp_path)
    assert not MODEL.is_in(tmp_path)
    hub.body = CONTENT
    assert download(MODEL, tmp_path).read_bytes() == CONTENT


def test_a_connection_that_drops_is_one_sentence_and_the_next_try_works(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    hub.body = b""
    with pytest.raises(EngineError, match="could not be downloaded"):
        download(MODEL, tmp_path)
    hub.body = CONTENT
    assert download(MODEL, tmp_path).read_bytes() == CONTENT


def test_a_refused_download_is_one_sentence(hub, tmp_path):
    hub.status = 404
    with pytest.raises(EngineError, match=r"^model could not be downloaded \(\w+\); check"):
        download(MODEL, tmp_path)


def test_a_full_disk_is_not_blamed_on_the_connection(tmp_path, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(download_module, "hf_hub_download", fill_the_disk)
    with pytest.raises(DiskFullError):
        download(MODEL, tmp_path)


def test_progress_never_jumps_back_with_two_bars_or_a_restart(tmp_path, monkeypatch):
    """Xet counts bytes received and bytes written on two bars, and a plain download turns its bar back to restart."""

    def fetch(repository, file_name, *, local_dir, tqdm_class, **_):
        received = tqdm_class(total=MODEL.size, desc="received")
        written = tqdm_class(total=MODEL.size, desc="written")
        for bar, share in ((received, 0.5), (written, 0.25), (received, -0.5), (received, 1.25), (written, 0.75)):
            bar.update(int(share * MODEL.size))
            bar.refresh()
        local_dir.mkdir()
        (local_dir / file_name).write_bytes(CONTENT)

    monkeypatch.setattr(download_module, "hf_hub_download", fetch)
    shares = []
    download(MODEL, tmp_path, lambda done, step: shares.append(done))
    assert shares == sorted(shares)
    assert set(shares) == {0, 0.5, 1}
