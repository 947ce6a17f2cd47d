"""Print the lowest version that pyproject.toml allows of each dependency, for pip to install."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["figures"], *extras["sklearn"]):
    print(re.sub(r">=([\d.]+).*", r"==\1", requirement))
