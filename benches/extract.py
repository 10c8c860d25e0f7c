"""Times kreuzberg in this process. For each path on standard input, writes seconds and length."""

import sys
import time

import kreuzberg


def main() -> None:
    # With no OCR and no embeddings, it downloads nothing.
    config = kreuzberg.ExtractionConfig(use_cache=False, disable_ocr=True)
    for line in sys.stdin:
        started = time.perf_counter()
        try:
            length = len(kreuzberg.extract_file_sync(line.rstrip("\n"), config=config).content)
        except (kreuzberg.KreuzbergError, RuntimeError):
            length = 0
        print(time.perf_counter() - started, length, flush=True)


main()
