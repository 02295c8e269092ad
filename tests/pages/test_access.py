"""Every address of the site, as each role, as the owner of another farm, with each kind of token, and signed out.

A new URL fails this test until it has a place in RULES, and its arguments have values in benchmarks/every_page.py.
"""

import json
import re
import uuid
from functools import cache
from http.cookies import SimpleCookie
from typing import NamedTuple

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from django.urls import resolve, reverse
from django.utils import timezone

from benchmarks.every_page import addresses
from benchmarks.large_farm import build
from webapp.accounts.models import User
from webapp.devices.tokens import add_device
from webapp.farms.models import Block, Farm, Membership, Row
from webapp.surveys.models import Photo, Video

ROLES = ["viewer", "scout", "agronomist", "manager", "owner"]
ANYONE, SIGNED_IN = "anyone", "signed in"
DEVICE, SCRIPT, TOKEN = "device's token", "read-only token", "either token"

# (the least that may open it, the least that may change anything through it): {app: views}.
# None first: it refuses GET. None second: no request to it changes anything.
RULES = {
    (ANYONE, None): {
        "": "healthz",
        "api": "docs openapi-json api-root",
        "accounts": "setup sign_in reset reset_sent reset_confirm",
        "dashboards": "plotly",
        "farms": "join",
        "surveys": "offline_script",
    },
    (ANYONE, ANYONE): {"dashboards": "stop_mail"},
    (None, ANYONE): {"accounts": "language"},
    (SIGNED_IN, None): {"dashboards": "home farms"},
    (SIGNED_IN, SIGNED_IN): {"accounts": "profile change_password"},
    (None, SIGNED_IN): {"accounts": "sign_out"},
    ("viewer", None): {
        "dashboards": "farm weeks_chart table blocks block block_stages row row_stages map map_chart geojson heat_map"
        " heat_map_chart compare compare_chart forecast_chart crew_chart packer_chart weather_chart plan_table"
        " video_chart video_rows",
        "devices": "picture",
        "forecasts": "plan packer progress block_progress track_record block_record fetching",
        "reports": "exports download",
        "surveys": "photos thumbnail preview original photo_progress latest progress videos video_file video_progress"
        " video_picture",
    },
    ("viewer", "viewer"): {"dashboards": "weekly_mail"},
    ("viewer", "scout"): {"forecasts": "picks losses samples hand_counts", "surveys": "photo video"},
    ("viewer", "agronomist"): {"dashboards": "report"},
    ("viewer", "manager"): {"forecasts": "blocked_days weather"},
    ("scout", None): {"surveys": "upload add_video scan walk walk_state labels"},
    ("scout", "scout"): {"forecasts": "edit_pick edit_loss edit_sample edit_hand_count", "surveys": "sort change"},
    (None, "scout"): {
        "forecasts": "finish_pass",
        "surveys": "receive give_date retry remove walk_count offer_video video_chunk remove_video_file video_count"
        " video_remove",
    },
    ("agronomist", None): {
        "dashboards": "table.imports",
        "reports": "blank",
        "surveys": "review_queue models model_progress training_set",
    },
    ("agronomist", "agronomist"): {"reports": "imports draft undo", "surveys": "review"},
    (None, "agronomist"): {"surveys": "count_anyway exclude"},
    ("manager", None): {"dashboards": "table.devices positions_chart"},
    ("manager", "manager"): {
        "dashboards": "positions positions_draft",
        "devices": "list device",
        "farms": "settings new_block edit_block delete_block rows new_row edit_row",
        "forecasts": "rules expectation change_pick rates",
    },
    (None, "manager"): {"farms": "delete_row", "forecasts": "free_days"},
    ("owner", "owner"): {"dashboards": "edit_note", "farms": "new delete people"},  # the note is the owner's
    (None, "owner"): {
        "farms": "change_member withdraw_invitation",
        "forecasts": "demo",
        "surveys": "try_samples upload_model use_starter use_model remove_model settle_changeover",
    },
    (TOKEN, None): {"api": "blocks"},
    (DEVICE, None): {"api": "model model_file"},
    (None, DEVICE): {"api": "observations picture"},
    (SCRIPT, None): {"api": "ripeness forecast"},
}
RULE_OF = {
    f"{app}:{view}".lstrip(":"): rule
    for rule, views_of in RULES.items()
    for app, views in views_of.items()
    for view in views.split()
}
BY_PUT = {"surveys:video_chunk", "api:picture"}
NOTHING_THERE = {"accounts:setup", "farms:join", "api:api-root"}  # the links are spent ones
REHEARSES = {"reports:draft"}  # its preview imports the file, and rolls that back
FOR_ANY_FARMS_OWNER = {"farms:new", "forecasts:demo", "surveys:try_samples"}
SECRET = "Secret"  # in the names of the farm and its blocks
BUTTONS = dict.fromkeys(["delete", "remove", "clear", "stop", "reset", "withdraw", "undo", "on"], "1")
WRITE = re.compile(r'(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM) "?(\w+)')
LINK = re.compile(rb'(?:<a [^>]*?href|data-chart|<img [^>]*?src)="(/(?!static/)[^"#?]*)')


