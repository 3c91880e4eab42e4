"""Check each graph on standard input with onnx, and run it with ONNX Runtime. See onnx_test.go."""  # noqa: INP001

import base64
import json
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime

TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}


def answers(graph: bytes, rows: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Return what the graph says of each row."""
    onnx.checker.check_model(onnx.load_from_string(graph), full_check=True)
    session = onnxruntime.InferenceSession(graph)
    metadata = session.get_modelmeta().custom_metadata_map
    feed = {}
    for tensor in session.get_inputs():
        if tensor.name in metadata:
            cells = np.array([[row[name] for name in json.loads(metadata[tensor.name])] for row in rows], object)
        elif tensor.name == "rows":
            cells = np.full(len(rows), np.nan)
        else:
            cells = np.zeros((len(rows), tensor.shape[1]))
            for i, row in enumerate(rows):
                for name, cell in row.items():
                    if name.isdigit() and int(name) <= tensor.shape[1]:
                        cells[i, int(name) - 1] = float(cell)
        feed[tensor.name] = cells.astype(TYPES[tensor.type]).reshape(-1, *tensor.shape[1:])
    outputs = dict(zip([tensor.name for tensor in session.get_outputs()], session.run(None, feed), strict=True))
    return [answer({name: values[i] for name, values in outputs.items()}) for i in range(len(rows))]


def answer(outputs: dict[str, Any]) -> dict[str, Any]:
    """Put one row's outputs under the names that Go has for them."""
    reals = [values for name, values in outputs.items() if name not in ("label", "unseen")]
    if all(np.isnan(values).all() for values in reals) and not outputs.get("label"):
        return {"Refused": True}
    names = {"label": "Class", "prediction": "Value", "score": "Value", "reconstruction_error": "ReconstructionError"}
    return {names.get(name, name): np.asarray(values).tolist() for name, values in outputs.items()}


jobs = json.load(sys.stdin)
json.dump({name: answers(base64.b64decode(job["graph"]), job["rows"]) for name, job in jobs.items()}, sys.stdout)
