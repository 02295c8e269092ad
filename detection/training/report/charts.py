"""The report's Plotly figures, as HTML that needs plotly.js on the page."""

import html
from typing import Any

import numpy as np
from plotly import graph_objects as go

from detection.training.metrics import Pair, count_table, precision_by_recall
from detection.training.report.tables import GROUPS

# Colour, dash and marker of any berry and of each stage, as on the site.
LOOKS = dict(
    zip(
        GROUPS,
        [
            ("#22252b", "longdash", "square-open"),
            ("#7cae3a", "dot", "triangle-up"),
            ("#d6528d", "dash", "diamond"),
            ("#343ca3", "solid", "circle"),
        ],
        strict=True,
    )
)
CONFIG = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}


def _line(group: str, name: str, x: Any, y: Any, mode: str = "lines", **more: Any) -> go.Scatter:
    colour, dash, symbol = LOOKS[group]
    style = {"line": {"color": colour, "dash": dash}, "marker": {"color": colour, "symbol": symbol, "size": 8}}
    return go.Scatter(name=name, x=x, y=y, mode=mode, **style, **more)


def _chart(traces: list[go.Scatter], across: str, up: str, **layout: Any) -> str:
    figure = go.Figure(traces).update_layout(
        template="plotly_white",
        height=360,
        margin={"l": 50, "r": 10, "t": 30, "b": 45},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        xaxis={"title": across, "rangemode": "tozero"},
        yaxis={"title": up, "rangemode": "tozero"},
    )
    return str(figure.update_layout(**layout).to_html(full_html=False, include_plotlyjs=False, config=CONFIG))


def precision_recall(pairs: list[Pair]) -> str:
    recalls = np.linspace(0, 1, 101)
    traces = [
        _line(name, name, recalls, precision_by_recall(pairs, stages))
        for name, stages in GROUPS.items()
        if any(np.isin(true.stages, stages).any() for _, true in pairs)
    ]
    return _chart(traces, "Recall", "Precision", yaxis_range=[0, 1.02])


def counted_against_true(pairs: list[Pair], photos: list[str]) -> str:
    ours, true = (count_table(list(side)) for side in zip(*pairs, strict=True))
    names = [html.escape(photo) for photo in photos]  # Plotly draws links and bold type in any text
    most = int(max(ours.sum(1).max(), true.sum(1).max()))
    exact = go.Scatter(x=[0, most], y=[0, most], mode="lines", line={"color": "#c4c7cf"}, name="exact")
    dots = [
        _line(name, name, true[:, stages].sum(1), ours[:, stages].sum(1), "markers", text=names)
        for name, stages in GROUPS.items()
    ]
    return _chart([exact, *dots], "Labelled in the photo", "Counted")


def training_curves(history: list[dict[str, float]]) -> dict[str, str]:
    """By title. A run without held-out pictures has only its loss."""
    steps = [line["step"] for line in history]

    def curve(group: str, name: str, figure: str) -> go.Scatter:
        return _line(group, name, steps, [line.get(figure) for line in history], "lines+markers")

    charts = {"Loss": _chart([curve("any berry", "loss", "loss")], "Step", "Mean since the last checkpoint")}
    if "map50" in history[-1]:
        traces = [curve(name, name, "ap50_" + name.replace(" ", "_").replace("-", "_")) for name in GROUPS]
        charts["Held-out pictures"] = _chart(traces, "Step", "AP50")
    return charts
