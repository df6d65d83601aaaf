"""Accounts and their roles.

An admin of some namespaces can create users, and give and take roles there. Passwords and whole accounts are for
admins of everything, since whoever sets a password can use all of the account's roles.
"""

from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from graphapp.access import audit, grants, throttle
from graphapp.access.caller import LOCAL, Grant, Role, current_caller
from graphapp.access.grants import BadInput
from graphapp.access.identity import STRANGER
from graphapp.models import Upload, User
from graphapp.util.text import quoted, storable

MAX_NAME_LENGTH = 150
RESERVED_NAMES = (LOCAL.name, STRANGER.name)


def create(name: str, password: str, granted: frozenset[Grant]) -> User:
    grants.require_to_give(current_caller(), granted)
    user = User(username=checked_name(name), grants=grants.encode(granted))
    _set_password(user, password)
    try:
        with transaction.atomic():
            user.save()
            audit.record("create user", f"{user.username}: {grants.describe(granted)}")
    except IntegrityError:
        raise BadInput(f"There is already a user named {user.username}.") from None
    return user


def checked_name(name: str) -> str:
    name = User.normalize_username(name)
    try:
        UnicodeUsernameValidator()(name)
    except ValidationError:
        raise BadInput(f"A user's name holds only letters, digits and @ . + - _, not {quoted(name)}.") from None
    if len(name) > MAX_NAME_LENGTH:
        raise BadInput(f"A user's name has at most {MAX_NAME_LENGTH} characters.")
    if name in RESERVED_NAMES:
        raise BadInput(f"The name {name} is reserved.")
    return name


def find(name: str) -> User:
    """Inside a transaction the row stays locked."""
    users = User.objects.select_for_update() if transaction.get_connection().in_atomic_block else User.objects.all()
    user = users.filter(username=User.normalize_username(storable(name))).first()
    if user is None:
        raise BadInput(f"There is no user named {quoted(name)}.")
    return user


def set_password(name: str, password: str) -> User:
    """It ends the user's sessions."""
    if name != current_caller().name:
        current_caller().require(Role.ADMIN)
    user = find(name)
    _refuse_if_from_provider(user, "it has no password here")
    _set_password(user, password)  # slow, so outside the transaction
    with transaction.atomic():
        user.save(update_fields=["password"])
        throttle.forgive(user.username)
        audit.record("set password", user.username)
    return user


def _set_password(user: User, password: str) -> None:
    if storable(password) != password:
        raise BadInput("The password holds a character that cannot be typed into the login page.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages)) from None
    user.set_password(password)


def give(name: str, granted: frozenset[Grant]) -> None:
    with transaction.atomic():
        user = _user_to_change(name, granted)
        _save_grants(user, grants.decode(user.grants) | granted)
        audit.record("give role", f"{user.username}: {grants.describe(granted)}")


def take(name: str, granted: frozenset[Grant]) -> None:
    with transaction.atomic():
        user = _user_to_change(name, granted)
        if missing := granted - grants.decode(user.grants):
            raise BadInput(f"{user.username} does not have: {grants.describe(missing)}.")
        if any(grant.role is Role.ADMIN for grant in granted):
            _refuse_lockout(user)
        _save_grants(user, grants.decode(user.grants) - granted)
        audit.record("take role", f"{user.username}: {grants.describe(granted)}")


def _user_to_change(name: str, granted: frozenset[Grant]) -> User:
    grants.require_to_give(current_caller(), granted)
    user = find(name)
    _refuse_if_from_provider(user, "its groups there set its roles")
    return user


def _save_grants(user: User, granted: frozenset[Grant]) -> None:
    user.grants = grants.encode(granted)
    user.save(update_fields=["grants"])


def set_active(name: str, active: bool) -> None:
    current_caller().require(Role.ADMIN)
    with transaction.atomic():
        user = find(name)
        _refuse_lockout(user)
        user.is_active = active
        user.save(update_fields=["is_active"])
        audit.record("enable user" if active else "disable user", user.username)


def delete(name: str) -> None:
    current_caller().require(Role.ADMIN)
    with transaction.atomic():
        user = find(name)
        _refuse_lockout(user)
        Upload.objects.filter(caller=user.username).update(caller="")  # a later namesake must not see the reports
        user.delete()
        audit.record("delete user", user.username)


def _refuse_if_from_provider(user: User, consequence: str) -> None:
    if user.oidc_identity:
        raise BadInput(f"The account {user.username} logs in through OpenID Connect, so {consequence}.")


def _refuse_lockout(user: User) -> None:
    if user.username == current_caller().name:
        raise BadInput("That could lock you out. Ask another admin, or use `lineage-viewer user`.")
