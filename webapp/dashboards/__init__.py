"""Pages that show a farm's results, their charts, and what all pages share."""
