"""Runs `metahub` as a user does."""

import os
import subprocess
import sys
from pathlib import Path


def metahub(*arguments, **env):
    command = [Path(sys.executable).with_name("metahub"), *arguments]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=300)
