from django.urls import URLPattern, URLResolver, include, path

from webapp.forecasts.views import demo, logbook, plan, rules, track_record, weather

app_name = "forecasts"

in_block = [
    path("rule/", rules.rules, name="rules"),
    path("expected/", rules.expectation, name="expectation"),
    path("picks/<int:number>/", rules.change_pick, name="change_pick"),
    path("finish-pass/", logbook.finish_pass, name="finish_pass"),
    path("forecasts/", track_record.block_record, name="block_record"),
    path("forecast-progress/", plan.progress, name="block_progress"),
]

in_farm: list[URLPattern | URLResolver] = [
    path("blocks/<int:block_id>/", include(in_block)),
    path("plan/", plan.plan, name="plan"),
    path("plan/progress/", plan.progress, name="progress"),
    path("plan/packer/", plan.packer, name="packer"),
    path("plan/track-record/", track_record.farm_record, name="track_record"),
    path("plan/rates/", rules.rates, name="rates"),
    path("plan/days-off/", rules.blocked_days, name="blocked_days"),
    path("plan/days-off/<int:span_id>/free/", rules.free_days, name="free_days"),
    path("plan/weather/", weather.weather, name="weather"),
    path("plan/weather/progress/", weather.fetching, name="fetching"),
    path("picks/", logbook.entries, {"book": logbook.PICKS}, "picks"),
    path("picks/<int:entry_id>/", logbook.edit_entry, {"book": logbook.PICKS}, "edit_pick"),
    path("picks/losses/", logbook.entries, {"book": logbook.LOSSES}, "losses"),
    path("picks/losses/<int:entry_id>/", logbook.edit_entry, {"book": logbook.LOSSES}, "edit_loss"),
    path("picks/samples/", logbook.entries, {"book": logbook.SAMPLES}, "samples"),
    path("picks/samples/<int:entry_id>/", logbook.edit_entry, {"book": logbook.SAMPLES}, "edit_sample"),
    path("picks/hand-counts/", logbook.entries, {"book": logbook.HAND_COUNTS}, "hand_counts"),
    path("picks/hand-counts/<int:entry_id>/", logbook.edit_entry, {"book": logbook.HAND_COUNTS}, "edit_hand_count"),
]

urlpatterns = [
    path("farms/demo/", demo.demo, name="demo"),
    path("farms/<int:farm_id>/", include(in_farm)),
]
