from detection.edge.cli import app

app(prog_name="bluecast-edge")
