from django.urls import include, path

from webapp.farms.views import blocks, farms, people

app_name = "farms"

in_farm = [
    path("settings/", farms.farm_settings, name="settings"),
    path("delete/", farms.delete_farm, name="delete"),
    path("people/", people.members, name="people"),
    path("people/<int:membership_id>/", people.change_member, name="change_member"),
    path("invitations/<int:invitation_id>/withdraw/", people.withdraw_invitation, name="withdraw_invitation"),
    path("blocks/new/", blocks.new_block, name="new_block"),
    path("blocks/<int:block_id>/edit/", blocks.edit_block, name="edit_block"),
    path("blocks/<int:block_id>/delete/", blocks.delete_block, name="delete_block"),
    path("blocks/<int:block_id>/rows/", blocks.block_rows, name="rows"),
    path("blocks/<int:block_id>/rows/new/", blocks.new_row, name="new_row"),
    path("rows/<int:row_id>/edit/", blocks.edit_row, name="edit_row"),
    path("rows/<int:row_id>/delete/", blocks.delete_row, name="delete_row"),
]

urlpatterns = [
    path("farms/new/", farms.new_farm, name="new"),
    path("farms/<int:farm_id>/", include(in_farm)),
    path("join/<str:token>/", people.join, name="join"),
]
