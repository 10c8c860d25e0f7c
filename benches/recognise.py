"""The other side of the OCR benchmark. Each line of input and of output is JSON.

["scan", PDF, PAGE, JPEG] draws a page as a poor scanner would. ["read", JPEG] gives the seconds that
rapidocr takes, and its text.
"""

import json
import random
import subprocess
import sys
import time
from io import BytesIO

import onnxruntime
from PIL import Image, ImageFilter
from rapidocr import RapidOCR


def scan(pdf: str, page: str, jpeg: str) -> None:
    resolution = str(random.choice([120, 150, 200]))
    command = ["pdftoppm", "-gray", "-r", resolution, "-f", page, "-l", page, pdf]
    drawn = Image.open(BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    skew = random.uniform(-3, 3)
    skewed = drawn.rotate(skew, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    skewed.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 1))).save(jpeg, quality=45)


def main(threads: int) -> None:
    random.seed(1)
    onnxruntime.disable_telemetry_events()
    # Its wheel has the models, so it downloads nothing.
    engine = RapidOCR(
        params={
            "Global.log_level": "error",
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
        }
    )
    for line in sys.stdin:
        job, *arguments = json.loads(line)
        started, text = time.perf_counter(), ""
        if job == "scan":
            scan(*arguments)
        else:
            text = " ".join(engine(arguments[0]).txts or [])
        print(json.dumps([time.perf_counter() - started, text]), flush=True)


main(int(sys.argv[1]))
