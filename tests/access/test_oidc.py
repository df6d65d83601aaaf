"""OpenID Connect, against a real provider process."""

import pytest
import requests
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from graphapp.access import oidc
from graphapp.models import AuditEntry, Session, User
from lineage_viewer.config import oidc as oidc_settings
from tests.support.access import PASSWORD, granted
from tests.support.core import grants, users
from tests.support.oidc import Provider
from tests.support.programs import PATIENCE_SECONDS, free_port

pytestmark = pytest.mark.programs


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    started = Provider(tmp_path_factory.mktemp("provider"))
    yield started
    started.stop()


@pytest.fixture(autouse=True)
def configure(required, provider, settings, monkeypatch):
    def apply(**changes):
        for name, value in changes.items():
            monkeypatch.setenv(name, value)
        settings.LINEAGE_OIDC = oidc_settings.read()
        oidc._client.cache_clear()

    apply(**provider.settings_for("http://testserver"))
    return apply


def callback_for(client, form, change=lambda url: url):
    """Go to the provider and answer its form. Returns where it sends the browser back to."""
    options = {"allow_redirects": False, "timeout": PATIENCE_SECONDS}
    with requests.Session() as browser:
        login_page = browser.get(change(client.get("/login/oidc?next=/jobs")["Location"]), **options).next.url
        return browser.get(browser.post(login_page, form, **options).next.url, **options).next.url


def log_in(client, subject):
    return client.get(callback_for(client, {"sub": subject}))


def is_in(client):
    return client.get("/api/v1/namespaces").status_code == 200


def roles():
    return {user.username: grants.decode(user.grants) for user in User.objects.all()}


def test_groups_set_the_roles_at_each_login(provider, client):
    provider.set_user("1", preferred_username="grace hopper", groups=["shop", "choir"])
    assert log_in(client, "1")["Location"] == "/jobs"
    assert roles() == {"grace_hopper": granted("read") | granted("write", "shop")}
    with pytest.raises(grants.BadInput, match="OpenID Connect"):
        users.give("grace_hopper", granted("admin"))

    provider.set_user("1", preferred_username="renamed", groups="platform")
    log_in(Client(), "1")
    assert client.get("/admin/users").status_code == 200
    provider.set_user("1", groups=[])
    assert "None of your groups" in log_in(Client(), "1").text
    assert not is_in(client)
    assert [entry.action for entry in AuditEntry.objects.order_by("id")] == ["create user", "set roles", "set roles"]


def test_a_stranger_to_every_group_gets_no_account_unless_everyone_has_a_role(provider, client, configure):
    provider.set_user("2", email="sam@example.com", realm={"roles": ["ops"]})
    assert (log_in(client, "2").status_code, roles()) == (403, {})
    mapping = '{"*": "read", "ops": {"role": "admin", "namespace": "bq", "prefix": "a."}}'
    configure(LINEAGE_OIDC_ROLES=mapping, LINEAGE_OIDC_GROUPS_CLAIM="realm.roles")
    log_in(client, "2")
    assert roles() == {"sam@example.com": granted("read") | granted("admin", ("bq", "a."))}
    users.set_active("sam@example.com", False)
    assert "disabled" in log_in(client, "2").text
    assert not is_in(client)


@pytest.mark.parametrize("flag", ["--post-only", "--post-only-unannounced"])
def test_a_provider_that_takes_the_secret_only_in_the_form(flag, client, configure, tmp_path, request):
    provider = Provider(tmp_path, flag)
    request.addfinalizer(provider.stop)
    configure(**provider.settings_for("http://testserver"))
    provider.set_user("1", groups=["shop"])
    assert log_in(client, "1").status_code == 302
    assert is_in(client)


@pytest.mark.parametrize(
    "mark",
    [
        {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "https://graph.example/groups"}}},
        {"hasgroups": True},
    ],
)
def test_someone_in_too_many_groups_is_told_so(mark, provider, client, configure, caplog):
    provider.set_user("7", **mark)
    refused = log_in(client, "7")
    assert (refused.status_code, "more than 200" in refused.text, "None of your" in refused.text) == (403, True, False)
    caplog.clear()
    configure(LINEAGE_OIDC_ROLES='{"*": "read", "platform": "admin"}')
    log_in(client, "7")
    assert list(roles().values()) == [granted("read")]
    assert "more than 200" in caplog.text


def test_a_name_at_the_provider_takes_over_no_account(provider, client):
    users.create("ada", PASSWORD, granted("admin"))
    provider.set_user("3", preferred_username="ada", groups=["shop"])
    log_in(client, "3")
    assert is_in(client)
    assert client.get("/admin/users").status_code == 403
    assert roles()["ada"] == granted("admin")


def test_starting_again_does_not_lengthen_a_login(provider, client):
    provider.set_user("4", groups=["shop"])
    log_in(client, "4")
    ends = Session.objects.get().expires_at
    client.get("/login/oidc")
    assert Session.objects.get().expires_at == ends


def test_an_answer_counts_once_and_only_for_the_browser_that_asked(provider, client):
    provider.set_user("5", groups=["shop"])
    callback, other = callback_for(client, {"sub": "5"}), Client()
    assert (other.get(callback).status_code, is_in(other)) == (400, False)
    assert client.get(callback).status_code == 302
    client.post("/logout")
    assert (client.get(callback).status_code, is_in(client)) == (400, False)
    other_nonce = callback_for(client, {"sub": "5"}, lambda url: url.replace("nonce=", "nonce=x"))
    assert (client.get(other_nonce).status_code, is_in(client)) == (400, False)


def test_each_failure_says_what_happened(provider, client, configure, caplog):
    assert "declined at the provider" in client.get(callback_for(client, {"deny": "yes"})).text
    configure(LINEAGE_OIDC_CLIENT_SECRET="hunter2")
    assert log_in(client, "6").status_code == 400
    assert "invalid_client" in caplog.text
    configure(LINEAGE_OIDC_ISSUER=f"http://127.0.0.1:{free_port()}")
    assert "provider does not answer" in client.get("/login/oidc").text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LINEAGE_OIDC_ISSUER", "http://login.example.com"),
        ("LINEAGE_OIDC_CLIENT_ID", ""),
        ("LINEAGE_OIDC_ROLES", "platform=admin"),
        ("LINEAGE_OIDC_ROLES", '{"a": "owner"}'),
        ("LINEAGE_OIDC_ROLES", '{"a": {"role": "read", "namespaces": "shop"}}'),
        ("LINEAGE_OIDC_ROLES", '{"a": {"role": "read", "namespace": null}}'),
    ],
)
def test_a_bad_setting_is_named_and_widens_nothing(configure, name, value):
    with pytest.raises(ImproperlyConfigured, match=name):
        configure(**{name: value})
