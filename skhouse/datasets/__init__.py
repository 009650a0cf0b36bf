"""The data of the three case studies, from the publishers' files, your own copies or generators."""

from skhouse.datasets._loaders import load_appliance_energy, load_house_sales, load_wine_quality
from skhouse.datasets._synthetic import make_appliance_energy, make_wine_quality

__all__ = [
    "load_appliance_energy",
    "load_house_sales",
    "load_wine_quality",
    "make_appliance_energy",
    "make_wine_quality",
]
