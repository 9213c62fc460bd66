"""One page in a stock Firefox, which Playwright cannot drive, on a display and a profile of its own."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..downloads.assets import cache_dir
from .chromium import DriverError
from .dead_end import dead_end

_OFF = """
    app.normandy.enabled app.shield.optoutstudies.enabled app.update.auto
    browser.aboutwelcome.enabled browser.crashReports.unsubmittedCheck.enabled browser.discovery.enabled
    browser.newtab.preload browser.newtabpage.enabled browser.preonboarding.enabled
    browser.newtabpage.activity-stream.feeds.system.topstories
    browser.newtabpage.activity-stream.showSponsored browser.safebrowsing.update.enabled
    browser.newtabpage.activity-stream.feeds.system.topsites browser.newtabpage.activity-stream.telemetry
    browser.newtabpage.activity-stream.showSponsoredTopSites browser.topsites.contile.enabled
    browser.region.update.enabled browser.search.update browser.shell.checkDefaultBrowser
    browser.safebrowsing.blockedURIs.enabled browser.safebrowsing.downloads.enabled
    browser.safebrowsing.malware.enabled browser.safebrowsing.phishing.enabled
    browser.translations.enable browser.urlbar.quicksuggest.enabled browser.ml.enable
    datareporting.healthreport.uploadEnabled datareporting.policy.dataSubmissionEnabled
    datareporting.usage.uploadEnabled toolkit.telemetry.enabled toolkit.telemetry.unified
    dom.push.connection.enabled extensions.blocklist.enabled extensions.getAddons.cache.enabled
    extensions.systemAddon.update.enabled extensions.update.enabled identity.fxaccounts.enabled
    media.gmp-manager.updateEnabled media.gmp-provider.enabled messaging-system.rsexperimentloader.enabled
    network.captive-portal-service.enabled network.connectivity-service.enabled network.prefetch-next
    network.proxy.allow_bypass network.proxy.failover_direct
"""
_PREFERENCES: dict[str, bool | int | str] = dict.fromkeys(_OFF.split(), False) | {
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.startup.homepage_override.mstone": "ignore",
    "network.dns.disablePrefetch": True,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "termsofuse.bypassNotification": True,
    "devtools.console.stdout.content": True,
    "dom.max_script_run_time": 0,
    "webgl.force-enabled": True,  # software drivers are on its blocklist
}


def find_firefox() -> str | None:
    """A Firefox on PATH, if there is also an Xvfb to show it on."""
    return shutil.which("Xvfb") and (shutil.which("firefox-esr") or shutil.which("firefox"))


class FirefoxTab:
    """With `headless` there is no display, and Firefox then has no WebGL."""

    def __init__(self, url: str, *, headless: bool = False) -> None:
        firefox = find_firefox()
        if not firefox:
            raise DriverError("launch: driver 'firefox' needs firefox-esr or firefox, and Xvfb, on PATH")
        with contextlib.ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            # Each new Firefox brings background services that no preference above turns off.
            proxy = stack.enter_context(dead_end())
            self.refused = proxy.refused
            _write_profile(home / "profile", proxy.port)
            env = {
                k: v
                for k, v in os.environ.items()
                if not k.startswith(("DISPLAY", "WAYLAND_", "DBUS_", "XDG_"))
            }
            env |= {
                "HOME": str(home),
                "LIBGL_ALWAYS_SOFTWARE": "1",
                "MOZ_CRASHREPORTER_DISABLE": "1",
                "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",  # or services.settings.server is ignored
                "MESA_SHADER_CACHE_DIR": str(cache_dir() / "firefox-shaders"),
            }
            env |= {"MOZ_HEADLESS": "1"} if headless else {"DISPLAY": stack.enter_context(_display())}
            log = stack.enter_context((home / "console").open("wb"))
            self._console = stack.enter_context((home / "console").open(encoding="utf-8", errors="replace"))
            command = [firefox, "--no-remote", "--profile", str(home / "profile"), url]
            self._process = stack.enter_context(_running(command, env=env, stdout=log, stderr=log))
            self._resources = stack.pop_all()

    def death(self) -> str | None:
        return None if self._process.poll() is None else "the browser closed"

    def take_console(self) -> str:
        return self._console.read()

    def close(self) -> None:
        self._resources.close()


def _write_profile(folder: Path, proxy_port: int) -> None:
    preferences = _PREFERENCES | {"network.proxy.type": 1}
    for scheme in ("http", "ssl"):
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": proxy_port}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    folder.mkdir()
    (folder / "user.js").write_text("".join(lines))


@contextlib.contextmanager
def _running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def _display() -> Iterator[str]:
    """The name of a new X display."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24"]
    with _running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        number = xvfb.stdout and xvfb.stdout.readline().strip()
        if not number:
            raise DriverError("launch: driver 'firefox' is not available: Xvfb did not start")
        yield f":{number.decode()}"
