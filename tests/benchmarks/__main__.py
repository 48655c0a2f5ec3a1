"""Runs every benchmark, or those named, each in a process of its own. Run it on an otherwise idle machine."""

import subprocess
import sys

TOPICS = (
    "training",
    "accuracy",
    "reading",
    "predicting",
    "action_list",
    "judging",
    "saving",
    "search",
    "text",
    "forecast",
    "window",
    "large_window",
    "canvas",
    "inside",
    "photos",
    "sentences",
)

statuses = [
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{topic}"]).returncode for topic in sys.argv[1:] or TOPICS
]
raise SystemExit(any(statuses))
