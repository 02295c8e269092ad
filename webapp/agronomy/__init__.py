"""Ripening, yield and pick planning as pure numpy. `forecasting.forecast` is the way in."""
