"""The admin pages and commands, and the limits of a limited admin."""

import re

import pytest
from django.test import Client

from graphapp.models import AuditEntry, Token, User
from tests.support.access import PASSWORD, bearer, granted, user_client
from tests.support.commands import output_of, run_command
from tests.support.core import grants, tokens, users
from tests.support.pages import HOSTILE, Page

pytestmark = pytest.mark.usefixtures("required")


def command(*args, input=f"{PASSWORD}\n"):
    return output_of(*args, input=input)


def refusal(*args, input=f"{PASSWORD}\n"):
    result = run_command(*args, input=input)
    assert result.returncode == 1
    return result.stderr


def create_token(client, role, namespace="", prefix=""):
    form = {"action": "create", "name": "new", "role": role, "namespace": namespace, "prefix": prefix, "expires": "7"}
    return client.post("/admin/tokens", form)


def audited():
    return list(AuditEntry.objects.order_by("id").values_list("actor", "action"))


def held_by(name):
    return grants.decode(User.objects.get(username=name).grants)


@pytest.mark.parametrize("path", ["/admin/tokens", "/admin/users", "/admin/audit"])
def test_the_pages_are_for_admins(path):
    writer = user_client("write")
    assert writer.get(path).status_code == 403
    assert path not in writer.get("/jobs").text
    assert path in user_client("admin", "shop", name="bob").get(path).text


def test_a_token_is_shown_once_stored_hashed_and_revoked():
    admin = user_client("admin")
    secret = re.search(r"lvt_\w+", create_token(admin, "read", ["shop", HOSTILE], ["", "a."]).text)[0]
    assert tokens.caller_with(secret).grants == granted("read", "shop", (HOSTILE, "a."))
    listing = Page(admin, "/admin/tokens")
    assert (listing.names, "img" in listing.tags) == (["new"], False)
    assert secret[-64:] not in listing.text + str([*Token.objects.values(), *AuditEntry.objects.values()])
    admin.post("/admin/tokens", {"action": "revoke", "id": Token.objects.get().id})
    assert Client(headers=bearer(secret)).get("/api/v1/namespaces").status_code == 401
    assert audited() == [("ada", "create token"), ("ada", "revoke token")]
    assert "ada revoke token token:new#" in Page(admin, "/admin/audit", q="REVOKE").text
    assert "create token" not in Page(admin, "/admin/audit", q="REVOKE").text


@pytest.mark.parametrize(
    ("role", "namespace", "prefix", "status"),
    [
        ("admin", "shop", "", 200),
        ("write", "bigquery", "shop.eu.", 200),
        ("read", "", "", 403),
        ("read", "hr", "", 403),
        ("read", "bigquery", "", 403),
        ("read", "bigquery", "shop", 403),
        ("read", ["shop", "hr"], ["", ""], 403),
        ("read", "", "shop.", 400),
        ("owner", "shop", "", 400),
    ],
)
def test_a_limited_admin_gives_no_more_than_it_administers(role, namespace, prefix, status):
    admin = user_client("admin", "shop", ("bigquery", "shop."))
    users.give("ada", granted("write", "hr"))
    assert create_token(admin, role, namespace, prefix).status_code == status
    form = {"role": role, "namespace": namespace, "prefix": prefix, "password": PASSWORD}
    assert admin.post("/admin/users", form | {"action": "create", "name": "bob"}).status_code == status
    assert admin.post("/admin/users", form | {"action": "give", "name": "ada"}).status_code == status
    assert Token.objects.count() == User.objects.count() - 1 == (status == 200)


def test_a_limited_admin_neither_sees_nor_touches_the_rest():
    admin = user_client("admin", "shop")
    tokens.create("payroll", granted("write", "shop", "salaries"))
    users.create("bob", PASSWORD, granted("read", "shop", "salaries"))
    for path in ("/admin/tokens", "/admin/users", "/admin/audit"):
        assert not re.search("payroll|salaries", admin.get(path).text)
    assert admin.post("/admin/tokens", {"action": "revoke", "id": Token.objects.get().id}).status_code == 400
    for action in ("password", "disable", "delete", "take"):
        form = {"action": action, "name": "bob", "password": PASSWORD * 2}
        assert admin.post("/admin/users", form | {"grant": grants.encode(held_by("bob"))}).status_code == 403
    admin.post("/admin/users", {"action": "take", "name": "bob", "grant": grants.encode(granted("read", "shop"))})
    assert held_by("bob") == granted("read", "salaries")


@pytest.mark.parametrize("action", ["disable", "delete", "take"])
def test_an_admin_cannot_lock_itself_out(action):
    reply = user_client("admin").post("/admin/users", {"action": action, "name": "ada", "grant": '"admin"'})
    assert "lock you out" in reply.text


def test_the_token_command():
    odd = 'a:b/c=d,"e" é\n'
    create = ("token", "create", "ci", "--role", "write")
    secret = command(*create, "--namespace", odd, "--prefix", odd * 2, "p:", "--expires", "2d").removesuffix("\n")
    assert tokens.caller_with(secret).grants == granted("write", odd, (odd * 2, "p:"))
    first = Token.objects.get()
    assert first.expires_at - first.created_at == pytest.approx(2 * 86_400e6, rel=0.01)
    second = command(*create).strip()
    assert len(command("token", "list").splitlines()) == 3
    assert re.search(f"2 tokens have that name.*{first.id}", refusal("token", "revoke", "ci"))
    assert second not in command("token", "revoke", second)
    command("token", "revoke", "ci")
    assert command("token", "list").count("revoked") == 2
    for bad in (("--namespace", ""), ("--prefix", "a", ""), ("--expires", "2020-01-01"), ("--expires", "30")):
        assert refusal(*create, *bad)


def test_the_user_command():
    command("user", "create", "ada", "--role", "read")
    command("user", "give", "ada", "--role", "admin", "--namespace", "shop")
    assert command("user", "take", "ada", "--role", "read") == "ada now has: admin in 'shop'.\n"
    command("user", "password", "ada", input=f" {PASSWORD} \r\n")
    assert User.objects.get().check_password(f" {PASSWORD} ")
    command("user", "disable", "ada")
    assert "disabled" in command("user", "list")
    command("user", "enable", "ada")
    command("user", "delete", "ada")
    changes = ["create user", "give role", "take role", "set password", "disable user", "enable user", "delete user"]
    assert audited() == [("local", change) for change in changes]
    for typed, cause in [("", "standard input"), ("short\n", "too short")]:
        assert re.search(cause, refusal("user", "create", "bob", "--role", "read", input=typed))
    command("createsuperuser", "--username", "root")
    assert held_by("root") == granted("admin")
