"""Maps and charts as HoloViews values, for either back end. No widget, and no visitor."""
