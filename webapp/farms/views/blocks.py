"""Adding, changing and deleting blocks and their rows."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from webapp.farms import layout
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into
from webapp.farms.forms import BlockForm, ConfirmNameForm, RowForm, RowRangeForm
from webapp.farms.models import Block, Farm, Row
from webapp.farms.views.farms import contents

ROWS_PER_PAGE = 200


@farm_view(Ability.MANAGE)
def new_block(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = BlockForm(request.POST or None, block=Block(farm=farm))
    rows = RowRangeForm(request.POST or None, farm=farm)
    if form.is_valid() and rows.is_valid():
        with errors_into(form), transaction.atomic():
            block = layout.create_block(farm=farm, **form.cleaned_data)
            count = len(layout.add_rows(block=block, **rows.cleaned_data))
            added = ngettext("Added %(name)s with %(count)d row.", "Added %(name)s with %(count)d rows.", count)
            messages.success(request, added % {"name": block.name, "count": count})
            if "another" in request.POST:
                return redirect("farms:new_block", farm.pk)
            return redirect("dashboards:block", farm.pk, block.pk)
    return render(request, "farms/new_block.html", {"farm": farm, "form": form, "rows_form": rows})


@farm_view(Ability.MANAGE)
def edit_block(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    form = BlockForm(request.POST or None, block=block)
    if form.is_valid():
        with errors_into(form):
            layout.update_block(block, **{name: form.cleaned_data[name] for name in form.changed_data})
            messages.success(request, _("Block saved."))
            return redirect("dashboards:block", farm.pk, block.pk)
        block.refresh_from_db()
    return render(request, "farms/edit_block.html", {"farm": farm, "farm_block": block, "form": form})


@farm_view(Ability.MANAGE)
def block_rows(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    form = RowRangeForm(request.POST or None, farm=farm, initial={"first": None})
    if form.is_valid():
        with errors_into(form):
            if "change" in request.POST:
                count = len(_change_rows(block, **form.cleaned_data))
                said = ngettext("Changed %(count)d row.", "Changed %(count)d rows.", count)
            else:
                count = len(layout.add_rows(block=block, **form.cleaned_data))
                said = ngettext("Added %(count)d row.", "Added %(count)d rows.", count)
            messages.add_message(request, messages.SUCCESS if count else messages.WARNING, said % {"count": count})
            return redirect("farms:rows", farm.pk, block.pk)
    page = Paginator(block.rows.defer("geometry"), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "farms/rows.html", {"farm": farm, "farm_block": block, "form": form, "page": page})


def _change_rows(block: Block, *, first: int, last: int, plants: int, length_m: float | None) -> list[Row]:
    rows = [row for row in block.rows.all() if row.key.isdecimal() and first <= int(row.key) <= last]
    for row in rows:
        row.plants, row.length_m = plants, length_m or row.length_m
    return layout.save_rows(block=block, rows=rows)


@farm_view(Ability.MANAGE)
def delete_block(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    form = ConfirmNameForm(request.POST or None, name=block.name)
    if form.is_valid():
        layout.delete_block(block)
        messages.success(request, _("%(name)s was deleted.") % {"name": block.name})
        return redirect("dashboards:blocks", farm.pk)
    context = {"farm": farm, "farm_block": block, "form": form, "name": block.name, "lost": contents(block)}
    return render(request, "farms/delete.html", context)


@farm_view(Ability.MANAGE)
def new_row(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    return _row_page(request, farm, Row(block=get_object_or_404(farm.blocks, pk=block_id)))


@farm_view(Ability.MANAGE)
def edit_row(request: FarmRequest, farm: Farm, row_id: int) -> HttpResponse:
    return _row_page(request, farm, get_object_or_404(Row, block__farm=farm, pk=row_id))


def _row_page(request: FarmRequest, farm: Farm, row: Row) -> HttpResponse:
    form = RowForm(request.POST or None, row=row, farm=farm)
    context = {"farm": farm, "farm_block": row.block, "row": row, "name": row.name, "form": form}
    if form.is_valid():
        with errors_into(form):
            layout.update_row(row, **form.cleaned_data)
            messages.success(request, _("Row %(name)s saved.") % {"name": row.name})
            return redirect("farms:rows", farm.pk, row.block_id)
    return render(request, "farms/edit_row.html", context)


@farm_view(Ability.MANAGE)
@require_POST
def delete_row(request: FarmRequest, farm: Farm, row_id: int) -> HttpResponse:
    row = get_object_or_404(Row, block__farm=farm, pk=row_id)
    try:
        layout.delete_row(row)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect("farms:edit_row", farm.pk, row_id)
    messages.success(request, _("Row %(name)s was deleted.") % {"name": row.name})
    return redirect("farms:rows", farm.pk, row.block_id)
