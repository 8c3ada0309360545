"""One module for each panel of the picture. Each lays out its own grids from (0, 0)."""
