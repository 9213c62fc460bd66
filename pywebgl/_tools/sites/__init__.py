"""What a browser is given: choose the files of a site, then serve them or write them to a folder."""
