"""Small models that really train, in the process of the tests; and the runtimes of their files."""

import json
import zipfile
from itertools import count

import numpy as np

from denser import DenserError, Run
from denser.workers import Job

SMALL = "layer:fc num-units:8 act:tanh layer:fc learning:adam lr:0.03 batch_size:16"
FOLDERS = count()


class Here:
    """Does each task in this process."""

    size, closed = 1, False

    def submit(self, task, data):
        job = Job(task, data)
        try:
            job.finish(task(data, lambda progress: None))
        except DenserError as error:
            job.finish(error)
        return job


def trained_on(data, network=SMALL):
    run = Run(f"run-{next(FOLDERS)}", data=data, workers=Here(), epochs=1)
    return run, run.retrain(network, epochs=3, refit=False, progress=False)


def in_onnx(file, x):
    import onnxruntime

    session = onnxruntime.InferenceSession(file)
    about = json.loads(session.get_modelmeta().custom_metadata_map["about.json"])
    return about, session.run(None, {session.get_inputs()[0].name: x})[0]


def in_litert(file, x):
    from ai_edge_litert.interpreter import Interpreter

    run = Interpreter(file).get_signature_runner()
    answers = [next(iter(run(example=one[None]).values())) for one in x]
    return json.loads(zipfile.ZipFile(file).read("about.json")), np.concatenate(answers)


def in_keras(file, x):
    import keras

    answers = keras.saving.load_model(file).predict(x, verbose=0)
    return json.loads(zipfile.ZipFile(file).read("about.json")), answers