def rule_of(view, arguments):
    return RULE_OF.get(f"{view}.{arguments.get('kind')}") or RULE_OF[view]


@cache
def resolved(path):
    return resolve(path.decode())


class Answer(NamedTuple):
    status: int | str
    body: bytes
    wrote: set[str]  # the tables


class Visitor:
    """Each request is rolled back, so that all of them meet the same farm."""

    def __init__(self, name, rights, user=None, token=None):
        self.name, self.rights = name, {ANYONE, *rights}
        self.client = Client(
            headers={"Accept-Encoding": "gzip"} | ({"Authorization": f"Bearer {token}"} if token else {})
        )
        if user:
            self.client.force_login(user)
        self.cookies = {name: cookie.value for name, cookie in self.client.cookies.items()}

    def ask(self, method, url, answers=None, then=None):
        wrote = set()

        def note(execute, sql, *more):
            if (write := WRITE.match(sql)) and "requests_that_minute" not in sql:  # a token's contact is always noted
                wrote.add(write[1])
            return execute(sql, *more)

        self.client.cookies = SimpleCookie(self.cookies)
        with transaction.atomic(), connection.execute_wrapper(note):
            if method == "POST" and not url.startswith("/api/"):
                response = self.client.post(url, answers)
            else:
                response = self.client.generic(method, url, json.dumps(answers) if answers else "", "application/json")
            body = response.getvalue()
            if wrote and then:
                then(wrote)
            transaction.set_rollback(True)
        to_sign_in = response.get("Location", "").startswith(f"{reverse('accounts:sign_in')}?next=")
        return Answer("sign in" if to_sign_in else response.status_code, body, wrote)

    def refusal(self, view, needed):
        """The status that turns this visitor away, or None."""
        if needed in self.rights or (self.name == "outsider" and view in FOR_ANY_FARMS_OWNER):
            return None
        if needed in (DEVICE, SCRIPT, TOKEN):
            return 403 if TOKEN in self.rights else 401
        if SIGNED_IN not in self.rights:
            return "sign in"
        return 404 if self.name == "outsider" else 403


def small_farm(owner, name):
    farm = build(owner, name=name, blocks=2, rows=2, observations=48)
    for block in farm.blocks.all():
        Block.objects.filter(pk=block.pk).update(name=f"{name} {block.name}")
    return farm


def typed_into(farm):
    """Answers that most forms accept, about this farm's things."""
    row, day = Row.objects.filter(block__farm=farm).earliest("pk"), farm.today()
    counts = {"immature": 5, "semi_ripe": 1, "ripe": 2}
    when = timezone.now().isoformat()
    sent = {"id": str(uuid.uuid4()), "block": row.block.key, "row": row.name, "captured_at": when, "counts": counts}
    return counts | {
        "block": row.block_id,
        "row": row.pk,
        "photos": farm.photos.latest("pk").pk,
        "observations": [sent],
        **dict.fromkeys(["day", "date", "first"], day.isoformat()),
        **dict.fromkeys(["kg", "bushes", "amount", "share"], 2),
        "taken_at": when,
        "ticket": "0" * 32,
        "text": "Net it",
        "cause": "birds",
        "ripe_only": True,
        "shows": "bushes",
        "action": "marks",
        "start": 0,
    }


def records_of(farm, tables=None):
    owners = {Farm: "pk", Block: "farm", Row: "block__farm", Photo: "farm", Video: "farm"}
    return {
        field: list(
            model.objects.filter(**{f"{field.name}__{owners[field.related_model]}": farm.pk}).order_by("pk").values()
        )
        for model in apps.get_models()
        if tables is None or model._meta.db_table in tables
        for field in model._meta.concrete_fields
        if field.related_model in owners
    }


