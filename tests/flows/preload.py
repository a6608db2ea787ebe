"""What the fork server loads once, so that its children spend their time in the stages."""

from importlib import import_module

from factmill.execution.code_fingerprint import compute_code_fingerprint
from factmill.linking.word_frequency import Vocabulary
from factmill.tasks.pipeline import STAGES

MODULES = [
    "factmill.flows.update",
    "factmill.models.side.embedding",
    "factmill.scoring.blending",
    "factmill.tasks.train.discovery",
    "onnxruntime.quantization",
    "prefect_dask.task_runners",
    "pyarrow.dataset",
    "spacy",
    "torch._dynamo",
    "transformers.models.bert.modeling_bert",
]

for name in MODULES:
    import_module(name)
for stage in STAGES:
    compute_code_fingerprint(stage.function.__module__)
Vocabulary("en").is_function_word("the")
