"""One reader for each family of formats. `files` tells them apart by content."""
