"""A farm's members, and the links that invite new ones."""

import logging
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webapp.accounts.forms import NewAccountForm
from webapp.accounts.models import User
from webapp.accounts.views import sign_in_as
from webapp.farms import people
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into
from webapp.farms.forms import InvitationForm, RoleForm
from webapp.farms.models import Farm, Role

logger = logging.getLogger(__name__)

LOOPBACK = {"localhost", "127.0.0.1", "::1"}
ROLE_MEANINGS = {
    Role.OWNER: gettext_lazy("Everything, including people and deleting the farm."),
    Role.MANAGER: gettext_lazy("Plans the harvest, and manages blocks, devices and settings."),
    Role.AGRONOMIST: gettext_lazy("Surveys, logs picks, reviews photos and imports files."),
    Role.SCOUT: gettext_lazy("Adds photos, hand counts and picks."),
    Role.VIEWER: gettext_lazy("Sees every result and can export it, but changes nothing."),
}


@farm_view(Ability.OWN)
@never_cache
def members(request: FarmRequest, farm: Farm) -> HttpResponse:
    form, link = InvitationForm(request.POST or None), ""
    if form.is_valid():
        with errors_into(form):
            link = _link(request, people.invite(farm=farm, invited_by=request.user, **form.cleaned_data))
            if form.cleaned_data["email"] and settings.MAIL_CONFIGURED:
                _mail(request, farm, form.cleaned_data["email"], link)
            form = InvitationForm()
    context = {
        "farm": farm,
        "form": form,
        "link": link,
        "link_is_local": urlsplit(link).hostname in LOOPBACK,
        "memberships": farm.memberships.select_related("user").order_by("user__name", "user__email"),
        "invitations": farm.invitations.filter(expires_at__gt=timezone.now()).order_by("-pk"),
        "roles": ROLE_MEANINGS.items(),
    }
    return render(request, "farms/people.html", context)


def _link(request: HttpRequest, token: str) -> str:
    """By the address that the owner is using, unless that works only on the owner's own computer."""
    path = reverse("farms:join", args=[token])
    link = request.build_absolute_uri(path)
    if urlsplit(link).hostname in LOOPBACK and urlsplit(settings.SITE_URL).hostname not in LOOPBACK:
        return f"{settings.SITE_URL}{path}"
    return link


def _mail(request: FarmRequest, farm: Farm, email: str, link: str) -> None:
    body = render_to_string("farms/invitation_mail.txt", {"farm": farm, "sender": request.user, "link": link})
    try:
        send_mail(_("Join %(farm)s on Bluecast") % {"farm": farm.name}, body, None, [email])
    except OSError as error:
        logger.warning("An invitation could not be mailed: %s", error)
        messages.warning(request, _("The email could not be sent. Pass the link on yourself."))
    else:
        messages.success(request, _("The link was sent to %(email)s.") % {"email": email})


@farm_view(Ability.OWN)
@require_POST
def change_member(request: FarmRequest, farm: Farm, membership_id: int) -> HttpResponse:
    membership = get_object_or_404(farm.memberships, pk=membership_id)
    form, person = RoleForm(request.POST), {"name": membership.user}
    try:
        if "remove" in request.POST:
            people.remove_member(membership)
            messages.success(request, _("%(name)s no longer has access. What they added stays.") % person)
        elif form.is_valid():
            people.change_role(membership, form.cleaned_data["role"])
            messages.success(request, _("The role of %(name)s was saved.") % person)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    if farm.memberships.filter(user=request.user, role=Role.OWNER).exists():
        return redirect("farms:people", farm.pk)
    return redirect("dashboards:farms")


@farm_view(Ability.OWN)
@require_POST
def withdraw_invitation(request: FarmRequest, farm: Farm, invitation_id: int) -> HttpResponse:
    get_object_or_404(farm.invitations, pk=invitation_id).delete()
    messages.success(request, _("That link no longer works."))
    return redirect("farms:people", farm.pk)


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = people.find_invitation(token)
    if invitation is None:
        return render(request, "farms/invitation_gone.html", status=404)
    known = request.user if isinstance(request.user, User) else None
    form = NewAccountForm(None if known else request.POST or None, initial={"email": invitation.email})
    if request.method == "POST" and (known or form.is_valid()):
        try:
            with transaction.atomic():
                user = known or User.objects.create_user(**form.cleaned_data)
                people.accept_invitation(token=token, user=user)
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
        else:
            if not known:
                sign_in_as(request, user)
            return redirect("dashboards:farm", invitation.farm_id)
    context = {"invitation": invitation, "meaning": ROLE_MEANINGS[Role(invitation.role)], "form": form}
    return render(request, "farms/join.html", context)
