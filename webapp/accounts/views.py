from typing import cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from webapp.accounts import services
from webapp.accounts.forms import PASSWORD_HELP, NewAccountForm, ProfileForm, ResetForm, SignInForm
from webapp.accounts.models import User

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


def sign_in_as(request: HttpRequest, user: User) -> None:
    login(request, user, backend=PASSWORD_BACKEND)


@login_not_required
@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not services.setup_token_is_valid(token):
        return render(request, "accounts/setup_gone.html", {"needs_setup": services.needs_setup()}, status=404)
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        try:
            sign_in_as(request, services.create_first_owner(token=token, **form.cleaned_data))
            return redirect("dashboards:home")
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, "accounts/setup.html", {"form": form})


sign_in = auth_views.LoginView.as_view(
    template_name="accounts/sign_in.html",
    authentication_form=SignInForm,
    extra_context={"needs_setup": services.needs_setup},
)


def profile(request: HttpRequest) -> HttpResponse:
    form = ProfileForm(request.POST or None, instance=cast(User, request.user))
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return redirect("accounts:profile")
    return render(request, "accounts/profile.html", {"form": form})


def change_password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(cast(User, request.user), request.POST or None)
    form.fields["new_password1"].help_text, form.fields["new_password2"].help_text = PASSWORD_HELP, ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Password changed. You are signed out everywhere else."))
        return redirect("accounts:profile")
    return render(request, "accounts/change_password.html", {"form": form})


@login_not_required
@require_POST
def language(request: HttpRequest) -> HttpResponse:
    chosen = request.POST.get("language", "")
    if request.user.is_authenticated and chosen in dict(settings.LANGUAGES):
        User.objects.filter(pk=request.user.pk).update(language=chosen)
    return set_language(request)


@login_not_required
def ask_for_reset(request: HttpRequest) -> HttpResponseBase:
    if not settings.MAIL_CONFIGURED:
        return render(request, "accounts/reset_without_mail.html")
    return auth_views.PasswordResetView.as_view(
        form_class=ResetForm,
        template_name="accounts/reset.html",
        subject_template_name="accounts/reset_subject.txt",
        email_template_name="accounts/reset_mail.txt",
        success_url=reverse_lazy("accounts:reset_sent"),
    )(request)


reset_sent = auth_views.PasswordResetDoneView.as_view(template_name="accounts/reset_sent.html")
choose_password = auth_views.PasswordResetConfirmView.as_view(
    template_name="accounts/choose_password.html",
    post_reset_login=True,
    post_reset_login_backend=PASSWORD_BACKEND,
    success_url=reverse_lazy("dashboards:home"),
)
