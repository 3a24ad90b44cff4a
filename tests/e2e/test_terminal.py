"""What reaches a user's terminal, and how `wayfix` finds its server."""

from support.programs import free_port, run, succeeded


def test_a_name_cannot_reverse_or_break_its_line(start_server):
    server = start_server()
    persian = "\u0645\u06cc\u200c\u0631\u0648\u062f"
    for name in ("a\u202eb", "c\u2067d\u2028e", persian):
        server.run("maps", "create", name)

    table = server.run("maps", "list")

    assert r"a\u202eb" in table
    assert r"c\u2067d\u2028e" in table
    assert persian in table


def test_names_go_to_the_systems_resolver_and_proxies_are_ignored(start_server):
    server = start_server()
    nobody = f"http://127.0.0.1:{free_port()}"
    proxies = dict.fromkeys(["grpc_proxy", "https_proxy", "http_proxy"], nobody)
    proxies |= {"no_proxy": "", "no_grpc_proxy": ""}

    # Only getaddrinfo knows this short form of 127.0.0.1.
    address = f"127.1:{server.port}"

    succeeded(run("wayfix", "maps", "list", "--plaintext", "--server", address, env=proxies))
