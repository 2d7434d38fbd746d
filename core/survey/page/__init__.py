"""facades.html, the page on which a survey is checked. It is one file, which needs no network."""
