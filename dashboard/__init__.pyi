from .notebook import explore as explore
from .notebook import plot as plot
