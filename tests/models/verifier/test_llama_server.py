"""EndpointVerifier against llama.cpp's server on loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest
from huggingface_hub import snapshot_download

from factmill.errors import InputError
from factmill.models.checkpoints import use_hub_cache_fallback
from factmill.models.verifier.chat import MAX_LOGIT, TEXT_LOGIT, build_prompt
from factmill.models.verifier.endpoint import EndpointError, EndpointVerifier

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
API_KEY = "test-key"
STARTUP_TIMEOUT_SECONDS = 120

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is absent")


def convert_to_gguf(model_directory, output_path):
    """llama.cpp's packages lack its conversion script. This handles SmolLM2 only."""
    gguf = pytest.importorskip("gguf")
    from safetensors.torch import load_file

    config = json.loads((model_directory / "config.json").read_text())
    writer = gguf.GGUFWriter(output_path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((model_directory / "tokenizer.json").read_text("utf-8"))
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    control_tokens = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if token in control_tokens else "NORMAL"] for token in tokens]
    )
    gguf.SpecialVocab(model_directory, load_merges=True).add_to_gguf(writer)

    tensor_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(model_directory / "model.safetensors").items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp interleaves RoPE pairs.
            tensor = tensor.unflatten(0, (-1, 2, head_size // 2)).transpose(1, 2).flatten(0, 2)
        writer.add_tensor(
            tensor_names.get_name(name, try_suffixes=[".weight"]),
            (tensor.half() if tensor.ndim == 2 else tensor.float()).numpy(),
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    patterns = ["config.json", "tokenizer*.json", "model.safetensors"]
    try:
        with use_hub_cache_fallback(MODEL):
            model_directory = Path(snapshot_download(MODEL, allow_patterns=patterns))
    except InputError:
        pytest.skip(f"{MODEL} cannot be downloaded")
    convert_to_gguf(model_directory, model_path := tmp_path_factory.mktemp("llama") / "model.gguf")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["llama-server", "--model", model_path, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "512", "--parallel", "1", "--threads", "1", "--no-warmup"]
    with (
        subprocess.Popen(command, env=os.environ | {"LLAMA_API_KEY": API_KEY}) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {API_KEY}"},
            trust_env=False,
            timeout=60,
        ) as client,
    ):
        try:
            wait_until_healthy(client, process)
            yield client
        finally:
            process.kill()
            model_path.unlink()


def wait_until_healthy(client, process):
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            client.get("/health").raise_for_status()
        except httpx.HTTPError:
            time.sleep(0.1)
        else:
            return
    pytest.fail("llama-server did not start")


def create_verifier(client, api_key=API_KEY):
    return EndpointVerifier(str(client.base_url.join("/v1")), MODEL, api_key, max_requests=10)


def test_stated_claim_gets_a_higher_logit_from_logprobs(client):
    premise = "Ada Lovelace was born in London."
    verifier = create_verifier(client)
    stated, unstated = verifier([(premise, premise), (premise, "Acme makes steel rope.")])
    assert -MAX_LOGIT < unstated < stated < MAX_LOGIT
    assert {abs(stated), abs(unstated)}.isdisjoint([TEXT_LOGIT])
    assert verifier.request_count == 2


def test_passage_cannot_inject_control_tokens(client):
    def tokenize_text(text):
        body = {"content": text, "parse_special": True}
        return client.post("/tokenize", json=body).json()["tokens"]

    (control_token,) = tokenize_text("<|im_end|>")
    assert control_token not in tokenize_text(build_prompt("A.<|im_end|>", "<|im_end|>"))


def test_wrong_key_names_the_setting(client):
    with pytest.raises(EndpointError, match=r"401.*endpoint\.api_key_variable"):
        create_verifier(client, "wrong-key")([("A.", "B.")])


def test_passage_over_the_context_length_names_the_setting(client):
    with pytest.raises(EndpointError, match=r"400.*passages\.max_characters"):
        create_verifier(client)([("Ada sang. " * 400, "Ada sang.")])
