from django.db import migrations, models
from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

FLAGGED = ~Q(flag="") & Q(flag_dismissed=False, excluded=False)
UNREVIEWED = Q(certainty__isnull=False, reviewed_at=None, excluded=False)

# A large site in round figures: its photos, and into how many parts each column cuts them.
PHOTOS = 1_000_000
PARTS = {"farm_id": 10, "block_id": 100, "row_id": 4000, "day": 250, "uploaded_by_id": 100, "model_sha256": 1}
FEW_PHOTOS = 1000
OF_FEW = {"photo_flagged", "photo_flagged_day", "photo_unsorted", "photo_excluded", "photo_reviewed"}


def copy_results(apps, _editor):
    counted = apps.get_model("surveys", "Analysis").objects.filter(pk=OuterRef("analysis"), immature__isnull=False)
    apps.get_model("surveys", "Photo").objects.filter(Exists(counted)).update(
        certainty=Coalesce(Subquery(counted.values("certainty")), 0.0),
        model_sha256=Subquery(counted.values("model_sha256")),
    )


def list_models(_apps, editor):
    """A row takes its block's list where that has one model, which spares most rows a look at their observations."""
    sqlite = editor.connection.vendor == "sqlite"
    as_list, length = ("json_group_array", "json_array_length") if sqlite else ("jsonb_agg", "jsonb_array_length")
    same = "other.block_id = total.block_id AND other.day = total.day AND other.source = total.source"
    seen = f"SELECT {as_list}(DISTINCT other.model) FROM surveys_observation other WHERE {same} AND other.flag = ''"
    of_block = f"SELECT other.counted_by FROM surveys_blockday other WHERE {same} AND {length}(other.counted_by) = 1"
    of_row = f"{seen} AND COALESCE(other.row_id, 0) = COALESCE(total.row_id, 0)"
    editor.execute(f"UPDATE surveys_blockday AS total SET counted_by = COALESCE(({seen}), '[]')")
    editor.execute(f"UPDATE surveys_rowday AS total SET counted_by = COALESCE(({of_block}), ({of_row}), '[]')")


def describe_photos_to_sqlite(_apps, editor):
    """Without statistics SQLite takes a farm to have ten photos, and reads them all rather than use a partial index.

    Fixed figures give a site the same plans at every size, and need no upkeep. PostgreSQL gathers its own.
    """
    if editor.connection.vendor != "sqlite":
        return
    with editor.connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_master")  # makes the table of statistics
        cursor.execute("DELETE FROM sqlite_stat1 WHERE tbl = 'surveys_photo'")
        for (index,) in cursor.execute("SELECT name FROM pragma_index_list('surveys_photo')").fetchall():
            rows = [FEW_PHOTOS if index in OF_FEW else PHOTOS]
            for (column,) in cursor.execute("SELECT name FROM pragma_index_info(%s)", [index]).fetchall():
                rows.append(max(rows[-1] // PARTS.get(column, PHOTOS), 1))
            figures = " ".join(map(str, rows))
            cursor.execute("INSERT INTO sqlite_stat1 VALUES ('surveys_photo', %s, %s)", [index, figures])
        cursor.execute("ANALYZE sqlite_master")  # reads it


def index(name, fields, condition=None):
    return migrations.AddIndex("photo", models.Index(name=name, fields=fields, condition=condition))


class Migration(migrations.Migration):
    dependencies = [("surveys", "0001_initial")]

    operations = [
        migrations.RemoveIndex("photo", "photo_farm_day"),
        migrations.RemoveIndex("photo", "photo_block_day"),
        migrations.AddField("blockday", "counted_by", models.JSONField(default=list)),
        migrations.AddField("rowday", "counted_by", models.JSONField(default=list)),
        migrations.AddField("photo", "certainty", models.FloatField(blank=True, null=True)),
        migrations.AddField("photo", "model_sha256", models.CharField(blank=True, max_length=64)),
        migrations.RunPython(copy_results, migrations.RunPython.noop),
        migrations.RunPython(list_models, migrations.RunPython.noop),
        migrations.AddIndex("blockday", models.Index(name="blockday_by_source", fields=["block", "source", "day"])),
        migrations.AddIndex(
            "observation",
            models.Index(name="hand_counts_by_day", fields=["farm", "source", "day", "id"], condition=Q(source="hand")),
        ),
        index("photo_farm_day", ["farm", "day", "id"]),
        index("photo_block_day", ["block", "day", "id"]),
        index("photo_farm_model", ["farm", "model_sha256"]),
        index("photo_farm_queue", ["farm", "certainty", "id", "flag", "flag_dismissed"], UNREVIEWED),
        index("photo_block_queue", ["block", "certainty", "id", "flag", "flag_dismissed"], UNREVIEWED),
        index("photo_flagged_day", ["farm", "day", "id", "flag"], FLAGGED),
        index("photo_unsorted", ["farm", "day", "id"], Q(block=None) | Q(day=None)),
        index("photo_excluded", ["farm", "day", "id"], Q(excluded=True)),
        index("photo_reviewed", ["farm"], Q(reviewed_at__isnull=False)),
        migrations.RunPython(describe_photos_to_sqlite, migrations.RunPython.noop),
    ]
