"""What onnxruntime or the safetensors library makes of a file. They run apart, as some files crash them."""

import multiprocessing
import os
import resource
import signal
from pathlib import Path

import numpy as np
import onnxruntime
import safetensors
from mutant_outcomes import Outcome, abridged

SPARE_BYTES = 256 << 20
SECONDS = 3  # of processor time, for one file


def cap_memory():
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, resource.getrlimit(resource.RLIMIT_AS)[1]))


def _run_model(path, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level, options.enable_cpu_mem_arena = 1, 4, False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return abridged(onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]).run(None, feeds))


def _read_arrays(path, feeds):
    def array(dtype, shape, data):
        if dtype == "BF16":  # the upper half of a float32
            return (np.frombuffer(data, "u2").astype("u4") << 16).view("f4").reshape(shape)
        kind = "u1" if dtype == "BOOL" else f"{dtype[0].lower()}{int(dtype[1:]) // 8}"
        return np.frombuffer(data, kind).reshape(shape).astype(bool if dtype == "BOOL" else kind)

    return [array(**entry) for _, entry in sorted(safetensors.deserialize(path.read_bytes()))]


def _serve(pipe):
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    cap_memory()
    while True:
        path, feeds = pipe.recv()
        signal.setitimer(signal.ITIMER_PROF, 0.5)
        try:
            pipe.send(
                Outcome("result", (_run_model if path.suffix == ".onnx" else _read_arrays)(path, feeds))
            )
        except Exception as error:
            pipe.send(Outcome("refusal", str(error)))


class Peer:
    def __init__(self):
        self._start()

    def _start(self):
        self._pipe, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(target=_serve, args=[theirs], daemon=True)
        self._process.start()

    def outcome_of(self, path, feeds):
        self._pipe.send((path, feeds))
        try:
            return self._pipe.recv()
        except EOFError:
            self._process.join()
            self._start()
            return Outcome("fault", "it crashed or ran out of time")
