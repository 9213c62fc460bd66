"""The service worker of a built site, on small sites without Python."""

import pytest
from command_line import PATIENCE
from static_host import go_offline, static_host, until, until_kept

from pywebgl._tools.sites import offline
from pywebgl._tools.sites.export import export

pytestmark = pytest.mark.one_driver

PAGE = '<!doctype html><link rel="icon" href="data:,"><title>{0}</title><script src="app.js"></script>'
STORED = """async () => Object.fromEntries(await Promise.all((await caches.keys()).map(async (name) =>
    [name, (await (await caches.open(name)).keys())
        .map(({ url }) => url.split("/").pop().split("?")[0]).sort()])))"""
IN_WORKER = "new Promise((done) => (worker.onmessage = ({ data }) => done(data), worker.postMessage(0)))"


def site(version, **more):
    files = {
        "index.html": offline.with_registration("index.html", PAGE.format(version).encode()),
        "app.js": f"var version = '{version}'; fetch('early.safetensors')".encode(),
        "worker.js": b"onmessage = async () => postMessage(await (await fetch('a%20b.txt')).text())",
        "models/own.bin": b"kept by its loader",
        **dict.fromkeys(["a b.txt", "early.safetensors", "late.safetensors"], version.encode()),
        **more,
    }
    return files | offline.offline_files(files, (), ["models/own.bin"])


def fetched(page, name, options="{}"):
    return page.evaluate(f"fetch({name!r}, {options}).then((r) => r.ok ? r.text() : r.status, () => null)")


def visit(page, url):
    page.goto("about:blank")
    page.goto(url)
    return page.title(), page.evaluate("version"), fetched(page, "a b.txt")


@pytest.fixture
def host(tmp_path, page):
    page.set_default_timeout(1000 * PATIENCE)
    with static_host(tmp_path) as server:
        yield server


def test_a_visit_gets_one_build_and_the_next_gets_the_new_one(tmp_path, host, page):
    folder, url = tmp_path / "some one/é", f"{host.url}some one/é/"
    export(site("one"), folder)
    (folder / "other.txt").write_text("not of the build")
    assert visit(page, url) == ("one",) * 3
    until_kept(page, "early.safetensors")
    until_kept(page)
    assert fetched(page, "other.txt") and fetched(page, "models/own.bin")
    assert fetched(page, "late.safetensors", "{ cache: 'no-store' }") == "one"
    [names] = page.evaluate(STORED).values()
    own = ["a%20b.txt", "app.js", "early.safetensors", "index.html", "worker.js"]
    assert names == sorted([*own, offline.WORKER, offline.LIST])

    # Half of a new build has arrived, in either order.
    for arrived in (["app.js"], ["app.js", offline.LIST]):
        for name in arrived:
            (folder / name).write_bytes(site("two")[name])
        assert visit(page, url) == ("one",) * 3

    page.evaluate("void (worker = new Worker('worker.js'))")
    assert page.evaluate(IN_WORKER) == "one"
    export(site("two"), folder := folder.rename(tmp_path / "old").with_name("new"))
    folder.rename(tmp_path / "some one/é")
    assert visit(second := page.context.new_page(), url) == ("two",) * 3
    assert fetched(second, "late.safetensors") == "two"
    until_kept(second, "late.safetensors")
    # The open tab stays with its build, even if the service worker is restarted.
    session = page.context.new_cdp_session(page)
    session.send("ServiceWorker.enable")
    session.send("ServiceWorker.stopAllWorkers")
    assert (fetched(page, "a b.txt"), page.evaluate(IN_WORKER)) == ("one", "one")
    page.evaluate("void (worker = new Worker('worker.js'))")
    assert (page.evaluate(IN_WORKER), fetched(page, "late.safetensors")) == ("one", 409)
    page.close()

    go_offline(second, host)
    assert visit(second, f"{url}index.html?x=1#y") == ("two",) * 3
    assert fetched(second, "late.safetensors", "{ headers: { Range: 'bytes=1-' } }") == "wo"
    assert fetched(second, "other.txt") is None
    until(second, f"Object.values(await ({STORED})())[0].length === {len(names) + 1}")


def test_sites_on_one_origin_keep_apart_and_serve_retires_one(tmp_path, host, page):
    sites = {"": "top", "a/": "first", "a/b/": "second"}
    for path, version in sites.items():
        export(site(version), tmp_path / path)
        assert visit(page, host.url + path) == (version,) * 3
        until_kept(page)
    page.evaluate("caches.open('the user’s own')")

    export(site("edited") | offline.SWITCHED_OFF, tmp_path / "a")
    assert visit(page, f"{host.url}a/") == ("edited",) * 3
    assert page.evaluate(STORED).keys() == {
        "the user’s own",
        *(f"pywebgl-site {host.url}{path}" for path in ("", "a/b/")),
    }
    go_offline(page, host)
    assert (visit(page, host.url), visit(page, f"{host.url}a/b/")) == (("top",) * 3, ("second",) * 3)


def test_a_full_store_leaves_the_site_working_online(tmp_path, host, page):
    export(site("one"), tmp_path)
    visit(page, host.url)
    until_kept(page)
    quota = {"origin": host.url.rstrip("/"), "quotaSize": 1 << 19}
    (session := page.context.new_cdp_session(page)).send("Storage.overrideQuotaForOrigin", quota)
    export(site("two", **{"large.bin": bytes(1 << 20)}), tmp_path)
    assert visit(page, host.url) == ("two",) * 3
    assert len(fetched(page, "large.bin")) == 1 << 20

    session.send("Storage.overrideQuotaForOrigin", {"origin": quota["origin"]})
    visit(page, host.url)
    until_kept(page)
    go_offline(page, host)
    assert visit(page, host.url) == ("two",) * 3


@pytest.mark.slow
def test_a_host_that_changes_files_does_not_hold_visitors_to_an_old_build(tmp_path, host, page):
    export(site("one"), tmp_path)
    visit(page, host.url)
    until_kept(page)
    export(site("two"), tmp_path)
    (tmp_path / "app.js").write_text("var version='two'")
    assert visit(page, host.url) == ("one",) * 3
    page.context.service_workers[-1].evaluate("const now = Date.now; void (Date.now = () => now() + 601e3)")
    assert visit(page, host.url) == ("two",) * 3


def test_a_service_worker_of_the_users_own_is_left_in_place(tmp_path, host, page):
    export(site("one", **{"mine.js": b"", "first.html": b""}), tmp_path)
    page.goto(f"{host.url}first.html")
    page.evaluate("navigator.serviceWorker.register('mine.js').then(() => navigator.serviceWorker.ready)")
    page.add_init_script("navigator.serviceWorker.register = () => (globalThis.replaced = true)")
    visit(page, host.url)
    assert page.evaluate("navigator.serviceWorker.getRegistration().then(() => globalThis.replaced)") is None
