"""Prints how perf's own jevents.py reads every event: folder, name, PMU and terms, between tabs.

Usage: perfs_events.py ARCH_FOLDER, which must lie beside jevents.py.
"""

import importlib
import sys
from pathlib import Path


def main(arch: Path) -> None:
    sys.path.insert(0, str(arch.parent))
    jevents = importlib.import_module("jevents")
    # Only events are wanted, and this step of its metrics takes minutes.
    jevents.metric.RewriteMetricsInTermsOfOthers = lambda metrics: {}
    for architecture in sorted(arch.iterdir()):
        jevents.preprocess_arch_std_files(str(architecture))
        for file in sorted(architecture.glob("*/**/*.json")):
            if file.name.endswith("metricgroups.json"):
                continue
            for event in jevents.read_json_events(str(file), ""):
                if event.name:
                    print(file.parent, event.name, event.pmu, event.event, sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
