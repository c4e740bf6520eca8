import signal
import socket
import subprocess
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

import explorer
from tests.support.command import COMMAND, SCRIPTS
from tests.support.screen import Screen, serving

APP = Path(explorer.__file__).with_name("app.py")


def test_panel_serve_opens_a_file_for_this_computer_only(visit, servers, three_types_file):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # With this flag, a header can stand in for a visitor's address.
    flags = "--address", "127.0.0.1", "--port", port, "--allow-websocket-origin", f"127.0.0.1:{port}", "--use-xheaders"
    url = servers.enter_context(serving(SCRIPTS / "panel", "serve", APP, *flags, "--args", three_types_file))
    assert visit(url).settled().labels() == ["1", "2", "3"]
    stranger = visit(url, extra_http_headers={"X-Real-Ip": "192.0.2.1"})
    stranger.sees("answers only the computer that it runs on")
    assert "three" not in stranger.page.content().split("<body")[1]


def test_results_that_arrive_while_the_page_loads_are_not_lost(visit, servers, three_types):
    """The browser's word that it has loaded never arrives here."""
    dashboard, screen = explorer.show(three_types, method="ward", clusters=3, qc=False), visit("about:blank")
    screen.page.add_init_script(
        "const send = WebSocket.prototype.send;"
        "WebSocket.prototype.send = function (part) {"
        "  if (!(window.mute ||= part.includes('PATCH-DOC'))) send.call(this, part)"
        "}"
    )
    servers.callback(dashboard.stop)
    screen.page.goto(dashboard.url)
    screen.settled("Ward").sees("300 cells")


def test_a_notebook_gets_a_dashboard_of_its_anndata(visit, servers, three_types):
    dashboard = explorer.show(three_types, method="ward", clusters=2)
    servers.callback(dashboard.stop)
    assert f'<iframe src="{dashboard.url}"' in dashboard._repr_html_()
    assert visit(dashboard.url).settled("Ward").labels() == ["1", "2"]


def test_the_command_listens_on_loopback_and_ends_quietly_on_ctrl_c(visit):
    args = [COMMAND, "--no-browser", "--seed", "5"]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit "ignore"
    with subprocess.Popen(
        args, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heeding
    ) as process:
        try:
            url = process.stdout.readline().split()[4]
            listening = [c.laddr for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"]
            assert listening == [("127.0.0.1", urlsplit(url).port)]
            screen = visit(url)
            screen.until(screen.pixels)
            screen.page.close()
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()


def test_a_page_that_has_lost_its_server_says_so(browser, three_types_file):
    with serving(COMMAND, three_types_file, "--no-browser") as url:
        screen = Screen(browser, url).ready()
        screen.misses("connection")
    expect(screen.page.get_by_role("alert")).to_contain_text("The connection to Cluster Microscope was lost")
    screen.page.close()
