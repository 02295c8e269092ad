import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404
from django.utils import timezone

from webapp.accounts import services
from webapp.accounts.models import User
from webapp.farms import layout, people
from webapp.farms.access import Ability, farms_of, membership_for
from webapp.farms.models import Invitation, Role


def test_an_outsider_finds_no_farm_and_a_scout_is_refused_by_name(farm, teammate, outsider):
    assert membership_for(teammate, farm.pk, Ability.SURVEY).farm == farm
    with pytest.raises(PermissionDenied):
        membership_for(teammate, farm.pk, Ability.MANAGE)
    with pytest.raises(Http404):
        membership_for(outsider, farm.pk)


def test_only_the_newest_setup_link_works_and_only_once(db):
    old, new = services.issue_setup_token(), services.issue_setup_token()
    assert not services.setup_token_is_valid(old)
    assert services.create_first_owner(token=new, email="A@Example.org", password="x").is_administrator
    with pytest.raises(ValidationError):
        services.create_first_owner(token=new, email="b@example.org", password="x")
    assert User.objects.get_by_natural_key("a@EXAMPLE.org").email == "a@example.org"


def test_a_later_administrator_owns_the_sites_farms_and_no_others(farm):
    site_farm = layout.create_farm(name="By command", timezone="UTC", owner=None)
    administrator = User.objects.create_superuser("admin@example.org", "x")
    assert list(farms_of(administrator)) == [site_farm]
    assert membership_for(administrator, site_farm.pk, Ability.OWN)
    assert not farms_of(User.objects.create_user("plain@example.org", "x"))


def test_an_invitation_admits_one_person(farm, owner, outsider):
    token = people.invite(farm=farm, role=Role.VIEWER, invited_by=owner)
    assert people.accept_invitation(token=token, user=owner).role == Role.OWNER
    assert people.accept_invitation(token=token, user=outsider).role == Role.VIEWER
    with pytest.raises(ValidationError):
        people.accept_invitation(token=token, user=User.objects.create_user("late@example.org", "x"))


def test_an_invitation_ends_with_its_date_or_its_author(farm, owner, member):
    expired = people.invite(farm=farm, role=Role.SCOUT, invited_by=owner)
    Invitation.objects.update(expires_at=timezone.now())
    partner = member(Role.OWNER)
    orphaned = people.invite(farm=farm, role=Role.OWNER, invited_by=partner)
    people.remove_member(partner.memberships.get())
    assert people.find_invitation(expired) is people.find_invitation(orphaned) is None


def test_the_last_owner_stays(farm, owner):
    with pytest.raises(ValidationError):
        people.change_role(owner.memberships.get(), Role.MANAGER)
    with pytest.raises(ValidationError):
        people.remove_member(owner.memberships.get())
    assert owner.memberships.get().role == Role.OWNER
