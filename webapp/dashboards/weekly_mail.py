"""Monday's plan by email, to each person who asked for it."""

import datetime as dt
import logging
import time

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from webapp.dashboards.attention import concerns_of
from webapp.dashboards.models import WeeklyMail
from webapp.dashboards.week import WEEK, ThisWeek, monday_of
from webapp.farms.access import ABILITIES
from webapp.farms.models import Farm, Membership

logger = logging.getLogger(__name__)

SEND_AT = dt.time(5)  # on the farm's clocks: after the night's new forecasts, and before the crew starts
RETRY_AFTER = dt.timedelta(minutes=30)
AWAIT_FORECASTS = dt.timedelta(minutes=4)
TURN_S = 5
WEEKS_LISTED = 4
CONCERNS_LISTED = 10


def set_wanted(membership: Membership, wanted: bool) -> None:
    choice = {"wanted": wanted, "language": translation.get_language(), "due_at": timezone.now()}
    WeeklyMail.objects.update_or_create(membership=membership, defaults=choice)


def send_due() -> bool:
    """The chore. True when there may be more to send."""
    deadline = time.monotonic() + TURN_S
    while settings.MAIL_CONFIGURED and (wish := _due().order_by("due_at").first()):
        _serve(wish)
        if time.monotonic() > deadline:
            return True
    return False


def _due() -> QuerySet[WeeklyMail]:
    wishes = WeeklyMail.objects.filter(wanted=True, due_at__lte=timezone.now(), membership__user__is_active=True)
    return wishes.select_related("membership__farm", "membership__user")


def _morning(farm: Farm, monday: dt.date) -> dt.datetime:
    return dt.datetime.combine(monday, SEND_AT, farm.zone)


def _serve(wish: WeeklyMail) -> None:
    """The week is marked as sent before the mail leaves. A worker killed in between loses one mail and repeats none."""
    farm, now = wish.membership.farm, timezone.now()
    monday = monday_of(farm.today())
    mine = WeeklyMail.objects.filter(pk=wish.pk)
    if wish.sent_for and wish.sent_for >= monday:
        mine.update(due_at=_morning(farm, wish.sent_for + WEEK))
        return
    if now < _morning(farm, monday):
        mine.update(due_at=_morning(farm, monday))
        return
    if not mine.filter(due_at=wish.due_at, sent_for=wish.sent_for).update(
        sent_for=monday, due_at=_morning(farm, monday + WEEK), failed=False
    ):
        return
    try:
        week = ThisWeek(farm)
        if _outdated(week):
            mine.update(sent_for=wish.sent_for, due_at=now + AWAIT_FORECASTS)
        else:
            compose(wish, week).send()
    except Exception as error:
        # One farm's fault, or one refused address, must not hold up everyone else's mail.
        logger.warning("The weekly email of farm %d was not sent: %r", farm.pk, error)
        mine.update(sent_for=wish.sent_for, due_at=now + RETRY_AFTER, failed=True)


def _outdated(week: ThisWeek) -> bool:
    return any(
        each.refreshing and not each.failed and (not each.forecast or each.forecast.as_of < week.today)
        for each in week.forecasts
    )


def compose(wish: WeeklyMail, week: ThisWeek) -> EmailMultiAlternatives:
    farm, user = week.farm, wish.membership.user
    stop_url = settings.SITE_URL + reverse("dashboards:stop_mail", args=[wish.token])
    with translation.override(user.language or wish.language), timezone.override(farm.zone):
        concerns = concerns_of(farm, week.forecasts)
        context = {
            "farm": farm,
            "week": week,
            "weeks": [each for each in week.weeks if each.monday > week.monday][:WEEKS_LISTED],
            "concerns": concerns[:CONCERNS_LISTED],
            "more": max(len(concerns) - CONCERNS_LISTED, 0),
            "abilities": ABILITIES[wish.membership.role],
            "site": settings.SITE_URL,
            "stop_url": stop_url,
        }
        subject = _("%(farm)s (simulated): %(headline)s") if farm.simulated else "%(farm)s: %(headline)s"
        mail = EmailMultiAlternatives(
            subject % {"farm": farm.name, "headline": week.headline},
            render_to_string("dashboards/weekly_mail.txt", context),
            to=[user.email],
            # RFC 8058 puts an “unsubscribe” button in the mail program, and RFC 3834 keeps away automatic replies.
            headers={
                "List-Unsubscribe": f"<{stop_url}>",
                "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
                "Auto-Submitted": "auto-generated",
            },
        )
        mail.attach_alternative(render_to_string("dashboards/weekly_mail_body.html", context), "text/html")
    return mail