def walk(visitor, address, answers):
    """What is wrong with how this address treats this visitor."""
    opens, changes = rule_of(address.view, address.arguments)
    asked = {"GET": opens, "PUT" if address.view in BY_PUT else "POST": changes}
    for method, needed in asked.items():
        refusal = visitor.refusal(address.view, needed or opens or changes)
        if not (needed or refusal) and visitor.name in ROLES[:-1]:
            continue  # the owner shows that this method does nothing
        if address.view in FOR_ANY_FARMS_OWNER and method == "POST" and not refusal:
            continue  # a whole farm would be made
        status, body, wrote = visitor.ask(method, address.url, answers if method != "GET" else None)
        if refusal:
            expected = {refusal} if needed else {refusal, 405}
        elif address.view in NOTHING_THERE:
            expected = {404}
        elif method == "GET":
            expected = {200, 302} if opens else {405}
        else:
            expected = {200, 302, 400, 409, 422} if changes else {200, 302, 405}
        if status not in expected:
            yield f"{method} gives {status}, not {expected}"
        if wrote and (refusal or not changes or (method == "GET" and address.view not in REHEARSES)):
            yield f"{method} writes to {wrote}"
        if visitor.rights.isdisjoint([*ROLES, TOKEN]) and SECRET.encode() in body:
            yield f"{method} shows the farm"
        for found in map(resolved, set(LINK.findall(body)) if visitor.name in ROLES else ()):
            needs = rule_of(found.view_name, found.kwargs)[0]
            if visitor.refusal(found.view_name, needs):
                yield f"{method} links to {found.view_name}, which is closed"


def borrow(visitor, own, theirs, their_answers, unharmed):
    """What is wrong when the visitor's own farm is asked about another farm's things, by address, query or form."""
    changes = rule_of(own.view, own.arguments)[1]
    methods = ["GET", *(["PUT" if own.view in BY_PUT else "POST"] if changes else [])]
    for name in (name for name in own.arguments if name.endswith("_id") and name != "farm_id"):
        mixed, unknown = (own._replace(arguments=own.arguments | {name: pk}) for pk in (theirs.arguments[name], 0))
        for method in methods:
            answer = visitor.ask(method, mixed.url, their_answers | BUTTONS if method != "GET" else None)
            if answer.wrote or (answer.status not in (404, 405) and answer != visitor.ask(method, unknown.url)):
                yield f"{method} with another farm's {name} gives {answer.status} and writes to {answer.wrote}"
    query = "block={block}&blocks={block}&row={row}&measure=ripe".format(**their_answers)
    tries = [("GET", None), *((method, their_answers | more) for method in methods[1:] for more in ({}, BUTTONS))]
    for method, answers in tries:
        if SECRET.encode() in visitor.ask(method, own._replace(query=query).url, answers, then=unharmed).body:
            yield f"{method} shows another farm's block"


@pytest.mark.usefixtures("media")
def test_every_address_answers_only_those_it_is_for(owner, outsider, monkeypatch, settings):
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.signed_cookies"  # saves thousands of queries
    monkeypatch.setattr("webapp.storage.DurableStorage.delete", lambda *_file: None)  # no rollback brings a file back
    farm, other_farm = small_farm(owner, SECRET), small_farm(outsider, "Other")
    found, others = addresses(farm, filters=False), addresses(other_farm, filters=False)
    assert {address.view for address in found} == {name.partition(".")[0] for name in RULE_OF}

    people = {role: User.objects.create_user(f"{role}@example.org") for role in ROLES[:-1]}
    Membership.objects.bulk_create(Membership(farm=farm, user=user, role=role) for role, user in people.items())
    stranger = Visitor("outsider", [SIGNED_IN], outsider)
    visitors = [
        Visitor("signed out", []),
        stranger,
        *(Visitor(role, [SIGNED_IN, *ROLES[: rank + 1]], people.get(role, owner)) for rank, role in enumerate(ROLES)),
    ]
    holders, other_holders = (
        [
            Visitor(kind, [TOKEN, kind], token=add_device(farm=each, name="Cart 1", read_only=kind == SCRIPT)[1])
            for kind in (DEVICE, SCRIPT)
        ]
        for each in (farm, other_farm)
    )
    answers, before = typed_into(farm), records_of(farm)

    def unharmed(tables):
        assert before | records_of(farm, tables) == before, f"{own.label} lets an outsider change the farm"

    faults = []
    for address, own in zip(found, others, strict=True):
        is_api = address.view.startswith("api:")
        for visitor in [*visitors, *(holders if is_api else [])]:
            faults += (f"{address.label}, {visitor.name}: {f}" for f in walk(visitor, address, answers | BUTTONS))
        if is_api or "farm_id" in own.arguments:
            rule = rule_of(own.view, own.arguments)
            visitor = other_holders[SCRIPT in rule] if is_api else stranger
            faults += (f"{own.label}: {fault}" for fault in borrow(visitor, own, address, answers, unharmed))
    assert not faults, "\n".join(faults)
    assert visitors[-1].ask("GET", f"/media/{farm.photos.earliest('pk').original}").status == 404


def test_pictures_stay_out_of_shared_caches_and_originals_only_download(as_owner, farm, add_photo):
    photo = add_photo()
    assert "private" in as_owner.get(reverse("surveys:preview", args=[farm.pk, photo.pk]))["Cache-Control"]
    original = as_owner.get(reverse("surveys:original", args=[farm.pk, photo.pk]))
    assert original["Content-Disposition"].startswith("attachment")
