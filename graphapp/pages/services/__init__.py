"""The Services page, its panel, and the forms for declared edges and declarations."""
