"""One page in the system's Firefox."""

import json
import shutil
from pathlib import Path
from typing import ClassVar

from .stock import StockTab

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


class FirefoxTab(StockTab):
    """With `webgl` false, Firefox has it switched off, as some users do."""

    driver, needs = "firefox", "firefox-esr or firefox"
    environment: ClassVar = {
        "MOZ_CRASHREPORTER_DISABLE": "1",
        "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",  # or services.settings.server is ignored
    }

    def __init__(self, url: str, *, webgl: bool = True) -> None:
        self._webgl = webgl
        super().__init__(url)

    @staticmethod
    def _program() -> str | None:
        return shutil.which("firefox-esr") or shutil.which("firefox")

    def _arguments(self, home: Path, proxy_port: int) -> list[str]:
        _write_profile(home / "profile", proxy_port, self._webgl)
        return ["--no-remote", "--profile", str(home / "profile")]


find_firefox = FirefoxTab.find


def _write_profile(folder: Path, proxy_port: int, webgl: bool) -> None:
    preferences = _PREFERENCES | {"network.proxy.type": 1, "webgl.disabled": not webgl}
    for scheme in ("http", "ssl"):
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": proxy_port}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    folder.mkdir()
    (folder / "user.js").write_text("".join(lines))
