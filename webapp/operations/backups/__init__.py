"""One file that holds a whole site: its tables and its media, whichever database and storage it runs on."""
