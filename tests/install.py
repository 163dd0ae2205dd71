"""An adprune home folder, driven through the installed command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit

from storage.home import Home
from storage.settings import load_settings

COMMAND = str(Path(sys.executable).with_name("adprune"))
DATA = Path(__file__).parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the evaluation data is not beside the checkout")


class Install:
    def __init__(self, folder, web, **settings):
        self.home = Home.at(folder)
        self.home.folder()
        self.web = web
        self.environment = {**os.environ, "ADPRUNE_HOME": str(folder)}
        self.values = {
            "port": 0,
            "upstream_proxy": web.url,
            "upstream_ca": str(web.ca_file),
            "lists": [],
            "starter": False,
            "crawl": {"delay": 0},
        }
        self.configure(**settings)

    def configure(self, **settings):
        """Rewrite config.toml with these keys changed. None removes a key."""
        self.values = {key: value for key, value in (self.values | settings).items() if value is not None}
        self.home.config.write_text(tomlkit.dumps(self.values))

    @property
    def settings(self):
        return load_settings(self.home)

    def run(self, *arguments, check=True, input=""):
        done = subprocess.run(
            [COMMAND, *map(str, arguments)], env=self.environment, input=input, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.splitlines()]
