"""One module for each file format. Each turns its syntax into tables, and leaves their meaning to the caller."""
