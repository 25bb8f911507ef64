import json
import shutil
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import huggingface_hub
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from memhooks.base.config import save_setting
from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note
from memhooks.recall import embedding, vectors
from memhooks.recall.remind import recall
from memhooks.recall.search import search
from memhooks.store.forgetting import forget

WORDS = ["[UNK]", "postgres", "elephant", "helm", "rudder"]
# Only these tiny models take an elephant for Postgres, and a rudder for helm.
MEANINGS = np.array([[0.01, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1], [0, 0, 1]], np.float32)


def tiny_model(folder, table, summed=False):
    folder.mkdir()
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(folder / "tokenizer.json")
    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["states"])]
    if summed:
        nodes.append(helper.make_node("ReduceSum", ["states"], ["logits"], axes=[1], keepdims=0))
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])],
        [helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    made = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
    onnx.save(made, folder / "model.onnx")
    return str(folder)


@pytest.fixture
def endpoint(home):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            if refusal := server.refuse(body["input"], self.headers):
                self.send_response(refusal[0])
                self.send_header("Retry-After", "3")
                self.end_headers()
                self.wfile.write(json.dumps({"error": {"message": refusal[1]}}).encode())
                return
            counts = [[1] + [text.lower().count(w) for w in WORDS[1:]] for text in body["input"]]
            rows = (counts @ MEANINGS).tolist()
            self.send_response(200)
            self.end_headers()
            data = [{"index": n, "embedding": row} for n, row in enumerate(rows)]
            del data[0]["index"]  # as Gemini does
            self.wfile.write(json.dumps(server.reshape({"data": data[::-1]})).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        save_setting(home, "embedding_url", f"http://127.0.0.1:{server.server_port}/v1")
        server.requests, server.refuse = requests, lambda texts, headers: None
        server.reshape = dict
        yield server
        server.shutdown()


def test_offline_there_is_no_model_and_words_still_work(shop, home):
    assert not embedding.fetch(home)
    assert embedding.embed(home, ["a"]) is None
    assert embedding.embed_backlog(shop) == 0
    assert search(shop, "postgres")


def test_having_been_offline_does_not_stop_a_later_download(home, monkeypatch):
    assert not embedding.fetch(home)
    monkeypatch.delenv("HF_HUB_OFFLINE")
    online = []

    def download(*_, local_files_only, **__):
        online.append(not (local_files_only or huggingface_hub.is_offline_mode()))
        raise OSError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    embedding.fetch(home)
    assert any(online)


def test_a_change_of_model_embeds_everything_again(shop, home, model, tmp_path):
    assert (embedding.embed_backlog(shop), embedding.embed_backlog(shop)) == (5, 0)
    assert search(shop, "which SQL engine do we use")[0].topic == "database"
    save_setting(home, "embedding_model", tiny_model(tmp_path / "tiny", MEANINGS))
    assert embedding.embed_backlog(shop) == 5
    assert search(shop, "rudder")[0].topic == "deploy"


def test_meaning_follows_new_and_forgotten_notes_in_a_large_store(shop, model, monkeypatch):
    monkeypatch.setattr(vectors, "SHORTLIST", 3)
    assert search(shop, "which SQL engine do we use")[0].topic == "database"
    note = shop.add(Note("My dog is called Biscuit."))
    assert search(shop, "puppy")[0].id == note.id
    forget(shop, note.id)
    assert search(shop, "puppy") == []
    assert shop.index().query("SELECT count(*) FROM vectors JOIN tokens USING(row)") == [(5,)]


@pytest.mark.parametrize(("semantic", "unwanted"), [(True, "huggingface_hub"), (False, "numpy")])
def test_recall_needs_no_environment_no_cache_and_no_hub(shop, home, model, semantic, unwanted):
    embedding.embed_backlog(shop)
    shutil.rmtree(home.cache)
    script = f"""
import sys
from memhooks.recall.search import Store, search
from memhooks.base.home import Home
store = Store.open(Home.locate({str(home.path)!r}))
store.semantic = {semantic}
print(bool(search(store, "SQL engine")), {unwanted!r} in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], env={}, capture_output=True, text=True)
    assert done.stdout == f"{semantic} False\n", done.stderr


def test_an_endpoint_embeds_and_is_sent_no_secret(shop, home, endpoint, monkeypatch):
    save_setting(home, "embedding_key_variable", "EMBEDDING_KEY")
    monkeypatch.setenv("EMBEDDING_KEY", "fake")
    token = "ghp_" + "a1B2" * 9
    assert search(shop, f"elephant {token}")[0].topic == "database"
    assert endpoint.requests[0][:2] == ("/v1/embeddings", "Bearer fake")
    assert token not in str(endpoint.requests)


def test_with_the_endpoint_down_words_still_work(shop, endpoint):
    endpoint.shutdown()
    endpoint.server_close()
    assert recall(shop, "how do we deploy to staging?")
    with pytest.raises(MemhooksError, match="gave no embeddings"):
        embedding.embed_backlog(shop)


@pytest.mark.parametrize(("cap", "status"), [(10, 400), (32, 413), (1, 422), (8, 500)])
def test_batches_shrink_to_what_an_endpoint_takes(home, endpoint, cap, status):
    endpoint.refuse = lambda texts, _: len(texts) > cap and (status, "too many inputs")
    texts = ["helm", "postgres", "postgres"] * 23
    assert embedding.embed(home, texts).argmax(axis=1).tolist() == [2, 1, 1] * 23
    endpoint.requests.clear()
    embedding.embed(home, texts)
    assert max(len(body["input"]) for *_, body in endpoint.requests) <= cap


def test_a_text_is_cut_to_what_an_endpoint_takes(home, endpoint):
    endpoint.refuse = lambda texts, _: max(map(len, texts)) > 600 and (400, "input too long")
    texts = ["helm " * 400, *["postgres"] * 20]
    assert embedding.embed(home, texts).argmax(axis=1).tolist() == [2, *[1] * 20]
    assert len(endpoint.requests[-1][2]["input"]) == len(texts)


@pytest.mark.parametrize(
    "reply",
    [{"error": "load a model"}, *({"data": [{"embedding": e}]} for e in (None, [], [None]))],
)
def test_a_reply_without_vectors_is_quoted(home, endpoint, reply):
    endpoint.reshape = lambda _: reply
    with pytest.raises(MemhooksError) as refusal:
        embedding.embed(home, ["helm"])
    assert json.dumps(reply) in str(refusal.value)


def test_words_still_work_once_an_endpoint_runs_another_model(shop, home, endpoint):
    embedding.embed_backlog(shop)
    embedding._remote.cache_clear()
    endpoint.reshape = lambda reply: {"data": [row | {"embedding": [1]} for row in reply["data"]]}
    assert search(shop, "postgres")[0].topic == "database"


def test_an_endpoints_address_keeps_its_query(home, endpoint):
    save_setting(home, "embedding_url", f"http://127.0.0.1:{endpoint.server_port}/v1?version=2")
    embedding.embed(home, ["helm"])
    assert endpoint.requests[0][0] == "/v1/embeddings?version=2"


def test_an_endpoint_that_bars_urllib_answers(home, endpoint):
    endpoint.refuse = lambda _, headers: "urllib" in headers["User-Agent"] and (403, "no bots")
    assert embedding.embed(home, ["helm"]).argmax() == 2


def test_a_refusal_is_quoted_without_the_key(home, endpoint, monkeypatch):
    save_setting(home, "embedding_key_variable", "EMBEDDING_KEY")
    monkeypatch.setenv("EMBEDDING_KEY", "sesame")
    endpoint.refuse = lambda *_: (401, "sesame has expired")
    with pytest.raises(MemhooksError, match=r"401.*\[key\] has expired"):
        embedding.embed(home, ["helm"])


def test_reindex_waits_out_a_rate_limit_and_a_prompt_does_not(shop, cli, endpoint, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    endpoint.refuse = lambda *_: pauses.count(3) < 2 and (429, "slow down")
    assert recall(shop, "how do we deploy to staging?") and 3 not in pauses
    assert "words and meaning" in cli("reindex").output
    assert embedding.embed_backlog(shop) == 0 and pauses.count(3) == 2


def test_a_download_that_fails_names_its_cause(home, cli, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")

    def download(*_, **__):
        cause = ssl.SSLCertVerificationError("certificate verify failed")
        raise huggingface_hub.errors.LocalEntryNotFoundError("check your connection") from cause

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert "certificate verify failed" in cli("reindex").output


def test_a_refusal_is_not_hidden_by_the_files_that_a_model_lacks(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    absent = huggingface_hub.errors.RemoteEntryNotFoundError("404", response=Mock())

    def download(_, file, **__):
        if file == "tokenizer.json":
            return str(tmp_path / file)
        raise OSError("403 from the proxy") if file == embedding.GRAPHS[0] else absent

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert "403 from the proxy" in cli("reindex").output


def test_a_damaged_download_is_reported_and_fetched_again(home, cli, monkeypatch, tmp_path):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    tiny_model(tmp_path / "tiny", MEANINGS)
    graph = tmp_path / "tiny" / "model.onnx"
    whole = graph.read_bytes()
    graph.write_bytes(whole[:50])

    def download(_, file, force_download, **__):
        if force_download:
            graph.write_bytes(whole)
        return str(graph.parent / file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    embedding.fetch(home)
    assert "cannot be loaded" in cli("doctor", ok=False).output
    cli("reindex")
    assert embedding.embed(home, ["helm"]).shape == (1, 3)


def test_a_broken_model_is_named_and_words_still_work(shop, home, tmp_path):
    save_setting(home, "embedding_model", tiny_model(tmp_path / "tiny", MEANINGS))
    (tmp_path / "tiny" / "model.onnx").write_text("not a model")
    assert search(shop, "postgres")
    with pytest.raises(MemhooksError, match="cannot be loaded"):
        embedding.embed_backlog(shop)


def test_a_cross_encoder_reorders_a_search(store, home, tmp_path):
    store.add_new(
        [Note("Backups."), Note("Backups of the large and aged elephant take all night.")]
    )
    assert search(store, "backups")[0].text == "Backups."
    fond_of_elephants = np.array([[0], [0], [20], [0], [0]], np.float32)
    save_setting(home, "reranker_model", tiny_model(tmp_path / "cross", fond_of_elephants, True))
    first, second = search(store, "backups")
    assert "elephant" in first.text
    assert first.score >= second.score
