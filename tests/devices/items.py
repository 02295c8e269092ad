import uuid


def item(**changes):
    return {
        "id": str(uuid.uuid4()),
        "block": "North",
        "row": "3",
        "captured_at": "2025-07-01T09:30:00-07:00",
        "bushes": 1,
        "counts": {"immature": 210, "semi_ripe": 14, "ripe": 31},
        "model": "any name",
    } | changes


def post(client, items, **more):
    return client.post("/api/v1/observations", {"observations": items, **more}, content_type="application/json")


def statuses(client, items):
    return [result["status"] for result in post(client, items).json()["results"]]
