"""What a picture is made of: maps, charts, colour scales and captions. Nothing here draws."""
