"""Start a browser, boot a page in it, and talk to that page."""
