"""Invitations and roles."""

from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from webapp.accounts.models import User
from webapp.accounts.tokens import new_token, token_hash
from webapp.farms.layout import lock_farm
from webapp.farms.models import Farm, Invitation, Membership, Role
from webapp.farms.validation import check_fields

INVITATION_LIFE = timedelta(days=14)


def invite(*, farm: Farm, role: str, invited_by: User, email: str = "") -> str:
    """Returns the link's token, which is not stored and cannot be shown again."""
    token = new_token()
    invitation = Invitation(
        farm=farm,
        role=role,
        email=email.strip().lower(),
        token_hash=token_hash(token),
        invited_by=invited_by,
        expires_at=timezone.now() + INVITATION_LIFE,
    )
    check_fields(invitation)
    invitation.save()
    return token


def find_invitation(token: str) -> Invitation | None:
    open_ones = Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("farm", "invited_by")
    return open_ones.filter(token_hash=token_hash(token)).first()


@transaction.atomic
def accept_invitation(*, token: str, user: User) -> Membership:
    """A member who opens the link, such as the owner checking it, keeps their role and leaves it unused."""
    invitation = find_invitation(token)
    if invitation and (membership := invitation.farm.memberships.filter(user=user).first()):
        return membership
    if not invitation or not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise ValidationError(_("This invitation has been used or has expired. Ask for a new one."))
    return Membership.objects.create(farm=invitation.farm, user=user, role=invitation.role)


def _step_down(membership: Membership) -> None:
    lock_farm(membership.farm_id)
    owners = Membership.objects.filter(farm=membership.farm_id, role=Role.OWNER)
    if list(owners.values_list("pk", flat=True)) == [membership.pk]:
        raise ValidationError(_("A farm needs an owner. Make someone else an owner first."))
    # Or they could let themselves back in with a link made earlier.
    Invitation.objects.filter(farm=membership.farm_id, invited_by=membership.user_id).delete()


@transaction.atomic
def change_role(membership: Membership, role: str) -> None:
    if role != Role.OWNER:
        _step_down(membership)
    membership.role = role
    check_fields(membership)
    membership.save(update_fields=["role"])


@transaction.atomic
def remove_member(membership: Membership) -> None:
    _step_down(membership)
    membership.delete()


def adopt_site_farms(instance: User, created: bool, raw: bool, **_signal: Any) -> None:
    """A farm made on the command line before anyone had signed up goes to each new administrator."""
    if created and not raw and instance.is_administrator:
        farms = Farm.objects.filter(site_owned=True)
        Membership.objects.bulk_create(Membership(farm=farm, user=instance, role=Role.OWNER) for farm in farms)
