"""Photos and videos as upright sRGB frames, with their time and place."""
